"""Keeps Chroma equal to the ready books of a shelf, across processes and kills.

Embedded Chroma misses what another process wrote, and a kill can damage it. So every use holds a file lock, a client
is opened again once the shelf's revision has moved, and an index whose last write never ended is built anew.
"""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path

import numpy as np
from filelock import FileLock

from lessy_tui.features.library import shards, vectors
from lessy_tui.features.library.chroma import ChromaFailed, shown
from lessy_tui.features.library.database import CannotWrite, collection_dir
from lessy_tui.features.library.records import Book
from lessy_tui.features.library.shards import Batch, Nearest, Shards
from lessy_tui.features.library.shelf import EMBEDDED, Shelf
from lessy_tui.features.library.vectors import Vectors

_BATCH = 250


@dataclass
class _Open:
    shards: Shards
    version: tuple[str, int, str]


_OPEN: dict[Path, _Open] = {}


class Index:
    def __init__(self, shelf: Shelf, server: str | None, read_only: bool) -> None:
        self._shelf, self._read_only = shelf, read_only
        self._folder = collection_dir(shelf.name) / "chroma"
        self._place = server or self._folder
        # With the size, so that an index that was divided in another way, or not at all, is built anew.
        self._location = f"{shown(server) if server else 'embedded'} by {shards.PASSAGES}"

    def nearest(self, queries: Vectors, count: int) -> list[int]:
        """The passages that own the `count` nearest windows of any query."""
        found = self._compared(queries, count) if self._read_only else self._looked_up(queries, count)
        return list(dict.fromkeys(passage for windows in found for _, passage in windows))

    def change(self, add: list[Book], drop: list[Book]) -> None:
        """Makes `add` ready and deletes `drop`, all or nothing."""
        if self._read_only:
            raise CannotWrite(self._shelf.name)
        if not any(book.embedded for book in [*add, *(book for book in drop if book.ready)]):
            with self._shelf.db:  # Chroma has no part in it, and takes a second to load.
                self._shelf.make_ready(add)
                self._shelf.delete(drop)
            return
        chroma = self._shards()
        with self._writing():
            for number, batch in self._batches(book for book in drop if book.ready):
                chroma.delete(number, batch)
            for number, batch in self._batches(add):
                chroma.upsert(number, batch)
            self._shelf.make_ready(add)
            self._shelf.delete(drop)
            if drop:
                chroma.keep_only(self._shard_numbers())

    def add_vectors(self, books: list[Book]) -> None:
        """Of ready books that were found by keywords only."""
        chroma = self._shards()
        with self._writing():
            for number, batch in self._batches(replace(book, embedded=True) for book in books):
                chroma.upsert(number, batch)
            self._shelf.db.executemany("DELETE FROM unembedded WHERE book = ?", [[book.id] for book in books])

    def switch_to(self, maker: int, has_every_book: bool = False) -> None:
        """From now on, search with the vectors of another embedder."""
        self._distrust()
        with self._shelf.db:
            if has_every_book:
                self._shelf.db.execute("DELETE FROM unembedded")
            vectors.keep_only(self._shelf, maker)
        self._shards()

    def _looked_up(self, queries: Vectors, count: int) -> list[Nearest]:
        chroma = self._shards()
        try:
            return chroma.nearest(queries, count)
        except ChromaFailed:
            self._close()
            if self._place == self._folder:
                self._distrust()
            raise

    def _compared(self, queries: Vectors, count: int) -> list[Nearest]:
        """Every stored vector in turn. Embedded Chroma cannot open without writing, and a server may be behind."""
        found: list[Nearest] = [[] for _ in queries]
        for _, batch in self._batches(self._shelf.books()):
            owners = np.repeat([passage for passage, _ in batch], [len(rows) for _, rows in batch])
            distances = 1 - vectors.cosines(queries, np.concatenate([rows for _, rows in batch]))
            for best, row in zip(found, distances, strict=True):
                nearer = row < (best[-1][0] if len(best) == count else np.inf)
                best[:] = sorted([*best, *zip(row[nearer].tolist(), owners[nearer].tolist(), strict=True)])[:count]
        return found

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self._distrust()
        with self._shelf.db:
            yield
            self._shelf.db.execute("UPDATE state SET indexed_in = ?", [self._location])
        _OPEN[self._folder].version = self._version()

    def _distrust(self) -> None:
        with self._shelf.db:
            self._shelf.db.execute("UPDATE state SET indexed_in = '', revision = revision + 1")

    def _version(self) -> tuple[str, int, str]:
        state = self._shelf.state()
        return state.token, state.revision, self._location

    def _shards(self) -> Shards:
        if self._read_only:
            raise CannotWrite(self._shelf.name)
        if (opened := _OPEN.get(self._folder)) and opened.version == self._version():
            return opened.shards
        self._close()
        state = self._shelf.state()
        name = f"lessy-{re.sub('[^a-z0-9]+', '-', self._shelf.name.casefold())}-{state.token}"
        chroma = Shards(self._place, name, self._shard_numbers())
        _OPEN[self._folder] = _Open(chroma, self._version())
        try:
            if state.indexed_in != self._location or not chroma.are_whole():
                self._rebuild(chroma)
        except BaseException:
            self._close()
            raise
        return chroma

    def _rebuild(self, chroma: Shards) -> None:
        chroma.close()
        if self._place == self._folder:
            self._distrust()
            shutil.rmtree(self._folder, ignore_errors=True)
        chroma.connect()  # A server that is only down keeps its index, and the shelf's trust in it.
        with self._writing():
            chroma.clear()
            for number, batch in self._batches(self._shelf.books()):
                chroma.upsert(number, batch)

    def _close(self) -> None:
        if opened := _OPEN.pop(self._folder, None):
            opened.shards.close()

    def _shard_numbers(self) -> set[int]:
        """Those that hold a passage of a ready book with vectors."""
        spans = self._shelf.db.execute(
            f"SELECT DISTINCT first / :size, last / :size FROM books WHERE ready AND {EMBEDDED}",
            {"size": shards.PASSAGES},
        )
        return {number for first, last in spans for number in range(first, last + 1)}

    def _batches(self, books: Iterable[Book]) -> Iterator[tuple[int, Batch]]:
        """The vectors of `books`, shard by shard."""
        in_order = sorted((book for book in books if book.embedded), key=lambda book: book.first)
        made = vectors.of_books(self._shelf, self._shelf.state().embedder or 0, in_order)
        for number, in_shard in groupby(made, lambda each: each[0] // shards.PASSAGES):
            while batch := list(islice(in_shard, _BATCH)):
                yield number, batch


@contextmanager
def open_index(shelf: Shelf, server: str | None) -> Iterator[Index]:
    """While this is held, no book becomes ready or goes away."""
    read_only = shelf.db.execute("PRAGMA query_only").fetchone()[0]  # Such a connection sees no change anyway.
    with nullcontext() if read_only else FileLock(collection_dir(shelf.name) / "index.lock"):
        yield Index(shelf, server, read_only)
