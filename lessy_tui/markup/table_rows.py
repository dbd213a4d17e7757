"""A row of a Markdown table, as the chat and the exports both read it."""

import re

_PIPE = re.compile(r"(?<!\\)\|")
_CODE = re.compile(r"`[^`]+`")


def split_row(line: str) -> list[str]:
    cells = _PIPE.split(line.strip().removeprefix("|"))
    return [cell.strip().replace("\\|", "|") for cell in (cells if cells[-1] or len(cells) == 1 else cells[:-1])]


def fit_row(line: str, columns: int) -> list[str]:
    """Models seldom escape a pipe. In a row with too many, those in code are text, and other cells join the last."""
    if len(cells := split_row(line)) > columns:
        cells = split_row(_CODE.sub(lambda code: _PIPE.sub(r"\\|", code[0]), line))
    return [*(cells + [""] * columns)[: columns - 1], " | ".join(cells[columns - 1 :])]
