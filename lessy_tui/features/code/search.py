"""Lists and searches a project's files, within limits of time and of output."""

import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import re2
from pathspec import GitIgnoreSpec

from lessy_tui.core.tool import ToolError
from lessy_tui.documents.file_text import PACKED, as_text, file_bytes
from lessy_tui.errors import LessyError
from lessy_tui.features.code.folder import MAX_FILE_BYTES, ProjectFolder
from lessy_tui.features.code.secrecy import without_keys
from lessy_tui.text import counted, one_line

MAX_SECONDS = 10
MAX_LISTED = 200
MAX_MATCHES = 100
_MATCHES_PER_FILE = 20
_MOST_SKIPPED = 10
_LINE = 200


class _Walk:
    """The files under `path` that match `glob`, until time is up."""

    def __init__(self, folder: ProjectFolder, path: str, glob: str) -> None:
        if "*" in path and not glob:
            path, glob = ".", path
        try:
            self._glob = GitIgnoreSpec.from_lines([glob.removeprefix("./") or "*"])
        except ValueError as error:
            raise ToolError(f"{one_line(glob)} is not a file pattern.", "That is not a file pattern.") from error
        self._folder = folder
        self.start = folder.find(path)
        self.note = ""

    def __iter__(self) -> Iterator[Path]:
        deadline = time.monotonic() + MAX_SECONDS
        for file in self._folder.files(self.start):
            if time.monotonic() > deadline:
                self.note = f", stopped after {MAX_SECONDS} s; give a narrower path"
                return
            if self._glob.match_file(self._folder.name(file)):
                yield file


def listing(folder: ProjectFolder, path: str, glob: str) -> str:
    walk = _Walk(folder, path, glob)
    files = list(walk)
    lines = [folder.name(file) for file in files[:MAX_LISTED]]
    rest = Counter(
        file.relative_to(walk.start).parts[0] if file.parent != walk.start else "" for file in files[MAX_LISTED:]
    )
    more = [f"{folder.name(walk.start / name)}/ ({number} more)" for name, number in rest.most_common(MAX_LISTED // 4)]
    return "\n".join([f"Files in {folder.name(walk.start)} ({len(files)}{walk.note}):", *sorted(lines), *more])


def matches(folder: ProjectFolder, pattern: str, path: str, glob: str) -> str:
    """RE2 takes time in proportion to the text, whatever the pattern."""
    options = re2.Options()
    options.log_errors = False
    options.case_sensitive = pattern != pattern.lower()
    try:
        wanted, how = re2.compile(f"(?m){pattern}".encode(), options), ""
    except re2.error:
        wanted, how = re2.compile(re2.escape(pattern.encode()), options), " as plain text"
    walk = _Walk(folder, path, glob)
    lines: list[str] = []
    skipped: list[str] = []
    for file in walk:
        try:
            text = _searchable(file)
        except LessyError as error:
            skipped.append(f"{folder.name(file)}: {error}")
            continue
        if not wanted.search(text.encode()):
            continue
        found = [
            f"{folder.name(file)}:{number}: {_around(line, match.start())}"
            for number, line in enumerate(without_keys(text).encode().split(b"\n"), 1)
            if (match := wanted.search(line))
        ]
        room = MAX_MATCHES if file == walk.start else _MATCHES_PER_FILE
        lines += found[:room]
        if len(found) > room:
            lines.append(f"{folder.name(file)}: {len(found) - room} more")
        if len(lines) >= MAX_MATCHES:
            walk.note = ", the first only"
            break
    if skipped:
        walk.note += f", but {counted(len(skipped), 'file')} could not be searched"
    heading = f"{'Lines' if lines else 'No lines'} match `{one_line(pattern)}`{how}{walk.note}"
    return "\n".join([heading, *lines, *(f"Not searched: {each}" for each in skipped[:_MOST_SKIPPED])])


def _searchable(file: Path) -> str:
    """A binary file has no lines. Any other file that cannot be searched raises LessyError."""
    data = file_bytes(file, MAX_FILE_BYTES)
    if data.startswith(PACKED):
        raise LessyError("It is a document or an archive.")
    try:
        return as_text(data, file.name)
    except LessyError:
        return ""


def _around(line: bytes, place: int) -> str:
    start = max(0, place - _LINE // 2) if len(line) > _LINE else 0
    return line[start : start + _LINE].decode(errors="ignore").strip()
