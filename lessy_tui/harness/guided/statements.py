"""Turns a page into statements that each stand alone: sentences, rows with their column heads, keys with values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from lessy_tui.harness.guided import cues
from lessy_tui.harness.guided.names import DISTANT, DOUBTFUL, IMPLIED, LIKELY, NAMED, OTHER, Subject, names_in, stems
from lessy_tui.harness.guided.question import Question
from lessy_tui.harness.links import find_urls, without_urls
from lessy_tui.harness.passages import GAP
from lessy_tui.harness.sentences import sentences

LONGEST = 500  # Characters.
_ITEM = re.compile(r"(?:\d+[.)]|[-*•]) ")
_LABEL = re.compile(r"[^\d.!?,|]{2,40}")  # A line that only says what the next one gives.
_KEY = re.compile(r"[^.!?:]{2,40}(?=: )")
_LINK = re.compile(r" ?<https?://[^\s<>]+>| https?://\S+$")
_REFERS_BACK = re.compile(r"(?:[^,.]{1,30}, )?(?i:it|its|they|their|he|his|she|her|this|that|these|there)\W|A:")


@dataclass(eq=False)
class Statement:
    page: int
    text: str
    heading: str
    about: float  # How surely it is about the subject.
    before: "Statement | None" = None  # The one that it continues or answers.
    link: str = ""
    opens_section: bool = False
    is_title: bool = False
    is_item: bool = False

    @cached_property
    def stems(self) -> set[str]:
        return stems(self.text)

    @property
    def refers_back(self) -> bool:
        return bool(self.before and (_REFERS_BACK.match(self.text) or self.before.is_lead_in))

    @property
    def is_lead_in(self) -> bool:
        return bool(re.search(r'\?["”]|[?:]$', self.text))


def title_of(page: str) -> str:
    first = page.partition("\n")[0]
    return "" if first.startswith("## ") or "\n" not in page else without_urls(first).strip(" <>#")[:LONGEST]


def statements(pages: Sequence[str], question: Question) -> list[Statement]:
    bearings = [_page_bearing(page, question.subject) for page in pages]
    found = []
    for number, (page, bearing) in enumerate(zip(pages, bearings, strict=True)):
        # Beside the subject's own page, one on "Orne Castle" or "Orne Bridge Hotel" is on something else.
        is_namesake = NAMED in bearings and bearing in (IMPLIED, DOUBTFUL)
        own = list(_of_page(number, page, question, DISTANT if is_namesake else min(bearing, IMPLIED)))
        if bearing == DISTANT and any(each.is_item and each.about >= IMPLIED for each in own):
            own = [each for each in own if not each.is_item or each.about != DISTANT]  # The rest of a feed or table.
        found += [each for each in own if not (is_namesake and each.about < NAMED and bearing == DOUBTFUL)]
    return found


def _of_page(number: int, page: str, question: Question, of_page: float) -> Iterator[Statement]:
    subject, title = question.subject, title_of(page)
    heading, lead_in, opens, of_section, topic = "", None, False, of_page, of_page
    if title:
        yield Statement(number, title, "", of_page, is_title=bool(find_urls(page.partition("\n")[0])))
    for line in _lines(page.partition("\n")[2] if title else page, question):
        if line.startswith("#"):
            heading, lead_in, opens = _LINK.sub("", line).lstrip("# ")[:LONGEST], None, True
            bearing = subject.bearing(heading)
            of_section = topic = of_page if bearing is None else min(bearing, IMPLIED)
            if " (id " not in heading and (bearing or re.search(r"\d", heading)):
                yield Statement(number, heading, "", of_section, is_title=True)
            continue
        item, link = _ITEM.match(line), next(reversed(find_urls(line)), "")
        line = line[item.end() if item else 0 :]
        line = line if cues.WANTS_LINK.search(question.text) else _LINK.sub("", line)
        if " " not in line and line.isalpha() and line.isascii() and not lead_in:  # What is left of a menu.
            continue
        # A paragraph may well go on about what the last one named. An item of a list does not.
        topic, before = max(of_section, DOUBTFUL) if topic == IMPLIED and not item else of_section, lead_in
        for text in [line] if item and len(line) < LONGEST else sentences(line):
            before = Statement(number, text[:LONGEST], heading, topic, before, link, opens, is_item=bool(item))
            before.is_title = not item and text.count(" ") < 5 and not re.search(r"[\d.:!?。]", text)
            before.about = _about(before, question, of_section)
            topic = max(topic, min(before.about, IMPLIED))
            yield before
            lead_in = before if before.is_lead_in else lead_in if item and lead_in and lead_in.text[-1] == ":" else None
        opens = False


def _page_bearing(page: str, subject: Subject) -> float:
    """A page with no word of the subject in its title may still open with it. A list's first item says nothing."""
    if (bearing := subject.bearing(title_of(page))) is not None:
        return bearing
    opening = page.partition("\n")[2].strip().partition("\n")[0][:LONGEST] if title_of(page) else ""
    opens_with_it = not _ITEM.match(opening) and subject.is_in(opening)
    return LIKELY if opens_with_it or not subject.marks else DISTANT


