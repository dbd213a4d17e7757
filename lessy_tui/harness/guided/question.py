"""What a request is about, and whether it calls for looking something up. The cues are English."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from lessy_tui.harness.guided import cues
from lessy_tui.harness.guided.names import IsRare, Subject, names_in, stems
from lessy_tui.harness.links import find_urls
from lessy_tui.harness.queries import LONGEST_TYPED, own_words
from lessy_tui.harness.sentences import sentences
from lessy_tui.harness.words import terms


@dataclass(frozen=True)
class Question:
    text: str
    subject: Subject
    asked: frozenset[str]  # The stems of what is wanted of the subject.
    hints: frozenset[str]  # Those of an earlier sentence that says what "it" is.
    wants: str  # The kind of answer: year, number, person, name, or "" if the question does not tell.
    query: str
    asking: str  # The sentences that ask.
    is_narrow: bool  # It wants one fact.
    wants_lookup: bool
    is_inquiry: bool  # It asks for something that a source could give.
    is_rare: IsRare


def rare_by(count: Callable[[str], int]) -> IsRare:
    """A model knows the words that are one token of its vocabulary far better than those that are several."""

    def is_rare(word: str) -> bool:
        pieces = min(count(f" {word}"), count(f" {word.lower()}"))
        return word[0].isalpha() and pieces >= (2 if word[0].isupper() else 3)

    return is_rare


def read_question(request: str, is_rare: IsRare, said_before: str = "") -> Question:
    text = request
    for url in find_urls(text):
        text = text.replace(url, " ")  # The full stop after it stays.
    has_address, has_material = text != request, len(text) > LONGEST_TYPED
    text = cues.PERSONAL.sub(lambda found: found[0].rpartition(" ")[0], cues.GREETS.sub("", own_words(text)))
    parts = [part for each in sentences(text) for part in re.split(r"(?<=[:;])\s+", each) if terms(part) or "?" in part]
    names = [name for part in parts for name in names_in(part, is_rare) if _could_be_subject(name)]
    words = [word for word in re.findall(r"[^\W_]+(?:[.-]\w+)*", text) if terms(word) and not cues.ASKS.match(word)]
    asked_of = [name for name in names if any(name in part and part.endswith("?") for part in parts)]
    name, rare = _subject(asked_of if any(map(is_rare, " ".join(asked_of).split())) else names, words, is_rare)
    subject = Subject(name, frozenset(terms(" ".join(rare))))
    named = subject.terms

    asking = [each for each in parts if _asks(each, has_topic=bool(name) or has_address)]
    told = " ".join(each for each in parts if each not in asking)
    asked = _asked(asking or parts, named)
    # "It has a bell. What is it called?" leaves what is asked about to the sentence before.
    leans_on_told = bool(asking) and (not asked or bool(cues.REFERS_BACK.search(asking[-1])))
    leaned_on = [each for each in parts if leans_on_told and each not in asking and named.intersection(terms(each))]
    hints = _asked(leaned_on, named)
    leaned_on = [each for each in leaned_on if not (asked and re.match(r"(?:I|We)\b", each))]
    asked = asked or hints

    known = stems(f"{said_before} {told}")
    is_answered = (
        bool(asked) and not leans_on_told and asked <= known and stems(" ".join(asking)) >= stems(name) <= known
    )
    is_inquiry = bool(asking) and not cues.OWN_WORK.search(text) and not is_answered
    wants = _wants(asking)
    spelled = " ".join([*names, *rare]).split()
    is_strange = any(map(is_rare, rare)) and not has_material
    return Question(
        text=text,
        subject=subject,
        asked=asked,
        hints=hints - asked,
        wants=wants,
        query=" ".join(list(dict.fromkeys(word for word in words if word in spelled or stems(word) & asked))[:10]),
        asking=" ".join(each for each in parts if each in leaned_on or (each in asking and _asked([each], named))),
        is_narrow=bool(asking and (asked or wants not in ("", "person")))
        and (wants in ("year", "number") or not cues.BROAD.search(text)),
        wants_lookup=is_inquiry and bool(is_strange or cues.WANTS_LOOKUP.search(text) or _is_unfamiliar(name)),
        is_inquiry=is_inquiry,
        is_rare=is_rare,
    )


def _could_be_subject(name: str) -> bool:
    is_initials = name.isupper() and name.isalpha() and len(name) < 4
    return not (is_initials or cues.ASKS.match(name))


def _asks(sentence: str, has_topic: bool) -> bool:
    if cues.NARRATES.search(sentence) or re.fullmatch(r"\w+:", sentence):
        return False
    if cues.ASKS.search(sentence) or cues.WANTS_LOOKUP.search(sentence):
        return True
    is_bare_query = not re.search(r'[.!"”*]$', sentence) or bool(_wants([sentence]))  # "Orne Bridge opening year"
    return has_topic and (is_bare_query or bool(cues.ORDERS.match(sentence))) and not cues.TELLS.search(sentence)


def _is_unfamiliar(name: str) -> bool:
    """Three common words are a name that a model may not know ("Silver Heron Society"). Two mostly are not."""
    return name.count(" ") > 1


def _subject(names: list[str], words: list[str], is_rare: IsRare) -> tuple[str, list[str]]:
    """The rarest name, and the words that mark it. With no name, the longest rare word."""

    def strangeness(name: str) -> int:
        return sum(len(word) for word in name.split() if is_rare(word)) + name.count(" ")

    name = max(names, key=strangeness, default="")
    if rare := list(filter(is_rare, name.split())) or (name.split() if " " in name else []):
        return name, rare
    return "", sorted(filter(is_rare, words), key=len)[-1:]


def _asked(parts: list[str], named: frozenset[str]) -> frozenset[str]:
    plain = " ".join(cues.ERRAND.sub(" ", sentence) for sentence in parts)
    return frozenset(term[:5] for term in terms(plain) if term not in named)


def _wants(asking: list[str]) -> str:
    """By the last clause that tells: in "find who built it and say where they live", a place."""
    for clause in reversed([part for sentence in asking for part in re.split(r",? (?:and|then) ", sentence)]):
        if found := [(cue.start(), kind) for kind, pattern in cues.WANTS.items() if (cue := pattern.search(clause))]:
            kinds = [kind for _, kind in found]
            return next((kind for kind in ("year", "number") if kind in kinds), min(found, key=lambda each: each[0])[1])
    return ""
