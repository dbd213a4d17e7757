"""Reads one module file, as far as that can be done without the others."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from lessy_tui.core.module import Module
from lessy_tui.errors import LessyError
from lessy_tui.links import is_url
from lessy_tui.settings.model_options import tidy_options
from lessy_tui.settings.yaml_files import FileProblem, YamlFile
from lessy_tui.settings.yaml_values import Place
from lessy_tui.suggest import fold
from lessy_tui.text import one_line

FindTool = Callable[[str], str]
"""Gives a tool's own spelling of a name, or raises LessyError."""

DELEGATE = "delegate"  # The tool that comes with `delegates`.

_KEY = re.compile(r"(?:(?:ctrl|alt|shift)\+)*f(?:[1-9]|1\d|2[0-4])|(?:shift\+)?(?:(?:ctrl|alt)\+)+(?:shift\+)?\w+")
# A terminal sends the ones with ctrl as Backspace, Tab, a new line and Enter.
_TAKEN_KEYS = {"f1", "ctrl+c", "ctrl+h", "ctrl+i", "ctrl+j", "ctrl+m", "alt+enter"}


@dataclass(frozen=True, eq=False)
class Written:
    """A module as its file has it, before `extends`."""

    module: Module
    path: Path
    lines: dict[Place, int]

    def problem(self, cause: str, *place: str | int) -> FileProblem:
        """On the line of that key. For a key that was inherited, on the line of `extends`."""
        line = self.lines.get(place) or self.lines.get(place[:1]) or self.lines.get(("extends",)) or self.lines[()]
        return FileProblem(self.path, line, cause)


@dataclass(frozen=True, eq=False)
class ModuleFile:
    path: Path
    digest: str
    bundled: bool
    modules: list[Written]

    @property
    def is_pipeline(self) -> bool:
        return len(self.modules) > 1

    @property
    def name(self) -> str:
        return _name(self.path.stem) if self.is_pipeline else self.modules[0].module.name


def read_file(path: Path, find_tool: FindTool, bundled: bool = False) -> ModuleFile:
    """Raises FileProblem."""
    file = YamlFile(path)
    nodes = [
        node
        for document in file.documents
        for node in (document.value if isinstance(document, yaml.SequenceNode) else [document])
        if not node.tag.endswith(":null")
    ]
    if not nodes:
        raise FileProblem(path, 1, "The file holds no module. A module needs at least a `name`.")
    modules: dict[str, Written] = {}
    for node in nodes:
        module, lines = file.read(node, Module)
        written = _tidied(Written(module, path, lines), find_tool, bundled)
        name = written.module.name
        if modules.setdefault(name.casefold(), written) is not written:
            raise FileProblem(path, node.start_mark.line + 1, f"The file already has a module named `{name}`.")
    return ModuleFile(path, file.digest, bundled, list(modules.values()))


def _tidied(written: Written, find_tool: FindTool, bundled: bool) -> Written:
    """With names, the key and the tools in their own spelling."""
    module = written.module
    forgiven = [FileProblem] if bundled else []  # A feature may have been deleted, and its tools with it.

    def checked(tidy: Callable[[Any], Any], value: Any, *place: str | int) -> Any:
        try:
            return tidy(value)
        except LessyError as error:
            raise written.problem(str(error), *place) from None

    def tools(key: str, find: FindTool) -> list[str]:
        found: list[str] = []
        for index, names in enumerate(getattr(module, key)):
            with suppress(*forgiven):
                found += checked(lambda text: _tool_names(text, find), names, key, index)
        return found

    changes = {
        "name": _name(module.name),
        "options": tidy_options(module.options),
        "key": module.key and checked(_key, module.key, "key"),
        "call": checked(find_tool, module.call.strip(), "call") if module.call and not bundled else module.call,
        "allowed_tools": list(dict.fromkeys(tools("allowed_tools", find_tool))),
        "steps": tools("steps", lambda name: DELEGATE if fold(name) == DELEGATE else find_tool(name)),
    }
    if not changes["name"]:
        raise written.problem("`name` is empty.", "name")
    for index, address in enumerate(module.new_items_from):
        if not is_url(address):
            raise written.problem(f"`{one_line(address, 60)}` is not a feed's URL.", "new_items_from", index)
    changed = {key: value for key, value in changes.items() if value != getattr(module, key)}
    return Written(module.model_copy(update=changed), written.path, written.lines)


def _name(written: str) -> str:
    return unicodedata.normalize("NFC", one_line(written, 80))


def _key(written: str) -> str:
    key = re.sub(r"\s*[+-]\s*|\s+", "+", written.strip().lower())
    key = re.sub(r"^control\b", "ctrl", re.sub(r"^(option|meta)\b", "alt", key))
    if key in _TAKEN_KEYS:
        raise LessyError(f"The key `{written}` is one that Lessy needs. Choose one such as `f5` or `alt+d`.")
    if not _KEY.fullmatch(key):
        raise LessyError(f"`{one_line(written, 40)}` cannot be a module's key. Choose one such as `f5` or `alt+d`.")
    return key


def _tool_names(written: str, find_tool: FindTool) -> list[str]:
    """One tool, even as `Web Search`, or several with commas or spaces between them."""
    if fold(written) in ("", "none"):
        return []
    try:
        return [find_tool(written.strip())]
    except LessyError:
        return [find_tool(name) for name in re.findall(r"[^\s,;]+", written)]
