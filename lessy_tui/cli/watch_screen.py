"""What `lessy watch` draws: lines that scroll, a reply that grows and, on a terminal, a footer under both."""

import shutil
import sys
from collections.abc import Sequence

import click
from rich.cells import cell_len, chop_cells, set_cell_size

from lessy_tui.cli.styles import toned
from lessy_tui.sessions.trace import Tone

_INDENT = " " * 11  # Past the clock, so that no line of a reply can pass for a line of the trace.
_WIPE, _UP = "\r\x1b[K", "\x1b[A"


class Screen:
    """It writes only what has changed, and nothing until `draw`."""

    def __init__(self) -> None:
        self.has_footer = sys.stdout.isatty()
        self._unwritten = ""
        self._open_row: str | None = None  # The reply's last row, which may yet grow.
        self._drawn: list[str] = []  # The rows that the next draw replaces.

    def add_lines(self, lines: Sequence[str]) -> None:
        if lines:
            self.end_text()
            self._unwritten += "".join(f"{line}\n" for line in lines)

    def add_text(self, text: str) -> None:
        """More of a reply. It must be printable."""
        if not text:
            return
        if not self.has_footer:
            self._unwritten += (_INDENT if self._open_row is None else "") + text.replace("\n", f"\n{_INDENT}")
            self._open_row = ""
            return
        width = max(10, _room() - len(_INDENT))
        lines = f"{self._open_row or ''}{text}".expandtabs(4).split("\n")
        *whole, self._open_row = (row for line in lines for row in _wrapped(line, width))
        self._unwritten += "".join(f"{_INDENT}{row}\n" for row in whole)

    def end_text(self) -> None:
        if self._open_row is not None:
            self._unwritten += f"{_INDENT}{self._open_row}\n" if self.has_footer else "\n"
            self._open_row = None

    def draw(self, footer: str, tone: Tone = "accent") -> None:
        text, self._unwritten = self._unwritten, ""
        if self.has_footer:
            rows = [] if self._open_row is None else [_INDENT + self._open_row]
            rows.append(footer and toned(_shortened(footer), tone))
            if text or rows != self._drawn:
                text = _WIPE + (_UP + _WIPE) * (len(self._drawn) - 1) + text + "\n".join(rows)
                self._drawn = rows
        if text:
            click.echo(text, nl=False)


def _room() -> int:
    """A row that wrapped could not be wiped, so there is room left even for the echo of ^C."""
    return shutil.get_terminal_size().columns - 3


def _shortened(footer: str) -> str:
    while cell_len(footer) > _room() and " · " in footer:
        footer = footer.rpartition(" · ")[0]
    return set_cell_size(footer, _room()).rstrip()


def _wrapped(line: str, width: int) -> list[str]:
    """Breaks after a space where it can. Unlike textwrap it drops nothing, since more may follow."""
    rows = []
    while cell_len(line[: 2 * width]) > width:
        row = chop_cells(line[: 2 * width], width)[0]
        row = row[: row.rfind(" ") + 1] or row
        rows.append(row)
        line = line[len(row) :]
    return [*rows, line]
