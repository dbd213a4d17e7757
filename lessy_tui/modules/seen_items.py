"""Which items of a feed a module has dealt with. A turn notes them, and they count once its whole run succeeds."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from lessy_tui.core.history import Turn
from lessy_tui.paths import data_dir, private_dir
from lessy_tui.saving import replace_file

STATE_KEY = "new_items"  # In a tool result's state: {"reader": ..., "items": [...]}.
MOST_KEPT = 20_000  # For each module and feed.


def mark(*parts: str) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def seen_by(reader: str) -> list[str]:
    """Oldest first."""
    try:
        return _file(reader).read_text("ascii", "replace").split()
    except FileNotFoundError:
        return []


def nothing_is_new(turn: Turn) -> bool:
    """Every feed of the module's `new_items_from` was read, and none had a new item."""
    results = [exchange.result for exchange in turn.gathered if exchange.result]
    noted = [result.state[STATE_KEY] for result in results if STATE_KEY in result.state]
    return bool(noted) and all(result.ok for result in results) and not any(each["items"] for each in noted)


def keep(turns: Iterable[Turn]) -> None:
    for result in (result for turn in turns for result in turn.results):
        if (noted := result.state.get(STATE_KEY)) and noted["items"]:
            marks = list(dict.fromkeys([*seen_by(noted["reader"]), *noted["items"]]))
            private_dir(private_dir(data_dir()) / "feeds")
            replace_file(_file(noted["reader"]), "\n".join([*marks[-MOST_KEPT:], ""]).encode())


def _file(reader: str) -> Path:
    return data_dir() / "feeds" / f"{reader}.txt"
