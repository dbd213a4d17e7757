"""Compares the disk with what a collection has read. It runs before each search, so it opens no file."""

import os
import stat
from dataclasses import dataclass, field

from lessy_tui.documents.kinds import SUFFIXES
from lessy_tui.features.library import watched
from lessy_tui.features.library.shelf import Shelf
from lessy_tui.text import well_formed

_NOT_THE_USERS = {"__MACOSX", "__pycache__", "node_modules", "site-packages"}


@dataclass
class Listing:
    books: dict[str, os.stat_result] = field(default_factory=dict)  # By path.
    others: list[str] = field(default_factory=list)  # The names of files of other kinds.
    errors: list[OSError] = field(default_factory=list)


@dataclass
class Changes:
    changed: list[str] = field(default_factory=list)  # Paths of new and edited files, the smallest first.
    gone: set[str] = field(default_factory=set)  # Origins.
    still_out: dict[str, str] = field(default_factory=dict)  # Old and new origins of removed files that have moved.
    missing: list[str] = field(default_factory=list)  # Folders that are not there, whose books are kept.


def list_folder(folder: str) -> Listing:
    """With its subfolders, but for hidden ones, installed packages and links to other folders."""
    listing, waiting = Listing(), [folder]
    while waiting:
        try:
            with os.scandir(waiting.pop()) as found:
                entries = [entry for entry in found if not entry.name.startswith((".", "~$"))]
        except OSError as error:
            listing.errors.append(error)
            continue
        if any(entry.name == "pyvenv.cfg" for entry in entries):
            continue
        for entry in entries:
            try:
                if entry.name.lower().endswith(SUFFIXES) and entry.is_file():
                    listing.books[entry.path] = entry.stat()
                elif not entry.is_dir(follow_symlinks=False):
                    listing.others.append(entry.name)
                elif entry.name not in _NOT_THE_USERS:
                    waiting.append(entry.path)
            except OSError as error:
                listing.errors.append(error)
    return listing


def changes(shelf: Shelf) -> Changes:
    result, known = Changes(), watched.files(shelf)
    found: dict[str, os.stat_result] = {}
    for folder in watched.folders(shelf):
        if not _is_missing(folder):
            found |= list_folder(folder.path).books
        elif any(watched.is_under(origin, well_formed(folder.path)) for origin in known):
            result.missing.append(well_formed(folder.path))

    paths = {well_formed(path): path for path in found}
    for origin in known.keys() - paths.keys():
        if any(watched.is_under(origin, folder) for folder in result.missing):
            continue
        try:
            status = os.stat(origin)
            if stat.S_ISREG(status.st_mode):
                found[origin], paths[origin] = status, origin
            elif known[origin].in_folder:
                result.gone.add(origin)
        except FileNotFoundError, NotADirectoryError:
            if known[origin].in_folder and not _is_unmounted(origin, known[origin].device):
                result.gone.add(origin)
        except OSError:  # It may well be there still.
            continue

    unfinished = {book.origin for book in shelf.unfinished()}
    # A move keeps a file's size and date, with which its stamp starts.
    removed = {tuple(known[origin].stamp.split()[:2]): origin for origin in result.gone if known[origin].removed}
    for origin, path in paths.items():
        last = known.get(origin)
        if last is None and (old := removed.pop(tuple(watched.stamp_of(found[path]).split()[:2]), None)):
            result.still_out[old] = origin
        elif last is None or (
            not last.removed and (last.stamp != watched.stamp_of(found[path]) or origin in unfinished)
        ):
            result.changed.append(path)
    result.changed.sort(key=lambda path: found[path].st_size)
    return result


def _is_missing(folder: watched.Folder) -> bool:
    try:
        return watched.identity_of(os.stat(folder.path)) != folder.identity and not os.listdir(folder.path)
    except OSError:
        return True


def _is_unmounted(origin: str, device: str) -> bool:
    """Whether the file lay on a disk that was mounted inside the folder, where an empty folder now stands."""
    parent = os.path.dirname(origin)
    while not os.path.exists(parent) and parent != os.path.dirname(parent):
        parent = os.path.dirname(parent)
    try:
        return str(os.stat(parent).st_dev) != device and not os.listdir(parent)
    except OSError:
        return True
