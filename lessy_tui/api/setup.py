"""Finds the modules for a session."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lessy_tui.core.events import Event, Swap
from lessy_tui.core.module import Entry
from lessy_tui.core.toolbox import Toolbox
from lessy_tui.errors import LessyError
from lessy_tui.modules.catalog import Catalog, load_catalog
from lessy_tui.settings.config import Config


def load_modules(
    config: Config, wanted: str | None = None, events: Sequence[Event] = (), model: str | None = None
) -> tuple[Catalog, Entry | None]:
    """`wanted` is a name or a YAML path. `events` name the files that a resumed session was using.

    With `model`, no module keeps a model of its own.
    """
    used = dict.fromkeys(event.path for event in events if isinstance(event, Swap) and event.path)
    files = [Path(path) for path in used if os.path.isfile(path)]
    path = Path(wanted).expanduser() if wanted and wanted.lower().endswith((".yaml", ".yml")) else None
    if path and not path.exists():
        raise LessyError(f"There is no file {path}.")
    catalog = load_catalog([*files, *filter(None, [path])], Toolbox(config).find_name)
    entry = catalog.from_file(path) if path else catalog.find(wanted) if wanted else None
    if model:
        catalog = replace(catalog, entries=[_with_model(row, model) for row in catalog.entries])
        entry = _with_model(entry, model) if entry else None
    return catalog, entry


def _with_model(entry: Entry, model: str) -> Entry:
    return replace(entry, steps=tuple(step.model_copy(update={"model": model}) for step in entry.steps))
