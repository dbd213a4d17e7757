"""Writes an edited manual into its module's file, and leaves the rest of the file as it was written."""

import textwrap
from pathlib import Path

import yaml

from lessy_tui.core.module import Entry
from lessy_tui.errors import LessyError
from lessy_tui.paths import config_dir, private_dir
from lessy_tui.saving import replace_file
from lessy_tui.settings.yaml_files import read_text

KEY = "system_prompt"


def save_manual(entry: Entry, manual: str) -> Path:
    """A bundled module is saved as a copy in the user's folder, where it takes the original's place."""
    path = private_dir(config_dir() / "modules") / entry.path.name if entry.bundled else entry.path.resolve()
    if entry.bundled and path.exists():
        raise LessyError(f"The manual was not saved, since {path} already holds something else.")
    old = read_text(entry.path)
    try:
        new = _with_manual(old, entry.steps[0].name, manual)
        is_right = new is not None and _modules(new) == _expected(old, entry.steps[0].name, manual)
    except yaml.YAMLError:
        new, is_right = None, False
    if new is None or not is_right:
        raise LessyError(f"The manual was not saved, since Lessy cannot edit {entry.path} safely. Use /manual.")
    replace_file(path, new.encode())
    return path


def _modules(text: str) -> list[object]:
    documents = yaml.safe_load_all(text)
    return [module for each in documents for module in (each if isinstance(each, list) else [each])]


def _expected(text: str, name: str, manual: str) -> list[object]:
    return [
        module | {KEY: manual} if isinstance(module, dict) and module.get("name") == name else module
        for module in _modules(text)
    ]


def _with_manual(text: str, name: str, manual: str) -> str | None:
    for document in yaml.compose_all(text):
        for module in document.value if isinstance(document, yaml.SequenceNode) else [document]:
            pairs = module.value if isinstance(module, yaml.MappingNode) else []
            keys = {key.value: (key, value) for key, value in pairs}
            if "name" not in keys or keys["name"][1].value != name:
                continue
            key, value = keys.get(KEY, keys["name"])
            indent: str = " " * key.start_mark.column
            block: str = yaml.safe_dump({KEY: manual}, default_style="|", allow_unicode=True).replace(
                f'"{KEY}"', KEY, 1
            )
            block = textwrap.indent(block.removesuffix("...\n"), indent).lstrip(" ")
            start: int = key.start_mark.index
            if KEY not in keys:
                return text[:start] + block + indent + text[start:]
            # A block of text takes in the empty lines after it.
            end = start + len(text[start : value.end_mark.index].rstrip())
            return text[:start] + block.removesuffix("\n") + text[end:]
    return None
