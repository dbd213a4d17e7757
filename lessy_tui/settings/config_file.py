"""Reads and edits `config.yaml`."""

import os
import re
from pathlib import Path
from typing import Any

import yaml

from lessy_tui.paths import config_dir, private_dir
from lessy_tui.saving import replace_file
from lessy_tui.settings.address import address_of
from lessy_tui.settings.config import BackendConfig, Config
from lessy_tui.settings.model_options import tidy_options
from lessy_tui.settings.yaml_files import FileProblem, YamlFile, files_in, load_yaml
from lessy_tui.suggest import fold


def config_path() -> Path:
    folder = config_dir()
    return next((path for path in files_in(folder) if path.stem.lower() == "config"), folder / "config.yaml")


def load_config() -> Config:
    path = config_path()
    config = load_yaml(path, Config) if path.exists() else Config()
    changes: dict[str, Any] = {"options": tidy_options(config.options)} if config.options else {}
    if model := os.environ.get("LESSY_MODEL", "").strip():
        changes["model"] = model
    if (host := os.environ.get("OLLAMA_HOST", "").strip()) and config.backend.kind == "ollama":
        backend = BackendConfig(url=host)
        # A key that was set for another host stays behind.
        if config.backend.api_key_env and address_of(backend) == address_of(config.backend):
            backend = BackendConfig(url=host, api_key_env=config.backend.api_key_env)
        changes["backend"] = backend
    return config.model_copy(update=changes)


def _end(node: yaml.Node) -> tuple[int, int]:
    """The line and column at which a value's text ends, which is before the comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and node.value and not node.flow_style:
        return _end(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
    return node.end_mark.line, node.end_mark.column


def _with_setting(text: str, root: yaml.Node | None, key: str, value: Any) -> str:
    def offset(line: int, column: int) -> int:
        return sum(len(earlier) + 1 for earlier in text.split("\n")[:line]) + column

    setting = yaml.safe_dump({key: value}, allow_unicode=True, default_flow_style=True, width=10**9).strip()[1:-1]
    for name, old in root.value if root else []:
        if fold(name.value) == fold(key):
            start, end = offset(name.start_mark.line, name.start_mark.column), offset(*_end(old))
            return text[:start] + setting + "\n" * text[start:end].endswith("\n") + text[end:]
    if isinstance(root, yaml.MappingNode) and root.flow_style:
        start = offset(root.start_mark.line, root.start_mark.column) + 1
        return f"{text[:start]}{setting}, {text[start:]}"
    indent = " " * (root.start_mark.column if root else 0)
    text = re.sub(r"(?m)^(\.\.\.|---)\s*\Z", "", text)
    return text + "\n" * (text[-1:] not in ("", "\n")) + f"{indent}{setting}\n"


def save_setting(key: str, value: Any) -> None:
    """Set one top-level key. The rest of the file, comments included, stays as the user wrote it."""
    path = config_path().resolve()
    old = YamlFile(path, None if path.exists() else "")
    old.read(old.only_document(), Config)
    new = YamlFile(path, _with_setting(old.text, old.only_document(), key, value))
    new.read(new.only_document(), Config)
    try:
        private_dir(path.parent)
        replace_file(path, new.text.encode())
    except OSError as error:
        raise FileProblem(path, None, f"The setting was not saved: {error.strerror}.") from error
