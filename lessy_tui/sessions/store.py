"""All stored sessions: create, open, list, search, rename and delete."""

import os
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from lessy_tui.core.events import Event, User
from lessy_tui.documents.written import Written
from lessy_tui.errors import LessyError
from lessy_tui.paths import data_dir
from lessy_tui.sessions.database import Database
from lessy_tui.sessions.events_json import decode_event
from lessy_tui.sessions.schema import place, seq_of
from lessy_tui.sessions.search import first_within, fold, places_with, query_words, snippet
from lessy_tui.sessions.session import StoredSession, read_events, read_excerpt
from lessy_tui.sessions.writer import Origin, SessionWriter, as_title, failure_file
from lessy_tui.text import one_line

_WITH_CONTENT = "sessions LEFT JOIN drafts ON session = number WHERE (turns > 0 OR text IS NOT NULL)"
_NO_SESSION = "There is no session yet. Start one with `lessy`."
_SUMMARY = "number, substr(text, 1, 2000), id, title, module, turns, updated, parent, branch"


class Summary(NamedTuple):
    id: str
    title: str
    module: str
    turns: int
    updated: float
    parent: str | None
    branch: str  # What tells it from its other branches: its first message of its own, or the user's title.
    match: str = ""  # From a search: the text around the hit, and the seq of its event.
    match_seq: int | None = None


class Opening(NamedTuple):
    """The last time that a process opened a session for writing."""

    id: str
    pid: int
    at: float
    closed: bool


def command_origin() -> Origin:
    """The origin of the sessions of a command such as `lessy run`."""
    streams = (sys.stdin, sys.stdout, sys.stderr)
    return "terminal" if any(stream and stream.isatty() for stream in streams) else "script"


class Store:
    def __init__(self, folder: Path | None = None) -> None:
        self._database = Database(folder or data_dir())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def create(self, seed: int | None = None, origin: Origin = "terminal") -> SessionWriter:
        if seed is None:
            seed = int.from_bytes(os.urandom(4)) >> 1
        return SessionWriter.create(self._database, seed, origin)

    def resume(self, session_id: str | None = None, origin: Origin = "terminal") -> SessionWriter:
        """Open a session for writing, taking it from any Lessy that has it. None is the one that `-c` means."""
        session_id = self.to_continue(origin) if session_id is None else session_id
        with self._database.reading() as connection:
            found = _find(connection, session_id)
        return SessionWriter.take_over(self._database, *found, origin)

    def to_continue(self, origin: Origin) -> str:
        """The session that `origin` used last, or if it has used none, the last one of a terminal or a script."""
        if session_id := self.last(origin) or self.last("terminal") or self.last("script"):
            return session_id
        raise LessyError(_NO_SESSION)

    def last(self, origin: Origin) -> str | None:
        """The id of the session that `origin` used last."""
        query = f"""SELECT id FROM uses JOIN (SELECT number, id FROM {_WITH_CONTENT}) ON session = number
                    WHERE origin = ? ORDER BY at DESC LIMIT 1"""
        with self._database.writing() as connection:  # An older format gets this table at its first write.
            row = connection.execute(query, (origin,)).fetchone()
        return row[0] if row else None

    def writer_pid(self, session_id: str) -> int | None:
        """The process that has the session open, or had when it died."""
        with self._database.reading() as connection:
            query = "SELECT pid FROM sessions WHERE number = ? AND owner IS NOT NULL"
            row = connection.execute(query, _find(connection, session_id)[:1]).fetchone()
        return row[0] if row else None

    def add_version(self, session_id: str, turn: int, fork_id: str) -> None:
        """Note that the fork holds another answer at this turn of the session. Turns count from 0."""
        with self._database.writing() as connection:
            number, fork = _find(connection, session_id)[0], _find(connection, fork_id)[0]
            connection.execute("INSERT OR IGNORE INTO versions VALUES (?, ?, ?)", (number, turn, place(number, turn)))
            connection.execute(
                "REPLACE INTO versions SELECT ?, turn, family FROM versions WHERE session = ? AND turn = ?",
                (fork, number, turn),
            )

    def versions(self, session_id: str) -> dict[int, Sequence[str]]:
        """For each turn that has several answers, the sessions that hold them, oldest first."""
        query = """SELECT own.turn, id FROM versions AS own JOIN versions AS other USING (family)
                   JOIN sessions ON number = other.session WHERE own.session = ? ORDER BY own.turn, number"""
        found = defaultdict(list)
        with self._database.reading() as connection:
            for turn, other in connection.execute(query, _find(connection, session_id)[:1]):
                found[turn].append(other)
        return {turn: sessions for turn, sessions in found.items() if len(sessions) > 1}

    def read(self, session_id: str | None = None) -> StoredSession:
        with self._database.reading() as connection:
            number, whole_id = _find(connection, session_id)
            return StoredSession(self._database, number, whole_id, read_events(connection, number))

    def excerpt(self, session_id: str, around: int | None, size: int) -> Sequence[Event]:
        """Up to `size` events near the seq `around`, or at the end, without reading the rest."""
        with self._database.reading() as connection:
            return read_excerpt(connection, _find(connection, session_id)[0], around, size)

    def summary(self, session_id: str | None = None) -> Summary:
        with self._database.reading() as connection:
            query = f"SELECT {_SUMMARY} FROM sessions LEFT JOIN drafts ON session = number WHERE number = ?"
            return _summary(*connection.execute(query, _find(connection, session_id)[:1]).fetchone()[1:])

    def list(self, limit: int | None = None) -> Sequence[Summary]:
        """Newest first. A session with no message and no draft is left out."""
        with self._database.reading() as connection:
            return [*_summaries(connection, limit).values()]

    def search(self, query: str, limit: int | None = 50) -> Sequence[Summary]:
        """The sessions whose title or messages have every word, newest first."""
        words = query_words(query)
        if not words:
            return self.list(limit)
        hits: list[Summary] = []
        with self._database.reading() as connection:
            places = {word: places_with(connection, word) for word in words}
            words.sort(key=lambda word: len(places[word]))
            together = sorted(set(places[words[0]]).intersection(*(places[word] for word in words[1:])))
            spans = defaultdict(list)
            for number, start, stop in connection.execute("SELECT * FROM spans"):
                spans[number].append((start, stop))
            for number, summary in _summaries(connection, None).items():
                if not all(first_within(places[word], spans[number]) or _is_named(summary, word) for word in words):
                    continue
                best = first_within(together, spans[number]) or first_within(places[words[0]], spans[number])
                if best:
                    summary = summary._replace(match=snippet(connection, best, words[0]), match_seq=seq_of(best))
                hits.append(summary)
                if len(hits) == limit:
                    break
        return hits

    def rename(self, session_id: str, title: str) -> None:
        if not (title := as_title(title)):
            raise LessyError("A session's title cannot be empty.")
        with self._database.writing() as connection:
            number, _ = _find(connection, session_id)
            connection.execute("UPDATE sessions SET title = ?, branch = ? WHERE number = ?", (title, title, number))

    def delete(self, *session_ids: str) -> None:
        """Erase these sessions and their failure records. What a surviving fork shares with them stays."""
        with self._database.writing() as connection:
            doomed = dict(_find(connection, session_id) for session_id in session_ids)
            for number in doomed:
                _erase(connection, number)
            # The index only marks words as deleted, and with some SQLite versions they outlast even an 'optimize'.
            connection.execute("INSERT INTO messages (messages) VALUES ('rebuild')")
        with self._database.explained():
            for session_id in doomed.values():
                failure_file(self._database.folder, session_id).unlink(missing_ok=True)
        self._database.scrub()

    def prompts(self, limit: int = 200) -> Sequence[str]:
        """What the user typed, over all sessions, newest first and with no repeats."""
        with self._database.reading() as connection:
            query = "SELECT data FROM events WHERE typed_at IS NOT NULL ORDER BY typed_at DESC LIMIT ?"
            events = [decode_event(data) for (data,) in connection.execute(query, (limit,))]
        sent = [event for event in events if isinstance(event, User) and event.text]
        drafts = (Written.from_message(user.text, user.input if user.untrusted else None).draft for user in sent)
        return [*dict.fromkeys(drafts)]

    def openings(self, since: float) -> Sequence[Opening]:
        """Sessions that were opened after `since`, or opened and never closed, newest first."""
        with self._database.reading() as connection:
            select = "SELECT id, pid, opened, owner IS NULL FROM sessions"
            query = f"{select} WHERE owner > '' UNION ALL {select} WHERE opened > ? AND +owner IS NULL"
            return sorted(map(Opening._make, connection.execute(query, (since,))), key=lambda opening: -opening.at)

    def close(self) -> None:
        self._database.close()


