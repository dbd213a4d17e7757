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
    stated: str  # The clause of the request itself that answers it.
    is_answered: bool  # The user has said what it takes.
    is_narrow: bool  # It wants one fact.
    wants_lookup: bool
    is_inquiry: bool  # It asks for something that a source could give.
    is_rare: IsRare

    @property
    def matter(self) -> frozenset[str]:
        """The stems of the subject, and of what is wanted of it."""
        return self.asked | self.subject.stems

    @property
    def counted(self) -> frozenset[str]:
        """The stems of what "how many" asks about. A count of something else is no answer."""
        return self.asked & stems(" ".join(cues.COUNTED.findall(self.asking)))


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
    names = _names(parts, is_rare)
    words = [word for word in re.findall(r"[^\W_]+(?:[.-]\w+)*", text) if terms(word) and not cues.ASKS.match(word)]
    asked_of = [name for name in names if any(name in part and part.endswith("?") for part in parts)]
    name, rare = _subject(asked_of if any(map(is_rare, " ".join(asked_of).split())) else names, words, is_rare)
    subject = Subject(name, frozenset(terms(" ".join(rare))))
    named = subject.terms

    asking = [each for each in parts if _asks(each, has_topic=bool(name) or has_address)]
    if asking and _is_label(asking[0]) and _asked(asking[1:], named):
        del asking[0]
    told = " ".join(each for each in parts if each not in asking)
    asked = _asked(asking or parts, named)
    # "It has a bell. What is it called?" leaves what is asked about to the sentence before.
    leans_on_told = bool(asking) and (not asked or bool(cues.REFERS_BACK.search(asking[-1])))
    leaned_on = [each for each in parts if leans_on_told and each not in asking and named.intersection(terms(each))]
    hints = _asked(leaned_on, named)
    leaned_on = [each for each in leaned_on if not (asked and re.match(r"(?:I|We)\b", each))]
    asked = asked or hints

    known, questions = stems(f"{said_before} {told}"), " ".join(asking)
    matter = asked if name else asked | stems(" ".join(rare))
    is_answered = (
        bool(matter) and not (leans_on_told and told) and matter <= known and stems(questions) >= stems(name) <= known
    )
    wants_search = bool(cues.WANTS_LOOKUP.search(text))
    last = asking[-1] if asking and not (has_address or wants_search) else ""
    stated = _stated(last, told)
    is_answered = is_answered or bool(stated)
    stays_here = stems(name).isdisjoint(stems(questions)) and _needs_no_source(last, told)
    is_forbidden = cues.NO_LOOKUP.search(text if wants_search else f"{text}\n{said_before}")
    is_inquiry = bool(asking) and not (cues.OWN_WORK.search(text) or is_answered or is_forbidden)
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
        stated=stated,
        is_answered=is_answered,
        is_narrow=bool(asking and (asked or wants not in ("", "person")))
        and (wants in ("year", "number") or bool(cues.NARROWS.search(text)) or not cues.BROAD.search(text)),
        wants_lookup=is_inquiry and not stays_here and (is_strange or wants_search or _is_unfamiliar(name)),
        is_inquiry=is_inquiry,
        is_rare=is_rare,
    )


def _names(parts: list[str], is_rare: IsRare) -> list[str]:
    """A lone word that opens a sentence has its capital anyway, so it gives way to a longer rare name."""
    names = [_core(name, part) for part in parts for name in names_in(part, is_rare) if _could_be_subject(name)]
    if any(" " in name and any(map(is_rare, name.split())) for name in names):
        return [name for name in names if " " in name or not any(part.startswith(name) for part in parts)]
    return names


def _is_label(part: str) -> bool:
    """As in "Quiz time: …"."""
    return bool(re.fullmatch(r"\w+ [a-z]+:", part)) and not _wants([part])


def _could_be_subject(name: str) -> bool:
    is_initials = name.isupper() and name.isalpha() and len(name) < 4
    return not (is_initials or cues.ASKS.match(name))


def _core(name: str, sentence: str) -> str:
    """Without what is asked of it, as in "Height of Orne Bridge", "the CEO of Orne Mill" and "Orne Mill HQ"."""
    head, _, rest = name.partition(" of ")
    if rest and " " not in head and (head.isupper() or sentence.startswith(name)):
        name = rest
    return re.sub(r" (?![IVX]+$)[A-Z]{2,3}$", "", name) if name.count(" ") > 1 else name


def _needs_no_source(asking: str, told: str) -> bool:
    """It is worked out from the user's figures, or is on their own affairs, which a search would only spread."""
    if cues.COMPARES.search(asking) and len(re.findall(r"\b\d[\d,.]*", told)) > 1:
        return True
    return bool(cues.OWN_AFFAIR.search(asking)) and not cues.REFERS_BACK.search(asking)


def _stated(asking: str, told: str) -> str:
    """The clause that answers. "Tove brought the cake" says who did, but "we talked of the mill's founder" does not."""
    asked = _asked([asking], frozenset())
    if not asked or _wants([asking]) in ("year", "number") or cues.REFERS_BACK.search(asking):
        return ""
    clauses = [each.strip(".") for each in re.split(r"[.,;:!]\s| and | but ", told) if asked <= stems(each)]
    deed = re.search(r"\b[Ww]ho (\w+ \w+)", asking)
    name = r"[A-Z\d]\S*(?: [A-Z]\S*)?"
    gives_a_name = rf"\b(?:is|are|was) {name}$" + (rf"|^{name} {deed[1]}" if deed else "")
    found = re.search(gives_a_name, clauses[0]) if len(clauses) == 1 else None
    return f"{clauses[0]}." if found and stems(found[0]) - asked else ""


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
