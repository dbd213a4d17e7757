"""What each turn changed in a project, kept in Lessy's data folder so that it can be shown and taken back.

A project's folder there has `blobs/`, with contents by digest, and `turns/`, with a JSON record for each turn. A record
is saved before the project is touched, so that whenever Lessy is killed it covers all that has happened.
"""

import os
import stat
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import psutil
from filelock import FileLock
from msgspec import Struct

from lessy_tui.core import events as ev
from lessy_tui.core.tool import ToolError
from lessy_tui.errors import LessyError
from lessy_tui.features.code.changes import Change
from lessy_tui.features.code.folder import MAX_FILE_BYTES, ProjectFolder
from lessy_tui.features.code.reading import digest
from lessy_tui.paths import data_dir, private_dir
from lessy_tui.saving import replace_file

KEPT_TURNS = 50
MOST_IGNORED_BYTES = 200_000_000  # Of files that Git ignores, which are often build output or data.
_RECENT = 2_000_000_000  # Nanoseconds. A file this young could change again and keep its times.


class Version(Struct, frozen=True):
    """A file or link at one moment. If its contents were not kept, `digest` is made of its size and times."""

    digest: str
    mode: int
    kept: bool = True

    @property
    def identity(self) -> tuple[str, str, str]:
        """Of a file that was not kept: the parts of its stamp that a move leaves alone."""
        size, modified, _, inode = self.digest.rsplit("-", 3)
        return size, modified, inode


class Entry(Struct):
    before: Version | None  # None where there was no file.
    after: Version | None
    earlier: list[Version] = []  # What else Lessy wrote there, which a kill may have left in place.
    mixed: bool = False  # Someone else may have had a part in the change.


class Record(Struct):
    format: int = 1
    at: float = 0.0
    files: dict[str, Entry] = {}  # By `_key` of the path.
    folders: list[str] = []  # That the turn made.
    running: Snapshot | None = None  # The project before a command that has not ended.
    runner: tuple[int, float] | None = None  # The id and start time of the process that began that command.


class Snapshot(Struct):
    files: dict[str, Version] = {}
    folders: list[str] = []
    stamps: dict[str, str] = {}  # A file with the same stamp need not be read again.


def turn_name(events: Sequence[ev.Event], run: int) -> str:
    """A delegated task counts as part of the turn that handed it over. A call by hand is a turn of its own."""
    if not events or not isinstance(events[0], ev.SessionStart):
        return f"call-{time.time_ns()}"
    while events[run].depth:
        run = events[run].parent_run
    return f"{events[0].id}-{run}"


def _key(name: str) -> str:
    """JSON cannot hold a name that is not UTF-8."""
    return os.fsencode(name).decode("latin-1")


def file_name(key: str) -> str:
    return os.fsdecode(key.encode("latin-1"))


