"""Puts the harness together with real backends and tools."""

import os
from collections.abc import Sequence
from pathlib import Path

from lessy_tui.backends.address import module_backend
from lessy_tui.backends.connect import open_backend
from lessy_tui.config import BackendConfig, Config
from lessy_tui.errors import LessyError
from lessy_tui.harness.backend import Backend
from lessy_tui.harness.catalog import Catalog, load_catalog
from lessy_tui.harness.events import Event, Swap
from lessy_tui.harness.log import SessionLog
from lessy_tui.harness.modules import Entry, Module
from lessy_tui.harness.orchestrator import Orchestrator
from lessy_tui.harness.tool import AskUser, Tool, Toolbox
from lessy_tui.tools.registry import Registry


class Tools(Registry):
    """The tools that models call, and the two that only the harness does."""

    def source_reader(self) -> Tool:
        from lessy_tui.tools.sources import read_source

        return read_source

    async def unverified_quotes(self, module: Module, answer: str, results: list[str]) -> list[str]:
        if not (module.enable_chroma or any(name.startswith("local_document_") for name in module.allowed_tools)):
            return []
        from lessy_tui.tools.library import unverified_quotes

        return await unverified_quotes(self._config, module, answer, results)


def load_modules(
    config: Config, wanted: str | None = None, events: Sequence[Event] = ()
) -> tuple[Catalog, Entry | None]:
    """`wanted` is a name or a YAML path. `events` name the files that a resumed session was using."""
    used = dict.fromkeys(event.path for event in events if isinstance(event, Swap) and event.path)
    files = [Path(path) for path in used if os.path.isfile(path)]
    path = Path(wanted).expanduser() if wanted and wanted.lower().endswith((".yaml", ".yml")) else None
    if path and not path.exists():
        raise LessyError(f"There is no file {path}.")
    catalog = load_catalog([*files, *filter(None, [path])], Registry(config).find_name)
    return catalog, catalog.from_file(path) if path else catalog.find(wanted) if wanted else None


def build_orchestrator(
    config: Config, catalog: Catalog, log: SessionLog, ask: AskUser, toolbox: Toolbox | None = None
) -> Orchestrator:
    def backend(own: BackendConfig | None) -> Backend:
        return open_backend(module_backend(own, config.backend) if own else config.backend)

    return Orchestrator(config, catalog, log, toolbox or Tools(config), backend, ask)
