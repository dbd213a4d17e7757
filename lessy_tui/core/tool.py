"""What a tool declares, what it is given, and what it returns."""

import random
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Flag, auto
from typing import Any, Literal

from lessy_tui.core.backend import ToolSpec
from lessy_tui.core.events import Answer, Choice, Event, Source
from lessy_tui.core.module import Module
from lessy_tui.errors import LessyError
from lessy_tui.settings.config import Config

Repeatable = bool | Callable[[dict[str, Any]], bool]  # For every call, or by its arguments.
Role = Literal["search", "read", "lookup", "act"]  # Finds by `query`, reads a `url`, finds by name, anything else.


class Effect(Flag):
    NONE = 0
    READS = auto()  # The user's own files.
    SENDS = auto()  # Its arguments leave the machine.
    WRITES = auto()  # Changes something outside Lessy.
    REMEMBERS = auto()  # Changes what later sessions are told.
    CHANGES_STATE = auto()  # Changes the session's tool state.
    OUTSIDE_TEXT = auto()  # Returns text that the user may not have written.


@dataclass(frozen=True)
class Approval:
    """A question for the user. A yes that lasts is kept under `kind` and `key`."""

    kind: str  # What `--allow` names.
    question: str
    detail: str = ""
    key: str | None = None
    choices: tuple[Choice, ...] = ("no", "once")
    language: str = ""  # Of `detail`, such as "diff", for colours.
    asked_once: bool = False  # Any yes holds until Lessy exits.
    refusal: str = ""  # What the user reads after a no.
    brief: str = ""  # What the model reads after a no.
    implied_by: tuple[str, ...] = ()  # Other kinds whose `--allow` says yes to this too.

    def allowed_by(self, kinds: Collection[str]) -> bool:
        return any(kind in kinds for kind in (self.kind, *self.implied_by))


AskUser = Callable[[Approval], Awaitable[Choice]]


class ToolError(LessyError):
    """The user reads the message. The model reads `brief`, if that is given, and otherwise the message too."""

    def __init__(self, message: str, brief: str = "") -> None:
        super().__init__(message)
        self.brief = brief


@dataclass
class ToolContext:
    config: Config
    module: Module
    url_is_known: Callable[[str], bool]  # True if it came from the user, the module or a tool result.
    request: str = ""  # What the user asked for in this turn.
    seed: int = 0  # The session's.
    state: dict[str, Any] = field(default_factory=dict)  # Read-only. Change it through `ToolOutput.state`.
    events: Sequence[Event] = ()
    run: int = 0  # The seq of the message that began this turn.
    untrusted: bool = False  # The prompt holds outside text.
    progress: Callable[[str], None] = lambda text: None  # Shows output while the tool runs.
    public: Callable[[str], str] = str  # Text that the model wrote, as the user may see it.
    delegate: Callable[[str, str], Awaitable[Answer]] | None = None  # Runs the named module on a task.

    def next_random(self, counter: str) -> tuple[random.Random, dict[str, int]]:
        """A generator that follows the log, so that a fork or a replay gets the same, and the state to store."""
        count = self.state.get(counter, 0) + 1
        return random.Random(f"{self.seed}:{counter}:{count}"), {counter: count}


@dataclass(frozen=True)
class Passage:
    source: Source
    text: str
    label: str = ""  # Stands after the title, in place of the address.


@dataclass
class ToolOutput:
    """`text`, then `passages`. If they are over budget, the first line and what bears on the request are kept."""

    text: str = ""
    sources: list[Source] = field(default_factory=list)  # What `text` was read from, as opposed to merely lists.
    passages: list[Passage] = field(default_factory=list)
    state: dict[str, Any] = field(default_factory=dict)  # JSON values, stored with the session.
    focus: str = ""  # Words to choose passages by, in place of the user's request.
    part: int = 1  # Which batch of passages to keep.
    more: str = ""  # One sentence on how to get what was cut.
    cut: Callable[[Callable[[str], bool]], str] | None = None  # The tool's own cut, given a test of what fits.
    notice: str = ""  # A line for the chat.
    secret: bool = False  # The user must not see it.
    public: bool = False  # It gives no secret away, whatever the model knows.
    outside_text: bool | None = None  # Where this result differs from what the tool's effects declare.
    reference: str = ""  # Which of the module's `sources` this is.
    echo: bool = False  # It may hand the model's own words back.

    def written(self, numbers: Mapping[str, int] | None = None) -> str:
        """As one text, with each source's number where `numbers` are given."""

        def mark(source: Source) -> str:
            return f"[{numbers[source.ref]}] " if numbers else ""

        parts = [self.text]
        if len(self.sources) == 1:
            parts = [mark(self.sources[0]) + self.text]
        elif self.sources and numbers:
            parts.append("\n".join(mark(source) + source.title for source in self.sources))
        for passage in self.passages:
            label = passage.label or f"<{passage.source.ref}>"
            parts.append(f"## {mark(passage.source)}{passage.source.title} {label}\n{passage.text}")
        return "\n\n".join(filter(None, parts))


Describe = Callable[[ToolContext, dict[str, Any]], Awaitable[Approval | None]]


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    run: Callable[[ToolContext, dict[str, Any]], Awaitable[ToolOutput]]
    effects: Effect = Effect.NONE
    # Words the question, if the effects call for one. None says that this call goes only where the user pointed.
    describe: Describe | None = None
    repeatable: Repeatable = False  # The same call again has a purpose.
    role: Role = "act"

    @property
    def read_only(self) -> bool:
        return not self.effects & (Effect.WRITES | Effect.REMEMBERS | Effect.CHANGES_STATE)