def _find(connection: sqlite3.Connection, session_id: str | None) -> tuple[int, str]:
    if session_id is None:
        query = f"SELECT number, id FROM {_WITH_CONTENT} ORDER BY max(updated, opened) DESC LIMIT 1"
        rows = connection.execute(query).fetchall()
        if not rows:
            raise LessyError(_NO_SESSION)
    else:
        prefix = one_line(session_id, 60).lower()
        query = "SELECT number, id FROM sessions WHERE id >= ? AND id < ? LIMIT 5"
        rows = connection.execute(query, (prefix, prefix + "~")).fetchall()
        if not rows or not prefix:
            raise LessyError(f"No session has the id '{prefix}'. `lessy sessions list` shows them.")
        if len(rows) > 1:
            raise LessyError(f"Several sessions start with '{prefix}': {', '.join(row[1] for row in rows)}.")
    return rows[0][0], rows[0][1]


def _summaries(connection: sqlite3.Connection, limit: int | None) -> dict[int, Summary]:
    query = f"SELECT {_SUMMARY} FROM {_WITH_CONTENT} ORDER BY updated DESC LIMIT ?"
    return {row[0]: _summary(*row[1:]) for row in connection.execute(query, (limit or -1,))}


def _summary(
    draft: str | None,
    session_id: str,
    title: str,
    module: str,
    turns: int,
    updated: float,
    parent: str | None,
    branch: str,
) -> Summary:
    title = title or (as_title(f"Draft: {draft}") if draft else "Untitled")
    return Summary(session_id, title, module, turns, updated, parent, branch)


def _is_named(summary: Summary, word: str) -> bool:
    return fold(word) in fold(summary.title) or (len(word) > 3 and summary.id.startswith(word))


def _erase(connection: sqlite3.Connection, number: int) -> None:
    spans = connection.execute("SELECT start, stop FROM spans WHERE session = ?", (number,)).fetchall()
    # Its forks hang from its own parent from now on.
    connection.execute(
        """UPDATE sessions SET parent = (SELECT coalesce(parent, id) FROM sessions WHERE number = :number)
           WHERE parent = (SELECT id FROM sessions WHERE number = :number)""",
        {"number": number},
    )
    connection.execute("DELETE FROM sessions WHERE number = ?", (number,))
    for start, stop in spans:
        # Spans over the same events start at the same place, and differ only in how far they go.
        (still_read,) = connection.execute("SELECT max(stop) FROM spans WHERE start = ?", (start,)).fetchone()
        unread = (still_read or start, stop)
        for table, column in (("events", "place"), ("texts", "place"), ("messages", "rowid")):
            connection.execute(f"DELETE FROM {table} WHERE {column} >= ? AND {column} < ?", unread)
