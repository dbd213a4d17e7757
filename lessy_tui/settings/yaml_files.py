"""The one reader of users' YAML files: forgiving about form, exact about where a mistake is."""

import hashlib
import os
import re
from pathlib import Path

import yaml
from pydantic import BaseModel

from lessy_tui.errors import LessyError
from lessy_tui.paths import is_bundled
from lessy_tui.settings.yaml_values import Misfit, Place, fit
from lessy_tui.text import decode, with_newlines

Stamp = tuple[int, int] | None

MAX_BYTES = 2_000_000
MAX_DEPTH = 40
MAX_VALUES = 200_000  # With aliases expanded, as is the next.
MAX_CHARACTERS = 10_000_000
SUFFIXES = (".yaml", ".yml")

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# Editors indent with tabs, and text copied from a web page with no-break spaces.
_ODD_SPACE = re.compile(r"^([ \t\xa0-]*\w+:)\xa0", re.MULTILINE)
_ODD_INDENT = re.compile(r"^[ -]*[\t\xa0][ \t\xa0]*", re.MULTILINE)
_FENCED = re.compile(r"(\s*)```\w*(\n.*\n)```", re.DOTALL)  # As copied from a chat.


class FileProblem(LessyError):
    def __init__(self, path: Path, line: int | None, cause: str) -> None:
        super().__init__(f"{path}, line {line}: {cause}" if line else f"{path}: {cause}")
        self.path, self.line, self.cause = path, line, cause


def files_in(folder: Path, suffixes: tuple[str, ...] = SUFFIXES) -> list[Path]:
    """By name, without the hidden files that editors and macOS leave behind."""
    try:
        names = sorted(os.listdir(folder), key=str.casefold)
    except FileNotFoundError, NotADirectoryError:
        return []
    return [folder / name for name in names if name.lower().endswith(suffixes) and not name.startswith((".", "~$"))]


def stamp(path: Path) -> Stamp:
    """Changes when the file does. None if it is not there."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _check_limits(text: str) -> None:
    """Measure the document from its events, before anything is built from it."""
    values = characters = 0
    anchors: dict[str | None, tuple[int, int]] = {}
    inside: list[tuple[str | None, int, int]] = []
    for event in yaml.parse(text, _Loader):
        line = event.start_mark.line + 1 if event.start_mark else 1
        if isinstance(event, yaml.ScalarEvent):
            values, characters = values + 1, characters + len(event.value)
            anchors[event.anchor] = (1, len(event.value))
        elif isinstance(event, yaml.CollectionStartEvent):
            inside.append((event.anchor, values, characters))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before = inside.pop()
            anchors[anchor] = (values - values_before, characters - characters_before)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise Misfit(line, f"`*{event.anchor}` names no finished anchor. If it is text, put it in quotes.")
            values, characters = values + anchors[event.anchor][0], characters + anchors[event.anchor][1]
        if len(inside) > MAX_DEPTH:
            raise Misfit(line, f"This is nested deeper than the limit of {MAX_DEPTH} levels.")
        if values > MAX_VALUES or characters > MAX_CHARACTERS:
            limit = f"{MAX_VALUES:,} values or {MAX_CHARACTERS:,} characters"
            raise Misfit(line, f"With its aliases expanded, the file is over the limit of {limit}.")


def _syntax_problem(error: yaml.YAMLError, text: str) -> Misfit:
    if not isinstance(error, yaml.MarkedYAMLError) or not error.problem_mark:
        control = re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]", text)
        return Misfit(text.count("\n", 0, control.start()) + 1 if control else 1, "This line has a control character.")
    unfinished = error.context_mark if re.search("quoted|flow|simple key", error.context or "") else None
    cause = " ".join(filter(None, [error.problem, error.context]))
    if "escape" in cause or "hexdecimal" in cause:
        hint = "Put text with backslashes in single quotes."
    elif re.search("quoted|flow", cause):
        hint = "Check that its quotes and brackets are closed."
    else:
        hint = "Check the indentation, and put text that has `: ` in it or starts with a symbol in quotes."
    return Misfit((unfinished or error.problem_mark).line + 1, f"This is not valid YAML ({cause}). {hint}")


def _compose(written: str) -> tuple[str, list[yaml.Node]]:
    """The text, indented with spaces if YAML refuses it as written, and its documents."""
    problems = []
    written = _ODD_SPACE.sub(r"\1 ", written) if "\xa0" in written else written
    if fenced := _FENCED.fullmatch(written.rstrip()):
        written = fenced[1] + fenced[2]
    for width in (0, 2, 4, 8) if _ODD_INDENT.search(written) else (0,):
        text = _indented(written, width) if width else written
        try:
            _check_limits(text)
            documents = yaml.compose_all(text, _Loader)
            return text, [node for node in documents if not node.tag.endswith(":null")]
        except yaml.YAMLError as error:
            problems.append(_syntax_problem(error, text))
    raise max(problems, key=lambda problem: problem.line)


def _indented(text: str, tab_width: int) -> str:
    return _ODD_INDENT.sub(lambda indent: indent[0].replace("\xa0", " ").expandtabs(tab_width), text)


def read_text(path: Path) -> str:
    """A small file that a person wrote, in whichever encoding and line ends their editor chose."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise FileProblem(path, None, f"{error.strerror}.") from error
    if len(data) > MAX_BYTES:
        raise FileProblem(path, None, f"The file is over the limit of {MAX_BYTES // 1_000_000} MB.")
    try:
        # Lessy's own files are UTF-8, so a start with no others is spared the 70 ms that detection takes to load.
        return with_newlines(data.decode()) if is_bundled(path) else decode(data, modern=True)
    except LessyError, UnicodeDecodeError:
        raise FileProblem(path, None, "This is not text, or has control characters. Save it as UTF-8.") from None


class YamlFile:
    def __init__(self, path: Path, text: str | None = None) -> None:
        self.path = path
        try:
            self.text, self.documents = _compose(read_text(path) if text is None else text)
        except Misfit as misfit:
            raise FileProblem(path, misfit.line, misfit.cause) from None
        self.digest = hashlib.sha256(self.text.encode()).hexdigest()
        self._lines = self.text.split("\n")

    def read[M: BaseModel](self, node: yaml.Node | None, model: type[M]) -> tuple[M, dict[Place, int]]:
        """`node` as a `model`, and the line of each key and item in it."""
        try:
            return fit(node, model, self._lines)
        except Misfit as misfit:
            raise FileProblem(self.path, misfit.line, misfit.cause) from None

    def only_document(self) -> yaml.Node | None:
        if len(self.documents) > 1:
            line = self.documents[1].start_mark.line + 1
            raise FileProblem(self.path, line, "A second document starts here. Remove the `---` above it.")
        return next(iter(self.documents), None)


def load_yaml[M: BaseModel](path: Path, model: type[M]) -> M:
    file = YamlFile(path)
    return file.read(file.only_document(), model)[0]
