"""The files of one folder that a model may see: none outside it, none that Git ignores, and no secrets."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from lessy_tui.core.tool import ToolError
from lessy_tui.documents.file_text import as_text, file_bytes
from lessy_tui.errors import LessyError
from lessy_tui.features.code.secrecy import is_secret_name, without_keys
from lessy_tui.paths import cache_dir, config_dir, data_dir
from lessy_tui.text import one_line

MAX_FILE_BYTES = 20_000_000
MOST_ENTRIES = 200_000
VERSION_CONTROL = (".git", ".hg", ".svn", ".jj")
NEVER_SOURCE = (*VERSION_CONTROL, "node_modules", "__pycache__", ".venv")
_Rules = list[tuple[Path, GitIgnoreSpec]]


class ProjectFolder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._private = {path.resolve() for path in (data_dir(), cache_dir(), config_dir() / "config.yaml")}
        self._top = next(
            (folder for folder in (self.root, *self.root.parents) if (folder / ".git").exists()), self.root
        )
        self._rules: dict[Path, _Rules] = {}

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def find(self, name: str, may_be_new: bool = False) -> Path:
        """Where `name` really is. Both it and whatever it links to must be allowed."""
        shown = one_line(name)
        try:
            written = Path(os.path.normpath(self.root / name.strip()))
            path = written.resolve()
        except (OSError, ValueError, RuntimeError) as error:
            raise ToolError(f"{shown} is not a usable path.", "There is no such file.") from error
        if not path.is_relative_to(self.root):
            raise ToolError(f"{shown} is outside the folder {self.root}.", "That path is outside the project.")
        if self._is_withheld(path) or (written.is_relative_to(self.root) and self._is_withheld(written)):
            raise ToolError(f"{shown} is ignored by Git or may hold secrets.", "That file is not available.")
        if not (os.path.exists(path) or (may_be_new and not os.path.lexists(path))):
            raise ToolError(f"{shown} does not exist in {self.root}.", "There is no such file.")
        return path

    def data(self, path: Path) -> bytes:
        try:
            return file_bytes(path, MAX_FILE_BYTES)
        except LessyError as error:
            raise ToolError(f"{self.name(path)} cannot be read. {error}", str(error)) from error

    def text(self, path: Path, data: bytes | None = None) -> str:
        """With keys of well-known forms blanked, and lines where they were."""
        data = self.data(path) if data is None else data
        try:
            return without_keys(as_text(data, path.name))
        except LessyError as error:
            raise ToolError(f"{self.name(path)} cannot be read. {error}", str(error)) from error

    def files(self, start: Path) -> Iterator[Path]:
        """Those of upper folders first. Links to folders are not followed."""
        if start.is_file():
            yield start
        folders = [start]
        for folder in folders:
            try:
                entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            except OSError:
                continue
            for entry in entries:
                path, is_folder = folder / entry.name, entry.is_dir(follow_symlinks=False)
                if self._hides(path, is_folder):
                    continue
                if is_folder:
                    folders.append(path)
                elif self._leads_to_file(path) if entry.is_symlink() else entry.is_file():
                    yield path

    def everything(self) -> Iterator[tuple[Path, os.DirEntry[str], bool]]:
        """Each entry, and whether Git ignores it. Folders of secrets, dependencies and caches are not entered."""
        folders, seen = [(self.root, False)], 0
        for folder, all_ignored in folders:
            try:
                entries = list(os.scandir(folder))
            except OSError:
                continue
            seen += len(entries)
            if seen > MOST_ENTRIES:
                raise ToolError(f"{self.root} holds over {MOST_ENTRIES:,} files. Start Lessy in a smaller folder.")
            for entry in entries:
                path, is_folder = folder / entry.name, entry.is_dir(follow_symlinks=False)
                ignored = all_ignored or self.is_ignored(path, is_folder)
                yield path, entry, ignored
                if is_folder and not (_is_never_source(path, True) or self.is_secret(path)):
                    folders.append((path, ignored))

    def _leads_to_file(self, link: Path) -> bool:
        try:
            return self.find(self.name(link)).is_file()
        except ToolError:
            return False

    def _is_withheld(self, path: Path) -> bool:
        steps = [step for step in (path, *path.parents) if step != self.root and step.is_relative_to(self.root)]
        return any(self._hides(step, os.path.isdir(step)) or self._hides_by_case(step) for step in reversed(steps))

    def _hides_by_case(self, path: Path) -> bool:
        """Where the file system ignores case, an ignored file also opens under a spelling that no rule matches."""
        try:
            return path.exists() and path.name not in os.listdir(path.parent)
        except OSError:
            return False

    def _hides(self, path: Path, is_folder: bool) -> bool:
        return _is_never_source(path, is_folder) or self.is_secret(path) or self.is_ignored(path, is_folder)

    def is_secret(self, path: Path) -> bool:
        """A package of code may be named `credentials` too."""
        if is_secret_name(path.name):
            return not any(os.path.exists(path / name) for name in ("__init__.py", "index.ts", "index.js", "mod.rs"))
        return path in self._private

    def is_ignored(self, path: Path, is_folder: bool) -> bool:
        for folder, rules in self._rules_in(path.parent):
            verdict = rules.check_file(path.as_posix()[len(folder.as_posix()) :].lstrip("/") + "/" * is_folder).include
            if verdict is not None:
                return verdict
        return False

    def _rules_in(self, folder: Path) -> _Rules:
        """The nearest first, since it has the last word."""
        if folder not in self._rules:
            files = [folder / ".gitignore"]
            if folder == self._top:
                files += [folder / ".git/info/exclude", Path(os.path.expanduser("~/.config/git/ignore"))]
            own = [(folder, rules) for file in files if (rules := _read_rules(file))]
            self._rules[folder] = own + ([] if folder == self._top else self._rules_in(folder.parent))
        return self._rules[folder]


def _is_never_source(path: Path, is_folder: bool) -> bool:
    """Virtual environments and caches of any name mark themselves with a file."""
    marks = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
    return path.name.lower() in NEVER_SOURCE or (is_folder and any(os.path.exists(path / mark) for mark in marks))


def _read_rules(file: Path) -> GitIgnoreSpec | None:
    if not os.path.isfile(file):
        return None
    try:
        lines = as_text(file_bytes(file, MAX_FILE_BYTES), file.name).splitlines()
    except LessyError as error:
        raise ToolError(f"{file} cannot be read, so ignored files cannot be told apart. {error}") from error
    return GitIgnoreSpec.from_lines(filter(_is_rule, lines))


def _is_rule(line: str) -> bool:
    """Git passes over a pattern that it cannot read."""
    try:
        GitIgnoreSpec.from_lines([line], backend="simple")
    except ValueError, re.error:
        return False
    return True
