"""Narrows pages to the statements that may answer one question, since a small model repeats what it is shown."""

import asyncio
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

from lessy_tui.harness.guided import cues
from lessy_tui.harness.guided.meaning import Meaning
from lessy_tui.harness.guided.names import NAMED, OTHER, Subject, names_in, stems
from lessy_tui.harness.guided.question import Question
from lessy_tui.harness.guided.statements import Statement, statements, title_of
from lessy_tui.harness.links import without_urls
from lessy_tui.harness.words import rarity, terms

PLAUSIBLE, SURE = 0.17, 0.28  # Scores at which a statement may bear an answer out, and is taken to have one.
IN_ITS_WORDS = 0.6  # The share of a question's words that makes a match more than one of meaning.
MOST_WHEN_SURE, MOST_WHEN_UNSURE = 3, 6
MOST_EMBEDDED = 12_000  # Characters, so that a long page takes no longer than a short one.
_NUMBER = re.compile(
    r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(?:twen|thir|for|fif|six|seven|eigh"
    r"|nine)ty|dozen|hundred|thousand|million)\b",
    re.IGNORECASE,
)
_CALENDAR = frozenset(
    terms(
        "Monday Tuesday Wednesday Thursday Friday Saturday Sunday January February March April May June July August "
        "September October November December"
    )
)
_YEAR = re.compile(r"(?<![\d,.$£€])\b(?:1\d|20)\d\d\b(?! (?:(?!was|as)[a-z]+s|people|feet|m|km|kg)\b)")


@dataclass(eq=False)
class Candidate:
    statement: Statement
    covered: frozenset[str]  # What it has of the question's words, with its heading and the statement before.
    share: float  # Of those words, by weight.
    fit: float  # How well it has the kind of answer that is wanted.
    unusual: float  # From 0 to 1: how much it says that the rest does not.
    leans: bool  # It needs the statement before it.
    nearness: float | None = None

    @property
    def score(self) -> float:
        by_words, by_meaning = (
            (0.9 * self.share, 0) if self.nearness is None else (0.3 * self.share, 1.3 * self.nearness)
        )
        match = by_words * (0.7 + 0.3 * self.unusual) + (by_meaning + 0.14) * (0.4 + 0.6 * self.unusual)
        return match * self.fit * self.statement.about

    @property
    def parts(self) -> list[Statement]:
        before = self.statement.before
        return [before, self.statement] if before and self.leans else [self.statement]

    @property
    def text(self) -> str:
        """With its heading, if that is a date or a version."""
        heading = self.statement.heading
        opening = [f"{heading}:"] if re.search(r"\d", heading) and "(id " not in heading else []
        return " ".join([*opening, *(part.text for part in self.parts)])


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
        return Sifted()
    if item := _item_by_place(pages, question):
        return Sifted([Candidate(item, question.asked, share=1, fit=1, unusual=1, leans=False)], is_plain=True)
    found, needed = await asyncio.to_thread(_candidates, pages, question)
    ours = sorted((each for each in found if each.statement.about > OTHER), key=lambda each: -each.score)
    named = (each.statement for each in ours if each.statement.about == NAMED and question.subject.marks)
    link = next((each.link for each in named if each.link), "")
    is_plain = bool(ours and needed and needed <= ours[0].covered and ours[0].fit == 1 and ours[0].score > 0.6)
    if not is_plain:
        ours = await _by_meaning(ours, question, needed, meaning)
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
    word = (place["word"] or "").lower()
    index = (
        -1
        if word == "last"
        else cues.ORDINALS.index(word)
        if word in cues.ORDINALS
        else int(place["n"] or place["m"] or 1) - 1
    )
    return Statement(0, without_urls(items[index]).strip(), "", NAMED) if index < len(items) else None


def _best(ranked: list[Candidate], is_sure: bool) -> list[Candidate]:
    """The leader, its rivals, and what has words of the question that those lack.

    With no sure leader the circle is wider, since the model knows synonyms that the ranking does not.
    """
    top, best = ranked[0], list[Candidate]()
    for each in ranked[:40]:
        adds = each.covered.difference(*(other.covered for other in best)) and each.score >= 0.6 * top.score
        is_close = each.score >= 0.7 * top.score and not top.covered > each.covered
        is_a_fact = each.score >= 0.4 * top.score and each.fit >= 0.8 and each.unusual >= 0.7
        is_new = not any(each.statement.text in other.text for other in best)
        if is_new and (each is top or adds or is_close or (is_a_fact and not is_sure)):
            best.append(each)
    return best[: MOST_WHEN_SURE if is_sure else MOST_WHEN_UNSURE]


def _is_said_only_of_others(found: list[Candidate], best: Candidate) -> bool:
    """The page has the question's own words for a lookalike, so it would have them for the subject too."""
    theirs = max((each.share for each in found if each.statement.about == OTHER and each.fit == 1), default=0)
    return theirs > 0.9 and best.share < 0.5 and best.score < 1.5 * SURE


async def _by_meaning(
    ranked: list[Candidate], question: Question, needed: frozenset[str], meaning: Meaning
) -> list[Candidate]:
    queue = sorted(ranked, key=_worth_a_look, reverse=True)
    sizes = accumulate(len(each.statement.text) for each in queue)
    near = [each for each, size in zip(queue, sizes, strict=True) if size <= MOST_EMBEDDED]
    own = [each.statement for each in near]
    texts = [each.text for each in own] + [each.before.text for each in own if each.before and each.refers_back]
    texts += [each.heading for each in own if _heads_it(each)]
    left_out = question.subject.left_out_of
    gist = " ".join(word for word in left_out(question.asking).split() if not stems(word) & (question.asked - needed))
    values = await meaning.nearness(gist or question.text, list(map(left_out, texts))) if near else None
    if values is None:
        return ranked if ranked and ranked[0].share >= 0.5 else queue
    nearness = dict(zip(texts, values, strict=True))
    for each in near:
        statement, before = each.statement, each.statement.before
        each.nearness = max(nearness[statement.text], 0.9 * nearness[statement.heading] if _heads_it(statement) else 0)
        # The statement before may raise the matter, and leave the fact to this one.
        if (
            before
            and statement.refers_back
            and _fit(before, question) < 1
            and 0.9 * nearness[before.text] > each.nearness
        ):
            each.nearness, each.leans = 0.9 * nearness[before.text], True
    return sorted(near, key=lambda each: -each.score)


def _worth_a_look(candidate: Candidate) -> float:
    """Facts tend to be short, and to have figures."""
    text = candidate.statement.text
    return candidate.score * (1.3 if re.search(r"\d", text) else 1) / (1 + len(text) / 400)


def _heads_it(statement: Statement) -> bool:
    return statement.opens_section and "(id " not in statement.heading


def _candidates(pages: Sequence[str], question: Question) -> tuple[list[Candidate], frozenset[str]]:
    """Also the words that an answer must have. Those of the title go without saying."""
    found = statements(pages, question)
    ours = {each.text: each.stems for each in found if each.about > OTHER}
    holders = Counter(stem for own in ours.values() for stem in own)
    needed = question.asked - stems(title_of(pages[0]) if len(pages) == 1 else "") or question.asked
    asked = question.asked | {stem for stem in question.hints if holders[stem]}
    weights = {stem: rarity(max(1, holders[stem]), len(found) + 20) * (1 if stem in needed else 0.4) for stem in asked}
    total, named = sum(weights.values()) or 1, {term[:5] for term in question.subject.terms}

    def candidate(statement: Statement) -> Candidate:
        before = statement.before if statement.before and statement.before.about > OTHER else None
        own = asked & (statement.stems | _initials(statement.text))
        headed = asked & stems(statement.heading) - own
        earlier = asked & before.stems - own - headed if before else frozenset()
        lent = 0.0
        if before and earlier:
            lent = (0.9 if statement.refers_back else 0.6) * (0.5 if _fit(before, question) == 1 else 1)
        shares = ((own, 1), (headed, 0.9 if statement.opens_section else 0.5), (earlier, lent))
        share = sum(weights[stem] * part for some, part in shares for stem in some) / total
        rarest = sorted(
            (1 / max(1, holders[stem]) for stem in statement.stems - named - own if not stem.isdigit()), reverse=True
        )[:3]
        unusual = sum(rarest) / len(rarest) if rarest else 1
        covered = own | headed | (earlier if lent > 0.5 else frozenset())
        fit = _fit(statement, question) * (0.6 if statement.is_title else 1)
        return Candidate(statement, covered, share, fit, unusual, leans=bool(earlier))

    return list(map(candidate, found)), needed


def _initials(text: str) -> set[str]:
    """For "AC" and "CEO"."""
    runs = (name.split() for name in names_in(text) if " " in name)
    return {"".join(word[0] for word in run if word.isalpha()).lower() for run in runs}


def new_names(text: str, question: Question) -> list[str]:
    """The names in `text` that the question does not have. The key of a "Key: value" line is none."""
    values = re.sub(r"(?:^|(?<=; ))[^.!?:;]{2,40}: ", "; is ", text) if text.count(" ") < 12 or "; " in text else text
    known = _CALENDAR.union(terms(question.text), question.subject.terms)
    return [name for name in names_in(values, question.is_rare, 2) if not known.issuperset(terms(name))]


def _fit(statement: Statement, question: Question) -> float:
    """Whether it states a fact of the kind that is wanted."""
    text = question.subject.left_out_of(statement.text) if re.search(r"\d", question.subject.name) else statement.text
    if statement.is_lead_in:
        return 0.3
    has_number = bool(_NUMBER.search(text))
    if question.wants == "year":
        return 1 if _YEAR.search(text) else 0.75 if has_number or _CALENDAR.intersection(terms(text)) else 0.3
    if question.wants == "number":
        return 1 if _NUMBER.search(_YEAR.sub("", text)) else 0.6 if has_number else 0.3
    names = new_names(text, question)
    if question.wants == "person":
        return 1 if any(" " in name for name in names) else 0.8 if names else 0.35
    if question.wants == "name":
        return 1 if names else 0.6
    return 1 if names or has_number else 0.8


def _with_subject_of(pages: Sequence[str], question: Question) -> Question:
    """With no name in the question, "the bridge" is the one in the title. A rare word in no title is just a word."""
    subject = question.subject
    if subject.name:
        return question
    asked = question.asked | {term[:5] for term in subject.marks}
    for page in pages:
        for place, name in enumerate(names_in(title_of(page))):
            own, left = frozenset(terms(name)), asked - stems(name)
            marks = frozenset(terms(" ".join(filter(question.is_rare, name.split())))) or own
            # A page that is about what its title says keeps naming it.
            is_topic = len(pages) == 1 and (left != asked or (not place and terms(page).count(max(marks, key=len)) > 3))
            is_name = stems(name) <= asked or any(map(question.is_rare, name.split()))
            if is_name and len(own) < 4 and (subject.marks & own or is_topic) and (left or question.wants):
                return replace(question, subject=Subject(name, marks), asked=frozenset(left))
    if any(subject.is_in(page[:300]) for page in pages) or len(pages) > 1:
        return question
    return replace(question, subject=Subject(), asked=asked)
