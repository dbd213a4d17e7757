"""The stored vectors of a collection, and which embedder made them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lessy_tui.features.library.records import Book
from lessy_tui.features.library.shelf import AMONG, Shelf, text_hash

Vectors = NDArray[np.float32]
"""Of unit length, a row for each window of a passage."""

_JOINED = "FROM passages AS p JOIN vectors AS v ON v.hash = p.hash AND v.embedder = ?"


@dataclass(frozen=True)
class Maker:
    id: int
    model: str
    digest: str


def unit(rows: Vectors) -> Vectors:
    scaled: Vectors = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)
    return scaled


def cosines(rows: Vectors, others: Vectors) -> Vectors:
    """Not `@`: for so little work, the threads of BLAS cost far more than they save while a model runs."""
    products: Vectors = np.einsum("ik,jk->ij", rows, others)
    return products


def makers(shelf: Shelf) -> list[Maker]:
    return [Maker(*row) for row in shelf.db.execute("SELECT * FROM embedders ORDER BY id DESC")]


def current_maker(shelf: Shelf) -> Maker | None:
    """None for a collection with no embedded book in it, which any embedder may fill."""
    current = shelf.state().embedder if shelf.has_vectors() else None
    return next((maker for maker in makers(shelf) if maker.id == current), None)


def record_maker(shelf: Shelf, maker: int | None, model: str, digest: str) -> int:
    with shelf.db:
        return shelf.db.execute("REPLACE INTO embedders VALUES (?, ?, ?)", (maker, model, digest)).lastrowid or 0


def keep_only(shelf: Shelf, maker: int) -> None:
    """Part of the caller's transaction."""
    shelf.db.execute("UPDATE state SET embedder = ?", [maker])
    shelf.db.execute("DELETE FROM vectors WHERE embedder != ?", [maker])
    shelf.db.execute("DELETE FROM embedders WHERE id != ?", [maker])


def missing(shelf: Shelf, maker: int, book: Book) -> list[str]:
    """The texts in `book` that still need vectors."""
    rows = shelf.db.execute(
        "SELECT text FROM passages AS p WHERE id BETWEEN ? AND ?"
        " AND NOT EXISTS (SELECT 1 FROM vectors WHERE hash = p.hash AND embedder = ?)",
        (book.first, book.last, maker),
    )
    return list(dict.fromkeys(row[0] for row in rows))


def store(shelf: Shelf, maker: int, made: Iterable[tuple[str, Vectors]]) -> None:
    with shelf.db:
        shelf.db.executemany(
            "INSERT OR IGNORE INTO vectors VALUES (?, ?, ?, ?)",
            ((text_hash(text), maker, len(rows), rows.astype("<f2").tobytes()) for text, rows in made),
        )


def sample(shelf: Shelf, maker: int) -> tuple[str, Vectors] | None:
    row = shelf.db.execute(f"SELECT text, windows, float16 {_JOINED} LIMIT 1", [maker]).fetchone()
    return (row[0], _unpack(row[1], row[2])) if row else None


def of_passages(shelf: Shelf, maker: int, ids: Iterable[int]) -> Iterator[tuple[int, Vectors]]:
    rows = shelf.db.execute(
        f"SELECT p.id, windows, float16 {_JOINED} WHERE p.id {AMONG}", (maker, json.dumps(list(ids)))
    )
    return ((passage, _unpack(windows, data)) for passage, windows, data in rows)


def of_books(shelf: Shelf, maker: int, books: Iterable[Book]) -> Iterator[tuple[int, Vectors]]:
    for book in books:
        yield from of_passages(shelf, maker, range(book.first, book.last + 1))


def _unpack(windows: int, data: bytes) -> Vectors:
    return np.frombuffer(data, "<f2").reshape(windows, -1).astype(np.float32)
