"""One question to the model, from its prompt to what the reply amounts to, and the protocols for both ends."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from lessy_tui.core import events as ev
from lessy_tui.core.backend import End, Message, Request, ToolSpec
from lessy_tui.core.tool import ToolOutput


@dataclass(frozen=True)
class Ask:
    """One question to the model. Unless `messages` are given, its prompt starts as the turn's others do."""

    purpose: ev.Purpose = "reply"
    closing: str = ""  # Ends the last message.
    choices: tuple[ToolSpec, ...] = ()  # The reply is held to one call of these.
    schema: dict[str, Any] | None = None  # The reply is JSON of this shape, and no call.
    must_call: str = ""  # A tool that the module requires next.
    held: bool = False  # None of the reply is shown while it comes.
    stop_at_prose: bool = False  # Once the reply turns out to be prose and no call, it may be broken off.
    messages: tuple[Message, ...] = ()  # The whole prompt, in place of the conversation.
    options: dict[str, Any] = field(default_factory=dict)  # Sampling, on top of the module's.
    think: bool | None = None  # In place of the module's.
    without_tools: bool = False  # Leave the tools out of the prompt, at the price of the cache.
    max_tokens: int | None = None
    attempt: int = 0

    @property
    def is_aside(self) -> bool:
        """The reply is for Lessy, and never becomes the answer."""
        return self.purpose in ("summary", "decide")

    @property
    def is_shown(self) -> bool:
        return not (self.choices or self.schema or self.is_aside or self.must_call or self.held)


@dataclass
class Prompt:
    request: Request
    usage: ev.Usage
    cuts: list[str]


@dataclass
class Reply:
    request: ev.ModelRequest
    sent: str
    began: float
    first_token_seconds: float = 0.0
    pieces: list[str] = field(default_factory=list)
    thoughts: list[str] = field(default_factory=list)
    prose: list[str] = field(default_factory=list)  # The pieces that are neither a call nor thinking.
    calls: list[Any] = field(default_factory=list)
    chunks: int = 0
    characters: int = 0
    end: End | None = None
    problem: str = ""
    broken_off: Literal["prose", "repeating", "thinking"] | None = None  # Why Lessy ended it.
    shown: bool = False

    @property
    def content(self) -> str:
        return "".join(self.pieces)

    @property
    def thinking(self) -> str:
        return "".join(self.thoughts)


@dataclass(frozen=True)
class ReadCall:
    name: str
    arguments: dict[str, Any]  # Empty if the call was rejected.
    raw: str
    verdict: ev.Verdict
    reason: str = ""  # What was repaired, or why it was rejected.


@dataclass
class Decision:
    """What a reply amounts to. With `ready`, the model chose to answer and has yet to."""

    kind: Literal["calls", "answer", "ready", "unusable"]
    text: str = ""
    thinking: str = ""
    calls: list[ReadCall] = field(default_factory=list)
    reason: str = ""
    cut_off: bool = False
    unclear: list[ReadCall] = field(default_factory=list)  # Calls in an answer that may have been meant to run.
    data: Any = None  # The reply to an Ask with a schema, checked against it.


class Prompter(Protocol):
    async def fit(self, ask: Ask) -> Prompt:
        """The prompt for `ask`, after whatever it takes to make it fit the window."""

    def shrink(self, refused: Prompt) -> None: ...

    async def fit_results(self, outputs: Sequence[ToolOutput], texts: Sequence[str]) -> list[str]:
        """Each of `texts` as the model is to see it."""

    def reminder(self) -> str: ...

    def failure(self, tool: str, why: str) -> str: ...

    def holds_outside_text(self) -> bool: ...


class ProseGate(Protocol):
    def feed(self, chunk: str) -> tuple[str, str]:
        """The prose and the thinking that are sure not to be part of a call."""


class Reader(Protocol):
    def gate(self) -> ProseGate: ...

    def decide(self, ask: Ask, reply: Reply) -> Decision: ...

    def question_about(self, unclear: list[ReadCall]) -> tuple[str, dict[str, Any]]:
        """A side question and its schema. The reply `{"call": "run"}` says that the calls are meant."""

    def choose(self, ask: Ask) -> Ask:
        """`ask` as a choice between the tools and answering."""

    def retry(self, ask: Ask, reply: Reply, decision: Decision) -> Ask: ...
