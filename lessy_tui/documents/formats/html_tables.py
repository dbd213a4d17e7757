"""Tells tables of data from tables that lay a page out, and reads the first kind as a grid."""

from collections.abc import Callable

from lxml.html import HtmlElement

from lessy_tui.documents.tables import check_size

_LONGEST_CELL = 1000  # Characters, in a table with no head.
_MOST_SPANNED = 1000


def rows_of(table: HtmlElement) -> list[HtmlElement]:
    """Its own rows as they are shown, without those of tables inside it."""
    rows = [row for row in table.iter("tr") if next(row.iterancestors("table")) is table]
    return sorted(rows, key=lambda row: row.getparent().tag == "tfoot")


def _cells(row: HtmlElement) -> list[HtmlElement]:
    return [cell for cell in row.iter("td", "th") if cell.getparent() is row or next(cell.iterancestors("tr")) is row]


def holds_data(table: HtmlElement, rows: list[HtmlElement]) -> bool:
    if table.get("role") in ("presentation", "none") or all(len(_cells(row)) < 2 for row in rows):
        return False
    if any(row.find("th") is not None for row in rows):
        return True
    if next(table.iterdescendants("table", "pre", "h1", "h2"), None) is not None:
        return False
    return all(len(cell.text_content()) < _LONGEST_CELL for cell in table.iter("td") if len(cell))


def head_rows(rows: list[HtmlElement]) -> int:
    for index, row in enumerate(rows):
        has_values = any(cell.text_content().strip() for cell in row.iterchildren("td"))
        if has_values and row.getparent().tag != "thead":
            return index
    return 1


def grid(rows: list[HtmlElement], text_of: Callable[[HtmlElement], str]) -> list[list[str]]:
    """A merged cell is repeated in each place that it covers."""
    places: list[dict[int, str]] = [{} for _ in rows]
    count = 0
    for number, row in enumerate(rows):
        column = 0
        for cell in _cells(row):
            while column in places[number]:
                column += 1
            across = _span(cell, "colspan") or 1
            covered = places[number : number + (_span(cell, "rowspan") or len(rows))]
            count += across * len(covered)
            check_size(count)
            merged = dict.fromkeys(range(column, column + across), text_of(cell))
            for place in covered:
                place.update(merged)
    # A span that reaches past the last column, as `colspan=100` often does, makes no columns.
    width = max((_distinct_width(place) for place in places), default=0)
    check_size(width * len(rows))
    return [[place.get(column, "") for column in range(width)] for place in places]


def _distinct_width(place: dict[int, str]) -> int:
    width = max(place, default=-1) + 1
    return 1 if width > 20 and len(set(place.values())) == 1 else width


def _span(cell: HtmlElement, name: str) -> int:
    value = cell.get(name, "1").strip()
    return min(int(value), _MOST_SPANNED) if value.isdecimal() and len(value) < 9 else 1
