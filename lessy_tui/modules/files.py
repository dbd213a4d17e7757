"""Reads one module file into rows of the switcher."""

import re
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from lessy_tui.core.module import Entry, Module
from lessy_tui.errors import LessyError
from lessy_tui.settings.model_options import tidy_options
from lessy_tui.settings.yaml_files import FileProblem, YamlFile
from lessy_tui.suggest import fold
from lessy_tui.text import one_line

FindTool = Callable[[str], str]
"""Gives a tool's own spelling of a name, or raises LessyError."""

_KEY = re.compile(r"(?:(?:ctrl|alt|shift)\+)*f(?:[1-9]|1\d|2[0-4])|(?:shift\+)?(?:(?:ctrl|alt)\+)+(?:shift\+)?\w+")
# A terminal sends the ones with ctrl as Backspace, Tab, a new line and Enter.
_TAKEN_KEYS = {"f1", "ctrl+c", "ctrl+h", "ctrl+i", "ctrl+j", "ctrl+m", "alt+enter"}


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


def _module(file: YamlFile, node: yaml.Node, find_tool: FindTool) -> Module:
    module, lines = file.read(node, Module)
    tools: dict[str, list[str]] = {"allowed_tools": [], "steps": []}
    changes: dict[str, Any] = {"name": _name(module.name), "options": tidy_options(module.options)}
    line = lines["name",]
    try:
        if not changes["name"]:
            raise LessyError("`name` is empty.")
        if module.key:
            line = lines["key",]
            changes["key"] = _key(module.key)
        for field, found in tools.items():
            for index, written in enumerate(getattr(module, field)):
                line = lines[field, index]
                for name in _tool_names(written, find_tool):
                    if field == "steps" and name not in tools["allowed_tools"]:
                        raise LessyError(f"`{name}` is in `steps`, so it must be in `allowed_tools` too.")
                    found.append(name)
    except LessyError as error:
        raise FileProblem(file.path, line, str(error)) from None
    tools["allowed_tools"] = list(dict.fromkeys(tools["allowed_tools"]))
    changes |= tools
    return module.model_copy(update={key: value for key, value in changes.items() if value != getattr(module, key)})


def _tool_names(written: str, find_tool: FindTool) -> list[str]:
    """One tool, even as `Web Search`, or several with commas or spaces between them."""
    if fold(written) in ("", "none"):
        return []
    try:
        return [find_tool(written.strip())]
    except LessyError:
        return [find_tool(name) for name in re.findall(r"[^\s,;]+", written)]


def read_entries(path: Path, find_tool: FindTool, bundled: bool = False) -> list[Entry]:
    """The file's module, or its pipeline and then each step. Raises FileProblem."""
    file = YamlFile(path)
    nodes = [
        node
        for document in file.documents
        for node in (document.value if isinstance(document, yaml.SequenceNode) else [document])
        if not node.tag.endswith(":null")
    ]
    if not nodes:
        raise FileProblem(path, 1, "The file holds no module. A module needs at least a `name`.")
    modules: dict[str, Module] = {}
    for node in nodes:
        module = _module(file, node, find_tool)
        if modules.setdefault(module.name.casefold(), module) is not module:
            raise FileProblem(path, node.start_mark.line + 1, f"The file already has a module named `{module.name}`.")
    steps = tuple(modules.values())
    if len(steps) == 1:
        return [Entry(steps[0].name, steps, path, file.digest, bundled, steps[0].key)]
    name = _name(path.stem)
    return [
        Entry(name, steps, path, file.digest, bundled),
        *(Entry(step.name, (step,), path, file.digest, bundled, step.key, name) for step in steps),
    ]
