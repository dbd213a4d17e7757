"""What the harness needs from a model server."""

from collections.abc import AsyncGenerator
from typing import Any, Literal, Protocol

from msgspec import Struct

from lessy_tui.errors import LessyError


class Call(Struct):
    id: str
    name: str
    arguments: dict[str, Any]


class Message(Struct):
    role: Literal["system", "user", "assistant", "tool"]
    content: str = ""
    thinking: str = ""
    images: list[str] = []  # Base64.
    calls: list[Call] = []
    tool_name: str = ""
    call_id: str = ""


class ToolSpec(Struct):
    name: str
    description: str
    parameters: dict[str, Any]  # A JSON schema with no references.


class Request(Struct):
    model: str
    messages: list[Message]
    window: int
    tools: list[ToolSpec] = []
    schema: dict[str, Any] | None = None  # Constrains the reply. Any `tools` stay, so that the prompt's start does.
    may_call: bool = True  # False where `tools` are sent only to keep the prompt's start.
    quick: bool = False  # A small decision: skip the thinking, with the prompt's start unchanged if the server can.
    think: bool | str | None = None
    options: dict[str, Any] = {}  # By Ollama's names.
    max_tokens: int | None = None


class End(Struct):
    reason: Literal["stop", "length"] = "stop"
    prompt_tokens: int = 0
    completion_tokens: int = 0
    generation_seconds: float = 0.0
    cached_tokens: int | None = None
    reasoning_tokens: int = 0  # Counted among `completion_tokens`, whether or not they were sent.


class Chunk(Struct):
    text: str = ""
    thinking: str = ""
    calls: list[Any] = []  # Whole and unparsed, each as `{"function": {"name": ..., "arguments": ...}}`.
    end: End | None = None  # A stream that just stops has none.


class ModelInfo(Struct):
    name: str
    window: int  # The most that the server can give; 0 if it does not say.
    digest: str = ""
    parameters: int = 0  # 0 if unknown.
    tools: bool = True
    thinking: bool = False
    vision: bool = False

    def is_smaller_than(self, parameters: int) -> bool:
        """A model of unknown size is taken to be large."""
        return 0 < self.parameters < parameters

    @property
    def needs_checking(self) -> bool:
        """Under 7B, a model searches for anything or nothing, rewrites records unasked and misses a cancelled order."""
        return self.is_smaller_than(7_000_000_000)


class BackendError(LessyError):
    """The server is down, stalled, too old or missing the model. The text says what to do."""


class ContextOverflow(BackendError):
    """The prompt is larger than the window."""


class UnusableReply(BackendError):
    """The server could not parse what the model wrote."""


class ToolsUnsupported(BackendError):
    """The server or the model takes no `tools`."""


class Backend(Protocol):
    kind: str
    url: str  # With no credentials in it.

    async def describe(self, model: str) -> ModelInfo: ...

    def body(self, request: Request) -> dict[str, Any]:
        """The exact JSON for `stream`, with `messages` last so that stored bodies share their start."""

    def stream(self, body: dict[str, Any]) -> AsyncGenerator[Chunk]:
        """Closing the generator cancels the generation."""

    async def render(self, body: dict[str, Any]) -> str | None:
        """The prompt as the model gets it, or None where the server cannot say. Never generates or raises."""

    async def load(self, request: Request) -> None:
        """Load the model as `request` would, or renew its stay, without touching the cached prompt."""

    async def close(self) -> None: ...
