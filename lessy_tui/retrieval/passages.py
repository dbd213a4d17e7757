"""Fits a long text into a budget by keeping the passages that bear on a question."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from lessy_tui.retrieval.outline import Passage, outline
from lessy_tui.retrieval.relevance import Relevance
from lessy_tui.retrieval.words import rank, terms

__all__ = ["GAP", "Selection", "rank", "select", "split", "terms"]

GAP = "[…]"
_LONGEST_TITLE = 300
_MOST_CHARACTERS_PER_TOKEN = 24  # Spares counting a text that cannot fit.
_MISFITS = 6  # How many passages may be passed over for smaller ones.

Count = Callable[[str], int]


@dataclass(frozen=True)
class Selection:
    text: str
    kept: int  # Passages. Equal to `total` if nothing was cut, and 0 for a part past the last.
    total: int


def split(text: str) -> list[str]:
    return [text[start:end] for start, end, _ in outline(text)]


def select(text: str, query: str, budget: int, count: Count, part: int = 1) -> Selection:
    """All of `text` if it fits. Otherwise its first line and the best passages, in the order of the text.

    Room that the matches leave is filled from the start. Each later `part` has the best of what is left.
    """
    if len(text) <= budget * _MOST_CHARACTERS_PER_TOKEN and count(text) <= budget:
        total = len(outline(text))
        return Selection(text, total, total)
    title_end = max(0, text.find("\n", 0, _LONGEST_TITLE))
    title = _clip(text[:title_end].rstrip(), lambda start: count(start) <= budget // 3)
    passages = outline(text, title_end)
    relevance = Relevance(text, passages, query)
    matches = relevance.best_first()
    waiting = deque(dict.fromkeys([*matches, *range(len(passages))]))
    page = _Page(text, title, passages, count, budget)
    chosen: list[int] = []
    for _ in range(max(1, part)):
        if not waiting:
            return Selection(title, 0, len(passages))
        best = waiting[0]
        chosen = page.fill(waiting, may_skip=bool(matches))
    if chosen:
        return Selection(page.join(chosen), len(page.with_headings(chosen)), len(passages))
    passage = text[passages[best].start : passages[best].end]
    opening = f"{title}\n" if title else ""
    clipped = _clip(
        passage[relevance.best_sentence(passage) :], lambda start: count(f"{opening}{start} {GAP}") <= budget
    )
    return Selection(f"{opening}{clipped} {GAP}" if clipped else title, int(bool(clipped)), max(2, len(passages)))


def _clip(text: str, fits: Callable[[str], bool]) -> str:
    """The longest start of `text` that fits."""
    if fits(text):
        return text
    start = text[: bisect_right(range(1, len(text)), False, key=lambda length: not fits(text[:length]))]
    return start if fits(start) else ""


@dataclass
class _Page:
    text: str
    title: str
    passages: list[Passage]
    count: Count
    budget: int

    def with_headings(self, chosen: list[int]) -> set[int]:
        return {shown for index in chosen for shown in (index, *self.passages[index].under[-2:])}

    def fill(self, waiting: deque[int], may_skip: bool) -> list[int]:
        """Takes passages from the front of `waiting` while they fit. Empty if the first alone is too large."""
        room = self.budget - self.count(f"{self.title}\n{GAP}")
        gap = self.count(f"\n{GAP}\n")
        chosen: list[int] = []
        shown: set[int] = set()
        misfits: list[int] = []
        while waiting and len(misfits) < (_MISFITS if may_skip else 1):
            index = waiting.popleft()
            new = self.with_headings([index]) - shown
            cost = sum(
                self.count(self.text[self.passages[each].start : self.passages[each].end])
                + (1 if each == 0 or each - 1 in shown or each - 1 in new or each + 1 in shown else gap)
                for each in new
            )
            if cost <= room:
                chosen.append(index)
                shown |= new
                room -= cost
            elif chosen:
                misfits.append(index)
            else:
                return []
        # Counts of parts need not add up to the count of the whole.
        while chosen and self.count(self.join(chosen)) > self.budget:
            dropped = chosen.pop()
            if chosen:
                misfits.insert(0, dropped)
        waiting.extendleft(reversed(misfits))
        return chosen

    def join(self, chosen: list[int]) -> str:
        pieces = [self.title]
        last = -1
        for index in sorted(self.with_headings(chosen)):
            start, end, _ = self.passages[index]
            if index != last + 1:
                pieces.append(f"\n{GAP}\n")
            else:
                between = self.text[self.passages[last].end : start] if index else "\n"
                pieces.append(between if len(between) <= 40 else "\n")
            pieces.append(self.text[start:end])
            last = index
        if last < len(self.passages) - 1:
            pieces.append(f"\n{GAP}")
        return "".join(pieces).lstrip("\n")
