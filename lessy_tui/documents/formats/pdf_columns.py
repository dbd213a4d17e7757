"""Tables with no lines drawn, found by cells that stand under each other."""

import re
from dataclasses import dataclass
from itertools import pairwise

from lessy_tui.documents.formats.pdf_words import Line, Word

_CELL_GAP = 0.7  # In font heights. A space is about a quarter of one.
_WIDE_GAP = 1.8
_ROW_GAP = 3.0
_LIST_MARKER = re.compile(r"\W|\(?(?:[\d.]{1,8}|[a-zA-Z]|[ivx]{1,5})[.)\]]|\[\d+\]|\d{1,2}(?:\.\d+)*")

Span = tuple[float, float]


@dataclass
class Row:
    """A line, or several where a cell wraps. A cell's baseline is that of its last line."""

    cells: list[Word]
    lines: list[Line]

    @property
    def top(self) -> float:
        return max(line[0].baseline for line in self.lines)

    @property
    def bottom(self) -> float:
        return min(line[0].baseline for line in self.lines)


def rows_of(lines: list[Line]) -> list[Row]:
    """A file stores a wrapped cell whole, and then goes back up for the cell beside it."""
    rows: list[Row] = []
    for line in lines:
        cells = _cells_of(line)
        first, row = cells[0], rows[-1] if rows else None
        if row and _stands_beside(first, row):
            while len(rows) > 1 and len(rows[-2].cells) == 1 and rows[-2].top < first.baseline + first.height / 2:
                if not _wraps(row.cells[0], rows[-2].cells[0]):
                    break
                above = rows.pop(-2)
                row.cells[0] = _joined(above.cells[0], row.cells[0])
                row.lines[:0] = above.lines
            row.cells += cells
            row.lines.append(line)
        elif row and len(row.cells) > 1 and _wraps(first, row.cells[-1]) and first.left > row.cells[-2].right:
            row.cells[-1:] = [_joined(row.cells[-1], first), *cells[1:]]
            row.lines.append(line)
        else:
            rows.append(Row(cells, [line]))
    return rows


def _stands_beside(cell: Word, row: Row) -> bool:
    is_level = row.bottom - cell.height / 2 < cell.baseline < row.top + 4 * cell.height
    return is_level and cell.left > row.cells[-1].right


def _wraps(cell: Word, above: Word) -> bool:
    """Only words wrap. A figure under a figure is another row."""
    is_under = 0 < above.baseline - cell.baseline < 1.35 * cell.height and _overlap(cell, (above.left, above.right)) > 0
    return is_under and " " in above.text and not any(text[0].isdigit() for text in (above.text, cell.text))


def _joined(above: Word, below: Word) -> Word:
    left, right = min(above.left, below.left), max(above.right, below.right)
    return Word(f"{above.text} {below.text}", left, right, below.baseline, below.height)


def _cells_of(line: Line) -> list[Word]:
    cells: list[Word] = []
    for word in line:
        letter = (word.right - word.left) / len(word.text)  # In a typewriter's font, a space is as wide.
        if cells and word.left - cells[-1].right < max(_CELL_GAP * word.height, 1.3 * letter):
            cells[-1].text += f" {word.text}"
            cells[-1].right = max(cells[-1].right, word.right)
        else:
            cells.append(Word(word.text, word.left, word.right, word.baseline, word.height))
    return cells


def run_length(rows: list[Row], start: int) -> int:
    """How many rows from `start` on may be one table: rows of several cells, and short ones between them."""
    if len(rows[start].cells) < 2:
        return 0
    end = start + 1
    for index in range(start + 1, len(rows)):
        cells = rows[index].cells
        if not 0 < rows[index - 1].bottom - rows[index].top < _ROW_GAP * cells[0].height or index - end > 2:
            break
        known = [*rows[start].cells, *rows[end - 1].cells]
        if cells[0].left > max(cell.right for cell in known) or cells[-1].right < min(cell.left for cell in known):
            break
        if len(cells) > 1:
            end = index + 1
        elif sum(_overlap(cells[0], (cell.left, cell.right)) > 0 for cell in rows[end - 1].cells) > 1:
            break
    # A last row may have one value only, which then must not lose its column.
    if end < len(rows) and end - start > 1 and len(rows[end].cells) == 1:
        (cell,) = rows[end].cells
        is_close = 0 < rows[end - 1].bottom - rows[end].top < 1.2 * (rows[end - 2].bottom - rows[end - 1].top)
        if is_close and sum(_overlap(cell, (head.left, head.right)) > 0 for head in rows[start].cells[1:]) == 1:
            end += 1 if cell.left > rows[start].cells[0].right else 0
    return end - start


def aligned_rows(rows: list[list[Word]]) -> list[list[str]]:
    """Empty unless the cells fall into columns."""
    full = [row for row in rows if len(row) > 1]
    gaps = [(b.left - a.right) / a.height for row in full for a, b in pairwise(row)]
    if len(full) < 2 or (len(full) == 2 and min(gaps) < _WIDE_GAP):
        return []
    columns = _columns(rows)
    items = [row for row in full if len(row) == 2 and _LIST_MARKER.fullmatch(row[0].text)]
    if 2 * len(items) > len(full) or (items and len(full) == 2):
        return []
    grid, misfits = [], 0
    for row in rows:
        texts = [""] * len(columns)
        places = [[index for index, span in enumerate(columns) if _overlap(cell, span) > 0] or [0] for cell in row]
        for cell, covered in zip(row, places, strict=True):
            for index in covered if row is rows[0] else covered[:1]:  # A head may stand over several columns.
                texts[index] = f"{texts[index]} {cell.text}".strip()
        if sum(map(bool, texts)) != len(row) or any(len(covered) > 1 for covered in places):
            misfits += 1
        grid.append(texts)
    return [] if 3 * misfits > len(rows) else _with_heads_over_values(grid)


def _overlap(cell: Word, span: Span) -> float:
    return min(cell.right, span[1]) - max(cell.left, span[0])


def _columns(rows: list[list[Word]]) -> list[Span]:
    """The fullest rows set them. A cell that bridges two is a merged one, and moves neither."""
    columns: list[Span] = []
    for row in sorted(rows, key=len, reverse=True):
        for cell in row:
            touched = [index for index, span in enumerate(columns) if _overlap(cell, span) > 0]
            if not touched:
                columns.append((cell.left, max(cell.right, cell.left + 1)))
            elif len(touched) == 1:
                left, right = columns[touched[0]]
                columns[touched[0]] = (min(left, cell.left), max(right, cell.right))
    return sorted(columns)


def _with_heads_over_values(grid: list[list[str]]) -> list[list[str]]:
    """A head set to the left of figures that are set to the right makes two half columns, which are one."""
    head, *body = grid
    for index in reversed(range(len(head) - 1)):
        if head[index] and not head[index + 1] and not any(row[index] for row in body):
            del head[index + 1]
            for row in body:
                del row[index]
    return grid