def _about(statement: Statement, question: Question, of_section: float) -> float:
    subject, key = question.subject, _KEY.match(statement.text)
    bearing = subject.bearing(statement.text)
    if bearing is None:
        return min(statement.before.about, IMPLIED) if statement.before and statement.refers_back else statement.about
    if bearing <= DOUBTFUL < of_section:
        # "Sister ship: Harl Star" and "Her father was Karl Askel" are about the page's own subject.
        if key and subject.bearing(key[0]) is None and len(statement.text) < 80:
            return IMPLIED
        if _REFERS_BACK.match(statement.text):
            is_the_answer = question.wants not in ("year", "number") and len(names_in(statement.text)) == 1
            return DOUBTFUL if bearing == OTHER and not is_the_answer else IMPLIED
    return bearing


def _lines(text: str, question: Question) -> Iterator[str]:
    lines = _unwrapped(text.replace(GAP, ""))
    head: list[str] = []
    label = ""
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if line.startswith("|") and len(line) < 4 * LONGEST:
            cells = [cell.strip() for cell in _LINK.sub("", line).strip("|").split("|")]
            if re.match(r"\|[ :]*--", following):
                head = cells
            elif any(cell.strip("-: ") for cell in cells):
                yield from (f"- {fact}" for fact in _row(cells, head, question))
            continue
        head = []
        bare = _ITEM.sub("", line, count=1) if _ITEM.match(line) else line
        if label:
            yield f"- {label.rstrip(':')}: {bare}"
            label = ""
        elif _is_label(bare, line, following):
            label = bare
        else:
            yield line


def _unwrapped(text: str) -> list[str]:
    """Plain text is often wrapped in the middle of its sentences."""
    joined = re.sub(r"(?<=[^\n]{50}[\w,])\n(?=[a-z][^\n:=]*(?:\n|$))", " ", text)
    return [line for each in joined.splitlines() if (line := each.strip())]


def _is_label(bare: str, line: str, following: str) -> bool:
    """As in a list of definitions, or a box of facts whose layout is lost."""
    is_item = bool(_ITEM.match(line))
    is_alike = is_item == bool(_ITEM.match(following)) and following[:1] not in "#|" and line[0] != "#"
    is_short = bare.count(" ") < 3 and following.count(" ") < (12 if is_item else 4)
    return bool(_LABEL.fullmatch(bare)) and is_short and is_alike and ":" not in bare[:-1] + following


def _row(cells: list[str], head: list[str], question: Question) -> list[str]:
    """Each cell of the subject's own row or column stands alone. Another row stays whole."""
    subject = question.subject
    if len(cells) != len(head) or len(cells) == 1:
        return [f"{cells[0].rstrip(':')}: {', '.join(filter(None, cells[1:]))}".strip(": ")]
    columns = list(zip(head, cells, strict=True))
    if own := [(name, cell) for name, cell in columns[1:] if (subject.bearing(name) or 0) >= IMPLIED]:
        return [f"{name}, {cells[0]}: {cell}" for name, cell in own]
    label = next((cell for cell in cells if (subject.bearing(cell) or 0) >= IMPLIED), "")
    if label and (len(cells) > 2 or label == cells[0]):
        return [f"{label}, {name}: {cell}" for name, cell in columns if cell and cell != label]
    if len(columns) == 2:
        return [f"{cells[0]}: {cells[1]}" + (f" ({head[1]})" if question.asked & stems(head[1]) else "")]
    if any(question.asked & stems(name) and not question.asked & stems(cell) for name, cell in columns[1:]):
        columns[1:] = [each for each in columns[1:] if stems(" ".join(each)) & stems(question.text)]
    return ["; ".join(f"{name}: {cell}".strip(": ") for name, cell in columns if cell)]
