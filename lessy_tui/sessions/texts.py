"""Requests and rendered prompts, each stored as its difference from the most alike recent one."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from lessy_tui.sessions.delta import Piece, difference, rebuild, shared_run

_MAX_DEPTH = 400  # A whole copy this often bounds the rows that one read needs.
_BASES = 8  # Two series, for each of a few modules.
_PROBES = 8

_decoder = msgspec.msgpack.Decoder(list[Piece])


class Base(NamedTuple):
    id: int
    depth: int
    data: bytes


def read_text(connection: sqlite3.Connection, text_id: int) -> str:
    return _read(connection, text_id).decode("utf-8", "surrogatepass")


def write_text(connection: sqlite3.Connection, place: int, text: str, bases: list[Base]) -> list[Base]:
    """Store `text`, and return the bases for the next one, with this one first."""
    data = text.encode("utf-8", "surrogatepass")
    base = _most_alike(data, bases)
    pieces = difference(data, base.data) if base else [data]
    copied = sum(piece[1] for piece in pieces if isinstance(piece, tuple))
    superseded = base if base and copied > 0.9 * len(base.data) else None
    if base and copied and base.depth < _MAX_DEPTH:
        base_id, depth = base.id, base.depth + 1
    else:
        base_id, depth, pieces, superseded = None, 0, [data], base if copied else None
    text_id = connection.execute(
        "INSERT INTO texts (place, base, depth, pieces) VALUES (?, ?, ?, ?)",
        (place, base_id, depth, msgspec.msgpack.encode(pieces)),
    ).lastrowid
    assert text_id is not None
    return [Base(text_id, depth, data), *(other for other in bases if other is not superseded)][:_BASES]


def latest_bases(connection: sqlite3.Connection, session: int) -> list[Base]:
    """So that a resumed or forked session goes on from what is stored."""
    rows = connection.execute(
        """SELECT id, depth FROM texts WHERE id IN (
               SELECT id FROM spans JOIN texts ON place >= start AND place < stop WHERE session = ?
               ORDER BY id DESC LIMIT 3
           ) ORDER BY id DESC""",
        (session,),
    ).fetchall()
    return [Base(text_id, depth, _read(connection, text_id)) for text_id, depth in rows]


def _most_alike(data: bytes, bases: list[Base]) -> Base | None:
    by_start = sorted(((shared_run(data, 0, base.data, 0), base) for base in bases), key=lambda pair: -pair[0])
    if not by_start:
        return None
    if by_start[0][0] >= 0.9 * len(data):
        return by_start[0][1]
    probes = [data[start : start + 64] for start in range(len(data) // 16, len(data), len(data) // _PROBES + 1)]
    return max((base for _, base in by_start[:4]), key=lambda base: sum(probe in base.data for probe in probes))


def _read(connection: sqlite3.Connection, text_id: int) -> bytes:
    def chain(wanted: int | None) -> Iterator[list[Piece]]:
        for _ in range(_MAX_DEPTH + 1):
            row = connection.execute("SELECT base, pieces FROM texts WHERE id = ?", (wanted,)).fetchone()
            if row is None:
                return
            wanted = row[0]
            yield _decoder.decode(row[1])

    try:
        return rebuild(chain(text_id))
    except IndexError as error:
        raise sqlite3.DatabaseError(f"stored text {text_id} is incomplete") from error
