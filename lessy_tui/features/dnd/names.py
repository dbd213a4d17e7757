"""Finds the entries that a loose name, or a whole sentence, means."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches

from lessy_tui.features.dnd.api import Listed
from lessy_tui.retrieval.words import stem, words

_PLURALS = [
    (re.compile(f"{plural}$"), singular)
    for plural, singular in (
        ("(?<=[lr])ves", "f"),
        ("men", "man"),
        ("^mice", "mouse"),
        ("^oxen", "ox"),
        ("(?<=ub|op|ng)i", "us"),
        ("(?<=..)(?:ies|ie)", "y"),
        ("(?:(?<=ch|sh|ss|us)|(?<=x))es", ""),
        ("(?<=..[^su])s", ""),
    )
]


def name_words(text: str) -> list[str]:
    """Each in a form that its singular and its plural share."""
    found = []
    for word in words(re.sub(r"['’]", "", text)):
        changed = (pattern.sub(singular, word) for pattern, singular in _PLURALS if pattern.search(word))
        found.append(next(changed, word) if stem(word) else word)
    return found


# Words that ask about an entry. Some name entries too, but seldom the one that is meant.
_ASKING = frozenset(
    name_words(
        "ability ac action alignment armor armour attack block cast casting challenge charisma class constitution cost "
        "cr creature damage darkvision deal describe dexterity dice dnd duration find fly give hit hp immune "
        "intelligence language level list look many might monster much point range rating resistance rule save show "
        "size speed spell srd stat strength tell time type use wisdom xp 5e condition item"
    )
)


@dataclass(frozen=True)
class Mention:
    entry: Listed
    places: range  # Among the words of the request.
    likeness: float
    generic: bool


def subject(request: str) -> list[str]:
    """The words of `request` that could be part of a name."""
    return [word for word in name_words(request) if stem(word) and word not in _ASKING]


def exact(request: str, entries: Sequence[Listed]) -> list[Listed]:
    """Case, plurals, spacing, an article and the order of words do not matter."""
    asked = name_words(re.sub(r"(?i)^\s*(?:the|an?) ", "", request))
    named = ((entry, name_words(entry.name)) for entry in entries)
    return [
        entry
        for entry, name in named
        if "".join(name) == "".join(asked) or sorted(name) == sorted(asked) or entry.index == request.strip()
    ]


def containing(request: str, entries: Sequence[Listed]) -> list[Listed]:
    """Entries with a longer name, as "red dragon" gives one of each age."""
    asked = set(subject(request))
    return [entry for entry in entries if asked and asked <= set(name_words(entry.name))]


def mentioned(request: str, entries: Sequence[Listed]) -> list[Mention]:
    """The names that occur in `request`, with or without typos. None overlaps another, and the likeliest is first."""
    asked = name_words(request)[:120]
    names = [(entry, name_words(entry.name)) for entry in entries]
    vocabulary = {word for _, name in names for word in name}
    likeness = [_spellings(word, vocabulary) for word in asked]
    found = [mention for entry, name in names for mention in _occurrences(entry, name, asked, likeness)]
    chosen: list[Mention] = []
    for mention in sorted(found, key=lambda each: (-len(each.places), -each.likeness)):
        if all(set(mention.places).isdisjoint(other.places) for other in chosen):
            chosen.append(mention)
    order = {name: place for place, name in enumerate(dict.fromkeys(entry.collection for entry in entries))}
    return sorted(
        chosen,
        key=lambda each: (
            each.generic,
            each.likeness < 1 and len(each.places) == 1,
            order[each.entry.collection],
            each.places.start,
        ),
    )


def closest(request: str, entries: Sequence[Listed], cutoff: float) -> list[Listed]:
    by_name = {"".join(name_words(entry.name)): entry for entry in reversed(entries)}
    return [by_name[name] for name in get_close_matches("".join(subject(request))[:60], by_name, 5, cutoff)]


def _spellings(word: str, vocabulary: set[str]) -> dict[str, float]:
    if word in vocabulary or len(word) < 4 or word in _ASKING or not stem(word):
        return {word: 1.0}
    close = get_close_matches(word, [other for other in vocabulary if other[0] == word[0]], 4, 0.74)
    return {other: SequenceMatcher(None, word, other).ratio() for other in close}


def _occurrences(
    entry: Listed, name: list[str], asked: list[str], likeness: list[dict[str, float]]
) -> Iterator[Mention]:
    for start in range(len(asked) - len(name) + 1 if name else 0):
        if name[0] in likeness[start]:
            scores = [likeness[start + offset].get(word, 0) for offset, word in enumerate(name)]
            if min(scores) >= (0.8 if len(name) == 1 else 0.7):
                generic = _ASKING.issuperset(name)
                yield Mention(entry, range(start, start + len(name)), sum(scores) / len(name), generic)
