"""One SQLite file for each collection. It holds everything, vectors too, so Chroma can always be built again."""

import errno
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from lessy_tui.errors import LessyError
from lessy_tui.features.library.snapshot import read_unlocked
from lessy_tui.paths import data_dir, private_dir
from lessy_tui.sqlite_files import cannot_write

FORMAT = 2

_FORMAT_1 = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS state (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    token TEXT NOT NULL,                  -- Tells this collection from others of its name on a Chroma server.
    embedder INTEGER,                     -- The one that searches use.
    indexed_in TEXT NOT NULL DEFAULT '',  -- The Chroma that matches this file. Empty while it is being written.
    revision INTEGER NOT NULL DEFAULT 0,
    passages INTEGER NOT NULL DEFAULT 0,  -- Of ready books, as is the count of terms.
    terms INTEGER NOT NULL DEFAULT 0
);
INSERT OR IGNORE INTO state (id, token) VALUES (1, lower(hex(randomblob(4))));
CREATE TABLE IF NOT EXISTS embedders (id INTEGER PRIMARY KEY AUTOINCREMENT, model TEXT NOT NULL, digest TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS books (
    id INTEGER PRIMARY KEY AUTOINCREMENT, origin TEXT NOT NULL, name TEXT NOT NULL, title TEXT NOT NULL,
    author TEXT NOT NULL, digest TEXT NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL, ready INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS books_by_origin ON books (origin);
CREATE INDEX IF NOT EXISTS books_by_digest ON books (digest);
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, book INTEGER NOT NULL, chapter TEXT NOT NULL, page INTEGER NOT NULL,
    last_page INTEGER NOT NULL, hash BLOB NOT NULL, terms TEXT NOT NULL, text TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS passages_by_hash ON passages (hash);
-- Filed under the hash of the text, so an edited book pays only for the passages that changed.
CREATE TABLE IF NOT EXISTS vectors (
    hash BLOB NOT NULL, embedder INTEGER NOT NULL, windows INTEGER NOT NULL, float16 BLOB NOT NULL,
    UNIQUE (hash, embedder)
);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (terms, content=passages, content_rowid=id, tokenize=ascii);
CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab (words, row);
PRAGMA user_version = 1;
COMMIT;
"""
_ADDED_IN_FORMAT_2 = (
    "folders (path BLOB PRIMARY KEY, identity TEXT NOT NULL, language TEXT NOT NULL)",
    "files (origin TEXT PRIMARY KEY, stamp TEXT NOT NULL, device TEXT NOT NULL, modified REAL,"
    " in_folder INTEGER NOT NULL, removed INTEGER NOT NULL) WITHOUT ROWID",
    "unembedded (book INTEGER PRIMARY KEY)",  # Ready books that are found by keywords only.
)


class CannotWrite(LessyError):
    def __init__(self, name: str) -> None:
        folder = collection_dir(name)
        cause = (
            f"the disk that holds {folder} is full. Free some space and try again."
            if os.access(folder, os.W_OK) and not is_read_only(name)
            else f"{folder} is read-only. Make the folder and its files writable, or set LESSY_HOME to another folder."
        )
        super().__init__(f"The collection `{name}` cannot be changed: {cause}")


def library_dir() -> Path:
    return data_dir() / "library"


def collection_dir(name: str) -> Path:
    if not re.fullmatch(r"\w([\w .-]{0,58}\w)?", name):
        raise LessyError(f"`{name}` cannot name a collection. Use up to 60 letters, digits, spaces, `-`, `_` and `.`.")
    return library_dir() / name.casefold()


def collection_names() -> list[str]:
    return sorted(path.parent.name for path in library_dir().glob("*/shelf.db"))


def is_read_only(name: str) -> bool:
    folder = collection_dir(name)
    return any(path.exists() and not os.access(path, os.W_OK) for path in (folder, folder / "shelf.db"))


@contextmanager
def connect(name: str, create: bool = False) -> Iterator[sqlite3.Connection]:
    """Without `create`, a collection that does not exist reads as an empty one and leaves no trace."""
    path = collection_dir(name) / "shelf.db"
    if create:
        _make_folders(name)
    try:
        with _opened(name, path, create) as db:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT:
                raise LessyError(f"The collection `{name}` was written by a newer Lessy. Upgrade Lessy to open it.")
            if not version:
                db.executescript(f"PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; {_FORMAT_1}")
            if version < FORMAT:
                _upgrade(db)
            yield db
    except sqlite3.OperationalError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_FULL):
            raise CannotWrite(name) from error
        raise LessyError(f"The library file {path} cannot be used: {error}.") from error
    except sqlite3.DatabaseError as error:
        raise LessyError(
            f"The library file {path} is damaged ({error}). Move its folder away and add the books again."
        ) from error


def _upgrade(db: sqlite3.Connection) -> None:
    """A file that cannot be written gets the new tables for this connection only."""
    read_only = db.execute("PRAGMA query_only").fetchone()[0]
    if not read_only:
        try:
            with db:
                db.execute("BEGIN IMMEDIATE")
                for table in _ADDED_IN_FORMAT_2:
                    db.execute(f"CREATE TABLE IF NOT EXISTS {table}")
                # With no stamp, each file is read again by today's reader, where it still exists.
                origins = [row for row in db.execute("SELECT origin FROM books") if os.path.isabs(row[0])]
                db.executemany("INSERT OR IGNORE INTO files VALUES (?, '', '', NULL, FALSE, FALSE)", origins)
                db.execute(f"PRAGMA user_version = {FORMAT}")
            return
        except sqlite3.OperationalError as error:
            if not cannot_write(error):
                raise
    db.execute("PRAGMA query_only = OFF")
    for table in _ADDED_IN_FORMAT_2:
        db.execute(f"CREATE TEMP TABLE {table}")
    db.execute("PRAGMA query_only = ON")


def _make_folders(name: str) -> None:
    try:
        for folder in (data_dir(), library_dir(), collection_dir(name)):
            private_dir(folder)
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise CannotWrite(name) from error
        raise
    if is_read_only(name):
        raise CannotWrite(name)


def _opened(name: str, path: Path, create: bool) -> AbstractContextManager[sqlite3.Connection]:
    """Where nothing can be written, the connection is `query_only` and sees one state of the file throughout."""
    if not (create or path.exists()):
        return closing(sqlite3.connect(":memory:"))
    read_only = is_read_only(name)
    if read_only and not Path(f"{path}-shm").exists():  # With it, SQLite can share the file with its owner.
        return read_unlocked(path)
    db = sqlite3.connect(path, timeout=120)
    try:
        db.executescript("PRAGMA synchronous = NORMAL; PRAGMA user_version;")
        if read_only:
            db.executescript("PRAGMA query_only = ON; BEGIN")
    except sqlite3.Error as error:
        db.close()
        if create or not (isinstance(error, sqlite3.OperationalError) and cannot_write(error)):
            raise
        return read_unlocked(path)
    return closing(db)
