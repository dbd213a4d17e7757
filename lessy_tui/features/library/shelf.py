"""The books and passages of one collection. A book is staged first, and nothing shows it until it is ready."""

import asyncio
import hashlib
import json
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Concatenate

from lessy_tui.errors import LessyError
from lessy_tui.features.library.chunk import Chunk
from lessy_tui.features.library.database import collection_names, connect
from lessy_tui.features.library.records import DEFAULT_COLLECTION, Book, Passage
from lessy_tui.retrieval.words import terms

AMONG = "IN (SELECT value FROM json_each(?))"
"""With a JSON list as its parameter, this has no limit on the number of values."""
EMBEDDED = "id NOT IN unembedded"
_BOOK = f"*, {EMBEDDED}, (SELECT modified FROM files WHERE files.origin = books.origin)"


@dataclass(frozen=True)
class State:
    token: str
    embedder: int | None
    indexed_in: str
    revision: int
    passages: int
    terms: int


class EmptyLibrary(LessyError):
    def __init__(self, collection: str) -> None:
        if collection == DEFAULT_COLLECTION:
            message = "The library is empty. Add books with `lessy library add FILE_FOLDER_OR_URL`."
        else:
            message = f"The collection `{collection}` is empty. Fill it with `lessy library add -C {collection} PATH`."
        others = [name for name in collection_names() if name != collection.casefold()]
        super().__init__(message + (f" Other collections: {', '.join(others)}." if others else ""))


def text_hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=12).digest()


