"""Running heads, running feet and page numbers: what the printer added to the author's text."""

import re
from collections import defaultdict
from itertools import pairwise

from lessy_tui.documents.headings import heading_level

ENDS_SENTENCE = re.compile(r"[.!?:…。！？][\"'”’»」)\]_*]*$")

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

    # How far the printed numbers run ahead of the sheets.
    offsets = {1} | {offset for (_, offset), holders in seen.items() if offset is not None and len(holders) > 1}

    def is_page_number(line: str, number: int) -> bool:
        """A lone figure at the foot of a page may as well be a total."""
        digits = line.strip("[]()")
        return bool(_FOLIO.fullmatch(line)) and (not digits.isdecimal() or int(digits) - number in offsets)

    stripped = []
    for number, page in enumerate(pages):
        drop: set[int] = set()
        for edge in edges[number]:
            for index in edge:
                line = page[index].strip()
                is_folio = index == edge[0] and edge is edges[number][1] and is_page_number(line, number)
                if not (is_folio or _PAGE_LABEL.fullmatch(line) or recurs(line, number)):
                    break
                drop.add(index)
        kept = [line for index, line in enumerate(page) if index not in drop]
        # A page that is nothing but a recurring line, as a form or a slide can be, has no margins to lose.
        stripped.append(
            kept if any(map(str.strip, kept)) else [x for x in page if not is_page_number(x.strip(), number)]
        )
    return stripped


def _edges(page: list[str]) -> tuple[list[int], list[int]]:
    """The top and the bottom lines, each from the edge inward."""
    filled = [index for index, line in enumerate(page) if line.strip()]
    return filled[:_EDGE_LINES], filled[::-1][:_EDGE_LINES]


def _keys(line: str, page: int) -> list[tuple[str, int | None]]:
    line = " ".join(line.split())
    if len(line) > _LONGEST or (ENDS_SENTENCE.search(line) and not line.isupper() and line.count(" ") > 6):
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
    """For text that does not mark its pages: drops short lines that recur, if they cut sentences or count pages."""
    filled = [index for index, line in enumerate(lines) if line.strip()]
    alike: defaultdict[str, list[int]] = defaultdict(list)
    for index in filled:
        line = lines[index].strip()
        set_off = not (index and lines[index - 1].strip() and "".join(lines[index + 1 : index + 2]).strip())
        may_be_head = (line[0].isupper() or _NUMBER.search(line[:2])) and (line.isdecimal() or not heading_level(line))
        if set_off and len(line) <= _LONGEST and may_be_head:
            alike[_shape(_NUMBER.sub("", line))].append(index)
    groups = [group for group in alike.values() if len(group) >= 3]
    suspects = {index for group in groups for index in group}
    drop = {index for index in filled if _PAGE_LABEL.fullmatch(lines[index].strip())}
    if len(drop) == 1 and not drop.intersection(filled[:1] + filled[-1:]):
        drop.clear()

    cutting: set[int] = set()
    prose = (place for place, index in enumerate(filled) if index not in suspects and index not in drop)
    for before, after in pairwise(prose):
        last, line = lines[filled[before]].strip(), lines[filled[after]].strip()
        if 1 < after - before <= 4 and len(last) > 30 and not ENDS_SENTENCE.search(last) and line[0].islower():
            cutting.update(filled[before + 1 : after])
    for group in groups:
        if 4 * len(cutting.intersection(group)) >= len(group) or _counts_pages(lines, group):
            drop.update(group)
    beside = {near for pair in pairwise(filled) if drop.intersection(pair) for near in pair}
    drop.update(index for group in groups if 2 * len(beside.intersection(group)) > len(group) for index in group)
    return [line for index, line in enumerate(lines) if index not in drop]


def _counts_pages(lines: list[str], group: list[int]) -> bool:
    """Whether these lines carry rising numbers, a page or two apart, that are not those of sections."""
    found = [re.fullmatch(r"(\d{1,4})(?: +[^\da-z]+)?|[^\da-z]+ (\d{1,4})", lines[index].strip()) for index in group]
    numbers = [int(match[1] or match[2]) for match in found if match]
    if len(numbers) < len(group):
        return False
    steps = [
        0 < next_number - number <= 2 and 200 < sum(map(len, lines[start:end])) / (next_number - number) < 5000
        for (number, next_number), (start, end) in zip(pairwise(numbers), pairwise(group), strict=True)
    ]
    return sum(steps) >= 0.7 * len(steps) and (numbers[0] > 1 or len(lines[group[0]].split()) > 2 or len(group) > 20)
