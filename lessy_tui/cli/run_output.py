"""What `lessy run` prints: the answers as text, or every event as JSON."""

import sys

import click

from lessy_tui.core import events as ev
from lessy_tui.errors import in_words
from lessy_tui.sessions.conversation import not_streamed
from lessy_tui.sessions.events_json import event_json
from lessy_tui.sessions.footnotes import footnotes
from lessy_tui.sessions.trace import trace_row
from lessy_tui.text import printable


class Output:
    began = False
    answered = False
    unwritten = ""  # Why standard output failed.

    def _write(self, text: str, *, err: bool = False, nl: bool = True) -> None:
        """Never raises, since a reader that has gone must not cost the session its reply."""
        try:
            click.echo(text, err=err, nl=nl)
        except OSError as error:
            if not (err or isinstance(error, BrokenPipeError)):
                self.unwritten = in_words(error)

    def note(self, message: str) -> None:
        self._write(printable(message), err=True)

    def show(self, signal: ev.Signal) -> None:
        match signal:
            case ev.Event() if signal.depth:
                pass
            case ev.User() | ev.Step(status="started" | "failed"):
                self.began, self.answered = True, False
            case ev.Answer():
                self.answered = signal.incomplete in (None, "length")
            case ev.Error() | ev.Lost():
                self.began, self.answered = True, False
                self.note(f"Error: {signal.message}")


class JsonOutput(Output):
    def show(self, signal: ev.Signal) -> None:
        super().show(signal)
        if isinstance(signal, ev.Event):
            self._write(event_json(signal))


class TextOutput(Output):
    """A terminal sees a reply as it comes. A pipe gets finished answers only, since a reply may yet be retried."""

    def __init__(self, verbose: bool) -> None:
        self._verbose = verbose
        self._streams = sys.stdout.isatty()
        self._so_far: list[str] = []
        self._gap = ""

    def show(self, signal: ev.Signal) -> None:
        match signal:
            case ev.Event() if signal.depth:
                pass
            case ev.Delta() if signal.text:
                text = printable(signal.text if self._so_far else signal.text.lstrip())
                self._so_far.append(text)
                if self._streams:
                    self._write(text, nl=False)
            case ev.ModelCall(outcome="calls" | "unusable" | "internal") if self._so_far:
                self._so_far = []
                if self._streams:
                    self._write("")
            case ev.Error() if self._so_far:  # The reply could not be stored.
                self.note("" if self._streams else "".join(self._so_far))
                self._so_far = []
            case ev.Answer():
                self._answer(signal)
            case ev.Step(status="started"):
                self.note(f"[{signal.index + 1}/{signal.total}] {signal.module}")
            case ev.Notice():
                self.note(signal.message)
            case ev.ToolResult(ok=False) if not (self._verbose or signal.secret):
                self.note(f"{signal.name}: {signal.text}")
        super().show(signal)
        if (
            self._verbose
            and isinstance(signal, ev.Event)
            and not (self._streams and self._so_far)
            and (row := trace_row(signal))
        ):
            self.note(str(row))

    def _answer(self, answer: ev.Answer) -> None:
        streamed = "".join(self._so_far) if self._streams else ""
        self._write(("" if streamed else self._gap) + not_streamed(answer, streamed))
        self._so_far, self._gap = [], "\n"
        for line in footnotes(answer):
            self.note(line)
