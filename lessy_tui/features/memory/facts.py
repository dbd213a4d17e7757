"""Facts kept across sessions, in Markdown files that the user can edit, each with a history beside it."""

import hashlib
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from lessy_tui.core.module import Module
from lessy_tui.errors import LessyError
from lessy_tui.paths import config_dir, private_dir
from lessy_tui.saving import replace_file
from lessy_tui.settings.yaml_files import MAX_BYTES, read_text

FILE_NAME = re.compile(r"\w[\w -]{0,39}")
_COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
_HEADING = re.compile(r"#+(?:\s|$)|([-*_=])(?:\s*\1){2,}$")  # Or a rule.
_LIST_MARK = re.compile(r"^(?:[-*+]|\d+[.)])(?:\s+|$)")
_LOCK_SECONDS = 20


def file_name(name: str) -> str:
    """Not every name can be a file's."""
    name = name.casefold()
    if FILE_NAME.fullmatch(name):
        return name
    return f"{re.sub(r'[^a-z0-9]+', '-', name)[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def facts_path(module: Module | None) -> Path:
    """The module's file, or with None the one about the user."""
    if module is None:
        return config_dir() / "memory" / "persona.md"
    return config_dir() / "memory" / "modules" / f"{file_name(module.name)}.md"


def knows_the_user(module: Module) -> bool:
    return module.persona and module.memory != "private"


def load_facts(module: Module) -> list[str]:
    """What `module` is told outside any world."""
    shared = read_facts(facts_path(None)) if knows_the_user(module) else []
    return list(dict.fromkeys(shared + read_facts(facts_path(module))))


def read_facts(path: Path) -> list[str]:
    """Each line is a fact, with or without a list mark. Headings and comments are not."""
    return [fact for _, fact in _numbered(current_text(path))]


def current_text(path: Path) -> str:
    try:
        status = path.stat()
    except FileNotFoundError, NotADirectoryError:
        return ""
    return _text(path, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=256)
def _text(path: Path, version: tuple[int, int, int]) -> str:
    return read_text(path)


def _numbered(text: str) -> Iterator[tuple[int, str]]:
    without_comments = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    for number, line in enumerate(without_comments.split("\n")):
        line = line.strip()
        if not _HEADING.match(line) and (fact := _LIST_MARK.sub("", line)):
            yield number, fact


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold this from reading a file to writing it, so that two Lessys lose nothing of each other's."""
    from filelock import FileLock, Timeout

    try:
        with FileLock(private_dir(path.parent) / ".lock", timeout=_LOCK_SECONDS, is_singleton=True):
            yield
    except Timeout:
        raise LessyError(f"Another Lessy has kept {path} locked for {_LOCK_SECONDS} seconds.") from None
    except OSError as error:
        raise LessyError(f"Could not write {path}: {error.strerror}.") from error


def change_facts(
    path: Path, add: str = "", remove: Sequence[str] = (), *, title: str = "Remembered facts", in_place: bool = False
) -> None:
    """Other lines stay as the user wrote them. A new fact goes last, unless it stands `in_place` of the old."""
    with locked(path):
        text = _with_comments_closed(read_text(path).rstrip("\n")) if path.exists() else f"# {title}\n"
        lines = text.split("\n")
        facts = list(_numbered(text))
        removed = {number: fact for number, fact in facts if fact in remove}
        is_new = bool(add) and all(fact != add or number in removed for number, fact in facts)
        new_lines = [f"- {add}"] if is_new else []
        kept: list[str] = []
        for number, line in enumerate(lines):
            if number not in removed:
                kept.append(line)
                continue
            if in_place:
                kept += new_lines
                new_lines = []
            kept += _comments_in(line)
        data = "\n".join([*kept, *new_lines, ""]).encode()
        if len(data) > MAX_BYTES:
            raise LessyError(f"{path} is full, at {MAX_BYTES // 1_000_000} MB. Delete some of its lines.")
        if is_new or removed:
            _record(path, add, list(removed.values()))  # First, so that a kill cannot lose the old words.
            replace_file(path, data)


def _with_comments_closed(text: str) -> str:
    """A comment that was left open would swallow what is added."""
    return f"{text} -->" if text.rfind("<!--") > text.rfind("-->") else text


def _comments_in(line: str) -> list[str]:
    """What is to stay of a line whose fact is removed."""
    comments = re.findall(r"^(?:(?!<!--).)*?-->|<!--.*?(?:-->|$)", line) if "<!--" in line or "-->" in line else []
    return [" ".join(comments)] if comments else []


def history_path(path: Path) -> Path:
    return path.with_suffix(".history")


def _record(path: Path, added: str, removed: Sequence[str]) -> None:
    when = time.strftime("%Y-%m-%d %H:%M:%S")
    lines = [f"{when} - {fact}\n" for fact in removed]
    if added:
        lines.append(f"{when} + {added}\n")
    history = history_path(path)
    history.touch(0o600)
    with history.open("a", encoding="utf-8") as file:
        file.write("".join(lines))
