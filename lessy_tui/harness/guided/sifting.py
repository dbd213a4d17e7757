"""Narrows pages to the statements that may answer one question, since a small model repeats what it is shown."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from lessy_tui.harness.guided import cues
from lessy_tui.harness.guided.meaning import Meaning
from lessy_tui.harness.guided.names import NAMED, OTHER, Subject, names_in, stems
from lessy_tui.harness.guided.question import Question
from lessy_tui.harness.guided.scoring import Candidate, by_meaning, by_words
from lessy_tui.harness.guided.statements import Statement, title_of
from lessy_tui.harness.links import without_urls
from lessy_tui.harness.words import terms

PLAUSIBLE, SURE = 0.17, 0.28  # Scores at which a statement may bear an answer out, and is taken to have one.
STRONG = 0.6  # A score at which nothing better is to be expected.
IN_ITS_WORDS = 0.6  # The share of a question's words that makes a match more than one of meaning.
MOST_WHEN_SURE, MOST_WHEN_UNSURE = 3, 6


@dataclass
class Sifted:
    best: list[Candidate] = field(default_factory=list)  # The best first.
    is_plain: bool = False  # The best has all of the question's words.
    runner_up: float = 0.0  # The score of the best that says something else.
    link: str = ""  # From a line that names the subject.

    @property
    def score(self) -> float:
        return self.best[0].score if self.best else 0

    @property
    def is_in_its_words(self) -> bool:
        """The best is sure, and not by its meaning alone."""
        return self.is_sure and self.best[0].share >= IN_ITS_WORDS

    @property
    def is_sure(self) -> bool:
        """A leader by meaning alone must also stand clear of the rest."""
        is_clear = self.runner_up < 0.8 * self.score or any(each.share >= IN_ITS_WORDS for each in self.best[:1])
        return is_clear and self.score - 0.3 * self.runner_up >= SURE


def shown(candidates: Sequence[Candidate], title: str, question: Question) -> str:
    """Of one page, under its title. A heading that is neither a citation nor to the point would only distract."""
    lines = [title]
    for candidate in candidates:
        heading = candidate.statement.heading
        if re.search(r"\d|\?$", heading) or stems(heading) & stems(question.text):
            lines.append(heading)
        lines += [part.text for part in candidate.parts]
    return "\n".join(filter(None, dict.fromkeys(lines))) if candidates else ""


async def sift(pages: Sequence[str], question: Question, meaning: Meaning) -> Sifted:
    question = _with_subject_of(pages, question)
    if question.subject.name and not any(question.subject.marks.intersection(terms(page)) for page in pages):
        if question.subject.is_in(question.asking.partition(" ")[2]):  # A first word has its capital anyway.
            return Sifted()
        # It was only mentioned on the way to the question, or is no name but what is asked.
        opening = stems(question.asking.partition(" ")[0]) & stems(question.subject.name)
        question = replace(question, subject=Subject(), asked=question.asked | opening)
    if item := _item_by_place(pages, question):
        return Sifted([Candidate(item, question.asked, share=1, fit=1, unusual=1, leans=False)], is_plain=True)
    found, needed = await asyncio.to_thread(by_words, pages, question)
    ours = sorted((each for each in found if each.statement.about > OTHER), key=lambda each: -each.score)
    named = (each.statement for each in ours if each.statement.about == NAMED and question.subject.marks)
    link = next((each.link for each in named if each.link), "")
    is_plain = bool(ours and needed and needed <= ours[0].covered and ours[0].fit == 1 and ours[0].score > STRONG)
    if not is_plain:
        ours = await by_meaning(ours, question, needed, meaning)
    if not ours or _is_said_only_of_others(found, ours[0]):
        return Sifted(link=link)
    runner_up = next((each.score for each in ours if ours[0].statement.text not in each.text), 0)
    sifted = Sifted(ours, is_plain, runner_up, link)
    return replace(sifted, best=_best(ours, sifted.is_sure))


def _item_by_place(pages: Sequence[str], question: Question) -> Statement | None:
    """Small models cannot count their way to "the ninth story"."""
    place = cues.PLACE.search(question.text)
    items = re.findall(r"(?m)^\d+\. (.+)", pages[0]) if place and len(pages) == 1 and not question.subject.name else []
    if not place or not items:
        return None
    by_word = {"last": len(items)} | {word: number for number, word in enumerate(cues.ORDINALS, 1)}
    index = by_word.get((place["word"] or "").lower(), int(place["n"] or place["m"] or 1)) - 1
    return Statement(0, without_urls(items[index]).strip(), "", NAMED) if index < len(items) else None


def _best(ranked: list[Candidate], is_sure: bool) -> list[Candidate]:
    """The leader, its rivals, and what has words of the question that those lack.

    With no sure leader the circle is wider, since the model knows synonyms that the ranking does not.
    """
    top, best = ranked[0], list[Candidate]()
    for each in ranked[:40]:
        adds = each.covered.difference(*(other.covered for other in best)) and each.score >= 0.6 * top.score
        is_close = each.score >= (0.85 if top.share == 1 else 0.7) * top.score and not top.covered > each.covered
        is_a_fact = each.score >= 0.4 * top.score and each.fit >= 0.8 and each.unusual >= 0.7
        is_new = not any(each.statement.text in other.text for other in best)
        if is_new and (each is top or adds or is_close or (is_a_fact and not is_sure)):
            best.append(each)
    return best[: MOST_WHEN_SURE if is_sure else MOST_WHEN_UNSURE]


def _is_said_only_of_others(found: list[Candidate], best: Candidate) -> bool:
    """The page has the question's own words for a lookalike, so it would have them for the subject too."""
    theirs = max((each.share for each in found if each.statement.about == OTHER and each.fit == 1), default=0)
    return theirs > 0.9 and best.share < 0.5 and best.score < 1.5 * SURE


def _with_subject_of(pages: Sequence[str], question: Question) -> Question:
    """With no name in the question, "the bridge" is the one in the title. A rare word in no title is just a word."""
    subject = question.subject
    if subject.name:
        return question
    asked = question.asked | {term[:5] for term in subject.marks}
    for page in pages:
        for name in sorted(names_in(title_of(page)), key=lambda name: not stems(name) & asked):
            own, left = frozenset(terms(name)), asked - stems(name)
            marks = frozenset(terms(" ".join(filter(question.is_rare, name.split())))) or own
            # A lone capitalised word is a page's topic only if the page keeps naming it.
            is_topic = len(pages) == 1 and (left != asked or " " in name or terms(page).count(max(marks)) > 3)
            is_name = stems(name) <= asked or any(map(question.is_rare, name.split()))
            if is_name and len(own) < 4 and (subject.marks & own or is_topic) and (left or question.wants):
                return replace(question, subject=Subject(name, marks), asked=frozenset(left))
    if any(subject.is_in(page[:300]) for page in pages) or len(pages) > 1:
        return question
    return replace(question, subject=Subject(), asked=asked)
