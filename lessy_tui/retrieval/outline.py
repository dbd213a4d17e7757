"""Cuts a text into small passages, each of which knows the headings above it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lessy_tui.sentences import SENTENCE_END

# In bytes of UTF-8, which follow tokens across scripts more closely than characters do.
_SHORTEST, _LONGEST = 100, 420
_PLAIN_HEADING, _TABLE_HEAD = 7, 8

_LANDMARK = re.compile(
    r"^(?:(?P<fence>```)"
    r"|(?P<hashes>#{1,6}) [^\n]{1,200}$"
    r"|(?P<table>\|[^\n]{1,600}\n\|[ :]*-[-|: ]*$)"
    r"|(?<=\n\n)(?P<plain>[^\W\d_][^\n:|]{1,58}[^\n.!?,;。！？\"”]$)(?=\n\n))",
    re.MULTILINE,
)
_COLUMNS = re.compile(r"\s*([^\n]{1,600})\n([^\n]+)\n([^\n]+)\n")
_PARAGRAPH_END = re.compile(r"\n[ \t\r]*\n")
_TEXT = re.compile(r"\S")
# Where to end a passage that no paragraph ends, from the most natural place to the least.
_BREAKS = [
    re.compile(pattern)
    for pattern in (
        r"[}\]],?\r?\n(?! *[}\]])",
        r"\n(?=[-*•|] |\d+[.)] )|(?<=[.!?。！？])\r?\n",
        r"[}\]], ?(?=[{\[\"])",
        SENTENCE_END.pattern,
        r"\n",
        r"[;；，]|, |,(?=\")",
        r"\s",
    )
]


class Passage(NamedTuple):
    start: int
    end: int
    under: tuple[int, ...]  # The indexes of its headings, and of the head of its table.


def outline(text: str, start: int = 0) -> list[Passage]:
    """Covers all of `text[start:]` but the white space between passages. A heading is a passage too."""
    passages: list[Passage] = []
    above: dict[int, int] = {}  # The index of the open heading at each level.

    def add_body(begin: int, end: int) -> None:
        for first, last in _spans(text, begin, end):
            if text[first] != "|":
                above.pop(_TABLE_HEAD, None)
            passages.append(Passage(first, last, tuple(above.values())))

    for level, begin, end in _headings(text, start):
        add_body(start, begin)
        above = {outer: index for outer, index in above.items() if outer < level}
        passages.append(Passage(begin, end, tuple(above.values())))
        above[level] = len(passages) - 1
        start = end
    add_body(start, len(text))
    return passages


def _headings(text: str, start: int) -> Iterator[tuple[int, int, int]]:
    if (rows := _COLUMNS.match(text, start)) and _is_delimited(rows.groups()):
        yield 0, *rows.span(1)
        return
    in_code = False
    for mark in _LANDMARK.finditer(text, start):
        if mark["fence"]:
            in_code = not in_code
        elif not in_code:
            yield len(mark["hashes"] or "") or (_TABLE_HEAD if mark["table"] else _PLAIN_HEADING), *mark.span()


def _is_delimited(rows: tuple[str, ...]) -> bool:
    """Whether these lines start a CSV or TSV file."""
    widths = ({len(re.findall(rf"{delimiter}(?=\S)", row)) for row in rows} for delimiter in ",;\t")
    return any(len(width) == 1 and 0 not in width for width in widths)


def _spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while first := _TEXT.search(text, start, end):
        begin = first.start()
        start = _break(text, begin, end)
        yield begin, begin + len(text[begin:start].rstrip())


def _break(text: str, start: int, end: int) -> int:
    sample = text[start : min(end, start + _LONGEST)]
    share = len(sample) / len(sample.encode(errors="replace"))
    shortest, longest = int(_SHORTEST * share), int(_LONGEST * share)
    limit = min(end, start + longest)
    if found := _PARAGRAPH_END.search(text, start + shortest // 2, limit):
        # A list or a table is cut by rows even where it would fit.
        return (_BREAKS[1].search(text, start + shortest, found.start()) or found).end()
    for strength, pattern in enumerate(_BREAKS):
        if strength == 2 and limit == end:
            return end
        earliest = shortest if strength < 3 else longest // 2
        found = pattern.search(text, start + earliest, limit) or pattern.search(text, start + shortest // 2, limit)
        if found:
            return found.end()
    return limit
