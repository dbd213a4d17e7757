"""Running heads, running feet and page numbers: what the printer added to the author's text."""

import re
from collections import Counter, defaultdict

from lessy_tui.library.headings import heading_level

SENTENCE_END = re.compile(r"[.!?:…。！？][\"'”’»」)\]_*]*$")

_PAGE_LABEL = re.compile(
    r"[-–—\[( ]*(?:page|pg\.?|p\.) ?\d+(?: ?(?:of|/) ?\d+)?[-–—\]) ]*|[-–—] ?\d{1,4} ?[-–—]", re.IGNORECASE
)
_FOLIO = re.compile(r"[\[(]?(?:\d{1,4}|[ivx]{1,6})[\])]?")
_NUMBER = re.compile(r"\d{1,6}")
_EDGE_LINES = 2
_LONGEST = 90


def strip_page_edges(pages: list[list[str]]) -> list[list[str]]:
    """Drops first and last lines that recur on nearby pages, as they are or with a number that counts the pages."""
    edges = [_edges(page) for page in pages]
    seen: defaultdict[tuple[str, int | None], set[int]] = defaultdict(set)
    for number, page in enumerate(pages):
        for index in {index for edge in edges[number] for index in edge}:
            for key in _keys(page[index], number):
                seen[key].add(number)

    def recurs(line: str, number: int) -> bool:
        needed = 3 if len(pages) > 3 else 2
        nearby = set(range(number - 4, number + 5))
        return any(len(seen[key] & nearby) >= needed for key in _keys(line, number))

    stripped = []
    for number, page in enumerate(pages):
        drop: set[int] = set()
        for edge in edges[number]:
            for index in edge:
                line = page[index].strip()
                is_folio = index == edge[0] and edge is edges[number][1] and _FOLIO.fullmatch(line)
                if not (is_folio or _PAGE_LABEL.fullmatch(line) or recurs(line, number)):
                    break
                drop.add(index)
        kept = [line for index, line in enumerate(page) if index not in drop]
        # A page that is nothing but a recurring line, as a form or a slide can be, has no furniture.
        stripped.append(kept if any(map(str.strip, kept)) else [x for x in page if not _FOLIO.fullmatch(x.strip())])
    return stripped


def _edges(page: list[str]) -> tuple[list[int], list[int]]:
    """The top and the bottom lines, each from the edge inward."""
    filled = [index for index, line in enumerate(page) if line.strip()]
    return filled[:_EDGE_LINES], filled[::-1][:_EDGE_LINES]


def _keys(line: str, page: int) -> list[tuple[str, int | None]]:
    line = " ".join(line.split())
    if len(line) > _LONGEST or (SENTENCE_END.search(line) and not line.isupper() and line.count(" ") > 6):
        return []
    keys: list[tuple[str, int | None]] = [(line, None)]
    if line.isdecimal() or not heading_level(line):
        for match in _NUMBER.finditer(line):
            before, after = line[: match.start()], line[match.end() :]
            if not before or not after or re.search(r"(?i)(page|[|·•–—\[-]) ?$", before):
                keys.append((_shape(before + after), int(match[0]) - page))
    return keys


def _shape(line: str) -> str:
    return " ".join(re.findall(r"\w+", line.casefold()))


def strip_interruptions(lines: list[str]) -> list[str]:
    """For text that does not mark its pages: drops short lines that recur and keep cutting sentences in two."""
    filled = [index for index, line in enumerate(lines) if line.strip()]
    shapes = {
        index: _shape(_NUMBER.sub("", line))
        for index in filled
        if len(line := lines[index].strip()) <= _LONGEST
        and (line[0].isupper() or _NUMBER.search(line[:2]))
        and not (index and lines[index - 1].strip() and "".join(lines[index + 1 : index + 2]).strip())
        and (line.isdecimal() or not heading_level(line))
    }
    counts = Counter(shapes.values())
    suspects = {index: shape for index, shape in shapes.items() if counts[shape] >= 3}
    labels = {index for index in filled if _PAGE_LABEL.fullmatch(lines[index].strip())}

    cuts: Counter[str] = Counter()
    before = ""
    between: list[str] = []
    for index in filled:
        line = lines[index].strip()
        if index in suspects:
            between.append(suspects[index])
        elif index not in labels:
            if len(between) <= 3 and len(before) > 30 and not SENTENCE_END.search(before) and line[0].islower():
                cuts.update(between)
            before, between = line, []
    drop = labels | {index for index, shape in suspects.items() if cuts[shape] * 4 >= counts[shape]}
    return [line for index, line in enumerate(lines) if index not in drop]
