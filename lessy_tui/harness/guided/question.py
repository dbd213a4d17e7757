"""What a request is about, and whether it calls for looking something up. The cues are English."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from lessy_tui.harness.guided import cues
from lessy_tui.harness.links import find_urls
from lessy_tui.harness.queries import LONGEST_TYPED, own_words
from lessy_tui.harness.words import terms

_NAME = re.compile(r"(?<![\w'’])[A-ZÀ-Þ][\w-]*(?:(?: of| de| van| von)? [A-ZÀ-Þ0-9][\w-]*)*")
_SENTENCE = re.compile(r"(?<=[.!?:;])\s+|\n+")


def stems(text: str) -> set[str]:
    """Cut short, so that "founder" meets "founded" and "designer" meets "designed"."""
    return {term[:5] for term in terms(text)}


def names_in(text: str, is_rare: Callable[[str], bool]) -> list[str]:
    """Runs of capitalised words. At the start of a sentence a capital says nothing, so there only rare words count."""
    found = []
    for sentence in _SENTENCE.split(text):
        for match in _NAME.finditer(sentence):
            words = match[0].split()
            opens = not any(letter.isalnum() for letter in sentence[: match.start()])
            if not terms(words[0]) or (opens and not is_rare(words[0]) and len(words) < 3):
                words = words[1:]
            if terms(name := " ".join(words)):
                found.append(name)
    return list(dict.fromkeys(found))


@dataclass(frozen=True)
class Question:
    text: str
    subject: frozenset[str]  # The terms that no page about something else would have.
    names: frozenset[str]  # Those, and the rest of its name.
    asked: frozenset[str]  # The stems of what is wanted of the subject.
    wants: str  # The kind of answer: year, number, person, name, or "" if the question does not tell.
    name: str
    query: str
    is_narrow: bool  # It wants one fact.
    wants_lookup: bool
    is_inquiry: bool  # It asks for something that a source could give.
    is_indirect: bool

    def is_about(self, text: str) -> bool:
        return self.subject.issubset(terms(text))

    def naming(self, text: str) -> int:
        found = set(terms(text))
        return 2 * len(self.subject & found) + len(self.names & found)


def read_question(request: str, count: Callable[[str], int], said_before: str = "") -> Question:
    """A model knows the words that are one token of its vocabulary far better than those that are several."""

    def is_rare(word: str) -> bool:
        pieces = min(count(f" {word}"), count(f" {word.lower()}"))
        return word[0].isalpha() and pieces >= (2 if word[0].isupper() else 3)

    text = request
    for url in find_urls(text):
        text = text.replace(url, " ")  # The full stop after it stays.
    has_address, has_material = text != request, len(text) > LONGEST_TYPED
    text = cues.PERSONAL.sub(lambda found: found[0].rpartition(" ")[0], own_words(text))
    names = [
        name for name in names_in(text, is_rare) if not (name.isupper() and len(name) < 4) and not cues.ASKS.match(name)
    ]
    words = [word for word in re.findall(r"[^\W_]+(?:[.-]\w+)*", text) if terms(word) and not cues.ASKS.match(word)]
    name, rare = _subject(names, words, is_rare)
    subject = frozenset(terms(" ".join(rare)))
    named = subject | frozenset(terms(name))

    sentences = [sentence for sentence in _SENTENCE.split(text) if terms(sentence) or "?" in sentence]
    has_topic = bool(name) or has_address
    asking = [
        each
        for each in sentences
        if cues.ASKS.search(each) or cues.WANTS_LOOKUP.search(each) or (has_topic and not cues.TELLS.search(each))
    ]
    told = " ".join(each for each in sentences if each not in asking)
    asked = _asked(asking or sentences, named)
    # "It has a bell. What is it called?" leaves what is asked about to the sentence before.
    leans_on_told = bool(asking) and (not asked or bool(cues.REFERS_BACK.search(asking[-1])))
    asked |= _asked([each for each in sentences if named.intersection(terms(each))], named) if leans_on_told else set()

    known = stems(f"{said_before} {told}")
    is_answered = (
        bool(asked) and not leans_on_told and asked <= known and stems(" ".join(asking)) >= stems(name) <= known
    )
    is_inquiry = bool(asking) and not cues.OWN_WORK.search(text) and not is_answered
    wants = _wants(asking)
    spelled = " ".join([*names, *rare]).split()
    return Question(
        text=text,
        subject=subject,
        names=named,
        asked=asked,
        wants=wants,
        name=name,
        query=" ".join(list(dict.fromkeys(word for word in words if word in spelled or stems(word) & asked))[:10]),
        is_narrow=bool(asking and (asked or wants not in ("", "person")))
        and (wants in ("year", "number") or not cues.BROAD.search(text)),
        wants_lookup=is_inquiry
        and bool(
            (any(map(is_rare, rare)) and not has_material) or cues.WANTS_LOOKUP.search(text) or _is_unfamiliar(name)
        ),
        is_inquiry=is_inquiry,
        is_indirect=bool(cues.UNNAMED.search(text)),
    )


def _is_unfamiliar(name: str) -> bool:
    """Three common words are a name that a model may not know ("Silver Heron Society"). Two mostly are not."""
    return name.count(" ") > 1


def _subject(names: list[str], words: list[str], is_rare: Callable[[str], bool]) -> tuple[str, list[str]]:
    """The rarest name, and the words that mark it. With no name, the longest rare word."""

    def strangeness(name: str) -> int:
        return sum(len(word) for word in name.split() if is_rare(word)) + name.count(" ")

    name = max(names, key=strangeness, default="")
    if rare := list(filter(is_rare, name.split())) or (name.split() if " " in name else []):
        return name, rare
    return "", sorted(filter(is_rare, words), key=len)[-1:]


def _asked(sentences: list[str], named: frozenset[str]) -> frozenset[str]:
    plain = " ".join(cues.ERRAND.sub(" ", sentence) for sentence in sentences)
    return frozenset(term[:5] for term in terms(plain) if term not in named)


def _wants(asking: list[str]) -> str:
    """By the last clause that tells: in "find who built it and say where they live", a place."""
    for clause in reversed([part for sentence in asking for part in re.split(r",? (?:and|then) ", sentence)]):
        if found := [(cue.start(), kind) for kind, pattern in cues.WANTS.items() if (cue := pattern.search(clause))]:
            kinds = [kind for _, kind in found]
            return next((kind for kind in ("year", "number") if kind in kinds), min(found, key=lambda each: each[0])[1])
    return ""
