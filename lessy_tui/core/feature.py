"""How a feature plugs in, and the finding of the features that are installed."""

import importlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import ClassVar

from lessy_tui.core import events as ev
from lessy_tui.core.ask import Decision
from lessy_tui.core.history import History
from lessy_tui.core.loop import Loop
from lessy_tui.core.module import Module
from lessy_tui.core.run import Hooks
from lessy_tui.core.tool import Approval, Tool
from lessy_tui.settings.config import Config


@dataclass(frozen=True)
class CommandContext:
    config: Config
    module: Module
    history: History
    events: Sequence[ev.Event]
    store: Callable[[ev.Event], ev.Event]
    approve: Callable[[Approval], Awaitable[bool]]
    progress: Callable[[str], None] = lambda text: None  # Shows output while the command runs.


@dataclass(frozen=True)
class CommandResult:
    message: str = ""  # A line for the user.
    document: str = ""  # Longer text, for a pager.
    language: str = ""  # Of `document`, for colours.
    attachment: ev.Attachment | None = None  # Goes with the next message.


@dataclass(frozen=True)
class Command:
    """What `/name words` does in the app. The name `!` stands for `!words`."""

    help: str
    run: Callable[[CommandContext, str], Awaitable[CommandResult]]


class Feature(Hooks):
    """Subclass it in `features/NAME/feature.py`, which every start imports, and override what you need."""

    order: ClassVar[int] = 50  # Lower goes first, and wins a clash of tool names.
    tools: ClassVar[dict[str, str]] = {}  # Each tool, and the file beside `feature.py` that defines it.
    approval_kinds: ClassVar[tuple[str, ...]] = ()  # For `--allow`.

    def __init__(self, config: Config) -> None:
        self.config = config

    # Tools

    def tool_names(self) -> list[str]:
        """Those that are known without running a file or starting a server."""
        return list(self.tools)

    def tool_groups(self) -> list[str]:
        """Names that each allow several tools."""
        return []

    def may_provide(self, name: str) -> bool:
        """Whether `load_tools` may find a tool that `tool_names` does not list."""
        return False

    async def load_tools(self, names: Sequence[str]) -> tuple[list[Tool], list[str]]:
        """The tools, and a message for each name that gave none."""
        return [self.built_in(name) for name in names], []

    def built_in(self, name: str) -> Tool:
        package = type(self).__module__.rpartition(".")[0]
        tool: Tool = getattr(importlib.import_module(f"{package}.{self.tools[name]}"), name)
        return tool

    def module_tools(self, module: Module) -> list[Tool]:
        """Tools that a module gets from keys other than `allowed_tools`."""
        return []

    def problems(self) -> list[str]:
        return []

    # The rest

    async def strategy(self, loop: Loop) -> Decision | None:
        """Choose the turn's steps, or with None leave that to the next feature and at last to `Loop.steps`."""
        return None

    def commands(self) -> dict[str, Command]:
        return {}

    @staticmethod
    def upgrade(event: ev.Event) -> None:
        """Fill in what a secret event from an earlier release lacks."""

    async def close(self) -> None:
        pass


@cache
def installed() -> list[type[Feature]]:
    found = []
    for file in sorted((Path(__file__).parents[1] / "features").glob("*/feature.py")):
        module = importlib.import_module(f"lessy_tui.features.{file.parent.name}.feature")
        found += [kind for kind in Feature.__subclasses__() if kind.__module__ == module.__name__]
    return sorted(found, key=lambda kind: kind.order)


def approval_kinds() -> list[str]:
    return [*(kind for feature in installed() for kind in feature.approval_kinds), "module"]
