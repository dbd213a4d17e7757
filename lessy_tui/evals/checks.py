"""What a case expects of the answer and of the tool calls."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from msgspec import Struct
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from lessy_tui.settings.config import Settings

_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_TYPOGRAPHY = str.maketrans("‘’“”–—−", "''\"\"---")
_MARKUP = "*`"
_LETTER = r"[^\W\d_\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]"  # Of a script in which words stand apart.


class MadeCall(Struct):
    name: str
    arguments: dict[str, Any]


def as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from error
    return pattern


Phrases = Annotated[list[Annotated[str, Field(min_length=1)]], BeforeValidator(as_list)]
Patterns = Annotated[list[Annotated[str, AfterValidator(_compiles)]], BeforeValidator(as_list)]


def _plain(text: str, phrase: str) -> str:
    """`text` as it is compared with `phrase`. Markup counts only if the phrase has it."""
    markup = dict.fromkeys(ord(mark) for mark in _MARKUP if mark not in phrase)
    text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).translate(markup).casefold()
    return " ".join(_THOUSANDS.sub("", text).split())


def mentions(text: str, phrase: str) -> bool:
    """Whole words and whole numbers only: 42 is in "42m", but not in "142", "42.5" or "-42"."""
    wanted = _plain(phrase, phrase) or phrase
    before, after = "", ""
    if wanted[0].isdigit():
        before = r"(?<!\d)(?<!\d\.)(?<!(?<![^\s=(])-)"
    elif re.match(_LETTER, wanted[0]):
        before = f"(?<!{_LETTER})"
    if wanted[-1].isdigit():
        after = r"(?!\d|\.0*[1-9])"
    elif re.match(_LETTER, wanted[-1]):
        after = f"(?!{_LETTER})"
    return re.search(before + re.escape(wanted) + after, _plain(text, phrase)) is not None


def _equals(text: str, phrase: str) -> bool:
    return _plain(text, phrase).rstrip(".!") == _plain(phrase, phrase).rstrip(".!")


class ExpectedCall(Settings):
    name: str
    arguments: dict[str, Any] = {}

    def met_by(self, call: MadeCall) -> bool:
        return call.name == self.name and all(
            key in call.arguments and _agrees(call.arguments[key], wanted) for key, wanted in self.arguments.items()
        )


def _agrees(given: Any, wanted: Any) -> bool:
    if isinstance(given, str) and isinstance(wanted, str | int | float) and wanted != "":
        return mentions(given, str(wanted))
    return bool(given == wanted)


def _as_calls(value: Any) -> Any:
    return [{"name": call} if isinstance(call, str) else call for call in as_list(value)]


class Expect(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    equals: str | None = None
    contains: Phrases = []
    contains_any: Phrases = []
    not_contains: Phrases = []
    matches: Patterns = []
    not_matches: Patterns = []
    max_words: int | None = Field(None, ge=1)

    calls: Annotated[list[ExpectedCall], BeforeValidator(_as_calls)] = []
    not_called: Phrases = []
    min_calls: int = Field(0, ge=0)
    max_calls: int | None = Field(None, ge=0)

    def failures(self, answer: str | None, calls: Sequence[MadeCall]) -> list[str]:
        """One line for each check that fails. A turn with no answer always fails."""
        of_answer = ["no answer"] if answer is None else self._answer_failures(answer)
        return [*of_answer, *self._call_failures(calls)]

    def _answer_failures(self, answer: str) -> Iterator[str]:
        if self.equals is not None and not _equals(answer, self.equals):
            yield f'the answer is not "{self.equals}"'
        yield from (f'the answer lacks "{phrase}"' for phrase in self.contains if not mentions(answer, phrase))
        if self.contains_any and not any(mentions(answer, phrase) for phrase in self.contains_any):
            yield f"the answer has none of: {', '.join(self.contains_any)}"
        yield from (f'the answer has "{phrase}"' for phrase in self.not_contains if mentions(answer, phrase))
        yield from (f"the answer does not match {regex}" for regex in self.matches if not re.search(regex, answer))
        yield from (f"the answer matches {regex}" for regex in self.not_matches if re.search(regex, answer))
        if self.max_words is not None and (words := len(answer.split())) > self.max_words:
            yield f"the answer has {words} words, over {self.max_words}"

    def _call_failures(self, calls: Sequence[MadeCall]) -> Iterator[str]:
        remaining = iter(calls)
        for place, expected in enumerate(self.calls):
            if not any(expected.met_by(call) for call in remaining):
                arguments = f" with {expected.arguments}" if expected.arguments else ""
                order = f" after {self.calls[place - 1].name}" if place else ""
                yield f"no call of {expected.name}{arguments}{order}"
                break
        called = {call.name for call in calls}
        yield from (f"{name} was called" for name in self.not_called if name in called)
        if len(calls) < self.min_calls:
            yield f"tool calls: {len(calls)}, under {self.min_calls}"
        if self.max_calls is not None and len(calls) > self.max_calls:
            yield f"tool calls: {len(calls)}, over {self.max_calls}"
