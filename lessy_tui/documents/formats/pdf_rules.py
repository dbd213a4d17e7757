"""The straight lines drawn on a PDF page, and the tables that they make."""

import ctypes
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import pypdfium2 as pdfium
from pypdfium2 import raw

from lessy_tui.documents.formats.pdf_words import Word

_NEAR = 2.5  # Points. Lines that are closer are one line.
_MOST_SEGMENTS = 6000  # More are a drawing.


@dataclass(frozen=True, slots=True)
class Rule:
    at: float  # The y of a level line, or the x of an upright one.
    start: float
    end: float

    def covers(self, position: float) -> bool:
        return self.start - _NEAR <= position <= self.end + _NEAR


def rules_of(page: pdfium.PdfPage) -> tuple[list[Rule], list[Rule]]:
    """The level lines and the upright ones."""
    level, upright = [], []
    for count, ((x0, y0), (x1, y1)) in enumerate(_segments(page)):
        if count > _MOST_SEGMENTS:
            return [], []
        if abs(y0 - y1) < 0.5 and abs(x0 - x1) > _NEAR:
            level.append(Rule(y0, min(x0, x1), max(x0, x1)))
        elif abs(x0 - x1) < 0.5 and abs(y0 - y1) > _NEAR:
            upright.append(Rule(x0, min(y0, y1), max(y0, y1)))
    return _joined(level), _joined(upright)


def _segments(page: pdfium.PdfPage) -> Iterator[tuple[tuple[float, float], tuple[float, float]]]:
    x, y, matrix = ctypes.c_float(), ctypes.c_float(), raw.FS_MATRIX()
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    for index in range(raw.FPDFPage_CountObjects(page)):
        path = raw.FPDFPage_GetObject(page, index)
        if raw.FPDFPageObj_GetType(path) != raw.FPDF_PAGEOBJ_PATH:
            continue
        raw.FPDFPageObj_GetMatrix(path, matrix)
        raw.FPDFPath_GetDrawMode(path, fill, stroke)
        points = []
        for number in range(min(raw.FPDFPath_CountSegments(path), _MOST_SEGMENTS + 2)):
            segment = raw.FPDFPath_GetPathSegment(path, number)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            point = (
                matrix.a * x.value + matrix.c * y.value + matrix.e,
                matrix.b * x.value + matrix.d * y.value + matrix.f,
            )
            points.append((point, raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO))
        extents = [max(axis) - min(axis) for axis in zip(*(point for point, _ in points), strict=True)]
        is_shading = not stroke.value and len(points) <= 5 and min(extents, default=0) > _NEAR
        if not is_shading:
            yield from ((start, end) for (start, _), (end, is_line) in pairwise(points) if is_line)


def _joined(rules: list[Rule]) -> list[Rule]:
    """Pieces of one line as one."""
    rows: list[list[Rule]] = []
    for rule in sorted(rules, key=lambda rule: rule.at):
        if rows and rule.at - rows[-1][0].at <= _NEAR:
            rows[-1].append(rule)
        else:
            rows.append([rule])
    joined: list[Rule] = []
    for row in rows:
        at = row[0].at
        for rule in sorted(row, key=lambda rule: rule.start):
            if joined and joined[-1].at == at and joined[-1].covers(rule.start):
                joined[-1] = Rule(at, joined[-1].start, max(joined[-1].end, rule.end))
            else:
                joined.append(Rule(at, rule.start, rule.end))
    return joined


class Grid:
    """Lines that cross each other."""

    def __init__(self, level: set[Rule], upright: set[Rule]) -> None:
        self._level: defaultdict[float, list[Rule]] = defaultdict(list)
        self._upright: defaultdict[float, list[Rule]] = defaultdict(list)
        for rules, by_place in ((level, self._level), (upright, self._upright)):
            for rule in rules:
                by_place[rule.at].append(rule)
        self._xs = _with_ends(sorted(self._upright), level)
        self._ys = _with_ends(sorted(self._level), upright)

    def holds(self, word: Word) -> bool:
        return self._xs[0] < word.middle < self._xs[-1] and self._ys[0] < _centre(word) < self._ys[-1]

    def rows(self, words: list[Word]) -> list[list[str]]:
        """Empty if this is no table, but a frame or a chart."""
        columns, bands = len(self._xs) - 1, len(self._ys) - 1
        if columns < 2 or bands < 2 or columns * bands > 10 * len(words):
            return []
        cells: defaultdict[tuple[int, int], list[Word]] = defaultdict(list)
        for word in words:
            cells[self._origin(bisect(self._ys, _centre(word)) - 1, bisect(self._xs, word.middle) - 1)].append(word)
        rows = []
        for band in reversed(range(bands)):
            row = [cells.get(self._origin(band, column), []) for column in range(columns)]
            rows += _unruled_rows(row, is_sparse=bands <= 3) or [[_text(cell) for cell in row]]
        return rows if len(cells) > 2 else []

    def _origin(self, band: int, column: int) -> tuple[int, int]:
        """The top left place of the cell, which may be a merged one."""
        y = (self._ys[band] + self._ys[band + 1]) / 2
        while column and not any(rule.covers(y) for rule in self._upright[self._xs[column]]):
            column -= 1
        x = (self._xs[column] + self._xs[column + 1]) / 2
        while band < len(self._ys) - 2 and not any(rule.covers(x) for rule in self._level[self._ys[band + 1]]):
            band += 1
        return band, column


def grids(level: list[Rule], upright: list[Rule]) -> Iterator[Grid]:
    left = set(upright) if len(level) * len(upright) < 200_000 else set()
    while left:
        across: set[Rule] = set()
        waiting = [left.pop()]
        down = set(waiting)
        while waiting:
            rule = waiting.pop()
            for crossing in (each for each in level if each not in across and _cross(each, rule)):
                across.add(crossing)
                reached = {each for each in left if _cross(crossing, each)}
                left -= reached
                down |= reached
                waiting += reached
        if across:
            yield Grid(across, down)


def _cross(level: Rule, upright: Rule) -> bool:
    return level.covers(upright.at) and upright.covers(level.at)


def _with_ends(places: list[float], crossing: set[Rule]) -> list[float]:
    """A table with no outer border reaches as far as its inner lines."""
    first, last = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    before = [first] if first < places[0] - 2 * _NEAR else []
    after = [last] if last > places[-1] + 2 * _NEAR else []
    return before + places + after


def _centre(word: Word) -> float:
    return word.baseline + 0.25 * word.height


def _text(words: list[Word]) -> str:
    return " ".join(word.text for word in words)


def _unruled_rows(cells: list[list[Word]], is_sparse: bool) -> list[list[str]]:
    """The rows of a band, in a table that has lines only around its head and its foot."""
    starts = sorted({round(word.baseline) for word in cells[0]}, reverse=True)
    others = {round(word.baseline) for cell in cells[1:] if cell is not cells[0] for word in cell}
    has_figures = bool(cells[-1]) and all(any(map(str.isdigit, word.text)) for word in cells[-1])
    if len(others.intersection(starts)) < 2 or not (has_figures or (is_sparse and len(starts) > 3)):
        return []
    if has_figures:  # Then each figure has a row, even one with no name.
        starts += [at for at in {round(word.baseline) for word in cells[-1]} if all(abs(at - y) > 2 for y in starts)]
        starts.sort(reverse=True)
    bounds = pairwise([float("inf"), *(start + 2 for start in starts[1:]), float("-inf")])
    return [[_text([w for w in cell if bottom < w.baseline <= top]) for cell in cells] for top, bottom in bounds]
