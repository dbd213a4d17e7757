"""Reads and edits `config.yaml`."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml

from lessy_tui.config import BackendConfig, Config
from lessy_tui.errors import LessyError
from lessy_tui.paths import config_dir, private_dir
from lessy_tui.suggest import fold
from lessy_tui.yaml_files import FileProblem, YamlFile, files_in, load_yaml


def config_path() -> Path:
    folder = config_dir()
    return next((path for path in files_in(folder) if path.stem.lower() == "config"), folder / "config.yaml")


def ollama_url(host: str) -> str:
    """The address that Ollama's own client reads in an OLLAMA_HOST value."""
    host = host.strip().strip("\"'")
    try:
        parts = urlsplit(host if "://" in host else f"//{host}")
        port = parts.port or (None if parts.scheme else 11434)
    except ValueError as error:
        raise LessyError(f"OLLAMA_HOST is not an address such as 127.0.0.1:11434: {error}.") from error
    name = {None: "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(parts.hostname, parts.hostname or "")
    login = "".join(parts.netloc.rpartition("@")[:2])
    address = (f"[{name}]" if ":" in name else name) + (f":{port}" if port else "")
    return f"{parts.scheme or 'http'}://{login}{address}{parts.path.rstrip('/')}"


def tidy_options(options: dict[str, Any]) -> dict[str, Any]:
    """Ollama ignores a name in other letter case, and refuses a quoted number or a lone stop word."""
    tidy = {re.sub(r"[ -]", "_", name.lower()): value for name, value in options.items() if value not in (None, "")}
    for name, value in tidy.items():
        if name == "stop":
            tidy[name] = [str(word) for word in (value if isinstance(value, list) else [value])]
        elif isinstance(value, str) and re.fullmatch(r"[+-]?\d{0,20}[.,]?\d{1,20}(e-?\d\d?)?", value := value.strip()):
            if re.fullmatch(r"[+-]?\d+", value):
                tidy[name] = int(value)
            elif not re.fullmatch(r"[1-9]\d*,\d{3}", value):  # That comma may mark thousands.
                tidy[name] = float(value.replace(",", "."))
    return tidy


def load_config() -> Config:
    path = config_path()
    config = load_yaml(path, Config) if path.exists() else Config()
    changes: dict[str, Any] = {"options": tidy_options(config.options)} if config.options else {}
    if model := os.environ.get("LESSY_MODEL", "").strip():
        changes["model"] = model
    if (host := os.environ.get("OLLAMA_HOST", "").strip()) and config.backend.kind == "ollama":
        url = ollama_url(host)
        if url != ollama_url(config.backend.url or url):
            changes["backend"] = BackendConfig(url=url)  # Without the key, which was set for another host.
        else:
            changes["backend"] = config.backend.model_copy(update={"url": url})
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
        draft = private_dir(path.parent) / f".{path.name}.{os.getpid()}"
        draft.touch(path.stat().st_mode if path.exists() else 0o600)
        draft.write_text(new.text, encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        raise FileProblem(path, None, f"The setting was not saved: {error.strerror}.") from error
