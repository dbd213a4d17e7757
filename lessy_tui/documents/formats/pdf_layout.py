"""A PDF page as lines of text, with its tables and its code as blocks among them."""

from itertools import groupby

import pypdfium2 as pdfium

from lessy_tui.documents import notation
from lessy_tui.documents.document import Block, code_block
from lessy_tui.documents.formats import pdf_columns, pdf_rules
from lessy_tui.documents.formats.pdf_words import Line, PageWords
from lessy_tui.documents.tables import table_blocks


def page_lines(page: pdfium.PdfPage) -> list[str | Block]:
    """The caller holds PDFium's lock."""
    words = PageWords(page)
    lines = words.lines()
    level, upright = pdf_rules.rules_of(page) if lines else ([], [])
    _mark_struck(lines, level)
    parts: list[Line | Block] = list(lines)
    for grid in pdf_rules.grids(level, upright):
        parts = _with_table(parts, grid)

    def is_code(line: Line) -> bool:
        return words.is_fixed_width(line[0]) and words.is_fixed_width(line[-1])

    is_typewritten = all(map(is_code, lines))
    result: list[str | Block] = []
    for kind, run in groupby(parts, lambda part: None if isinstance(part, Block) else is_code(part)):
        members = list(run)
        its_lines = [member for member in members if isinstance(member, list)]
        if kind is None:
            result += (member for member in members if isinstance(member, Block))
        elif kind and len(its_lines) > 1 and not is_typewritten:
            result.append(_code(its_lines))
        else:
            result += _with_aligned_tables(its_lines)
    return result


def _mark_struck(lines: list[Line], level: list[pdf_rules.Rule]) -> None:
    for line in lines if level else ():
        baseline, height = line[0].baseline, line[0].height
        left, right = line[0].left - height, line[-1].right + height
        for rule in level:
            # One that runs on past the text belongs to a chart or a frame.
            if 0.12 < (rule.at - baseline) / height < 0.45 and left < rule.start and rule.end < right:
                for word in line:
                    if rule.start <= word.middle <= rule.end:
                        word.text = notation.struck(word.text)


def _with_table(parts: list[Line | Block], grid: pdf_rules.Grid) -> list[Line | Block]:
    """The table takes the place of its first line."""
    rows = grid.rows([word for part in parts if isinstance(part, list) for word in part if grid.holds(word)])
    if not rows:
        return parts
    result: list[Line | Block] = []
    table = table_blocks(rows)
    for part in parts:
        if isinstance(part, Block) or not any(map(grid.holds, part)):
            result.append(part)
            continue
        result += table
        table = []
        if outside := [word for word in part if not grid.holds(word)]:
            result.append(outside)
    return result


def _with_aligned_tables(lines: list[Line]) -> list[str | Block]:
    rows = pdf_columns.rows_of(lines)
    result: list[str | Block] = []
    start = 0
    while start < len(rows):
        run = rows[start : start + max(pdf_columns.run_length(rows, start), 1)]
        start += len(run)
        if table := pdf_columns.aligned_rows([row.cells for row in run]):
            result += table_blocks(table)
        else:
            texts = (" ".join(word.text for word in line) for row in run for line in row.lines)
            result += (text.replace("~~ ~~", " ") for text in texts)
    return result


def _code(lines: list[Line]) -> Block:
    margin = min(line[0].left for line in lines)
    written = []
    for line in lines:
        width = max((line[0].right - line[0].left) / len(line[0].text), 1)
        text = ""
        for word in line:
            column = min(round((word.left - margin) / width), 200)
            text = (f"{text} " if text else "").ljust(column) + word.text
        written.append(text)
    return code_block("\n".join(written))
