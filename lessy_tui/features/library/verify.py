"""Checks an answer's quotations against the books."""

import re

from lessy_tui.features.library.keywords import Keywords
from lessy_tui.features.library.quotes import Quotation, fragments, occurs, quotations
from lessy_tui.features.library.records import Book
from lessy_tui.features.library.shelf import Shelf
from lessy_tui.retrieval.words import terms

_CANDIDATES = 20


def not_in_library(shelf: Shelf, answer: str, results: list[str]) -> list[Quotation]:
    """The quotations that neither this turn's tool results nor any book holds."""
    books = shelf.books()
    if not books:
        return []
    quotes = quotations(answer, {name for book in books for name in _names(book) if name in answer})
    keywords = Keywords(shelf)
    unread = [quote for quote in quotes if not any(occurs(quote.text, result) for result in results)]
    return [quote for quote in unread if not _in_books(shelf, keywords, quote.text)]


def _names(book: Book) -> list[str]:
    title = re.sub(r"^(The|An?) ", "", book.title)
    return [name for name in (title, *book.author.split()[-1:]) if len(name) > 3]


def _in_books(shelf: Shelf, keywords: Keywords, quote: str) -> bool:
    longest = max((terms(fragment) for fragment in fragments(quote)), key=len, default=[])
    if not longest:  # "To be or not to be" has no word that the index keeps.
        return any(occurs(quote, text) for text in shelf.texts_like(max(fragments(quote), key=len, default=quote)))
    candidates = [*keywords.with_phrase(longest, 10 * _CANDIDATES), *keywords.best(terms(quote), _CANDIDATES)]
    # A quotation may run on into the next passage.
    return any(occurs(quote, " ".join(p.text for p in shelf.around(each, 1))) for each in dict.fromkeys(candidates))
