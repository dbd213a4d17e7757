"""What `lessy run` prints: the answers as text, or every event as JSON."""

import sys

import click

from lessy_tui.core import events as ev
from lessy_tui.errors import in_words
from lessy_tui.sessions.conversation import not_streamed
from lessy_tui.sessions.events_json import event_json, json_line
from lessy_tui.sessions.footnotes import footnotes
from lessy_tui.sessions.trace import trace_row
from lessy_tui.text import printable


class Output:
    def __init__(self) -> None:
        self.began = False
        self.answered = False
        self.unwritten = ""  # Why standard output failed.
        self.answers: list[ev.Answer] = []
        self.last_answers: list[ev.Answer] = []  # Of the last step that gave any: several, after `for_each`.
        self._step_is_new = False

    def _write(self, text: str, *, err: bool = False, nl: bool = True) -> None:
        """Never raises, since a reader that has gone must not cost the session its reply."""
        try:
            click.echo(text, err=err, nl=nl)
        except OSError as error:
            if not (err or isinstance(error, BrokenPipeError)):
                self.unwritten = in_words(error)

    def note(self, message: str) -> None:
        self._write(printable(message), err=True)

    def release(self, answers: list[ev.Answer]) -> None:
        """Print answers that were held back."""

    def show(self, signal: ev.Signal) -> None:
        match signal:
            case ev.Event() if signal.depth:
                pass
            case ev.User():
                self.began, self.answered = True, False
            case ev.Step():
                self.began, self.answered = True, signal.status in ("done", "skipped")
                self._step_is_new = True
            case ev.Answer():
                self.answered = signal.incomplete in (None, "length")
                self.answers.append(signal)
                self.last_answers = [signal] if self._step_is_new else [*self.last_answers, signal]
                self._step_is_new = False
            case ev.Error() | ev.Lost():
                self.began, self.answered = True, False
                self.note(f"Error: {signal.message}")


class JsonOutput(Output):
    def __init__(self, stream: bool) -> None:
        super().__init__()
        self._stream = stream

    def show(self, signal: ev.Signal) -> None:
        super().show(signal)
        if isinstance(signal, ev.Event):
            self._write(event_json(signal))
        elif self._stream and isinstance(signal, ev.Delta):
            parts = {"module": signal.module, "text": signal.text, "thinking": "" if signal.secret else signal.thinking}
            if signal.text or parts["thinking"]:
                self._write(json_line({"type": "delta", **parts}))


class TextOutput(Output):
    """A terminal sees a reply as it comes. A pipe gets finished answers only, since a reply may yet be retried."""

    def __init__(self, verbose: bool, hold: bool = False) -> None:
        """With `hold`, no answer is printed until it is released."""
        super().__init__()
        self._verbose = verbose
        self._hold = hold
        self._streams = sys.stdout.isatty() and not hold
        self._so_far: list[str] = []
        self._gap = ""

    def release(self, answers: list[ev.Answer]) -> None:
        if self._hold:
            for answer in answers:
                self._answer(answer)

    def show(self, signal: ev.Signal) -> None:
        if not (isinstance(signal, ev.Event) and signal.depth):
            self._show_reply(signal)
            self._show_remark(signal)
        super().show(signal)
        mid_line = self._streams and self._so_far
        if self._verbose and isinstance(signal, ev.Event) and not mid_line and (row := trace_row(signal)):
            self.note(str(row))

    def _show_reply(self, signal: ev.Signal) -> None:
        match signal:
            case ev.Delta() if signal.text:
                text = printable(signal.text if self._so_far else signal.text.lstrip())
                if self._streams:
                    self._write(text if self._so_far else self._gap + text, nl=False)
                self._so_far.append(text)
            case ev.ModelCall(outcome="calls" | "unusable") | ev.ToolCall() if self._so_far:  # It was not the answer.
                self._so_far = []
                if self._streams:
                    self._write("")
            case ev.Error() if self._so_far:  # The reply could not be stored.
                self.note("" if self._streams else "".join(self._so_far))
                self._so_far = []
            case ev.Answer():
                if not self._hold:
                    self._answer(signal)
                self._so_far = []

    def _show_remark(self, signal: ev.Signal) -> None:
        match signal:
            case ev.Step(status="started"):
                self.note(f"[{signal.index + 1}/{signal.total}] {signal.module}")
            case ev.Notice():
                self.note(signal.message)
            case ev.ToolResult(ok=False) if not (self._verbose or signal.secret):
                self.note(f"{signal.name}: {signal.text}")

    def _answer(self, answer: ev.Answer) -> None:
        streamed = "".join(self._so_far) if self._streams else ""
        self._write(("" if streamed else self._gap) + not_streamed(answer, streamed))
        self._gap = "\n"
        for line in footnotes(answer):
            self.note(line)
