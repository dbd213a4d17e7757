"""Text selected with the mouse. It is tied to places in the chat, so it survives scrolling and streaming."""

import re
from itertools import takewhile
from typing import NamedTuple

from lessy_tui.ui.transcript.lines import Line, restyle
from lessy_tui.ui.transcript.viewport import Place, Viewport


class Point(NamedTuple):
    place: Place
    character: int


class Selection(NamedTuple):
    """Both ends are included."""

    anchor: Point
    head: Point

    @classmethod
    def word_at(cls, point: Point, line: Line) -> Selection | None:
        for word in re.finditer(r"\w+://\S*[\w/]|[\w./~-]*\w", line.text):
            if word.start() <= point.character < word.end():
                return cls(Point(point.place, word.start()), Point(point.place, word.end() - 1))
        return None

    def _span(self, place: Place, line: Line) -> tuple[int, int | None]:
        first, last = sorted(self)
        start = max(line.margin, first.character if place == first.place else 0)
        return start, max(start, last.character + 1) if place == last.place else None

    def marked(self, place: Place, line: Line) -> Line:
        if min(self).place <= place <= max(self).place:
            return restyle(line, *self._span(place, line), "selected")
        return line

    def text(self, view: Viewport) -> str:
        """Without decoration, and with wrapped lines joined again."""
        rows = takewhile(lambda row: row.place <= max(self).place, view.rows_from(min(self).place))
        parts = [part for place, line in rows for part in (line.text[slice(*self._span(place, line))], line.ending)]
        return "".join(parts[:-1])
