"""Running heads, running feet and page numbers: what the printer added to the author's text."""

import re
from collections import defaultdict
from collections.abc import Container
from itertools import pairwise

from lessy_tui.documents.headings import heading_level

ENDS_SENTENCE = re.compile(r"[.!?:…。！？][\"'”’»」)\]_*]*$")

_PAGE_LABEL = re.compile(
    r"[-–—\[( ]*(?:page|pg\.?|p\.) ?\d+(?: ?(?:of|/) ?\d+)?[-–—\]) ]*|[-–—] ?\d{1,4} ?[-–—]", re.IGNORECASE
)
_FOLIO = re.compile(r"[\[(]?(?:\d{1,4}|[ivx]{1,6})[\])]?")
_NUMBER = re.compile(r"\d{1,6}")
_LABELLED_FIGURE = re.compile(r"[^\W\d]: +\D{0,4}\d")
_SHORTEST_PAGE = 200  # Characters.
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

    def is_label(line: str, number: int, is_last: bool) -> bool:
        return bool(_PAGE_LABEL.fullmatch(line)) or (is_last and is_page_number(line, number))

    margins: list[dict[int, bool]] = []  # For each page its margins' lines, and whether each only numbers the page.
    for number, page in enumerate(pages):
        margins.append({})
        for edge in edges[number]:
            for index in edge:
                label = is_label(page[index].strip(), number, is_last=index == edges[number][1][0])
                if not (label or recurs(page[index].strip(), number)):
                    break
                margins[-1][index] = label or margins[-1].get(index, False)
    bodies = [_without(page, margin) for page, margin in zip(pages, margins, strict=True)]
    # A page that is nothing but a recurring line, as a form or a slide can be, has no margins to lose.
    if any(_runs_on(body, following) for body, following in pairwise(bodies)):
        return [
            body if any(map(str.strip, body)) else [x for x in page if not is_page_number(x.strip(), number)]
            for number, (page, body) in enumerate(zip(pages, bodies, strict=True))
        ]

    # Where each page stands alone, as invoices do, a line that recurs cuts no sentence and may well be a fact.
    stripped, said = [], set()
    for page, margin in zip(pages, margins, strict=True):
        needless = [index for index, label in margin.items() if label or page[index].strip() in said]
        said |= {page[index].strip() for index in margin if not _NUMBER.search(page[index])}
        stripped.append(_without(page, needless))
    return stripped


def _without(page: list[str], indexes: Container[int]) -> list[str]:
    return [line for index, line in enumerate(page) if index not in indexes]


def _runs_on(page: list[str], following: list[str]) -> bool:
    """Whether a sentence goes on over the page break."""
    last = next((line.strip() for line in reversed(page) if line.strip()), "")
    first = next((line.strip()[0] for line in following if line.strip()), "")
    return len(last) > 20 and not ENDS_SENTENCE.search(last) and first.isalpha() and not first.isupper()


def _edges(page: list[str]) -> tuple[list[int], list[int]]:
    """The top and the bottom lines, each from the edge inward."""
    filled = [index for index, line in enumerate(page) if line.strip()]
    return filled[:_EDGE_LINES], filled[::-1][:_EDGE_LINES]


def _keys(line: str, page: int) -> list[tuple[str, int | None]]:
    line = " ".join(line.split())
    if _LABELLED_FIGURE.search(line):
        return []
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
    """For text that does not mark its pages: drops short lines that recur, if they cut sentences."""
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
    # Lines that differ in their numbers may be dates or totals, unless they count pages and some cut sentences.
    counting = [group for group in groups if _counts_pages(lines, group)]
    repeated = [group for group in groups if len({lines[index].strip() for index in group}) == 1]
    heads = [group for group in counting + repeated if 4 * len(cutting.intersection(group)) >= len(group)]
    drop.update(*heads, *(counting if heads else ()))
    beside = {near for pair in pairwise(filled) if drop.intersection(pair) for near in pair}
    drop.update(index for group in groups if 2 * len(beside.intersection(group)) > len(group) for index in group)
    return [line for index, line in enumerate(lines) if index not in drop]


def _counts_pages(lines: list[str], group: list[int]) -> bool:
    """Whether these lines carry rising numbers, a page or two apart."""
    numbers = [int(found[0]) for index in group if (found := _NUMBER.search(lines[index]))]
    if len(numbers) < len(group):
        return False
    steps = [
        0 < next_number - number <= 2
        and _SHORTEST_PAGE < sum(map(len, lines[start:end])) / (next_number - number) < 5000
        for (number, next_number), (start, end) in zip(pairwise(numbers), pairwise(group), strict=True)
    ]
    return sum(steps) >= 0.7 * len(steps)
