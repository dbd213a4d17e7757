"""What the harness needs from a tool, and what a tool gets from the harness."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from lessy_tui.config import Config
from lessy_tui.errors import LessyError
from lessy_tui.harness.backend import ToolSpec
from lessy_tui.harness.events import Event, Source
from lessy_tui.harness.modules import Module

ApprovalKind = Literal["search", "url", "mcp", "folder", "memory", "module", "repeat"]
Repeatable = bool | Callable[[dict[str, Any]], bool]  # For every call, or by its arguments.
Choice = Literal["no", "once", "always"]


@dataclass(frozen=True)
class Approval:
    """A question for the user. An "always" is stored under `kind` and `key`; with no key it is not offered."""

    kind: ApprovalKind
    question: str
    detail: str = ""
    key: str | None = None


AskUser = Callable[[Approval], Awaitable[Choice]]


class ToolError(LessyError):
    """The user reads the message; the model gets `brief`, one short neutral line."""

    def __init__(self, message: str, brief: str = "") -> None:
        super().__init__(message)
        self.brief = brief


@dataclass
class ToolContext:
    config: Config
    module: Module
    approve: Callable[[Approval], Awaitable[bool]]
    url_is_known: Callable[[str], bool]  # True if it came from the user, the module or a tool result.
    request: str = ""  # What the user asked for in this turn.
    seed: int = 0  # The session's.
    state: dict[str, Any] = field(default_factory=dict)  # Read-only. Change it through `ToolOutput.state`.
    events: Sequence[Event] = ()
    untrusted: bool = False  # Outside content has entered this turn.
    allow_private: bool = False  # The address is one of the `sources` of a module that the user approved.


@dataclass(frozen=True)
class Lead:
    """One hit of a search, and the call that reads it in full."""

    title: str
    snippet: str
    tool: str
    arguments: dict[str, Any]


@dataclass
class ToolOutput:
    text: str  # Whole. If it is over budget, the harness keeps its first line and the passages that matter.
    sources: list[Source] = field(default_factory=list)  # What was read, as opposed to merely listed.
    leads: list[Lead] = field(default_factory=list)
    state: dict[str, Any] = field(default_factory=dict)  # JSON values, stored with the session.
    focus: str = ""  # Words to choose passages by, in place of the user's request.
    part: int = 1  # Which batch of passages to keep.
    more: str = ""  # One sentence on how to get what was cut.
    notice: str = ""  # A line for the chat.
    secret: bool = False  # Cards were drawn.
    public: str = ""  # What the user may see of a secret result, in Markdown.


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    run: Callable[[ToolContext, dict[str, Any]], Awaitable[ToolOutput]]
    read_only: bool = True  # May run at the same time as others.
    repeatable: Repeatable = False  # The same call again has a purpose, as a second card has.
    outside_write: bool = False  # Changes something beyond the session.
    untrusted: bool = False  # Returns text that strangers wrote.
    role: Literal["search", "read", "lookup", "act"] = "act"  # Finds by `query`, reads a `url`, finds by name, other.


class Toolbox(Protocol):
    async def resolve(self, names: Sequence[str]) -> tuple[list[Tool], list[str]]:
        """The tools that `names` allow, in a stable order, and a message for each name that gave none."""

    def at_hand(self, names: Sequence[str]) -> list[Tool]:
        """Those of `names` that need no file run and no server started."""

    def source_reader(self) -> Tool:
        """`read_source(source)`, for a module's `sources`. No model is offered it."""

    async def unverified_quotes(self, module: Module, answer: str, results: list[str]) -> list[str]:
        """What `answer` quotes from the library that is not there."""

    async def close(self) -> None: ...
