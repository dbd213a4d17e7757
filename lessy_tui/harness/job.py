"""What the parts of one turn share."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from lessy_tui.config import Config
from lessy_tui.harness.approvals import Approvals
from lessy_tui.harness.backend import ToolSpec
from lessy_tui.harness.context import Style
from lessy_tui.harness.events import Purpose
from lessy_tui.harness.history import Turn
from lessy_tui.harness.models import Model
from lessy_tui.harness.modules import Module
from lessy_tui.harness.session import Session
from lessy_tui.harness.tool import Tool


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
    def specs(self) -> tuple[ToolSpec, ...]:
        return tuple(tool.spec for tool in self.tools.values())

    @property
    def secret(self) -> bool:
        dealing = self.session.history.dealing
        shared = self.module.memory == "shared"
        return self.module.name in dealing or (shared and bool(dealing))
