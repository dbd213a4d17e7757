"""Scores statements against a question: by its words, by its meaning, and by the kind of answer that it wants."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from lessy_tui.harness.guided.meaning import Meaning
from lessy_tui.harness.guided.names import OTHER, names_in, stems
from lessy_tui.harness.guided.question import Question
from lessy_tui.harness.guided.statements import Statement, statements, title_of
from lessy_tui.harness.words import rarity, terms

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
        """What a page says over and over is seldom the answer, least of all without the question's words."""
        words = self.share * (0.9 if self.nearness is None else 0.3)
        meaning = 0.14 + 1.3 * (self.nearness or 0)
        match = words * (0.7 + 0.3 * self.unusual) + meaning * (0.4 + 0.6 * self.unusual)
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


def by_words(pages: Sequence[str], question: Question) -> tuple[list[Candidate], frozenset[str]]:
    """Also the words that an answer must have. Those of the title go without saying."""
    found = statements(pages, question)
    ours = {each.text: each.stems for each in found if each.about > OTHER}
    holders = Counter(stem for own in ours.values() for stem in own)
    needed = question.asked - stems(title_of(pages[0]) if len(pages) == 1 else "") or question.asked
    asked = question.asked | {stem for stem in question.hints if holders[stem]}
    weights = {stem: rarity(max(1, holders[stem]), len(found) + 20) * (1 if stem in needed else 0.4) for stem in asked}
    weights |= {stem: 2 * weights[stem] for stem in needed & question.counted}
    total, named = sum(weights.values()) or 1, question.subject.stems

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


async def by_meaning(
    ranked: list[Candidate], question: Question, needed: frozenset[str], meaning: Meaning
) -> list[Candidate]:
    """The likeliest of `ranked`, ranked anew with the embedder."""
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
        lent = 0.9 * nearness[before.text] if before and statement.refers_back and _fit(before, question) < 1 else 0
        if lent > each.nearness:
            each.nearness, each.leans = lent, True
    return sorted(near, key=lambda each: -each.score)


def _worth_a_look(candidate: Candidate) -> float:
    """Facts tend to be short, and to have figures."""
    text = candidate.statement.text
    return candidate.score * (1.3 if re.search(r"\d", text) else 1) / (1 + len(text) / 400)


def _heads_it(statement: Statement) -> bool:
    return statement.opens_section and "(id " not in statement.heading
