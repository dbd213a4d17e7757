"""Reads an SQLite file where nothing can be written: on a full disk, or in a read-only folder."""

import sqlite3
from pathlib import Path

_CANNOT_WRITE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY)


def cannot_write(error: sqlite3.OperationalError) -> bool:
    """In WAL mode even a reader writes, to an index file beside the database."""
    return error.sqlite_errorcode & 0xFF in _CANNOT_WRITE


def open_without_writing(path: Path) -> sqlite3.Connection:
    """Close it soon: it either keeps other processes out or does not see what they write."""
    log = Path(f"{path}-wal")
    mode = "mode=rw" if log.exists() and log.stat().st_size else "immutable=1"
    connection = sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True, timeout=30, isolation_level=None)
    # A log that a killed process left holds the newest rows. Under this lock its index is built in memory.
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection
