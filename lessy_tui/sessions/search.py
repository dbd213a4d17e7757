"""Full-text search over messages and answers. Hidden cards never enter the index."""

import re
import sqlite3
import unicodedata
from bisect import bisect_left

from lessy_tui.core.events import Answer, User
from lessy_tui.sessions.masking import masked
from lessy_tui.text import one_line, well_formed

# These scripts put no spaces between words, so each character is indexed as a word and searched for as a phrase.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff]")
_BREAK = "\u200b"
_MAX_WORDS = 32


def index_message(connection: sqlite3.Connection, place: int, message: User | Answer) -> None:
    connection.execute("INSERT INTO messages (rowid, text) VALUES (?, ?)", (place, _indexed(masked(message).text)))


def query_words(query: str) -> list[str]:
    words = (word.strip("\"'“”‘’.,;:!?()") or word for word in one_line(query, 1000).split())
    return list(dict.fromkeys(words))[:_MAX_WORDS]


def places_with(connection: sqlite3.Connection, word: str) -> list[int]:
    """The messages that have a word starting with `word`, in order. Symbols, as in `c++` or `9♠`, must match too."""
    conditions = {}
    if any(character.isalnum() for character in word):
        conditions["messages MATCH ?"] = '"{}" *'.format(_indexed(word).replace('"', '""'))
    if not conditions or re.search(r"[^\w'’-]", fold(word)):
        conditions["instr(lower(text), lower(?))"] = _indexed(word)
    query = f"SELECT rowid FROM messages WHERE {' AND '.join(conditions)} ORDER BY rowid"
    return [place for (place,) in connection.execute(query, list(conditions.values()))]


def first_within(places: list[int], spans: list[tuple[int, int]]) -> int | None:
    for start, stop in spans:
        index = bisect_left(places, start)
        if index < len(places) and places[index] < stop:
            return places[index]
    return None


def snippet(connection: sqlite3.Connection, place: int, word: str) -> str:
    (text,) = connection.execute("SELECT text FROM messages WHERE rowid = ?", (place,)).fetchone()
    text = text.replace(_BREAK, "")
    found = text.lower().find(word.lower())
    start = max(0, (found if found >= 0 else fold(text).find(fold(word))) - 30)
    return ("…" if start else "") + one_line(text[start:], 140)


def fold(text: str) -> str:
    """Lower case with no accents, as the index compares words."""
    if text.isascii():
        return text.lower()
    return "".join(part for part in unicodedata.normalize("NFD", text.lower()) if not unicodedata.combining(part))


def _indexed(text: str) -> str:
    return _UNSPACED.sub(rf"{_BREAK}\g<0>{_BREAK}", well_formed(text))
