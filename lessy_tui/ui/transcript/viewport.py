"""The part of the chat that is in view.

It is anchored to a place in the text, not to a line number, so nothing out of view ever has to be measured.
"""

from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from lessy_tui.ui.transcript.entries import Entry, Options
from lessy_tui.ui.transcript.lines import Line

SECONDS_BETWEEN_SCROLLS = 1.0


class Place(NamedTuple):
    entry: int
    block: int = 0
    line: int = 0


class Row(NamedTuple):
    place: Place
    line: Line


class Viewport:
    def __init__(self, entries: list[Entry]) -> None:
        self.entries = entries
        self.options = Options()
        self.width, self.height = 80, 24
        self.top: Place | None = None  # None: the view follows the end.
        self._held: Place | None = None  # While following a stream: the top, until the rows below it are used up.
        self._spare_rows, self._scrolled_at = 0, 0.0

    def rows_from(self, start: Place) -> Iterator[Row]:
        for e in range(start.entry, len(self.entries)):
            blocks = self.entries[e].blocks(self.options)
            for b in range(start.block if e == start.entry else 0, len(blocks)):
                lines = blocks[b].lines(self.width)
                for n in range(start.line if (e, b) == start[:2] else 0, len(lines)):
                    yield Row(Place(e, b, n), lines[n])

    def rows_before(self, end: Place) -> Iterator[Row]:
        """Upwards, nearest first."""
        for e in reversed(range(min(end.entry + 1, len(self.entries)))):
            blocks = self.entries[e].blocks(self.options)
            for b in reversed(range(len(blocks))[: end.block + 1 if e == end.entry else None]):
                lines = blocks[b].lines(self.width)
                for n in reversed(range(len(lines))[: end.line if (e, b) == end[:2] else None]):
                    yield Row(Place(e, b, n), lines[n])

    def rows_of(self, entry: int) -> list[Row]:
        return list(takewhile(lambda row: row.place.entry == entry, self.rows_from(Place(entry))))

    def rows(self) -> list[Row]:
        """The rows in view. A view that reaches the end follows it again."""
        if self.top is not None:
            rows = list(islice(self.rows_from(self.top), self.height + 1))
            if len(rows) > self.height:
                return rows[:-1]
            self.top = None
        if self._held is not None:
            rows = list(islice(self.rows_from(self._held), self.height + 1))
            if self.height // 2 < len(rows) <= self.height:
                return rows
            self._held = None
        return list(islice(self.rows_before(Place(len(self.entries))), self.height))[::-1]

    def keep_up(self, now: float) -> None:
        """Follow a slow stream line by line. For a fast one, open several rows at once: each scroll costs a repaint."""
        rows = self.rows()
        if self.top is None and self._held is None and len(rows) == self.height:
            rows_a_second = (self._spare_rows + 1) / max(now - self._scrolled_at, 0.2)
            self._spare_rows = max(0, min(self.height // 3, int(rows_a_second * SECONDS_BETWEEN_SCROLLS) - 1))
            self._held, self._scrolled_at = rows[self._spare_rows].place, now

    def settle(self) -> None:
        """Give up the rows that were opened for a stream."""
        self._held = None

    def scroll(self, lines: int) -> None:
        """Negative is up. 0 holds the view where it is."""
        self.settle()
        if rows := self.rows():
            start = rows[0].place
            passed = islice(self.rows_from(start), lines + 1) if lines > 0 else islice(self.rows_before(start), -lines)
            self.top = [start, *(row.place for row in passed)][-1]

    def reveal(self, place: Place, lines_above: int) -> None:
        """Bring `place` into view, if it is not well in view already."""
        rows = self.rows()
        if place not in [row.place for row in rows[: None if self.top is None else -2]]:
            self.top = [place, *(row.place for row in islice(self.rows_before(place), lines_above))][-1]

    def progress(self) -> float:
        """Roughly how far down the view is, from 0 to 1."""
        if self.top is None or self.top.entry >= len(self.entries):
            return 1.0
        blocks = len(self.entries[self.top.entry].blocks(self.options))
        return min(1.0, (self.top.entry + self.top.block / max(1, blocks)) / len(self.entries))
