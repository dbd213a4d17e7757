"""A question, taken apart with the library's help.

A character's name says which book is meant, but little about which scene, and it swamps the question's vector. So names
weigh on the choice of book, and the embedder is also given the question as a narrator would put it: "the keeper loses
his lamp" becomes "I lose my lamp".
"""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lessy_tui.features.library.keywords import Keywords
from lessy_tui.features.library.records import Book
from lessy_tui.features.library.shelf import Shelf
from lessy_tui.retrieval.words import stem, terms, words

LONG_BOOK = 20  # Passages. In a shorter one, how often a word comes says little.

_MOST_TERMS = 24
_MOST_WORDS = 6
_SHORT_QUERY = 20
_MOST_HOLDERS = 10_000
_CAST_SHARE = 0.03
_WORD = re.compile(r"([^\W\d_]+)(['’]s\b)?")

_SUBJECT = re.compile(r"(?i)^(?:the|an?) [^\W\d_]+(['’]s\b)?(?= \S+ \S)(?! of )")
_OWN = {"he": "I", "she": "I", "his": "my", "her": "my", "their": "my", "him": "me"} | dict.fromkeys(
    ("himself", "herself"), "myself"
)

Ids = NDArray[np.int64]


@dataclass(frozen=True)
class Query:
    text: str
    rarity: dict[str, float]  # Of each term that the library has, rarest first.
    holders: dict[str, Ids]  # The passages with each of those terms, unless they are very many.
    names: set[str]  # The terms that name a book's author or one of its cast.
    named_books: set[int]
    retold: str
    words: list[str]  # The most telling ones, names apart.

    @property
    def to_embed(self) -> list[str]:
        """The query, its retelling, each of `words`, and the retelling without each of them."""
        parts = self.retold.split()
        partial = [" ".join(part for part in parts if word not in words(part)) or word for word in self.words]
        return [self.text, self.retold, *self.words, *(partial if len(parts) <= _SHORT_QUERY else ())]


def understand(shelf: Shelf, text: str) -> Query:
    keywords = Keywords(shelf)
    spelled = {term: word for word in words(text) if (term := stem(word))}
    known = sorted(filter(keywords.holders, spelled), key=keywords.holders)[:_MOST_TERMS]
    holders = {t: np.array(keywords.holding(t), np.int64) for t in known if keywords.holders(t) <= _MOST_HOLDERS}

    books = shelf.books_of_at_least(LONG_BOOK)
    surnames = {book.id: set(terms(book.author)[-1:]) & spelled.keys() for book in books}
    named = {b.id for b in books if surnames[b.id] or set() < set(terms(b.title)) <= spelled.keys()}
    names = {term for term, ids in holders.items() if _is_cast(shelf, books, term, ids)}
    names |= {term for found in surnames.values() for term in found}

    others = sorted(spelled.keys() - names, key=lambda term: (keywords.holders(term), term))
    return Query(
        text,
        {term: keywords.rarity(term) for term in known},
        holders,
        names,
        named,
        _retell(text, names) if books and len(others) > 1 else text,
        [spelled[term] for term in others[:_MOST_WORDS]],
    )


def _retell(text: str, names: set[str]) -> str:
    """The subject, or else the first name, becomes the narrator. Any other name becomes a pronoun."""

    def pronoun(match: re.Match[str]) -> str:
        if names.isdisjoint(terms(match[1])):
            return _OWN.get(match[0].lower(), match[0])
        return "\0's" if match[2] else "\0"

    text = _WORD.sub(pronoun, _SUBJECT.sub(lambda match: "\0's" if match[1] else "\0", text))
    text = re.sub(r"(?i)(?:\b(?:the|dr|mrs?)\.? )?\0(?: \0)*", "\0", text)
    text = re.sub(r"\0('s)?", lambda match: "my" if match[1] else "I", text, count=1)
    return re.sub(r"\bI (\w{2,}[^\Ws])s\b", r"I \1", text).replace("\0's", "their").replace("\0", "him")


def count_in(books: list[Book], ids: Ids) -> Ids:
    """How many of the sorted `ids` are in each book."""
    spans = np.searchsorted(ids, [[book.first for book in books], [book.last + 1 for book in books]])
    counts: Ids = spans[1] - spans[0]
    return counts


def _is_cast(shelf: Shelf, books: list[Book], term: str, ids: Ids) -> bool:
    """Whether some book uses the word throughout, and with a capital."""
    if not books:
        return False
    counts = count_in(books, ids)
    shares = np.where(counts >= 4, counts / [book.size for book in books], 0)
    if shares.max() < _CAST_SHARE:
        return False
    book = books[int(shares.argmax())]
    inside = ids[(ids >= book.first) & (ids <= book.last)]
    text = " ".join(passage.text for passage in shelf.passages(inside[:: 1 + len(inside) // 8].tolist()))
    alike = re.findall(rf"(?i)\b{re.escape(term[:3])}[^\W\d_]*", text)
    capitals = [word[0].isupper() for word in alike if terms(word) == [term]]
    return sum(capitals) > 0.75 * len(capitals)
