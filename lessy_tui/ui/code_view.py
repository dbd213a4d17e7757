"""Shows a diff, a command or plain text of any length. Nothing in it is hidden: lines wrap, and controls are named."""

import re
from typing import NamedTuple

from rich.cells import cell_len, chop_cells
from textual.geometry import Size

from lessy_tui.ui.lines import MUTED, Line, Lines, spread
from lessy_tui.ui.transcript.highlight import highlight

LINES_COLOURED_AT_ONCE = 400
STYLES = {"muted": MUTED, "strong": "bold", "emphasis": "italic", "code": ""}  # Any other role is a theme's colour.
_INVISIBLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff]")


class Row(NamedTuple):
    line: int
    start: int
    end: int


class CodeView(Lines):
    DEFAULT_CSS = "CodeView { height: 1fr; }"

    def __init__(self, text: str, language: str = "", rows_to_spare: int = 0) -> None:
        """With `height: auto`, it leaves `rows_to_spare` rows of the terminal to others."""
        super().__init__()
        visible = _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
        self.scroll_keys = ""  # Named in the last row, if the text does not fit.
        self._lines = visible.expandtabs(4).rstrip("\n").split("\n")
        self._language, self._rows_to_spare = language, rows_to_spare
        self._coloured: dict[int, Line] = {}
        self._wrapped: tuple[int, list[Row]] = (0, [])
        self._top = 0

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return min(len(self._rows(width)), max(2, viewport.height - self._rows_to_spare))

    def scroll_rows(self, rows: int) -> None:
        self._top = max(0, min(self._top + rows, len(self._wrapped[1]) - self.size.height + 1))
        self.redraw()

    def scroll_pages(self, pages: int) -> None:
        self.scroll_rows(pages * max(1, self.size.height - 1))

    def jump(self, *, to_end: bool) -> None:
        self.scroll_rows(len(self._wrapped[1]) * (1 if to_end else -1))

    def on_mouse_scroll_up(self) -> None:
        self.scroll_rows(-3)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_rows(3)

    def draw(self, width: int, height: int) -> list[Line]:
        rows = self._rows(width)
        if len(rows) <= height:
            return [self._styled(row) for row in rows]
        self._top = min(self._top, len(rows) - height + 1)
        shown = rows[self._top : self._top + height - 1]
        below = len(rows) - self._top - len(shown)
        more = f"↓ {below:,} more" if below else "the end"
        keys = [(self.scroll_keys, "bold $accent"), (" scroll", MUTED)] if self.scroll_keys else []
        return [*map(self._styled, shown), spread([(more, "bold $warning" if below else MUTED)], keys, width)]

    def _rows(self, width: int) -> list[Row]:
        if self._wrapped[0] != width:
            rows = []
            for index, line in enumerate(self._lines):
                start = 0
                for length in _row_lengths(line, max(2, width), at_spaces=not self._language):
                    rows.append(Row(index, start, start + length))
                    start += length
            self._wrapped = (width, rows)
        return self._wrapped[1]

    def _styled(self, row: Row) -> Line:
        if row.line not in self._coloured:
            self._colour(row.line - row.line % LINES_COLOURED_AT_ONCE)
        pieces, at = [], 0
        for text, style in self._coloured[row.line]:
            if part := text[max(0, row.start - at) : max(0, row.end - at)]:
                pieces.append((part, style))
            at += len(text)
        return pieces

    def _colour(self, first: int) -> None:
        lines = self._lines[first : first + LINES_COLOURED_AT_ONCE]
        coloured: list[Line] = [[]]
        for span in highlight("\n".join(lines), self._language):
            style = " ".join(STYLES.get(role, f"${role}") for role in span.roles).strip()
            same_line, *later = span.text.split("\n")
            coloured[-1].append((same_line, style))
            coloured += [[(text, style)] for text in later]
        for offset, line in enumerate(lines):
            pieces = coloured[offset] if offset < len(coloured) else []
            # What the user agrees to is the text itself, whatever a lexer makes of it.
            is_whole = "".join(text for text, _ in pieces) == line
            self._coloured[first + offset] = pieces if is_whole else [(line, "")]


def _row_lengths(line: str, width: int, at_spaces: bool) -> list[int]:
    if cell_len(line) <= width:
        return [len(line)]
    lengths, start = [], 0
    while start < len(line):
        row = chop_cells(line[start : start + width], width)[0]
        if at_spaces and start + len(row) < len(line):
            row = row[: row.rfind(" ") + 1] or row
        lengths.append(max(1, len(row)))
        start += lengths[-1]
    return lengths
