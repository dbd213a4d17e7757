"""What `lessy run` prints: the answers as text, or every event as JSON."""

import sys
from contextlib import suppress

import click

from lessy_tui.harness import events as ev
from lessy_tui.harness.cards import mask_cards
from lessy_tui.sessions.events_json import event_json
from lessy_tui.sessions.footnotes import footnotes
from lessy_tui.sessions.trace import trace_row
from lessy_tui.text import printable


def _write(text: str, *, err: bool = False, nl: bool = True) -> None:
    with suppress(OSError):  # A reader that has gone must not cost the session its reply.
        click.echo(text, err=err, nl=nl)


class Output:
    began = False
    answered = False

    def note(self, message: str) -> None:
        _write(printable(message), err=True)

    def show(self, signal: ev.Signal) -> None:
        match signal:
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
            _write(event_json(signal))


class TextOutput(Output):
    """A terminal sees a reply as it comes. A pipe gets finished answers only, since a reply may yet be retried."""

    def __init__(self, verbose: bool) -> None:
        self._verbose = verbose
        self._streams = sys.stdout.isatty()
        self._streamed = ""
        self._gap = ""

    def show(self, signal: ev.Signal) -> None:
        match signal:
            case ev.Delta() if self._streams and signal.text:
                text = printable(signal.text if self._streamed else signal.text.lstrip())
                self._streamed += text
                _write(text, nl=False)
            case ev.ModelCall(outcome="calls" | "unusable") if self._streamed:
                self._streamed = ""
                _write("")
            case ev.Answer():
                self._answer(signal)
            case ev.Step(status="started"):
                self.note(f"[{signal.index + 1}/{signal.total}] {signal.module}")
            case ev.Notice():
                self.note(signal.message)
            case ev.ToolResult(ok=False) if not (self._verbose or signal.secret):
                self.note(f"{signal.name}: {signal.text}")
        super().show(signal)
        if self._verbose and isinstance(signal, ev.Event) and not self._streamed and (row := trace_row(signal)):
            self.note(str(row))

    def _answer(self, answer: ev.Answer) -> None:
        text = printable(mask_cards(answer.text, cut_off=bool(answer.incomplete))).strip()
        if not self._streamed:
            _write(self._gap + text)
        else:
            _write(text[len(self._streamed) :] if text.startswith(self._streamed) else "")
        self._streamed, self._gap = "", "\n"
        for line in footnotes(answer):
            self.note(line)
