"""Scrolls through text of any size, wrapping only the lines that are in view."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from rich.cells import set_cell_size
from rich.console import Console
from rich.text import Text

from lessy_tui.sessions.trace import Tone
from lessy_tui.text import printable
from lessy_tui.ui.lines import MUTED, Line, Lines

TONE_STYLES: dict[Tone, str] = {
    "normal": "",
    "muted": MUTED,
    "accent": "bold $accent",
    "success": "$success",
    "warning": "$warning",
    "error": "$error",
}

_LONG_LINE = 4000  # Characters. A longer line is cut into such stretches, at a space if there is one.
_STRETCH = re.compile(rf".{{1,{_LONG_LINE}}}(?: |$)|.{{{_LONG_LINE}}}")
_console = Console()


class Pager(Lines):
    DEFAULT_CSS = "Pager { height: 1fr; }"

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[tuple[str, str]] = []
        self._top = (0, 0)  # A line, and a row of it once wrapped.
        self._sought: re.Pattern[str] | None = None

    def show(self, blocks: Sequence[tuple[str, Tone]], start: int = 0) -> None:
        """Start at the block with the index `start`."""
        self._lines, self._top = [], (0, 0)
        for index, (text, tone) in enumerate(blocks):
            if index == start:
                self._top = (len(self._lines), 0)
            style = TONE_STYLES[tone]
            for line in (text if self._lines else text.removeprefix("\n")).split("\n"):
                if len(line) <= _LONG_LINE:
                    self._lines.append((line, style))
                else:
                    self._lines += ((stretch, style) for stretch in _STRETCH.findall(line))
        self.redraw()

    def scroll_rows(self, rows: int) -> None:
        self._top = self._moved(self._top, rows)
        self.redraw()

    def scroll_pages(self, pages: int) -> None:
        self.scroll_rows(pages * max(1, self.size.height - 1))

    def jump(self, *, to_end: bool) -> None:
        self._top = (len(self._lines) if to_end else 0, 0)
        self.redraw()

    def mark(self, words: Sequence[str]) -> None:
        self._sought = re.compile("|".join(map(re.escape, words)), re.IGNORECASE) if words else None
        self.redraw()

    def find_next(self, *, from_top: bool = False) -> bool:
        """Scroll to the next marked word below those in view, going round at the end."""
        if not (sought := self._sought):
            return False
        for start in [(0, 0)] if from_top else [self._moved(self._top, self.size.height), (0, 0)]:
            for index in range(start[0], len(self._lines)):
                if sought.search(self._lines[index][0]):
                    # Words that wrapping has parted are in the line, but in none of its rows.
                    rows = [row for row, text in enumerate(self._rows(index)) if sought.search(text)] or [0]
                    if hit := next(((index, row) for row in rows if (index, row) >= start), None):
                        self._top = self._moved(hit, -2)
                        self.redraw()
                        return True
        return False

    def draw(self, width: int, height: int) -> list[Line]:
        last = self._moved((len(self._lines), 0), -height)
        self._top = min(self._moved(self._top, 0), last)
        thumb = round((height - 1) * self._progress(self._top) / self._progress(last)) if last > (0, 0) else None
        return [
            [*self._marked(set_cell_size(text, width - 1), style), ("┃" * (y == thumb), "$accent")]
            for y, (text, style) in enumerate(islice(self._rows_from_top(), height))
        ]

    def on_mouse_scroll_up(self) -> None:
        self.scroll_rows(-3)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_rows(3)

    def _rows(self, index: int) -> list[str]:
        return _wrapped(self._lines[index][0], max(10, self.size.width - 2))

    def _rows_from_top(self) -> Iterator[tuple[str, str]]:
        first, skip = self._top
        for index in range(first, len(self._lines)):
            yield from ((row, self._lines[index][1]) for row in self._rows(index)[skip if index == first else 0 :])

    def _moved(self, position: tuple[int, int], rows: int) -> tuple[int, int]:
        index, row = position[0], position[1] + rows
        while row < 0 < index:
            index -= 1
            row += len(self._rows(index))
        while index < len(self._lines) and row >= len(self._rows(index)):
            row -= len(self._rows(index))
            index += 1
        return index, max(row, 0) if index < len(self._lines) else 0

    def _progress(self, position: tuple[int, int]) -> float:
        return position[0] + position[1] / len(self._rows(position[0]))

    def _marked(self, text: str, style: str) -> Line:
        pieces: Line = []
        done = 0
        for found in self._sought.finditer(text) if self._sought else ():
            pieces += [(text[done : found.start()], style), (found[0], "reverse")]
            done = found.end()
        return [*pieces, (text[done:], style)]


@lru_cache(maxsize=512)
def _wrapped(line: str, width: int) -> list[str]:
    text = printable(line).expandtabs(4)
    return [row.plain for row in Text(text).wrap(_console, width)] or [""]
