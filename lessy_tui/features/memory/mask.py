"""Keeps a game master's secrets off the screen: notes marked `[Secret: ...]`, and sentences that state a saved one."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from lessy_tui.retrieval.words import terms
from lessy_tui.sentences import SENTENCE_END

HIDDEN = "[Hidden]"

_OPENING = re.compile(r"\[[*_ ]{0,3}secret[*_ ]{0,3}[:：]", re.IGNORECASE)
_LONGEST_OPENING = 14
_MAY_OPEN = re.compile(r"\[[*_ ]{0,3}(?:s|se|sec|secr|secre|secret[*_ ]{0,3})?\Z", re.IGNORECASE)
_BOUNDARY = re.compile(rf"(?:{SENTENCE_END.pattern})(?=\S)|\n")
_NAME_OR_WORD = re.compile(r"(?P<name>[A-ZÀ-Þ][\w'’-]*(?: [A-ZÀ-Þ][\w'’-]*)*)|[^\W_]+")
_ENOUGH = 3  # Of a long secret's words.


class NoteGate:
    """Shows `[Secret: ...]` as `[Hidden]`. One that is never closed hides the rest of the reply."""

    def __init__(self) -> None:
        self.notes: list[str] = []  # Those that were closed.
        self._held = ""
        self._depth = 0

    def feed(self, chunk: str) -> str:
        shown = []
        for piece in re.split(r"(?<=[\[\]:：])", chunk):
            self._held += piece
            shown.append(self._inside(piece) if self._depth else self._outside())
        return "".join(shown)

    def _outside(self) -> str:
        text, start = self._held, max(0, len(self._held) - _LONGEST_OPENING)
        if opening := _OPENING.search(text, start):
            self._held, self._depth = "", 1
            return text[: opening.start()] + HIDDEN
        partial = _MAY_OPEN.search(text, start)
        end = partial.start() if partial else len(text)
        self._held = text[end:]
        return text[:end]

    def _inside(self, piece: str) -> str:
        self._depth += piece.count("[") - piece.count("]")
        if not self._depth:
            self.notes.append(self._held[:-1].strip("*_ "))
            self._held = ""
        return ""

    def flush(self, cut_off: bool = False) -> str:
        rest = "" if self._depth else self._held
        self._held, self._depth = "", 0
        return rest


@dataclass(frozen=True)
class Secret:
    names: tuple[frozenset[str], ...]  # A name of several words counts once, by any of them.
    others: frozenset[str]

    @classmethod
    def of(cls, text: str) -> Secret:
        names, others = [], set()
        for found in _NAME_OR_WORD.finditer(text):
            if not (stems := terms(found[0])):
                continue
            if found["name"]:
                names.append(frozenset(stems))
            else:
                others.update(stems)
        return cls(tuple(dict.fromkeys(names)), frozenset(others))

    def is_stated(self, sentence: set[str], before: set[str], known: set[str]) -> bool:
        """`before` may hold the name that the sentence calls "he". `known` has the words of the world's open facts."""
        said = [name & sentence for name in self.names if name & sentence] + [{word} for word in self.others & sentence]
        meant = sum(bool(name & before) and not name & sentence for name in self.names)
        size = len(self.names) + len(self.others)
        if not said:
            return False
        if len(said) == size or self._completes(sentence, before):
            return True
        if not (self.others & sentence) - known and len(said) < 0.75 * size:  # It says nothing that is not out.
            return False
        return len(said) + min(meant, 1) >= max(2, min(_ENOUGH, math.ceil(size / 2)))

    def _completes(self, sentence: set[str], before: set[str]) -> bool:
        """As "It is Aldric." does after "Who is the werewolf?"."""
        heard = sentence | before
        is_whole = self.others <= heard and all(name & heard for name in self.names)
        return is_whole and sentence <= self.others.union(*self.names)


class SecretGate:
    """Holds each sentence back until it is whole, and shows `[Hidden]` for one that states a secret."""

    def __init__(self, secrets: Sequence[Secret], known: set[str], request: str) -> None:
        self._notes = NoteGate()
        self._secrets, self._known = secrets, known
        self._request = set(terms(request))
        self._last: set[str] = set()
        self._held = ""

    def feed(self, chunk: str) -> str:
        text = self._notes.feed(chunk)
        if not self._secrets:
            return text
        self._held += text
        shown, start = [], 0
        for boundary in _BOUNDARY.finditer(self._held):
            shown.append(self._checked(self._held[start : boundary.end()]))
            start = boundary.end()
        self._held = self._held[start:]
        return "".join(shown)

    def flush(self, cut_off: bool = False) -> str:
        rest, self._held = self._held + self._notes.flush(), ""
        return self._checked(rest)

    def _checked(self, sentence: str) -> str:
        stems = set(terms(sentence.replace(HIDDEN, "")))
        before = self._request | self._last
        self._last = stems or self._last
        if any(secret.is_stated(stems, before, self._known) for secret in self._secrets):
            return HIDDEN + sentence[len(sentence.rstrip()) :]
        return sentence


def marked_notes(text: str) -> list[str]:
    gate = NoteGate()
    gate.feed(text)
    return [note for note in gate.notes if note]


def gate_for(secrets: Sequence[str], facts: Sequence[str], request: str) -> SecretGate:
    known = set(terms(" ".join(facts))) if secrets else set()
    return SecretGate([Secret.of(secret) for secret in secrets], known, request)
