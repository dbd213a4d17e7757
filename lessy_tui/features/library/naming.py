"""Finds books by a loose name: a title, a part of one, an author or a file name, perhaps misspelt."""

import difflib
import os
import re
from pathlib import PurePath

from lessy_tui.errors import LessyError
from lessy_tui.features.library.records import Book
from lessy_tui.retrieval.words import terms
from lessy_tui.suggest import did_you_mean, fold

_FILLER = set(terms("book books novel story stories tale works txt pdf epub docx md html"))


class UnknownBook(LessyError):
    def __init__(self, name: str, books: list[Book]) -> None:
        suggestion = did_you_mean(name, (book.title for book in books))
        super().__init__(f"No book is called `{name}`.{suggestion or ' `lessy library list` shows them all.'}")


def find_books(books: list[Book], name: str, guess: bool = True) -> list[Book]:
    """Never empty. Several names may be joined by commas, `and` or `or`. `guess` allows for misspelling."""
    if found := _exact(books, name) or _loose(books, name, guess):
        return found
    parts = [part for part in re.split(r"[,;/]|\b(?:or|and)\b", name) if part.strip()]
    several = [_exact(books, part) or _loose(books, part, guess) for part in parts]
    if len(several) > 1 and all(several):
        return list(dict.fromkeys(book for found in several for book in found))
    raise UnknownBook(name, books)


def _exact(books: list[Book], name: str) -> list[Book]:
    path, wanted = os.path.realpath(os.path.expanduser(name.replace("\0", ""))), fold(name)
    return (
        [book for book in books if book.origin in (name, path)]
        or [book for book in books if fold(book.name) == wanted]
        or [book for book in books if wanted in (fold(book.title), fold(book.label), fold(PurePath(book.name).stem))]
        or [book for book in books if re.search(r"[/\\]", name) and book.origin.startswith(path + os.sep)]
    )


def _loose(books: list[Book], name: str, guess: bool) -> list[Book]:
    """Books whose title, author and file name hold every word of `name`, initials apart."""
    known = {book: set(terms(f"{book.title} {book.author} {book.name}")) for book in books}
    every = set().union(*known.values())
    wanted = [term for term in terms(name[:200]) if term not in _FILLER and (len(term) > 2 or not term.islower())]
    spellings = [
        {term}
        if term in every or not (guess and term.isalpha())
        else set(difflib.get_close_matches(term, every, 3, 0.8))
        for term in wanted
    ]
    return [book for book in books if spellings and all(options & known[book] for options in spellings)]
