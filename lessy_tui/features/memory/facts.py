"""Facts kept across sessions, in Markdown files that the user can edit: one for the persona, one per module."""

import hashlib
import re
from pathlib import Path

from lessy_tui.core.module import Module
from lessy_tui.paths import config_dir, private_dir
from lessy_tui.saving import replace_file
from lessy_tui.settings.yaml_files import read_text


def facts_path(module: Module | None) -> Path:
    """The module's file, or with None the persona's."""
    if module is None:
        return config_dir() / "memory" / "persona.md"
    name = module.name.casefold()
    if not re.fullmatch(r"\w[\w -]{0,39}", name):  # Not every name can be a file's.
        name = f"{re.sub(r'[^a-z0-9]+', '-', name)[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    return config_dir() / "memory" / "modules" / f"{name}.md"


def read_facts(path: Path) -> list[str]:
    """Each line is a fact, with or without a list mark. Headings and comments are not."""
    text = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", read_text(path)) if path.exists() else ""
    lines = (line.strip() for line in text.splitlines() if not re.match(r"\s*#+(\s|$)", line))
    return [fact for line in lines if (fact := re.sub(r"^(?:[-*+]|\d+[.)])(?:\s+|$)", "", line))]


def load_facts(module: Module) -> list[str]:
    """What `module` is told. A private module, and one without the persona, gets its own facts only."""
    shared = read_facts(facts_path(None)) if module.persona and module.memory != "private" else []
    return list(dict.fromkeys(shared + read_facts(facts_path(module))))


def add_fact(path: Path, fact: str) -> None:
    text = read_text(path).rstrip("\n") if path.exists() else "# Remembered facts, one a line\n"
    private_dir(path.parent)
    replace_file(path, f"{text}\n- {fact}\n".encode())
