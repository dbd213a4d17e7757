"""A session open for writing: the SessionLog of the harness."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from lessy_tui.core.events import Answer, Event, ModelCall, SessionStart, Step, User
from lessy_tui.core.log import StorageError, TakenOver
from lessy_tui.paths import private_dir
from lessy_tui.sessions.database import Database
from lessy_tui.sessions.events_json import encode_event
from lessy_tui.sessions.schema import place, seq_of
from lessy_tui.sessions.search import index_message
from lessy_tui.sessions.session import StoredSession, read_events, read_partial
from lessy_tui.sessions.texts import Base, latest_bases, write_text
from lessy_tui.text import one_line, printable, well_formed

_TITLE_LENGTH = 80

Origin = Literal["terminal", "script", "api"]
"""Who uses a session: a person at a terminal, a command with no terminal, or a program that calls Lessy."""


class SessionWriter(StoredSession):
    """Every write first checks that no other Lessy has opened the session since."""

    def __init__(self, database: Database, number: int, session_id: str, events: list[Event], origin: Origin) -> None:
        super().__init__(database, number, session_id, events)
        self._origin = origin
        self._owner = os.urandom(8).hex()
        self._bases: list[Base] | None = None
        self._draft = ""
        self._rescue: SessionWriter | None = None

    @classmethod
    def create(cls, database: Database, seed: int, origin: Origin) -> SessionWriter:
        with database.writing() as connection:
            return cls._start(database, connection, seed, None, [], origin)

    @classmethod
    def take_over(cls, database: Database, number: int, session_id: str, origin: Origin) -> SessionWriter:
        with database.writing() as connection:
            log = cls(database, number, session_id, read_events(connection, number), origin)
            log._claim(connection)
            if reply := read_partial(connection, number):
                log._insert(connection, reply)
                log.events.append(reply)
        log._draft = log.load_draft()
        return log

    def append[E: Event](self, event: E) -> E:
        try:
            with self._writing() as connection:
                self._insert(connection, event)
        except TakenOver as refusal:
            if isinstance(event, Answer) and not event.incomplete and (rescue := self._rescue_branch()):
                rescue.append(event)
                raise TakenOver(f"{refusal} The reply is kept in session {rescue.id}.") from None
            raise
        self.events.append(event)
        return event

    def put_text(self, text: str) -> int:
        with self._writing() as connection:
            earlier = latest_bases(connection, self._number) if self._bases is None else self._bases
            bases = write_text(connection, place(self._number, len(self.events)), text, earlier)
        self._bases = bases
        return bases[0].id

    def save_partial(self, reply: Answer) -> None:
        with self._writing() as connection:
            connection.execute("REPLACE INTO partials VALUES (?, ?)", (self._number, encode_event(reply)))

    def save_draft(self, text: str) -> None:
        if text == self._draft:
            return
        try:
            with self._writing() as connection:
                connection.execute("DELETE FROM drafts WHERE session = ?", (self._number,))
                if text.strip():
                    connection.execute("INSERT INTO drafts VALUES (?, ?)", (self._number, well_formed(text)))
                    connection.execute("UPDATE sessions SET updated = ? WHERE number = ?", (time.time(), self._number))
                    self._note_use(connection)
        except TakenOver as refusal:
            if text.strip() and (rescue := self._rescue_branch()):
                rescue.save_draft(text)
                raise TakenOver(f"{refusal} Your draft is kept in session {rescue.id}.") from None
            raise
        self._draft = text

    def record_failure(self, title: str, sent: str, received: str) -> None:
        self.check_owner()
        path = failure_file(self._database.folder, self.id)
        heading = f"{time.strftime('%Y-%m-%d %H:%M:%S')} session {self.id}: {one_line(title, 500)}"
        with self._database.explained():
            private_dir(path.parent)
            with open(path, "a", encoding="utf-8", errors="replace", opener=_owner_only) as file:
                file.write(printable(f"=== {heading}\n--- sent\n{sent}\n--- received\n{received}\n\n"))

    def check_owner(self) -> None:
        with self._database.reading() as connection:
            self._check_owner(connection)

    def fork(self, before: int) -> SessionWriter:
        start, kept = self.events[0], self.events[1 : max(before, 1)]
        assert isinstance(start, SessionStart)
        turns = [event for event in kept if isinstance(event, User)]
        with self._database.writing() as connection:
            row = connection.execute("SELECT title FROM sessions WHERE number = ?", (self._number,)).fetchone()
            if row is None:
                raise TakenOver(f"Session {self.id} has been deleted.")
            fork = self._start(self._database, connection, start.seed, self.id, kept, self._origin)
            spans = connection.execute("SELECT start, stop FROM spans WHERE session = ?", (self._number,)).fetchall()
            connection.executemany(
                "INSERT INTO spans VALUES (?, ?, ?)",
                [
                    (fork._number, first, min(stop, first - seq_of(first) + len(fork.events)))
                    for first, stop in spans
                    if 0 < seq_of(first) < len(fork.events)
                ],
            )
            if turns:
                connection.execute(
                    "UPDATE sessions SET title = ?, module = ?, turns = ? WHERE number = ?",
                    (row[0], turns[-1].module, len(turns), fork._number),
                )
        return fork

    def close(self) -> None:
        if self._rescue:
            self._rescue.close()
        # All is stored by now; this only tells `lessy watch` to move on.
        with suppress(StorageError), self._writing() as connection:
            connection.execute("UPDATE sessions SET owner = NULL WHERE number = ?", (self._number,))

    @classmethod
    def _start(
        cls,
        database: Database,
        connection: sqlite3.Connection,
        seed: int,
        parent: str | None,
        inherited: list[Event],
        origin: Origin,
    ) -> SessionWriter:
        session_id = os.urandom(5).hex()
        number = connection.execute(
            "INSERT INTO sessions (id, parent, updated, opened, pid) VALUES (?, ?, ?, 0, 0)",
            (session_id, parent, time.time()),
        ).lastrowid
        assert number is not None
        log = cls(database, number, session_id, [], origin)
        log._claim(connection)
        start = SessionStart(session_id, seed, parent)
        log._insert(connection, start)
        log.events = [start, *inherited]
        # The start has a span to itself, because forks share everything but that.
        spans = [(place(number, 0), place(number, 1)), (place(number, len(log.events)), place(number + 1, 0))]
        connection.executemany("INSERT INTO spans VALUES (?, ?, ?)", [(number, *span) for span in spans])
        return log

    def _claim(self, connection: sqlite3.Connection) -> None:
        connection.execute(
            "UPDATE sessions SET owner = ?, pid = ?, opened = ? WHERE number = ?",
            (self._owner, os.getpid(), time.time(), self._number),
        )
        self._note_use(connection)

    def _note_use(self, connection: sqlite3.Connection) -> None:
        connection.execute("REPLACE INTO uses VALUES (?, ?, ?)", (self._number, self._origin, time.time()))

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._database.writing() as connection:
            self._check_owner(connection)
            yield connection

    def _check_owner(self, connection: sqlite3.Connection) -> None:
        row = connection.execute("SELECT owner FROM sessions WHERE number = ?", (self._number,)).fetchone()
        if row is None:
            raise TakenOver(f"Session {self.id} has been deleted.")
        if row[0] != self._owner:
            raise TakenOver(f"Another Lessy has taken over this session. `lessy --session {self.id}` takes it back.")

    def _rescue_branch(self) -> SessionWriter | None:
        """Where words go that arrive after a takeover. A deleted session gets none."""
        with suppress(TakenOver):
            self._rescue = self._rescue or self.fork(len(self.events))
        return self._rescue

    def _insert(self, connection: sqlite3.Connection, event: Event) -> None:
        event.seq, event.at = len(self.events), time.time()
        where = place(self._number, event.seq)
        typed_at = event.at if isinstance(event, User) and event.kind == "typed" else None
        connection.execute("INSERT INTO events VALUES (?, ?, ?)", (where, typed_at, encode_event(event)))
        if isinstance(event, Answer) or (isinstance(event, ModelCall) and event.outcome != "answer"):
            connection.execute("DELETE FROM partials WHERE session = ?", (self._number,))
        if isinstance(event, User | Answer) and not event.depth:
            index_message(connection, where, event)
            self._note_use(connection)
            connection.execute(
                "UPDATE sessions SET updated = ?, module = ?, turns = turns + ? WHERE number = ?",
                (event.at, event.module, isinstance(event, User), self._number),
            )
        if not event.depth and (label := _label(event)):
            connection.execute("UPDATE sessions SET title = ? WHERE number = ? AND title = ''", (label, self._number))
            connection.execute(
                "UPDATE sessions SET branch = ? WHERE number = ? AND branch = '' AND parent IS NOT NULL",
                (label, self._number),
            )


def failure_file(folder: Path, session_id: str) -> Path:
    return folder / "failures" / f"{session_id}.txt"


def as_title(text: str) -> str:
    return one_line(text[:2000].lstrip(), _TITLE_LENGTH)


def _label(event: Event) -> str:
    """What to call a session, or a branch, that starts with this event."""
    match event:
        case User(kind="typed"):
            return as_title(event.text or ", ".join(attachment.name for attachment in event.attachments))
        case User(kind="query"):
            return as_title(f"{event.module}: {(event.input or event.text).lstrip('# ')}")
        case Step(status="started"):
            return as_title(f"{event.pipeline}: {event.input}" if event.input else event.pipeline)
    return ""


def _owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
