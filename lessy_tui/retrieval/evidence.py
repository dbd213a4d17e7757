"""Finds, in whole pages, the few paragraphs that best answer a question."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass

from lessy_tui.retrieval import ranker, words
from lessy_tui.retrieval.outline import outline
from lessy_tui.settings.config import Config

LONGEST_PARAGRAPH = 1000  # Bytes. About what a cross-encoder reads.
SHORTEST_PARAGRAPH = 250
MOST_FOLLOWED = 2
_AFTER_SUBJECT = re.compile(r" [-–—|·] |[(,]")  # In a title, as in "Mercury (planet) - Wikipedia".


@dataclass(frozen=True)
class Paragraph:
    page: int
    start: int
    text: str  # With the heading, or the head of the table, that it stands under.


def paragraphs(text: str, page: int = 0) -> list[Paragraph]:
    """A long paragraph is cut between sentences or rows, and short ones are joined."""
    pieces = outline(text)
    headings = {index for piece in pieces for index in piece.under}
    spans: list[tuple[int, int, tuple[int, ...]]] = []
    for index, piece in enumerate(pieces):
        if index in headings:
            continue
        if spans and spans[-1][2] == piece.under:
            start, end, _ = spans[-1]
            stands_alone = "\n\n" in text[end : piece.start] and end - start >= SHORTEST_PARAGRAPH
            if not stands_alone and len(text[start : piece.end].encode(errors="replace")) <= LONGEST_PARAGRAPH:
                spans[-1] = (start, piece.end, piece.under)
                continue
        spans.append(piece)
    found = []
    for start, end, under in spans:
        above = [text[pieces[index].start : pieces[index].end].lstrip("# ") for index in under[-2:]]
        found.append(Paragraph(page, start, "\n".join([*above, text[start:end]])))
    return found


async def best_paragraphs(config: Config, question: str, pages: Sequence[tuple[str, str]]) -> list[Paragraph]:
    """Those of all `pages`, each a title and a text, best first."""

    def split() -> list[Paragraph]:
        distinct: dict[str, Paragraph] = {}
        for number, (title, text) in enumerate(pages):
            for paragraph in paragraphs(text, number):
                own = paragraph.text.removeprefix(f"{title}\n")
                distinct.setdefault(own, Paragraph(number, paragraph.start, own))
        return list(distinct.values())

    found = await asyncio.to_thread(split)
    order = await ranker.rank(config, question, [f"{pages[each.page][0]}: {each.text}" for each in found])
    return [found[index] for index in order]


def with_named_pages_next(best: list[Paragraph], question: str, titles: Sequence[str]) -> list[Paragraph]:
    """Moves up a page on something that the question or a leading paragraph names.

    Such a page often holds the other half of an answer, and shares too few words with the question to rank high.
    """
    subjects = [_phrase(_AFTER_SUBJECT.split(title)[0]) for title in titles]
    leaders, rest = best[:1], best[1:]
    for _ in range(min(MOST_FOLLOWED, len(rest))):
        text = _phrase(" ".join([question, *(each.text for each in leaders)]))
        quoted = {each.page for each in leaders}
        named = {page for page, subject in enumerate(subjects) if subject.strip() and subject in text} - quoted
        place = next((place for place, each in enumerate(rest[: ranker.DEPTH]) if each.page in named), 0)
        leaders.append(rest.pop(place))
    return leaders + rest


def _phrase(text: str) -> str:
    return f" {' '.join(words.words(text))} "


def how_many(window: int) -> int:
    """Paragraphs to show for one lookup."""
    return 2 if window < 4096 else 3 if window <= 16384 else 5
