"""Rows of cells as a Markdown table, in which every value stands under its own head."""

from collections.abc import Sequence

from lessy_tui.documents.document import MAX_TEXT_BYTES, Block, tidy
from lessy_tui.errors import LessyError

MAX_CELLS = 5_000_000
_MOST_TITLES = 10


def check_size(cells: int, characters: int = 0) -> None:
    """Merged cells are repeated and short rows are filled, so a small file can hold a huge table."""
    if cells > MAX_CELLS:
        raise LessyError(f"Its tables are over the limit of {MAX_CELLS:,} cells.")
    if characters > MAX_TEXT_BYTES:
        raise LessyError(f"Its tables expand to more than {MAX_TEXT_BYTES // 1024**2} MB, which is the limit.")


def table_blocks(rows: Sequence[Sequence[str]], head_rows: int = 1, numbers: Sequence[int] = ()) -> list[Block]:
    """The table, after any title rows above its head. `numbers` has each row's line in its file."""
    width = max(map(len, rows), default=0)
    check_size(width * len(rows), sum(len(cell) for row in rows for cell in row))
    grid = [[*(cell and tidy(cell) for cell in row), *[""] * (width - len(row))] for row in rows]
    filled = [index for index, row in enumerate(grid) if any(row)]
    used = [column for column in range(width) if any(row[column] for row in grid)]
    if len(used) < width:
        grid = [[row[column] for column in used] for row in grid]

    blocks: list[Block] = []
    preamble = _preamble(grid)
    while len(filled) > 2 and len(blocks) < _MOST_TITLES and (filled[0] < preamble or _is_title(grid, filled[0])):
        title = filled.pop(0)
        blocks.append(Block(" ".join(dict.fromkeys(filter(None, grid[title]))), numbers=numbers[title : title + 1]))
    if not filled:
        return blocks
    heads = [index for index in filled[:-1] if index < head_rows] or filled[:1]
    head = [" / ".join(dict.fromkeys(filter(None, cells))) for cells in zip(*(grid[i] for i in heads), strict=True)]
    body = filled[len(heads) :]
    lines = [_row(head), "|---" * len(head) + "|", *(_row(grid[index]) for index in body)]
    in_file = [numbers[index] for index in (heads[0], heads[0], *body)] if numbers else []
    return [*blocks, Block("\n".join(lines), kind="table", numbers=in_file)]


def _preamble(grid: list[list[str]]) -> int:
    """How many rows stand above the head, as in an export: sparser than it, and set off by an empty row."""
    counts = [sum(map(bool, row)) for row in grid[: _MOST_TITLES + 1]]
    heads = (index for index in range(2, len(counts)) if not counts[index - 1] and counts[index] > max(counts[:index]))
    return max(heads, default=0)


def _is_title(grid: list[list[str]], index: int) -> bool:
    """One text, in the first column or merged across the table."""
    first, *others = grid[index]
    if not first or not others:
        return False
    if not any(others):
        return len(others) > 1 or not any(grid[index + 1])
    return len(others) > 1 and all(cell == first for cell in others)


def _row(cells: Sequence[str]) -> str:
    return "|" + "".join(f" {cell} |" if cell else " |" for cell in (cell.replace("|", "\\|") for cell in cells))
