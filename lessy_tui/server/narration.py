"""A turn's events as the two texts that a chat client shows: the answer, and the work that led to it."""

import re
from typing import NamedTuple

from lessy_tui.api.chat import Update
from lessy_tui.api.result import Result
from lessy_tui.core import events as ev
from lessy_tui.core.module import Entry
from lessy_tui.sessions.trace import trace_row
from lessy_tui.text import one_line

DISCARDED = "\n\n*(That reply was discarded.)*"
_MARKUP = re.compile(r"([\\`*_\[\]<>])")


class Piece(NamedTuple):
    content: str = ""
    reasoning: str = ""


class Narrator:
    """What was streamed cannot be taken back, so a reply that is not the answer is set apart from what follows."""

    def __init__(self, entry: Entry, streams: bool) -> None:
        """Unless it `streams`, it tells the answer alone, at the end."""
        self._last_step, self._streams = entry.steps[-1], streams
        self._is_answering = True
        self._reply = ""  # What has been streamed of the open reply.
        self._gap = ""  # Set once some of the answer has been told.

    def tell(self, update: Update) -> Piece:
        match update:
            case Result():
                unsaid = "" if self._gap else update.text
                return Piece(unsaid + footer(update) if self._last_step.output is None else unsaid)
            case _ if not self._streams:
                pass
            case ev.Event() if update.depth:
                pass
            case ev.Delta():
                return self._say(update.text if self._reply else update.text.lstrip(), update.thinking)
            case ev.ModelCall(outcome="calls"):
                return self._end_reply("")
            case ev.ModelCall(outcome="unusable" | "internal"):
                return self._end_reply(DISCARDED if self._reply else "")
            case ev.Answer():
                return self._end_reply(self._rest(update.shown.strip()))
            case ev.Step(status="started"):
                self._is_answering = update.index + 1 == update.total and not self._last_step.send_back
                return Piece(reasoning=f"\n\n[{update.index + 1}/{update.total}] {update.module}\n\n")
            case ev.ToolCall() | ev.ToolResult(ok=False) if row := trace_row(update):
                return Piece(reasoning=f"\n\n{_as_text(str(row))}\n\n")
        return Piece()

    def _rest(self, answer: str) -> str:
        if answer.startswith(self._reply):
            return answer.removeprefix(self._reply)
        return "" if answer in self._reply else f"{DISCARDED}\n\n{answer}"

    def _say(self, text: str, thinking: str = "") -> Piece:
        self._reply += text
        if not self._is_answering:
            return Piece(reasoning=thinking + text)
        if text:
            text, self._gap = self._gap + text, ""
        return Piece(text, thinking)

    def _end_reply(self, text: str) -> Piece:
        piece = self._say(text)
        if self._reply and self._is_answering:
            self._gap = "\n\n"
        self._reply = ""
        return piece


def footer(result: Result) -> str:
    """Sources and warnings in Markdown. A client that knows only the text would otherwise show neither."""
    lines = [f"- {_source(source)}" for source in result.sources]
    parts = ["\n".join(["Sources:", *dict.fromkeys(lines)])] if lines else []
    parts += map(_as_text, result.warnings)
    return "".join(f"\n\n{part}" for part in parts)


def _source(source: ev.Source) -> str:
    words = [f"[{source.number}]"] if source.number else []
    if source.title not in ("", source.ref):
        words.append(_as_text(source.title))
    if re.fullmatch(r"https?://[^\s<>]+", source.ref):
        words.append(f"<{source.ref}>")
    elif not source.ref.startswith("library:"):
        words.append(_as_text(source.ref))
    return " ".join(words)


def _as_text(text: str) -> str:
    """A page's title must not become an image that the client loads."""
    return _MARKUP.sub(r"\\\1", one_line(text, 500))
