"""Proper names in a text, and whether they are those of a question's subject."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher

from lessy_tui.harness.sentences import sentences
from lessy_tui.harness.words import terms

IsRare = Callable[[str], bool]
_NAME = re.compile(r"(?<![\w'’])[A-ZÀ-Þ][\w-]*(?:(?: of| &| de| van| von)? [A-ZÀ-Þ0-9][\w-]*)*")

# How surely a text is about the subject.
NAMED, IMPLIED, LIKELY, DOUBTFUL, DISTANT, OTHER = 1.0, 0.9, 0.85, 0.55, 0.4, 0.0


def stems(text: str) -> set[str]:
    """Cut short, so that "founder" meets "founded" and "designer" meets "designed"."""
    return {term[:5] for term in terms(text)}


def names_in(text: str, is_rare: IsRare = bool, shortest_opening: int = 3) -> list[str]:
    """Runs of capitalised words. A capital that opens a sentence counts only in a rare word or a long run."""
    found = []
    for sentence in sentences(text):
        for match in _NAME.finditer(sentence):
            words = match[0].split()
            opens = not any(letter.isalnum() for letter in sentence[: match.start()])
            if not terms(words[0]) or (opens and len(words) < shortest_opening and not is_rare(words[0])):
                words = words[1:]
            if terms(name := " ".join(words)):
                found.append(name)
    return list(dict.fromkeys(found))


@dataclass(frozen=True)
class Subject:
    name: str = ""  # Empty if the user gave it no capitals.
    marks: frozenset[str] = frozenset()  # The terms that no page about something else would have.

    @property
    def terms(self) -> frozenset[str]:
        return self.marks.union(terms(self.name))

    @property
    def stems(self) -> set[str]:
        return {term[:5] for term in self.terms}

    def is_in(self, text: str) -> bool:
        return self.marks.issubset(terms(text))

    def naming(self, text: str) -> int:
        found = set(terms(text))
        return 2 * len(self.marks & found) + len(self.terms & found)

    def bearing(self, text: str) -> float | None:
        """None if `text` names neither the subject nor anything like it."""
        if not self.marks:
            return None
        found = [bearing for name in names_in(text) if (bearing := self._bearing_of(name)) is not None]
        if found:
            return DOUBTFUL if found[0] == OTHER and max(found) > DOUBTFUL else max(found)
        is_shortened = any(self.terms > (own := set(terms(name))) and own & self.marks for name in names_in(text))
        return NAMED if is_shortened or self.is_in(text) else None

    def _bearing_of(self, name: str) -> float | None:
        ours, own = self.terms, set(terms(name))
        others = {term for term in own - ours if not term.isdigit() or any(map(str.isdigit, ours))}
        if own >= ours:
            return IMPLIED if others else NAMED
        if not others:
            return None
        if any(_spelt_alike(other, mark) for other in others for mark in ours - own):
            return OTHER
        if own & self.marks - set(terms(self.name)[-1:]):  # "Orne Castle" for "Orne Bridge".
            return DOUBTFUL
        ending = re.search(r"(?<=[a-z])[A-Z]\w+$", self.name)  # As in "CouchDB".
        return OTHER if own & ours or (ending and name.endswith(ending[0])) else None

    def left_out_of(self, text: str) -> str:
        """The name, or an "it" for it, would make all that is said of the subject look alike."""

        def kept(name: re.Match[str]) -> str:
            own = set(terms(name[0]))
            if not own & self.marks or not (own <= self.terms or own >= self.terms):
                return name[0]
            return " ".join("it" if self.terms.issuperset(terms(word)) else word for word in name[0].split())

        text = re.sub(r"[^\W_]+", kept, _NAME.sub(kept, text))
        return " ".join(re.sub(r"(?:\b(?:of|at|for|[Tt]he|an?) )*\bits?\b(?:['’]s?|,)?", "", text).split()) or text


def _spelt_alike(one: str, other: str) -> bool:
    return (len(one) > 4 or not one.isalpha() or one[:3] == other[:3]) and SequenceMatcher(
        None, one, other
    ).ratio() > 0.65
