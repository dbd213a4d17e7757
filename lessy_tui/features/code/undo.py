"""Shows and takes back what the last turn changed in a project."""

import os
import stat
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from lessy_tui.errors import LessyError
from lessy_tui.features.code.changes import spelled_out, unified_diff
from lessy_tui.features.code.checkpoints import Checkpoints, Entry, Record, Version, file_name
from lessy_tui.saving import replace_file
from lessy_tui.text import counted, decode

_MOST_NAMES = 8


@dataclass
class Undo:
    """What taking back a turn would do to each of its files."""

    turn: str
    safe: dict[str, Version | None] = field(default_factory=dict)  # What each goes back to.
    conflicts: dict[str, Version | None] = field(default_factory=dict)  # These hold changes that are not Lessy's.
    moved: dict[str, str] = field(default_factory=dict)  # From new name to old, of files that have no copy.
    spared: list[str] = field(default_factory=list)  # New files that may hold all that is left of a lost one.
    lost: list[str] = field(default_factory=list)  # These cannot be put back.
    conflict_diff: str = ""  # What overwriting the conflicts would do.


def names(files: Collection[str]) -> str:
    more = f" and {len(files) - _MOST_NAMES:,} more" if len(files) > _MOST_NAMES else ""
    return spelled_out(", ".join(list(files)[:_MOST_NAMES]) + more)


def last_diff(root: Path) -> str:
    store = Checkpoints(root)
    with store.locked():
        changed = store.changed(_latest(store)[0])
        return "".join(_diff(store, name, entry.before, entry.after) for name, entry in changed.items())


def plan_undo(root: Path) -> Undo:
    store = Checkpoints(root)
    with store.locked():
        return _plan(store, *_latest(store))


def take_back(root: Path, agreed: Undo, overwrite: bool) -> str:
    """The record goes last, so that after a kill the same command finishes the job."""
    store = Checkpoints(root)
    with store.locked():
        turn, record = _latest(store)
        if (undo := _plan(store, turn, record)) != agreed:
            raise LessyError("The project changed while Lessy was asking. Nothing was undone; try again.")
        files = undo.safe | (undo.conflicts if overwrite else {})
        contents = {name: store.contents(version) for name, version in files.items() if version}
        for name in files.keys() - contents.keys():
            (store.root / name).unlink()
        for new, old in undo.moved.items():
            _make_parent(store.root / old)
            (store.root / new).rename(store.root / old)
        _tidy(store.root, record)
        for name, version in files.items():
            if version:
                _restore(store.root / name, version, contents[name])
        store.forget(turn)
    restored = [*files, *undo.moved.values()]
    lines = [f"Took back the changes to {names(restored)}." if restored else "No file needed putting back."]
    if undo.conflicts and not overwrite:
        lines.append(f"Left {counted(len(undo.conflicts), 'file')} with later changes: {names(undo.conflicts)}.")
    if undo.lost:
        lines.append(f"Could not put back {names(undo.lost)}: no copy was kept, or something else is in the way.")
    if undo.spared:
        lines.append(f"Left {names(undo.spared)}, which may hold what is left of that.")
    return " ".join(lines)


def _latest(store: Checkpoints) -> tuple[str, Record]:
    if latest := store.latest():
        return latest
    raise LessyError(f"Lessy has no changes on record in {store.root}.")


def _plan(store: Checkpoints, turn: str, record: Record) -> Undo:
    undo = Undo(turn)
    files = {file_name(key): entry for key, entry in sorted(record.files.items())}
    undo.moved = _moves(store, files)
    for name, entry in files.items():
        if name in undo.moved or name in undo.moved.values():
            continue
        now = store.version(store.root / name, keep=all(each.kept for each in (entry.before, entry.after) if each))
        is_lessys = now == entry.after or now in entry.earlier
        if now == entry.before or (entry.before == entry.after and not is_lessys):
            continue
        if (entry.before and not entry.before.kept) or _is_blocked(store.root, name, files):
            undo.lost.append(name)
        elif is_lessys and not entry.mixed:
            undo.safe[name] = entry.before
        else:
            undo.conflicts[name] = entry.before
            undo.conflict_diff += _diff(store, name, now, entry.before)
    if any(files[name].after is None for name in undo.lost):
        undo.spared = [name for name, version in undo.safe.items() if version is None]
        undo.safe = {name: version for name, version in undo.safe.items() if version}
    return undo


def _moves(store: Checkpoints, files: dict[str, Entry]) -> dict[str, str]:
    """Files that were too large or too secret to copy, and that the turn only moved."""
    gone = {
        entry.before.identity: name
        for name, entry in files.items()
        if entry.before and not entry.before.kept and not os.path.lexists(store.root / name)
    }
    moves = {}
    for name, entry in files.items():
        now = store.version(store.root / name, keep=False) if gone and entry.before is None else None
        if now and (old := gone.pop(now.identity, None)) and not _is_blocked(store.root, old, {}):
            moves[name] = old
    return moves


def _is_blocked(root: Path, name: str, files: dict[str, Entry]) -> bool:
    """Whether something that the turn did not make is in the way. A link there could lead out of the project."""

    def goes_too(path: Path) -> bool:
        entry = files.get(path.relative_to(root).as_posix())
        return entry is not None and entry.before is None

    path = root / name
    if path.is_dir() and not path.is_symlink():
        return not all(goes_too(inner) for inner in path.rglob("*") if not inner.is_dir())
    above = (folder for folder in path.parents if folder != root and folder.is_relative_to(root))
    return any((folder.is_symlink() or folder.is_file()) and not goes_too(folder) for folder in above)


def _tidy(root: Path, record: Record) -> None:
    """Removes what a killed write left behind, and the turn's own folders if they are empty."""
    for folder in {(root / file_name(key)).parent for key in record.files}:
        for unfinished in folder.glob(".lessy-????????.part"):
            unfinished.unlink()
    for key in sorted(record.folders, reverse=True):
        with suppress(OSError):
            (root / file_name(key)).rmdir()


def _make_parent(path: Path) -> None:
    if path.parent.resolve() != path.parent:
        raise LessyError(f"{path} was not put back, since a folder above it is now a link.")
    path.parent.mkdir(parents=True, exist_ok=True)


def _restore(path: Path, version: Version, data: bytes) -> None:
    _make_parent(path)
    unfinished = path.with_name(f".lessy-{os.urandom(4).hex()}.part")
    if stat.S_ISLNK(version.mode):
        unfinished.symlink_to(os.fsdecode(data))
    else:
        replace_file(unfinished, data)
        unfinished.chmod(stat.S_IMODE(version.mode))
    unfinished.replace(path)  # Replaces a link itself, and not what it leads to.


def _diff(store: Checkpoints, name: str, old: Version | None, new: Version | None) -> str:
    if any(version and not version.kept for version in (old, new)):
        return spelled_out(f"{name} changed, and no copy was kept\n")
    contents = [store.contents(version) if version else None for version in (old, new)]
    try:
        old_text, new_text = (None if data is None else decode(data) for data in contents)
    except LessyError:
        return spelled_out(f"Binary file {name} changed\n")
    diff = unified_diff(name, old_text, new_text)
    if old and new and old.mode != new.mode:
        return f"old mode {old.mode:o}\nnew mode {new.mode:o}\n{diff}"
    return diff