class Shelf:
    def __init__(self, name: str, db: sqlite3.Connection) -> None:
        self.name, self.db = name, db

    def state(self) -> State:
        return State(*self.db.execute("SELECT * FROM state").fetchone()[1:])

    def embedder_name(self) -> str:
        row = self.db.execute("SELECT model FROM embedders JOIN state ON embedders.id = state.embedder").fetchone()
        return row[0] if row and self.has_vectors() else ""

    def has_vectors(self) -> bool:
        return bool(self.db.execute(f"SELECT 1 FROM books WHERE ready AND {EMBEDDED}").fetchone())

    def unembedded(self) -> list[Book]:
        return self._books("id IN unembedded")

    def books(self) -> list[Book]:
        return sorted(self._books("ready"), key=lambda book: (book.title.casefold(), book.id))

    def some_books(self) -> list[Book]:
        if not (books := self.books()):
            raise EmptyLibrary(self.name)
        return books

    def unfinished(self) -> list[Book]:
        return self._books("NOT ready")

    def books_of_at_least(self, passages: int) -> list[Book]:
        return self._books("ready AND last - first + 1 >= ?", passages)

    def books_from(self, origin: str) -> list[Book]:
        return self._books("origin = ?", origin)

    def books_with(self, content: str) -> list[Book]:
        """By the hash that a digest starts with."""
        return self._books("ready AND digest BETWEEN ? AND ?", content, f"{content}~")

    def books_by_id(self, ids: Iterable[int]) -> list[Book]:
        return self._books(f"id {AMONG}", json.dumps(list(ids)))

    def _books(self, where: str, *values: Any) -> list[Book]:
        return [Book(*row) for row in self.db.execute(f"SELECT {_BOOK} FROM books WHERE {where}", values)]

    def passages(self, ids: Iterable[int]) -> list[Passage]:
        """Those of `ids` that are in a ready book, in that order."""
        wanted = list(ids)
        rows = self.db.execute(
            f"SELECT id, book, chapter, page, last_page, text FROM passages WHERE id {AMONG}", [json.dumps(wanted)]
        ).fetchall()
        books = {book.id: book for book in self.books_by_id({row[1] for row in rows}) if book.ready}
        found = {row[0]: Passage(row[0], books[row[1]], *row[2:]) for row in rows if row[1] in books}
        return [found[each] for each in wanted if each in found]

    def around(self, passage: int, reach: int) -> list[Passage]:
        """A passage with up to `reach` of its book's passages on each side."""
        if not (found := self.passages([passage])):
            raise LessyError(f"The library has no passage {passage}. Its book may have been changed or removed.")
        book = found[0].book
        return self.passages(range(max(book.first, passage - reach), min(book.last, passage + reach) + 1))

    def texts_like(self, phrase: str) -> Iterator[str]:
        """Reads every passage, so it is for phrases that the word index cannot find."""
        pattern = "%".join(["", *re.findall(r"[^\W_]+", phrase)[:8], ""])
        return (row[0] for row in self.db.execute("SELECT text FROM passages WHERE text LIKE ?", [pattern]))

    def chapter_starts(self, book: Book) -> list[Passage]:
        """The first passage of each chapter, or in a book with no chapters of each page."""
        rows = self.db.execute(
            "SELECT id FROM (SELECT id, place, lag(place) OVER (ORDER BY id) AS before FROM"
            " (SELECT id, coalesce(nullif(chapter, ''), page) AS place FROM passages WHERE id BETWEEN ? AND ?)"
            ") WHERE place IS NOT before",
            (book.first, book.last),
        )
        return self.passages(row[0] for row in rows)

    def stage(self, origin: str, name: str, title: str, author: str, digest: str, chunks: Iterable[Chunk]) -> Book:
        rows = [(c.chapter, c.page, c.last_page, text_hash(c.text), " ".join(terms(c.text)), c.text) for c in chunks]
        with self.db:
            book = self.db.execute(
                "INSERT INTO books VALUES (NULL, ?, ?, ?, ?, ?, 0, 0, FALSE)", (origin, name, title, author, digest)
            ).lastrowid
            self.db.executemany(f"INSERT INTO passages VALUES (NULL, {book}, ?, ?, ?, ?, ?, ?)", rows)
            last = self.db.execute("SELECT last_insert_rowid()").fetchone()[0]
            self.db.execute("UPDATE books SET first = ?, last = ? WHERE id = ?", (last - len(rows) + 1, last, book))
            self.delete(self._books("origin = ? AND NOT ready AND id != ?", origin, book))
        return self._books("id = ?", book)[0]

    def move(self, book: Book, origin: str, name: str, title: str) -> None:
        with self.db:
            self.db.execute(
                "UPDATE books SET origin = ?, name = ?, title = ? WHERE id = ?", (origin, name, title, book.id)
            )
            self.db.execute("DELETE FROM files WHERE origin = ?", [book.origin])

    def holds(self, book: Book, chunks: list[Chunk]) -> bool:
        """Whether the book's passages are these."""
        rows = self.db.execute(
            "SELECT text, chapter, page, last_page FROM passages WHERE id BETWEEN ? AND ?", (book.first, book.last)
        )
        return book.size == len(chunks) and [Chunk(*row) for row in rows] == chunks

    def set_digest(self, book: Book, digest: str) -> None:
        with self.db:
            self.db.execute("UPDATE books SET digest = ? WHERE id = ?", (digest, book.id))

    def make_ready(self, books: list[Book]) -> None:
        """Part of the caller's transaction, as `delete` is."""
        for book in books:
            self.db.execute("UPDATE books SET ready = TRUE WHERE id = ?", [book.id])
            self.db.execute(
                "INSERT INTO words (rowid, terms) SELECT id, terms FROM passages WHERE id BETWEEN ? AND ?",
                (book.first, book.last),
            )
            self._count(book, 1)
            if not book.embedded:
                self.db.execute("INSERT INTO unembedded VALUES (?)", [book.id])

    def delete(self, books: list[Book]) -> None:
        for book in books:
            span = (book.first, book.last)
            if book.ready:
                self._count(book, -1)
                self.db.execute(
                    "INSERT INTO words (words, rowid, terms) SELECT 'delete', id, terms FROM passages"
                    " WHERE id BETWEEN ? AND ?",
                    span,
                )
            hashes = self.db.execute("SELECT hash FROM passages WHERE id BETWEEN ? AND ?", span).fetchall()
            self.db.execute("DELETE FROM passages WHERE id BETWEEN ? AND ?", span)
            self.db.executemany(
                "DELETE FROM vectors WHERE hash = ? AND NOT EXISTS (SELECT 1 FROM passages WHERE hash = vectors.hash)",
                hashes,
            )
            self.db.execute("DELETE FROM books WHERE id = ?", [book.id])
            self.db.execute("DELETE FROM unembedded WHERE book = ?", [book.id])

    def _count(self, book: Book, sign: int) -> None:
        rows = self.db.execute("SELECT terms FROM passages WHERE id BETWEEN ? AND ?", (book.first, book.last))
        count = sum(row[0].count(" ") + 1 for row in rows)
        self.db.execute("UPDATE state SET passages = passages + ?, terms = terms + ?", (sign * book.size, sign * count))


@contextmanager
def open_shelf(name: str, create: bool = False) -> Iterator[Shelf]:
    with connect(name, create) as db:
        yield Shelf(name, db)


async def on_shelf[**P, T](name: str, work: Callable[Concatenate[Shelf, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs `work` off the event loop, on a connection of its own, so cancelling the caller never cuts it short."""

    def run() -> T:
        with open_shelf(name) as shelf:
            return work(shelf, *args, **kwargs)

    return await asyncio.to_thread(run)


async def has_books(name: str) -> bool:
    """Or a folder that may have some by now. True too for a damaged library, whose search will say so."""

    def look(shelf: Shelf) -> bool:
        return bool(shelf.state().passages or shelf.db.execute("SELECT 1 FROM folders").fetchone())

    try:
        return await on_shelf(name, look)
    except LessyError:
        return True
