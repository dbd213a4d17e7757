"""Lets a reply's prose through as it streams, and holds back what may be a call."""

import string
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from lessy_tui.calls.envelopes import ARGUMENT_KEYS, ASIDE_KEYS, NAME_KEYS, WRAPPER_KEYS, Offered
from lessy_tui.calls.scan import find_calls
from lessy_tui.calls.stance import CONTEXT
from lessy_tui.calls.thinking import ThinkingSplitter
from lessy_tui.calls.tokens import ADDRESS, CALL_FENCE, OPENER, RESULT_TAG, TAGGED_NAME
from lessy_tui.core.backend import ToolSpec

if TYPE_CHECKING:
    from regex import Pattern

_FIRST_LOOK = 80
"""This much is held before asking whether it is a call. While it is one, the amount doubles."""


@lru_cache(maxsize=16)
def _opening(names: tuple[str, ...]) -> Pattern[str]:
    """Matches the first few words of a call in any form."""
    import regex  # Unlike `re`, it can say that a text ends inside a match.

    gap, quote = r"\s{0,20}", "[\"']?"
    step = r"[ *]{0,6}(?:action|✿function✿)\**:[^\n]{0,70}\n[\s*]{0,9}(?:action[ _]input|✿args)"
    unfenced = rf"{OPENER}|{TAGGED_NAME}"
    line = rf"```(?:{CALL_FENCE})\s|{step}"
    inline = ""
    if names:
        name = r"(?:(?:functions|tools?|default_api)\.)?(?:{})".format(
            "|".join(regex.escape(name).replace("_", "[_-]?") for name in names)
        )
        keys = "|".join((*ARGUMENT_KEYS[:2], *WRAPPER_KEYS, *ASIDE_KEYS[:1], "tool_call_id", name))
        envelope = (
            rf"(?:\[{gap})?\{{{gap}{quote}(?:(?:{keys}){quote} ?: ?(?:[\[{{]|\"call)"
            rf"|type{quote} ?: ?{quote}(?:func|tool)|(?:{'|'.join(NAME_KEYS)}){quote} ?: ?{quote}"
            rf"(?:{name}|[\w.-]{{1,60}}{quote},{gap}{quote}(?:argum|param)))"
        )
        call = rf"{envelope}|(?:\[{gap})?(?:print\(|call:)?{name}(?:\(|\[args|:?\s{{0,2}}[{{<])|<(?:{name}|tools?>)"
        line += (
            rf"|(?:```\w{{0,12}}{gap})?(?:{call}|{unfenced}|[ *]{{0,6}}action\**:(?:[ *`]{{0,6}}{name}|\s{{1,3}}[`{{]))"
        )
        inline = rf"|(?<=[.:!?] )(?:{call})|\A(?:`(?:{call})|{RESULT_TAG})"
    return regex.compile(
        rf"(?<!`)(?:{unfenced})|(?<![^\n>.])(?: ?{ADDRESS})|(?<![^\n>]) {{0,4}}(?:{line}){inline}", regex.IGNORECASE
    )


class ReplyGate:
    """The pieces that it lets through join to the reply without its thinking, up to the first call."""

    def __init__(self, specs: Sequence[ToolSpec], *, recover: bool = True) -> None:
        self._offered = Offered(specs)
        self._recover = recover
        self._splitter = ThinkingSplitter()
        self._shown = ""  # Its last part only.
        self._held: list[str] = []
        self._held_size = 0
        self._next_look = 0

    def feed(self, chunk: str) -> tuple[str, str]:
        """The text and the thinking to show now."""
        text, thinking = self._splitter.feed(chunk)
        if not self._shown and not self._held_size:
            text = text.lstrip("\r\n")
        self._held.append(text)
        self._held_size += len(text)
        return self._release(ended=False) if text and self._held_size >= self._next_look else "", thinking

    def flush(self) -> tuple[str, str]:
        text, thinking = self._splitter.flush()
        self._held.append(text)
        return self._release(ended=True), thinking

    def _release(self, ended: bool) -> str:
        start = at = len(self._shown)
        text = self._shown + "".join(self._held)
        opening = _opening(tuple(self._offered.specs))
        end, self._next_look = len(text), 0
        while self._recover and (match := opening.search(text, at, partial=not ended)):
            if match.partial:
                end = match.start()
                break
            size = max(_FIRST_LOOK, 2 * len(match[0]))
            while match.start() + size <= len(text) and self._is_call(text, match.start(), size):
                size *= 2
            if match.start() + size > len(text) and (not ended or self._is_call(text, match.start(), size)):
                end, self._next_look = match.start(), size
                break
            at = match.end()
        self._shown = text[max(0, end - CONTEXT) : end]
        self._held, self._held_size = [text[end:]], len(text) - end
        return text[start:end]

    def _is_call(self, text: str, start: int, size: int) -> bool:
        before = text[max(0, start - CONTEXT) : start]
        if before.count("```") % 2 and len(before) == CONTEXT:
            before = before.rpartition("```")[2]  # The other end of this code block is out of sight.
        window = text[start : start + size]
        if start + size <= len(text):
            window = window.rstrip(string.ascii_letters + "_")  # Half of the next call's name would read as prose.
        return any(found.end > len(before) for found in find_calls(before + window, self._offered))
