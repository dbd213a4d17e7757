"""Tables. Each row is a block of its own, and the rows share their column widths."""

import re
from dataclasses import dataclass
from itertools import zip_longest

from rich.cells import cell_len

from lessy_tui.markup.table_rows import fit_row, split_row
from lessy_tui.ui.transcript.blocks import Block
from lessy_tui.ui.transcript.inline import inline_spans
from lessy_tui.ui.transcript.lines import Line, Roles, Span, Spans, text_of, width_of, wrap

_LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_DIVIDER = Span(" │ ", ("faint",))
NARROWEST_COLUMN = 6


class Columns:
    def __init__(self, header: str, delimiter: str) -> None:
        self.titles = split_row(header)
        rules = (split_row(delimiter) + [""] * len(self.titles))[: len(self.titles)]
        # The share of a cell's spare room that goes to its left.
        self.leans = [(0.5 if rule.startswith(":") else 1.0) if rule.endswith(":") else 0.0 for rule in rules]
        self.wanted = (1,) * len(self.titles)

    def cells(self, line: str, roles: Roles) -> list[Spans]:
        return [inline_spans(_LINE_BREAK.sub("\n", cell), roles) for cell in fit_row(line, len(self.titles))]

    def make_room(self, cells: list[Spans]) -> None:
        needed = (max(map(cell_len, text_of(cell).split("\n"))) for cell in cells)
        self.wanted = tuple(map(max, self.wanted, needed, strict=False))

    def widths(self, width: int) -> list[int] | None:
        """Narrow columns get what they want and the wide ones share the rest. None if the table cannot fit."""
        room = width - len(_DIVIDER.text) * (len(self.wanted) - 1)
        if room < sum(min(wanted, NARROWEST_COLUMN) for wanted in self.wanted):
            return None
        widths = list(self.wanted)
        for served, index in enumerate(sorted(range(len(widths)), key=widths.__getitem__)):
            widths[index] = min(widths[index], room // (len(widths) - served))
            room -= widths[index]
        return widths


@dataclass(eq=False, slots=True)
class TableRow(Block):
    columns: Columns
    cells: list[Spans]
    is_header: bool = False
    unfinished: bool = False  # Has not widened the columns yet, so is kept to one line.

    def layout_key(self, width: int) -> object:
        return width, self.columns.wanted

    def draw(self, width: int) -> list[Line]:
        widths = self.columns.widths(width)
        if widths is None:
            return self._as_record(width)
        wrapped = [wrap(cell, room) for cell, room in zip(self.cells, widths, strict=True)]
        lines = [self._across(parts, widths) for parts in zip_longest(*wrapped, fillvalue=Line())]
        if self.is_header:
            lines.append(Line((Span("─┼─".join("─" * room for room in widths), ("faint",)),)))
        return lines[:1] if self.unfinished else lines

    def _across(self, parts: tuple[Line, ...], widths: list[int]) -> Line:
        spans: list[Span] = []
        for part, room, lean in zip(parts, widths, self.columns.leans, strict=True):
            spare = room - width_of(part.spans)
            left = int(spare * lean)
            spans += [Span(" " * left), *part.spans, Span(" " * (spare - left)), _DIVIDER]
        return Line(tuple(span for span in spans[:-2] if span.text))

    def _as_record(self, width: int) -> list[Line]:
        """Too many columns for the pane: one line to a cell."""
        if self.is_header:
            return wrap(inline_spans(" · ".join(self.columns.titles), ("strong",)), width)
        lines = [Line((Span("─" * width, ("faint",)),))]
        for title, cell in zip(self.columns.titles, self.cells, strict=True):
            lines += wrap((*inline_spans(f"{title}:", ("muted",)), Span(" "), *cell), width)
        return lines
