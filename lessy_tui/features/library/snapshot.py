"""Reads one state of an SQLite file in WAL mode without locks, since taking one means writing beside it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from lessy_tui.errors import LessyError

_NO_LOCKS = "win32-none" if os.name == "nt" else "unix-none"


@contextmanager
def read_unlocked(path: Path) -> Iterator[sqlite3.Connection]:
    """Nothing keeps the file's owner from writing meanwhile, so what was read is refused if the file has changed."""
    wal = Path(f"{path}-wal")
    before = _stamp(path), _stamp(wal)
    options = f"mode=ro&vfs={_NO_LOCKS}" if _stamp(wal) else "immutable=1"  # Which would skip what is in a WAL.
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{options}", uri=True)) as db:
            db.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA query_only = ON")  # The WAL's index is in memory.
            yield db
    finally:  # Also after an error, since a file that changes under a reader looks damaged to it.
        if (_stamp(path), _stamp(wal)) != before:
            raise LessyError(f"Another Lessy changed {path} while it was being read. Try again.")


def _stamp(path: Path) -> tuple[int, int] | None:
    """None for a file that is missing or empty."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return (status.st_mtime_ns, status.st_size) if status.st_size else None
