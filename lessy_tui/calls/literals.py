"""One forgiving reader for the values that models write: JSON, Python's literals and Gemma's.

It mends what has one meaning (quotes, commas, bare keys) and never completes a value that was cut off.
"""

import math
import re
from contextlib import suppress
from typing import Any

import msgspec

from lessy_tui.text import well_formed

MAX_DEPTH = 32
CUT_OFF = "it was cut off"

_SPACE = re.compile(r"(?:\s+|(?://|#(?=\s))[^\n]*)*")
_QUOTE = re.compile(r"<\|\"\|>|<escape>|[rf]?(?:\"\"\"(?!\s*[,}])|'''|[\"'“‘])")
_CLOSING_QUOTE = {"“": "”", "‘": "’"}
# A quote that is followed by anything else was meant as part of the text.
_AFTER_STRING = re.compile(r"[ \t]*(?:[,:=}\])\r\n]|</?[|｜\w]|```|//|#\s|\Z|[\"']\w{1,64}[\"']\s?:)")
_ESCAPE = re.compile(r"\\(?:u([dD][89abAB]\w\w)\\u([dD][c-fC-F]\w\w)|u([0-9a-fA-F]{4})|([\"'\\/bfnrt]))", re.ASCII)
_WRAPPED_OBJECT = re.compile(r'\{(?=\{)|"(?=\{"\w+":)')
_KEY = re.compile(r"[\w$@][\w.$-]{0,99}")
_BARE = re.compile(r"[^,{}\[\]()<\n\"`]+")
_NUMBER = re.compile(r"[+-]?(?:0|[1-9]\d{0,99})(\.\d{0,99})?([eE][+-]?\d{1,3})?", re.ASCII)
_WORDS = {"true": True, "false": False, "null": None, "none": None}
_END_TAG = re.compile(r"</|<[|｜]|<\w+\|>|<end_|```|\[/|\[END_|\[TOOL_CALLS\]")


class Unreadable(Exception):
    pass


def number(text: str) -> int | float | None:
    if not (match := _NUMBER.fullmatch(text)):
        return None
    if match[1] is None and match[2] is None:
        return int(text)
    return float(text) if math.isfinite(float(text)) else None


def _unescape(escape: re.Match[str]) -> str:
    if escape[4]:
        return {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}.get(escape[4], escape[4])
    try:
        return bytes.fromhex(escape[3] or escape[1] + escape[2]).decode("utf-16-be", "replace")
    except ValueError:
        return escape[0]


class Cursor:
    """A place in a text. It only moves forward."""

    def __init__(self, text: str, at: int = 0) -> None:
        self.text, self.at = text, at
        self.unfinished: list[Any] = []  # The containers that the text ended in, innermost first.

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.at):
            self.at = match.end()
        return match

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        self.take(_SPACE)
        return self.text[self.at : self.at + 1]

    def value(self, depth: int = 0, bare_words: bool = True) -> Any:
        if depth > MAX_DEPTH:
            raise Unreadable("it is nested too deeply")
        first = self.peek()
        # Braces that are doubled, as in a prompt's template, and an object in quotes that were not escaped.
        if wrapped := self.take(_WRAPPED_OBJECT):
            inner = self.value(depth + 1, bare_words)
            self.at += self.text.startswith("}" if wrapped[0] == "{" else '"', self.at)
            return inner
        if first == "{":
            return self.members("}", depth, bare_words)[1]
        if first in ("[", "("):
            return self.members("]" if first == "[" else ")", depth, bare_words)[0]
        if quote := self.take(_QUOTE):
            return self._string(quote[0])
        if not (bare := self.take(_BARE)):
            raise Unreadable("a value is missing" if first else CUT_OFF)
        word = re.split(r"\s(?:#|//)", bare[0], maxsplit=1)[0].strip()
        if word.lower() in _WORDS:
            return _WORDS[word.lower()]
        if (parsed := number(word)) is not None:
            return parsed
        if not bare_words or self.text.startswith(("[", "(", '"'), self.at):
            raise Unreadable(f"`{word[:40]}` is code, not a value")
        return word

    def members(self, closer: str, depth: int = 0, bare_words: bool = True) -> tuple[list[Any], dict[str, Any]]:
        """From an opening bracket to `closer`: the values with no name, and those with one."""
        self.at += 1
        unnamed: list[Any] = []
        named: dict[str, Any] = {}
        while True:
            first = self.peek()
            if not first:
                self.unfinished += [unnamed, named]
                return unnamed, named
            if first in (closer, ","):
                self.at += 1
                if first == closer:
                    return unnamed, named
            elif first in "}])" or (_END_TAG.match(self.text, self.at) and not _QUOTE.match(self.text, self.at)):
                return unnamed, named  # The model forgot this bracket, but went on to close what is around it.
            elif closer == "]" or (name := self._name()) is None:
                if closer == "}":
                    raise Unreadable("a name is missing")
                unnamed.append(self.value(depth + 1, bare_words))
            else:
                named[name] = self.value(depth + 1, bare_words)

    def _name(self) -> str | None:
        start = self.at
        quote = self.take(_QUOTE)
        name = self._string(quote[0]) if quote else (word := self.take(_KEY)) and word[0]
        if name is not None and self.peek() in (":", "="):
            self.at += 1
            return name
        if name is not None and not self.peek():
            raise Unreadable(CUT_OFF)
        self.at = start
        return None

    def _string(self, opener: str) -> str:
        start, quote = self.at, opener.lstrip("rf")
        closer = _CLOSING_QUOTE.get(quote, quote)
        is_token = quote.startswith("<")
        stops = re.compile(re.escape(closer) + (r"|(?=\}<tool_call\|>)" if is_token else r"|\\."))
        for found in stops.finditer(self.text, start):
            if found[0] in (closer, "") and (len(closer) > 1 or _AFTER_STRING.match(self.text, found.end())):
                self.at = found.end()
                body = self.text[start : found.start()]
                if opener[0] == "f" and "{" in body:
                    raise Unreadable("an f-string is code, not a value")
                return well_formed(body if is_token or opener[0] == "r" else _ESCAPE.sub(_unescape, body))
        self.at = len(self.text)
        raise Unreadable(CUT_OFF)


def whole_value(text: str) -> Any:
    """The object or list that is all of `text`. Raises Unreadable."""
    cursor = Cursor(text)
    if cursor.peek() not in ("{", "["):
        raise Unreadable("it is not JSON")
    with suppress(msgspec.DecodeError, RecursionError, UnicodeError):  # What is valid needs no forgiving.
        return msgspec.json.decode(text)
    value = cursor.value()
    if cursor.unfinished:
        raise Unreadable(CUT_OFF)
    if text[cursor.at :].strip("}] \t\r\n"):
        raise Unreadable("more text follows it")
    return value
