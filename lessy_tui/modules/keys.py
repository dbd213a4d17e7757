"""Gives each row of the switcher its key, and remembers it, so that a new module does not shift the others."""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lessy_tui.core.module import Entry
from lessy_tui.paths import data_dir, private_dir
from lessy_tui.saving import replace_file

KEYS = (*(f"f{number}" for number in range(2, 10)), *(f"alt+{number}" for number in range(1, 10)))
"""These reach the app through plain xterm and tmux. F1 is help, and terminals keep F10 and F11."""


def with_keys(rows: list[Entry], passing: Collection[Path]) -> tuple[list[Entry], list[str]]:
    """The rows, and any clashes. Modules from the `passing` files are not installed, and are not remembered."""
    holders, problems = _claimed(rows)
    remembered = _remembered()
    installed = {row.name: row for row in rows if row.path not in passing}
    by_name = {row.name: row for row in rows}
    for key, name in remembered.items():
        if name in by_name and key not in holders and name not in holders.values():
            holders[key] = name
    waiting = [row for row in rows if row.name not in holders.values()]
    for row in sorted(waiting, key=lambda row: (row.part_of is not None, row.name not in installed)):
        free = [key for key in KEYS if key not in holders]
        choices = [key for key in free if key not in remembered]
        if not row.part_of:  # With no key left, it takes a step's, and last the key of a module that is gone.
            steps = [key for key in KEYS if key in holders and _yields(by_name[holders[key]])]
            choices += steps + free
        if not choices:
            break
        holders[choices[0]] = row.name
    if not passing:
        kept = {key: name for key, name in remembered.items() if name not in by_name}
        _remember(kept | {key: name for key, name in holders.items() if key in KEYS}, remembered)
    keys = {name: key for key, name in holders.items()}
    return [row if row.key == keys.get(row.name) else replace(row, key=keys.get(row.name)) for row in rows], problems


def _yields(row: Entry) -> bool:
    return row.part_of is not None and not row.key


def _claimed(rows: list[Entry]) -> tuple[dict[str, str], list[str]]:
    """The keys that modules name in their files. The user's go first."""
    holders: dict[str, str] = {}
    problems = []
    for row in sorted(rows, key=lambda row: row.bundled):
        if row.key and (holder := holders.setdefault(row.key, row.name)) != row.name and not row.bundled:
            problems.append(f"{row.path}: `{row.name}` cannot have the key {row.key}, which `{holder}` has.")
    return holders, problems


def _file() -> Path:
    return data_dir() / "module_keys.json"


def _remembered() -> dict[str, str]:
    try:
        stored = json.loads(_file().read_bytes())
        return {key: stored[key] for key in KEYS if isinstance(stored.get(key), str)}
    except OSError, ValueError, AttributeError:  # The keys are handed out afresh.
        return {}


def _remember(holders: dict[str, str], before: dict[str, str]) -> None:
    if holders != before:
        with suppress(OSError):  # A folder that cannot be written must not keep the modules from loading.
            private_dir(data_dir())
            replace_file(_file(), json.dumps(holders, indent=2).encode())
