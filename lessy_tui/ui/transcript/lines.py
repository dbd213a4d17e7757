"""Styled lines, free of any theme: how they are wrapped, searched and marked."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from rich.cells import cell_len, split_graphemes

Roles = tuple[str, ...]
FOLD = "fold"


class Span(NamedTuple):
    text: str
    roles: Roles = ()  # Names of the palette's styles. Later ones win.
    action: str = ""  # What a click does: FOLD, or the number of a source to open.


Spans = tuple[Span, ...]


class Line(NamedTuple):
    spans: Spans = ()
    margin: int = 0  # Leading characters that are decoration, and so neither copied nor searched.
    ending: str = "\n"  # What stood between this line and the next before wrapping.
    fill: Roles = ()  # The style of the rest of the row.

    @property
    def text(self) -> str:
        return text_of(self.spans)


class Stretch(NamedTuple):
    """Characters of one line among several."""

    line: int
    start: int
    end: int


def text_of(spans: Sequence[Span]) -> str:
    return "".join([span.text for span in spans])


def width_of(spans: Sequence[Span]) -> int:
    return sum(cell_len(span.text) for span in spans)


def cut(spans: Sequence[Span], start: int, end: int | None = None) -> Spans:
    """The spans between two character offsets."""
    kept = []
    at = 0
    for text, roles, action in spans:
        if end is not None and at >= end:
            break
        if part := text[max(0, start - at) : None if end is None else end - at]:
            kept.append(Span(part, roles, action))
        at += len(text)
    return tuple(kept)


def fitting(text: str, width: int) -> int:
    """How many characters of `text` fit in `width` cells, with no emoji or accent torn apart."""
    if text[: width + 1].isascii():
        return min(len(text), width)
    end = 0
    for _, after, cells in split_graphemes(text[: width * 8 + 16])[0]:
        width -= cells
        if width < 0:
            break
        end = after
    return end


def shorten(spans: Spans, width: int) -> Spans:
    if width_of(spans) <= width:
        return spans
    return (*cut(spans, 0, fitting(text_of(spans), max(0, width - 1))), Span("…", spans[-1].roles, spans[-1].action))


# Chinese and Japanese break between any two characters, except before closing punctuation.
_LAST_BREAK = re.compile(r" *+.+(?:(?= )|(?<=[\u3001-\u30ff\u3400-\u9fff\uff01-\uff60])(?=[^、。，．！？：；）」』]))")


def _breaks(text: str, width: int, words: bool) -> Iterator[tuple[int, int, str]]:
    """The start, end and ending of each row."""
    start = 0
    for line in text.split("\n"):
        stop = start + len(line)
        while (end := start + max(1, fitting(text[start : min(stop, start + width * 8 + 16)], width))) < stop:
            if words and (found := _LAST_BREAK.match(text, start, end + 1)):
                end = found.end()
            ending = " " if words and text[end] == " " else ""
            yield start, end, ending
            start = end + len(ending)
        yield start, stop, "\n"
        start = stop + 1


def wrap(spans: Sequence[Span], width: int, *, words: bool = True) -> list[Line]:
    offsets = [0, *accumulate(len(span.text) for span in spans)]
    lines = []
    for start, end, ending in _breaks(text_of(spans), max(2, width), words):
        first, last = bisect_right(offsets, start) - 1, bisect_right(offsets, end)
        lines.append(Line(cut(spans[first:last], start - offsets[first], end - offsets[first]), ending=ending))
    return lines


def phrase_pattern(phrase: str) -> re.Pattern[str]:
    """Matches `phrase` in any case and spacing, in drawn text and in its Markdown alike."""
    words = ("[*_`~]{0,3}".join(map(re.escape, word)) for word in phrase.split())
    return re.compile(r"[*_`~]{0,3}\s+[*_`~]{0,3}".join(words), re.IGNORECASE)


def occurrences(lines: Sequence[Line], pattern: re.Pattern[str]) -> list[list[Stretch]]:
    """Each match, as the stretches that it covers: wrapping may have spread it over several lines."""
    texts = [line.text[line.margin :] + line.ending for line in lines]
    offsets = [0, *accumulate(map(len, texts))]
    found = []
    for match in pattern.finditer("".join(texts)):
        first, last = bisect_right(offsets, match.start()) - 1, bisect_right(offsets, match.end() - 1) - 1
        shifts = ((index, lines[index].margin, offsets[index]) for index in range(first, last + 1))
        found.append([Stretch(i, m + max(0, match.start() - at), m + match.end() - at) for i, m, at in shifts])
    return found


def restyle(line: Line, start: int, end: int | None, role: str, action: str = "") -> Line:
    inside = (Span(span.text, (*span.roles, role), action or span.action) for span in cut(line.spans, start, end))
    after = () if end is None else cut(line.spans, end)
    return line._replace(spans=(*cut(line.spans, 0, start), *inside, *after))


def mark(lines: Sequence[Line], pattern: re.Pattern[str], role: str, action: str = "") -> list[Line]:
    marked = list(lines)
    for occurrence in occurrences(lines, pattern):
        for index, start, end in occurrence:
            if action and any({"code", "literal"} & set(span.roles) for span in cut(lines[index].spans, start, end)):
                continue  # In code, `[1]` is an index.
            marked[index] = restyle(marked[index], start, end, role, action)
    return marked
