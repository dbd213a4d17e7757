"""What the model is told of the project unasked: its AGENTS.md, a map of it, and the files that a request names."""

import math
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath

from lessy_tui.core.tool import ToolError
from lessy_tui.features.code.folder import ProjectFolder
from lessy_tui.features.code.output import most_that_fit
from lessy_tui.features.code.syntax import Symbol, has_grammar, symbols
from lessy_tui.text import printable

MOST_NAMED = 6
_MOST_FILES = 5000
_MOST_SECONDS = 2
_LARGEST_PARSED = 300_000  # Bytes. A larger source file is as a rule generated.
_NAMES_PER_FILE = 8
_TEST_FOLDERS = ("test", "tests", "__tests__", "spec", "testing")
_TEST_FILE = re.compile(r"(?:test_.*|tests?|conftest|.*[._](?:test|spec)s?|.*[a-z]Tests?)\.\w+")
_PATH = re.compile(r"""[`"']([^`"'\n]*\.\w+)[`"']|((?<![\w@/.:-])[\w./-]*[\w-][./][\w./-]*\w)(?::(\d+))?""")

INSTRUCTIONS = "The project's AGENTS.md:\n{}"
MORE_INSTRUCTIONS = "\n[It goes on. Read the file for the rest.]"
MAP = "The project's files when this conversation began, with some of what they define:\n{}"


@dataclass(frozen=True)
class SourceFile:
    name: str
    text: str  # Empty where it was not parsed.
    symbols: list[Symbol]


def is_test(name: str) -> bool:
    """By the names that test runners look for."""
    path = PurePosixPath(name)
    return bool(_TEST_FILE.fullmatch(path.name)) or any(part in _TEST_FOLDERS for part in path.parts[:-1])


def instructions(folder: ProjectFolder, fits: Callable[[str], bool]) -> str:
    try:
        lines = printable(folder.text(folder.find("AGENTS.md"))).strip().split("\n")
    except ToolError:
        return ""
    count = most_that_fit(len(lines), lambda count: fits("\n".join(lines[:count])))
    text = "\n".join(lines[:count]) + (MORE_INSTRUCTIONS if count < len(lines) else "")
    return INSTRUCTIONS.format(text) if text else ""


def source_files(folder: ProjectFolder) -> Iterator[SourceFile]:
    """Once time is up, the rest come with their names alone."""
    deadline = time.monotonic() + _MOST_SECONDS
    for path in islice(folder.files(folder.root), _MOST_FILES):
        name, text = folder.name(path), ""
        if has_grammar(name) and time.monotonic() < deadline:
            try:
                text = folder.text(path) if path.stat().st_size <= _LARGEST_PARSED else ""
            except ToolError, OSError:
                continue
        yield SourceFile(name, text, symbols(name, text) if text else [])


def project_map(folder: ProjectFolder, fits: Callable[[str], bool]) -> str:
    """Files whose names other files use come first. A file that does not fit is counted under its top folder."""
    files = list(source_files(folder))
    users = Counter(word for file in files for word in set(re.findall(r"\w+", file.text)))
    definers = Counter(name for file in files for name in {symbol.name for symbol in file.symbols})

    def best_names(file: SourceFile) -> list[str]:
        public = dict.fromkeys(each.name for each in file.symbols if not (each.owner or each.name.startswith("_")))
        return [] if is_test(file.name) else sorted(public, key=lambda name: -users[name])[:_NAMES_PER_FILE]

    def worth(file: SourceFile) -> float:
        at_the_top = 2 if "/" not in file.name and not file.name.startswith(".") else 0
        return at_the_top + sum(math.log1p(users[name]) / definers[name] for name in best_names(file))

    files.sort(key=lambda file: -worth(file))

    def written(count: int) -> str:
        lines = sorted(f"{file.name}: {', '.join(best_names(file))}".removesuffix(": ") for file in files[:count])
        rest = Counter(file.name.partition("/")[0] if "/" in file.name else "." for file in files[count:])
        lines += [f"{name}/ ({number} more)" for name, number in rest.most_common(10)]
        return printable(MAP.format("\n".join(lines)))

    return written(most_that_fit(len(files), lambda count: fits(written(count)))) if files else ""


def named_files(folder: ProjectFolder, request: str) -> dict[Path, int]:
    """Each with the line that is named after it, or 0. A bare name counts if only one file has it."""
    found: dict[Path, int] = {}
    all_files: list[Path] | None = None
    for name, line in islice(_mentions(request), 50):
        try:
            matches = [folder.find(name)]
        except ToolError:
            if all_files is None:
                all_files = list(islice(folder.files(folder.root), _MOST_FILES))
            matches = [path for path in all_files if path.as_posix().endswith(f"/{name}")]
        if len(matches) == 1 and matches[0].is_file() and len(found) < MOST_NAMED:
            found.setdefault(matches[0], line)
    return found


def _mentions(request: str) -> Iterator[tuple[str, int]]:
    for match in _PATH.finditer(request[:20_000]):
        yield match[1] or match[2], int((match[3] or "0")[:9])
        if match[1]:  # A quoted name with spaces, or a command with names in it.
            yield from _mentions(match[1])
