"""Keeps a Chroma collection equal to the ready books of a shelf, across processes and kills.

Embedded Chroma misses what another process wrote, and a kill can damage it. So every use holds a file lock, a client
is opened again once the shelf's revision has moved, and an index whose last write never ended is built anew.
"""

import re
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from filelock import FileLock

from lessy_tui.library import vectors
from lessy_tui.library.chroma import ChromaFailed, explained, open_client, shown
from lessy_tui.library.database import collection_dir
from lessy_tui.library.records import Book
from lessy_tui.library.shelf import Shelf
from lessy_tui.library.vectors import Vectors

if TYPE_CHECKING:
    from chromadb import Collection
    from chromadb.api.client import Client

_BATCH = 500


@dataclass
class _Open:
    client: "Client"
    collection: "Collection"
    version: tuple[str, int, str]


_OPEN: dict[Path, _Open] = {}
_OPEN_LOCK = threading.Lock()  # Chroma's own table of clients is not safe between threads.


class Index:
    def __init__(self, shelf: Shelf, server: str | None) -> None:
        self._shelf = shelf
        self._folder = collection_dir(shelf.name) / "chroma"
        self._place = server or self._folder
        self._location = shown(server) if server else "embedded"

    def nearest(self, queries: Vectors, count: int) -> list[int]:
        """The passages that own the `count` nearest windows of any query."""
        collection = self._collection()
        try:
            with explained(self._place):
                found = collection.query(queries, n_results=count, include=[])["ids"]
        except ChromaFailed:
            self._close()
            if self._place == self._folder:
                self._distrust()
            raise
        return list(dict.fromkeys(int(each.partition(".")[0]) for ids in found for each in ids))

    def change(self, add: list[Book], drop: list[Book]) -> None:
        """Makes `add` ready and deletes `drop`, all or nothing."""
        collection, maker = self._collection(), self._shelf.state().embedder or 0
        with self._writing():
            self._upsert(collection, maker, add)
            for batch in _batches(vectors.of_books(self._shelf, maker, (book for book in drop if book.ready))):
                with explained(self._place):
                    collection.delete(_ids(batch))
            self._shelf.make_ready(add)
            self._shelf.delete(drop)

    def switch_to(self, maker: int) -> None:
        """From now on, search with the vectors of another embedder."""
        self._distrust()
        with self._shelf.db:
            vectors.keep_only(self._shelf, maker)
        self._collection()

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

    def _collection(self) -> "Collection":
        if (opened := _OPEN.get(self._folder)) and opened.version == self._version():
            return opened.collection
        self._close()
        state = self._shelf.state()
        name = f"lessy-{re.sub('[^a-z0-9]+', '-', self._shelf.name.casefold())}-{state.token}"
        if state.indexed_in == self._location:
            with suppress(ChromaFailed):  # Deleted or damaged. A server that is down fails again below.
                return self._open(name, empty=False)
        if self._place == self._folder:
            self._distrust()
            shutil.rmtree(self._folder, ignore_errors=True)
        collection = self._open(name, empty=True)
        with self._writing():
            self._upsert(collection, state.embedder or 0, self._shelf.books())
        return collection

    def _open(self, name: str, empty: bool) -> "Collection":
        with _OPEN_LOCK, explained(self._place):
            from chromadb.errors import NotFoundError

            client = open_client(self._place)
            try:
                if empty:
                    self._distrust()
                    with suppress(NotFoundError):
                        client.delete_collection(name)
                    client.create_collection(name, configuration={"hnsw": {"space": "cosine"}}, embedding_function=None)
                collection = client.get_collection(name, embedding_function=None)
            except BaseException:
                client.close()
                raise
        _OPEN[self._folder] = _Open(client, collection, self._version())
        return collection

    def _close(self) -> None:
        with _OPEN_LOCK:
            if opened := _OPEN.pop(self._folder, None):
                opened.client.close()

    def _upsert(self, collection: "Collection", maker: int, books: list[Book]) -> None:
        for batch in _batches(vectors.of_books(self._shelf, maker, books)):
            with explained(self._place):
                collection.upsert(_ids(batch), np.concatenate([rows for _, rows in batch]))


def _batches(made: Iterable[tuple[int, Vectors]]) -> Iterator[list[tuple[int, Vectors]]]:
    remaining = iter(made)
    while batch := list(islice(remaining, _BATCH)):
        yield batch


def _ids(batch: list[tuple[int, Vectors]]) -> list[str]:
    return [f"{passage}.{window}" for passage, rows in batch for window in range(len(rows))]


@contextmanager
def open_index(shelf: Shelf, server: str | None) -> Iterator[Index]:
    """While this is held, no book becomes ready or goes away."""
    with FileLock(collection_dir(shelf.name) / "index.lock"):
        yield Index(shelf, server)
