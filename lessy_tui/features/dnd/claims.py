"""Finds the numbers in an adventure's prose that may be a monster's, and what its stat block says of each."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from lessy_tui.features.dnd.blocks import SECTIONS, Entry
from lessy_tui.features.dnd.names import name_words
from lessy_tui.features.dnd.stat_block import armor_of, monster_xp, rating_of

NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
HEADING_OF_A_STAT = re.compile(r"\b(?:AC|HP|CR|armou?r class|hit points|challenge rating)\b", re.IGNORECASE)

_NUMBER = r"\d{1,3}(?:,\d{3})+|\d+"
_DICE = r"\d+d\d+(?: ?[+-] ?\d+)?"
_DAMAGE = rf"(?:\d+ \({_DICE}\)|{_DICE})(?=(?: [a-z]+)? damage)"
_THEN = r"\b[*_: (]*(?:(?:of|is|are) )?"
_TO_HIT = r"[+-]\d+(?= to hit)"
_SAVE = r"(?<=DC )\d+(?= [A-Z][a-z]+ sav)"


@dataclass(frozen=True)
class Stat:
    name: str
    pattern: re.Pattern[str]  # Its last group that matched is the number.
    values: Callable[[Entry], list[str]]


def _stat(name: str, pattern: str, values: Callable[[Entry], list[str]]) -> Stat:
    return Stat(name, re.compile(pattern, re.IGNORECASE), values)


def _either_side(label: str, number: str = _NUMBER) -> str:
    return rf"\b(?:{label}){_THEN}({number})\b|(?<![\w/+-])({number})[*_]* ?(?:{label})\b(?![*_: ]*\d)"


def _in_features(pattern: str) -> Callable[[Entry], list[str]]:
    def values(monster: Entry) -> list[str]:
        text = " ".join(str(each.get("desc")) for key in SECTIONS for each in monster.get(key) or [])
        return list(dict.fromkeys(re.findall(pattern, text)))

    return values


def _speeds(monster: Entry) -> list[str]:
    return list(dict.fromkeys(re.findall(r"\d+", str(monster.get("speed")))))


STATS = (
    _stat("full hit points", _either_side("hit points|HP"), lambda monster: [str(monster["hit_points"])]),
    _stat("armor class", _either_side("armou?r class|AC"), lambda each: re.findall(r"\d+", armor_of(each))),
    _stat(
        "challenge rating", rf"\b(?:challenge rating|CR){_THEN}(\d+(?:/\d)?)\b(?!\.\d)", lambda each: [rating_of(each)]
    ),
    _stat("XP for one", _either_side("XP"), lambda monster: [f"{monster_xp(monster):,}"]),
    _stat("speed", rf"\bspeed{_THEN}(\d+)\b", _speeds),
    _stat("attack bonus", f"({_TO_HIT})", _in_features(_TO_HIT)),
    _stat("damage", f"({_DAMAGE})", _in_features(_DAMAGE)),
    _stat("saving throw DC", f"({_SAVE})", _in_features(_SAVE)),
)


@dataclass(frozen=True)
class Claim:
    stat: Stat
    start: int
    end: int
    value: str

    def fits(self, monster: Entry) -> bool:
        said = _bare(self.value)
        return any(said == _bare(value) or f"({said})" in _bare(value) for value in self.stat.values(monster))


def _bare(value: str) -> str:
    return re.sub(r"[ ,]", "", value.lower())


def claims_in(text: str) -> Iterator[Claim]:
    for stat in STATS:
        for found in stat.pattern.finditer(text):
            group = found.lastindex or 0
            yield Claim(stat, found.start(group), found.end(group), found[group])


def _forms(name: str, others: list[str]) -> list[list[str]]:
    """`Dire Wolf` is also "the wolf", unless another monster is too."""

    def plain(each: str) -> list[str]:
        return name_words(re.split(r"[,(/]", each)[0])

    whole = plain(name)
    shared = any(plain(other)[-1:] == whole[-1:] for other in others if other != name)
    return [whole] if shared else [whole, whole[-1:]]


def mentions(text: str, monsters: list[str]) -> list[tuple[int, int, str]]:
    """The start, the end and the monster of each mention, in order."""
    tokens = [(found, stem) for found in re.finditer(r"[^\W_]+(?:['’]s\b)?", text) for stem in name_words(found[0])]
    stems = [stem for _, stem in tokens]
    forms = sorted(((form, name) for name in monsters for form in _forms(name, monsters) if form), key=_longest_first)
    found, place = [], 0
    while place < len(tokens):
        form, name = next((each for each in forms if stems[place : place + len(each[0])] == each[0]), ([], ""))
        if name:
            found.append((tokens[place][0].start(), tokens[place + len(form) - 1][0].end(), name))
        place += len(form) or 1
    return found


def _longest_first(form: tuple[list[str], str]) -> int:
    return -len(form[0])


def count_before(text: str, place: int) -> tuple[int, int, int] | None:
    """The start, the end and the value of a number that stands before a name, as in "three gaunt wolves"."""
    pattern = re.compile(
        rf"(?<![\w/+-])(\d\d?|{'|'.join(NUMBER_WORDS)})(?: ?[x×])? (?:[a-z-]+ )?[*_]*\Z", re.IGNORECASE
    )
    found = pattern.search(text, max(0, place - 40), place)
    if found is None:
        return None
    word = found[1].lower()
    return found.start(1), found.end(1), int(word) if word.isdigit() else NUMBER_WORDS.index(word) + 1
