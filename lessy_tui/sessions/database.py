"""The SQLite file: connections, transactions, migration, and failures put into words."""

import errno
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path

import msgspec

from lessy_tui.core.log import StorageError
from lessy_tui.paths import private_dir
from lessy_tui.sessions.schema import FORMAT_VERSION, MIGRATIONS
from lessy_tui.sqlite_files import cannot_write, open_without_writing

_LOCK_SECONDS = 30


class Database:
    """Each thread gets its own connection, so a search in a worker never holds up the app's writes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / "sessions.db"
        self._connections: dict[int, sqlite3.Connection] = {}
        self._outdated = False
        try:
            with self.explained():
                private_dir(folder)
                # SQLite gives the WAL files this file's mode. O_EXCL, as closing an open database drops its locks.
                with suppress(FileExistsError):
                    os.close(os.open(self.path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
                self._migrate()
        except StorageError:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """All queries inside see one state of the database."""
        with self.explained(), self._reader() as connection, connection:
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self.explained(), self._connection() as connection:
            connection.execute("BEGIN IMMEDIATE")
            if self._outdated:
                self._apply_migrations(connection)
            yield connection

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
            raise StorageError(self._explain(error)) from error

    def scrub(self) -> None:
        """Leave no copy of deleted rows in the file or its WAL."""
        with self.explained():
            connection = self._connection()
            try:
                # secure_delete misses the stale copies that SQLite leaves when it moves rows between pages.
                connection.execute("VACUUM")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                    raise
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        while self._connections:
            self._connections.popitem()[1].close()

    def _reader(self) -> AbstractContextManager[sqlite3.Connection]:
        try:
            return nullcontext(self._connection())
        except sqlite3.OperationalError as error:
            if not cannot_write(error):
                raise
            return closing(open_without_writing(self.path))

    def _connection(self) -> sqlite3.Connection:
        thread = threading.get_ident()
        if thread not in self._connections:
            connection = sqlite3.connect(
                f"{self.path.absolute().as_uri()}?mode=rw",
                uri=True,
                timeout=_LOCK_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
            try:
                for setting in ("synchronous = NORMAL", "secure_delete = ON", "foreign_keys = ON"):
                    connection.execute(f"PRAGMA {setting}")
            except sqlite3.Error:
                connection.close()
                raise
            self._connections[thread] = connection
        return self._connections[thread]

    def _migrate(self) -> None:
        with self.reading() as connection:
            version = self._version(connection)
        if version == FORMAT_VERSION:
            return
        try:
            self._use_wal()
            with self._connection() as connection:
                connection.execute("BEGIN IMMEDIATE")
                self._apply_migrations(connection)
        except sqlite3.OperationalError as error:
            if not (version and cannot_write(error)):
                raise
            self._outdated = True  # A read-only folder or a full disk can still be read. Each write tries again.

    def _apply_migrations(self, connection: sqlite3.Connection) -> None:
        for migration in MIGRATIONS[self._version(connection) :]:
            for statement in migration:
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _use_wal(self) -> None:
        """SQLite does not wait for this lock itself, and two first runs can start at once."""
        deadline = time.monotonic() + _LOCK_SECONDS
        while True:
            try:
                self._connection().execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise StorageError(
                f"{self.path} was written by a newer Lessy (format {version}; this one reads up to {FORMAT_VERSION}). "
                "Upgrade Lessy, or set LESSY_HOME to another folder. Nothing was changed."
            )
        return version

    def _explain(self, error: Exception) -> str:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        number = getattr(error, "errno", None)
        if code == sqlite3.SQLITE_FULL or number in (errno.ENOSPC, errno.EDQUOT):
            return f"The disk that holds {self.folder} is full. Free some space and try again; what was stored is safe."
        if code == sqlite3.SQLITE_IOERR:
            return f"Cannot write to {self.path} ({error}). The disk may be full: free some space and try again."
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return f"Another program has kept {self.path} locked for {_LOCK_SECONDS} seconds. Close it and try again."
        if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM) or number is not None:
            return (
                f"Cannot store sessions in {self.folder} ({getattr(error, 'strerror', error)}). If it is read-only, "
                "make the folder and its files writable, or set LESSY_HOME to another folder."
            )
        return (
            f"The session database {self.path} is damaged ({error}). Lessy has left it as it is. Restore it from a "
            "backup, or move it away to start afresh; `sqlite3 FILE .recover` can rescue most of it."
        )
