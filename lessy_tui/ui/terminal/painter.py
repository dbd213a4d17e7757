"""Remembers what is on the screen, and works out the few bytes that turn it into what should be there."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress, count, groupby
from operator import ne
from statistics import median_low

from lessy_tui.ui.terminal.cells import BLANK, UNKNOWN, Cell, Pen, change_pen

Row = list[Cell]
CHEAPER_THAN_A_MOVE = 4  # Unchanged cells between two changes that are simply written again.
CHEAPER_THAN_AN_ERASE = 10
FEWEST_ROWS_TO_SCROLL = 4
CELLS_THAT_IDENTIFY_A_ROW = 32
EMOJI_OVERRUN = 8  # A terminal that cannot join a composed emoji draws its parts over this many cells.


def _differences(old: Sequence[object], new: Sequence[object]) -> list[int]:
    return list(compress(count(), map(ne, old, new, strict=False)))


def _runs(old: Row, new: Row) -> Iterator[tuple[int, int]]:
    """The stretches to write. They hold whole words, for the sake of ligatures and screen readers."""
    start = end = 0
    for x in _differences(old, new):
        if x < end:
            continue
        first = x
        while first > end and (not new[first][0] or (new[first][0].isalnum() and new[first - 1][0].isalnum())):
            first -= 1
        if not end or first - end > CHEAPER_THAN_A_MOVE:
            if end:
                yield start, end
            start = first
        end = x + 1
        while end < len(new) and (not new[end][0] or (new[end][0].isalnum() and new[end - 1][0].isalnum())):
            end += 1
    if end:
        yield start, end


class Painter:
    def __init__(self, erases_in_colour: bool = True) -> None:
        self._erases_in_colour = erases_in_colour
        self._wanted: list[Row] = []
        self._width = 0
        self._out: list[str] = []
        self.forget()

    def forget(self) -> None:
        """The screen can no longer be trusted: something else drew on it, or it changed size."""
        self._shown: list[Row] = [[UNKNOWN] * self._width for _ in self._wanted]
        self._pen: Pen | None = None
        self._at: tuple[int, int] | None = None

    def resize(self, width: int, height: int) -> None:
        if (width, height) != (self._width, len(self._wanted)):
            self._width, self._wanted = width, [[BLANK] * width for _ in range(height)]
            self.forget()

    def put(self, x: int, y: int, cells: Row) -> None:
        row, end = self._wanted[y], min(self._width, x + len(cells))
        if x >= end:
            return
        # Half of a wide character cannot stay.
        if x and not row[x][0]:
            row[x - 1] = (" ", row[x][1])
        if end < self._width and not row[end][0]:
            row[end] = (" ", row[end][1])
        row[x:end] = cells[: end - x]

    def paint(self, cursor: tuple[int, int]) -> str:
        """What to send. Nothing, if nothing has changed."""
        changed = self._changed_rows()
        if len(changed) >= FEWEST_ROWS_TO_SCROLL and self._scroll(changed):
            changed = self._changed_rows()
        for y in changed:
            for start, end in _runs(self._shown[y], self._wanted[y]):
                self._write(y, start, end)
            self._shown[y] = self._wanted[y].copy()
        if self._wanted:
            self._move(*cursor)  # Hidden, but input methods open there.
        output, self._out = "".join(self._out), []
        return output

    def _changed_rows(self) -> list[int]:
        return _differences(self._shown, self._wanted)

    def _scroll(self, changed: list[int]) -> bool:
        """If rows have moved up or down together, have the terminal move them, provided that this saves bytes."""
        shown, wanted = self._shown, self._wanted
        left = median_low(next(compress(count(), map(ne, shown[y], wanted[y], strict=False))) for y in changed)

        def key(row: Row) -> str:
            return "".join([cell[0] for cell in row[left : left + CELLS_THAT_IDENTIFY_A_ROW]])

        was_at = {key(shown[y]): y for y in changed}
        moves = [(y, was_at[text] - y) for y in changed if (text := key(wanted[y])).strip() and text in was_at]
        votes = Counter(distance for _, distance in moves if distance)
        if not votes:
            return False
        distance = votes.most_common(1)[0][0]
        rows = [y + step for y in changed if 0 <= y + distance < len(shown) for step in (0, distance)
                if key(wanted[y]) == key(shown[y + distance])]  # fmt: skip
        top, bottom = min(rows), max(rows) + 1
        exposed = [[UNKNOWN] * self._width for _ in range(abs(distance))]
        moved = shown[top + distance : bottom] + exposed if distance > 0 else exposed + shown[top : bottom + distance]

        def cost(old: list[Row]) -> int:
            return sum(
                sum(map(ne, before, after, strict=False)) for before, after in zip(old, wanted[top:bottom], strict=True)
            )

        if cost(moved) >= cost(shown[top:bottom]):
            return False
        # Deleting and inserting lines inside margins is the form of scrolling that every terminal knows.
        self._out.append(f"\x1b[{top + 1};{bottom}r\x1b[{top + 1}H\x1b[{abs(distance)}{'M' if distance > 0 else 'L'}")
        self._out.append(f"\x1b[1;{len(shown)}r")
        shown[top:bottom], self._at = moved, None
        return True

    def _write(self, y: int, x: int, end: int) -> None:
        row, spoilt_until = self._wanted[y], 0
        for (text, pen), alike in groupby(row[x:end]):
            length = len(list(alike))
            if text:
                self._move(x, y)
                if pen is not self._pen:
                    sequence, self._pen = change_pen(self._pen, pen)
                    self._out.append(sequence)
                if text == " " and not pen.ink and length > CHEAPER_THAN_AN_ERASE and self._erases_in_colour:
                    self._out.append(f"\x1b[{length}X")
                elif len(text) > 1 or text >= "\U0001f000":
                    for offset in range(length):
                        self._write_emoji(x + offset, y, text)
                    spoilt_until = x + length + EMOJI_OVERRUN
                else:
                    self._out.append(text * length)
                    self._at = (x + length, y)
            elif self._at == (x, y):
                self._at = (x + length, y)
            x += length
        if x >= self._width:
            self._at = None
        elif spoilt_until > x:
            end = min(spoilt_until, self._width)
            self._write(y, x, end + (end < self._width and not row[end][0]))

    def _write_emoji(self, x: int, y: int, text: str) -> None:
        """Terminals disagree on its width. Clear its cells and then forget the cursor, so that nothing else shifts."""
        self._move(x, y)
        wide = x + 1 < self._width and not self._wanted[y][x + 1][0]
        self._out.append(f"  \x1b[{x + 1}G{text}" if wide else text)
        self._at = None

    def _move(self, x: int, y: int) -> None:
        if self._at != (x, y):
            self._out.append(f"\x1b[{x + 1}G" if self._at and self._at[1] == y else f"\x1b[{y + 1};{x + 1}H")
            self._at = (x, y)
