"""The folders that were added, and each file as it was when it was last read."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from lessy_tui.documents.read import VERSION
from lessy_tui.features.library.shelf import Shelf
from lessy_tui.text import well_formed


class Folder(NamedTuple):
    path: str
    identity: str  # Tells the folder from an empty mount point of its name.
    language: str


class Known(NamedTuple):
    stamp: str
    device: str
    in_folder: bool  # Only such a file leaves the library when it is deleted.
    removed: bool  # The user took it out, so it is not added again unasked.


def stamp_of(status: os.stat_result) -> str:
    """Differs after any write, even one that restores the file's date, and for a newer reader."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {VERSION}"


def identity_of(status: os.stat_result) -> str:
    return f"{status.st_dev} {status.st_ino}"


def is_under(path: str, folder: str) -> bool:
    return path.startswith(os.path.join(folder, ""))


def folders(shelf: Shelf) -> list[Folder]:
    rows = shelf.db.execute("SELECT path, identity, language FROM folders")
    return [Folder(os.fsdecode(path), identity, language) for path, identity, language in rows]


def files(shelf: Shelf) -> dict[str, Known]:
    rows = shelf.db.execute("SELECT origin, stamp, device, in_folder, removed FROM files")
    return {row[0]: Known._make(row[1:]) for row in rows}


def remember(shelf: Shelf, folder: Path, language: str) -> None:
    with shelf.db:
        shelf.db.execute(
            "INSERT INTO folders VALUES (?, ?, ?) ON CONFLICT (path) DO UPDATE"
            " SET identity = excluded.identity, language = coalesce(nullif(excluded.language, ''), language)",
            (os.fsencode(folder), identity_of(folder.stat()), language),
        )


def forget(shelf: Shelf, folder: str) -> list[str]:
    """Stops following the folder and those inside it, and returns their paths."""
    paths = [each.path for each in folders(shelf) if each.path == folder or is_under(each.path, folder)]
    with shelf.db:
        shelf.db.executemany("DELETE FROM folders WHERE path = ?", [[os.fsencode(path)] for path in paths])
    left = [well_formed(each.path) for each in folders(shelf)]
    inside = [origin for origin in files(shelf) if is_under(origin, well_formed(folder))] if paths else []
    discard(shelf, [origin for origin in inside if not any(is_under(origin, path) for path in left)])
    return paths


def language_for(shelf: Shelf, origin: str) -> str:
    """That of the scans in the file's folder."""
    return next((each.language for each in folders(shelf) if each.language and is_under(origin, each.path)), "")


def record(shelf: Shelf, origin: str, status: os.stat_result) -> None:
    """`status` was taken before the file was read, so an edit in between is seen next time."""
    in_folder = any(is_under(origin, well_formed(folder.path)) for folder in folders(shelf))
    with shelf.db:
        shelf.db.execute(
            "REPLACE INTO files VALUES (?, ?, ?, ?, ?, FALSE)",
            (origin, stamp_of(status), str(status.st_dev), status.st_mtime, in_folder),
        )


def mark_removed(shelf: Shelf, origins: Iterable[str]) -> None:
    with shelf.db:
        shelf.db.executemany("UPDATE files SET removed = TRUE WHERE origin = ?", [[origin] for origin in origins])
        shelf.db.execute("DELETE FROM files WHERE removed AND NOT in_folder")


def rename(shelf: Shelf, origins: dict[str, str]) -> None:
    with shelf.db:
        shelf.db.executemany("UPDATE files SET origin = ?2 WHERE origin = ?1", origins.items())


def discard(shelf: Shelf, origins: Iterable[str]) -> None:
    with shelf.db:
        shelf.db.executemany("DELETE FROM files WHERE origin = ?", [[origin] for origin in origins])
