"""What the parts of one turn share."""

import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lessy_tui.config import Config
from lessy_tui.harness.approvals import Approvals, is_url
from lessy_tui.harness.backend import ToolSpec
from lessy_tui.harness.context import Style
from lessy_tui.harness.events import Purpose, ToolResult
from lessy_tui.harness.history import Turn
from lessy_tui.harness.models import Model
from lessy_tui.harness.modules import Module
from lessy_tui.harness.session import Session
from lessy_tui.harness.tool import Tool

_SMALL_TALK = re.compile(r"(?:\W*\b(?:thanks?|you|ok(?:ay)?|great|good|cool|nice|hi|hello|hey|bye|a lot)\b)+\W*", re.I)


@dataclass(frozen=True)
class Ask:
    """One question to the model."""

    purpose: Purpose
    style: Style
    tools: tuple[ToolSpec, ...] = ()
    schema: dict[str, Any] | None = None
    closing: str = ""
    must_call: str = ""  # A tool that the module requires next.
    held: bool = False  # The reply is checked before any of it is shown.
    attempt: int = 0
    max_tokens: int | None = None

    @property
    def is_shown(self) -> bool:
        return self.schema is None and self.purpose != "summary" and not (self.must_call or self.held)


@dataclass
class Job:
    config: Config
    session: Session
    approvals: Approvals
    module: Module
    model: Model
    turn: Turn
    folder: Path  # Of the module's file.
    tools: dict[str, Tool] = field(default_factory=dict)
    report: Callable[[str], None] = lambda activity: None
    guided: bool = False
    seed: int = field(default_factory=lambda: secrets.randbelow(2**31))
    already_written: frozenset[str] = frozenset()  # Tools that wrote outside in the branch that this one replaces.

    @property
    def request(self) -> str:
        """What the turn is about, for searching and for choosing passages."""
        return self.turn.user.input or self.turn.user.text

    @property
    def sources(self) -> dict[str, ToolResult | None]:
        """Each of the module's `sources`, with what was last read from it if that fitted whole."""
        read = self.session.history.sources.get(self.module.name, {})
        places = (each if is_url(each) else str(self.folder / Path(each).expanduser()) for each in self.module.sources)
        return {
            place: last if (last := read.get(place)) and last.ok and last.shown is None else None for place in places
        }

    @property
    def reference(self) -> list[ToolResult]:
        return list(filter(None, self.sources.values()))

    @property
    def steps(self) -> list[str]:
        """The tools that this turn must call. A word of thanks, or a reply that is only continued, needs none."""
        if self.turn.user.kind == "continue" or _SMALL_TALK.fullmatch(self.turn.user.text[:100]):
            return []
        return [name for name in self.module.steps if name in self.tools]

    @property
    def specs(self) -> tuple[ToolSpec, ...]:
        return tuple(tool.spec for tool in self.tools.values())

    @property
    def secret(self) -> bool:
        dealing = self.session.history.dealing
        shared = self.module.memory == "shared"
        return self.module.name in dealing or (shared and bool(dealing))