class Checkpoints:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._home = data_dir() / "checkpoints" / digest(os.fsencode(self.root))[:24]

    # Recording

    def write(self, turn: str, change: Change) -> None:
        with self._recording(turn) as record:
            path = change.path
            if path.resolve() != path or (path.read_bytes() if path.exists() else None) != change.before:
                raise ToolError(f"{change.name} has changed since it was read. Read it again first.")
            before = self.version(path, keep=True)
            mode = before.mode if before else stat.S_IFREG | 0o644
            _note(record, _key(change.name), before, Version(self._keep(change.after), mode))
            missing = [folder for folder in path.parents if not folder.exists()]
            record.folders += [_key(folder.relative_to(self.root).as_posix()) for folder in missing]
            self._save(turn, record)
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                replace_file(path, change.after, 0o666)
            finally:
                record.files[_key(change.name)].after = self.version(path, keep=True)

    def before_command(self, turn: str) -> None:
        with self._recording(turn) as record:
            record.running = self._snapshot()
            record.runner = os.getpid(), psutil.Process().create_time()

    def after_command(self, turn: str) -> None:
        with self._recording(turn) as record:
            self._settle(record, mixed=False)

    def _settle(self, record: Record, mixed: bool) -> None:
        if (before := record.running) is None:
            return
        after = self._snapshot()
        changed = sorted(key for key in {*before.files, *after.files} if before.files.get(key) != after.files.get(key))
        for key in changed:
            if key not in after.files and os.path.lexists(path := self.root / file_name(key)) and not path.is_dir():
                continue  # It is still there, in a folder that is no longer looked into.
            _note(record, key, before.files.get(key), after.files.get(key))
            record.files[key].mixed |= mixed
        record.folders += sorted(set(after.folders) - set(before.folders))
        record.running = record.runner = None

    @contextmanager
    def _recording(self, turn: str) -> Iterator[Record]:
        with self.locked():
            is_new = not self._file(turn).exists()
            if is_new:
                self._drop_old()
            record = Record(at=time.time()) if is_new else self._load(turn)
            try:
                yield record
            finally:
                self._save(turn, record)

    def _snapshot(self) -> Snapshot:
        folder, file = ProjectFolder(self.root), self._home / "latest.json"
        known = _read(file, Snapshot) if file.exists() else Snapshot()
        snapshot, room, now = Snapshot(), MOST_IGNORED_BYTES, time.time_ns()
        for path, entry, ignored in folder.everything():
            key = _key(entry.path[len(str(self.root)) :].lstrip(os.sep).replace(os.sep, "/"))
            if entry.is_dir(follow_symlinks=False):
                snapshot.folders.append(key)
                continue
            try:
                status = entry.stat(follow_symlinks=False)
            except OSError:
                continue
            if known.stamps.get(key) == _stamp(status):
                version: Version | None = known.files[key]
            else:
                keep = not folder.is_secret(path) and (not ignored or status.st_size <= room)
                version = self.version(path, keep)
            if version is None:
                continue
            snapshot.files[key] = version
            if ignored and version.kept:
                room -= status.st_size
            if not version.kept or now - status.st_ctime_ns > _RECENT:
                snapshot.stamps[key] = _stamp(status)
        replace_file(file, msgspec.json.encode(snapshot))
        return snapshot

    # Contents

    def version(self, path: Path, keep: bool) -> Version | None:
        """None for anything but a file or a link."""
        try:
            status = path.lstat()
        except OSError:
            return None
        if not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
            return None
        data = None
        if keep and status.st_size <= MAX_FILE_BYTES:
            with suppress(OSError):
                data = os.fsencode(os.readlink(path)) if path.is_symlink() else path.read_bytes()
        if data is None:
            return Version(_stamp(status), status.st_mode, kept=False)
        return Version(self._keep(data), status.st_mode)

    def contents(self, version: Version) -> bytes:
        try:
            return zlib.decompress((self._home / "blobs" / version.digest).read_bytes())
        except (OSError, zlib.error) as error:
            raise LessyError(f"A checkpoint in {self._home} is damaged: {error}") from error

    def _keep(self, data: bytes) -> str:
        """A snapshot stores thousands of these, so they are renamed into place without waiting for the disk."""
        blob = self._home / "blobs" / digest(data)
        if not blob.exists():
            unfinished = blob.with_name("unfinished")
            unfinished.write_bytes(zlib.compress(data, 1))
            unfinished.replace(blob)
        return blob.name

    # Records

    @contextmanager
    def locked(self) -> Iterator[None]:
        private_dir(data_dir())
        for folder in (self._home, self._home / "blobs", self._home / "turns"):
            private_dir(folder)
        with FileLock(self._home / "lock"):
            yield

    def changed(self, turn: str) -> dict[str, Entry]:
        """By file name."""
        files = self._load(turn).files if self._file(turn).exists() else {}
        return {file_name(key): entry for key, entry in sorted(files.items()) if entry.before != entry.after}

    def new_folders(self, turn: str) -> list[str]:
        return [file_name(key) for key in self._load(turn).folders] if self._file(turn).exists() else []

    def latest(self) -> tuple[str, Record] | None:
        """The last turn that changed something. Call it with the lock held."""
        for turn, record in self._newest_first():
            if record.runner and _is_alive(*record.runner):
                raise LessyError("A command is still running in this project. Wait for it, or stop it.")
            if record.running:  # Lessy was killed during a command, and anyone may have changed things since.
                self._settle(record, mixed=True)
                self._save(turn, record)
            for key, entry in record.files.items():
                if entry.before != entry.after or self.version(self.root / file_name(key), True) in entry.earlier:
                    return turn, record
        return None

    def forget(self, turn: str) -> None:
        self._file(turn).unlink(missing_ok=True)

    def _newest_first(self) -> list[tuple[str, Record]]:
        records = [(file.stem, self._load(file.stem)) for file in (self._home / "turns").glob("*.json")]
        return sorted(records, key=lambda each: -each[1].at)

    def _drop_old(self) -> None:
        """Runs once in ten turns, since it reads every record."""
        if len(list((self._home / "turns").glob("*.json"))) < KEPT_TURNS + 10:
            return
        records, latest = self._newest_first(), self._home / "latest.json"
        for turn, _ in records[KEPT_TURNS:]:
            self.forget(turn)
        needed: list[Version | None] = [*_read(latest, Snapshot).files.values()] if latest.exists() else []
        for _, record in records[:KEPT_TURNS]:
            needed += record.running.files.values() if record.running else []
            needed += [version for entry in record.files.values() for version in (entry.before, entry.after)]
        for blob in set(os.listdir(self._home / "blobs")) - {version.digest for version in needed if version}:
            (self._home / "blobs" / blob).unlink()

    def _file(self, turn: str) -> Path:
        return self._home / "turns" / f"{turn}.json"

    def _load(self, turn: str) -> Record:
        return _read(self._file(turn), Record)

    def _save(self, turn: str, record: Record) -> None:
        if record.files or record.folders or record.running:
            replace_file(self._file(turn), msgspec.json.encode(record))
        else:
            self.forget(turn)


def _note(record: Record, key: str, before: Version | None, after: Version | None) -> None:
    entry = record.files.setdefault(key, Entry(before, before))
    if before != entry.after:  # It was changed from outside since Lessy last wrote it.
        if entry.before == entry.after:
            entry.before = before
        else:
            entry.mixed = True
    if before and before != entry.before and before not in entry.earlier:
        entry.earlier.append(before)
    entry.after = after


def _is_alive(pid: int, started: float) -> bool:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        return process.create_time() == started and process.status() != psutil.STATUS_ZOMBIE
    return False


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}-{status.st_ino}"


def _read[T](file: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(file.read_bytes(), type=kind)
    except msgspec.DecodeError as error:
        raise LessyError(f"The checkpoint {file} is damaged ({error}). Delete it to go on.") from error
