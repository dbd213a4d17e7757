"""A stored session, open for reading."""

import sqlite3
from typing import Protocol

import msgspec

from lessy_tui.core.events import Answer, Event, Notice
from lessy_tui.sessions.database import Database
from lessy_tui.sessions.events_json import decode_event
from lessy_tui.sessions.schema import place, seq_of
from lessy_tui.sessions.texts import read_text


class Readable(Protocol):
    """What inspection and export need. A SessionLog has it too."""

    id: str
    events: list[Event]

    def get_text(self, text_id: int) -> str: ...


class StoredSession:
    def __init__(self, database: Database, number: int, session_id: str, events: list[Event]) -> None:
        self.id = session_id
        self.events = events
        self._database = database
        self._number = number

    def get_text(self, text_id: int) -> str:
        with self._database.reading() as connection:
            return read_text(connection, text_id)

    def load_draft(self) -> str:
        with self._database.reading() as connection:
            row = connection.execute("SELECT text FROM drafts WHERE session = ?", (self._number,)).fetchone()
        return row[0] if row else ""

    def partial(self) -> Answer | None:
        """The reply that is being written, or was when its Lessy died."""
        with self._database.reading() as connection:
            return read_partial(connection, self._number)

    def refresh(self) -> list[Event]:
        """Take in, and return, the events that another process has stored since."""
        with self._database.reading() as connection:
            start, stop = place(self._number, len(self.events)), place(self._number + 1, 0)
            new = _read_span(connection, start, stop)
        self.events.extend(new)
        return new


def read_events(connection: sqlite3.Connection, session: int) -> list[Event]:
    events = [event for start, stop in _spans(connection, session) for event in _read_span(connection, start, stop)]
    if not events or events[-1].seq != len(events) - 1:
        raise sqlite3.DatabaseError("a session has events missing")
    return events


def read_excerpt(connection: sqlite3.Connection, session: int, around: int | None, size: int) -> list[Event]:
    spans = _spans(connection, session)
    if around is None:
        last = connection.execute("SELECT max(place) FROM events WHERE place >= ? AND place < ?", spans[-1]).fetchone()
        first = seq_of(last[0] or spans[-1][0]) + 1 - size
    else:
        first = around - size // 4
    events = []
    for start, stop in spans:
        wanted = start - seq_of(start) + first
        events += _read_span(connection, max(start, wanted), min(stop, wanted + size))
    return events


def read_partial(connection: sqlite3.Connection, session: int) -> Answer | None:
    row = connection.execute("SELECT data FROM partials WHERE session = ?", (session,)).fetchone()
    reply = decode_event(row[0]) if row else None
    if not isinstance(reply, Answer) or not (reply.text or reply.thinking):
        return None
    reply.incomplete = "interrupted"
    return reply


def _spans(connection: sqlite3.Connection, session: int) -> list[tuple[int, int]]:
    spans = connection.execute("SELECT start, stop FROM spans WHERE session = ?", (session,))
    return sorted(spans, key=lambda span: seq_of(span[0]))


def _read_span(connection: sqlite3.Connection, start: int, stop: int) -> list[Event]:
    query = "SELECT place, CAST(data AS BLOB) FROM events WHERE place >= ? AND place < ? ORDER BY place"
    return [_readable(place, data) for place, data in connection.execute(query, (start, stop))]


def _readable(place: int, data: bytes) -> Event:
    """One bad row does not cost the user the rest of the session."""
    try:
        return decode_event(data)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        if seq_of(place) == 0:
            raise
        return Notice(f"One event here is damaged and was left out ({error}).", seq=seq_of(place))
