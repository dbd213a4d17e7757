"""The typed events of a session, and the live signals that are shown but not stored.

Events are a stored format: add fields with defaults, and never rename or remove one.
"""

from typing import Any, Literal

from msgspec import Struct, field

Memory = Literal["scoped", "private", "shared"]
Verdict = Literal["ok", "repaired", "rejected"]
Purpose = Literal["reply", "retry", "choose", "final", "summary"]


class Usage(Struct):
    """Tokens of one prompt, by section."""

    persona: int = 0
    module: int = 0
    tools: int = 0
    history: int = 0
    results: int = 0

    @property
    def total(self) -> int:
        return self.persona + self.module + self.tools + self.history + self.results


class Source(Struct, frozen=True):
    """A page, file or library passage. `ref` is a URL, a path or `library:COLLECTION/PASSAGE_ID`."""

    title: str
    ref: str


class Attachment(Struct):
    name: str
    text: str = ""
    image: str = ""  # Base64.


class Event(Struct, tag_field="type", kw_only=True):
    seq: int = 0  # The place in the session, from 0, so `events[e.seq] is e`. The log sets both.
    at: float = 0.0


class SessionStart(Event, tag="session"):
    id: str
    seed: int
    parent: str | None = None


class Swap(Event, tag="module"):
    module: str
    model: str
    path: str = ""  # The file of a module given with `-m`, so that it is found again on resume.


class User(Event, tag="user"):
    """Starts a turn. All that follows, up to the next one, belongs to `module`."""

    text: str
    module: str
    kind: Literal["typed", "query", "continue"] = "typed"
    memory: Memory = "scoped"
    input: str = ""  # The user's own words, where `text` is a query that was filled in with them.
    part: int = 0  # Above 0: one item of a `for_each` step, in a scope of its own.
    attachments: list[Attachment] = []


class ModelRequest(Event, tag="model_request"):
    """Stored before the call goes out."""

    module: str
    model: str
    purpose: Purpose
    body: int  # The exact JSON that was sent: `SessionLog.get_text(body)`.
    window: int
    usage: Usage  # Lessy's own count.
    cuts: list[str] = []  # What was left out, and why.
    backend: str = "ollama"
    url: str = ""
    digest: str = ""
    options: dict[str, Any] = {}  # The seed is among them.
    secret: bool = False


class Rendered(Event, tag="rendered"):
    """The prompt as the server rendered it. Absent where the server cannot say."""

    request: int
    text: int  # `SessionLog.get_text(text)`.


class ModelCall(Event, tag="model_call"):
    """The end of a call. Unless `outcome` is `answer`, `preamble` replaces whatever was streamed."""

    module: str
    request: int
    outcome: Literal["answer", "calls", "internal", "unusable", "stopped", "failed"]
    prompt_tokens: int = 0
    completion_tokens: int = 0
    content: str = ""  # The reply before any parsing.
    raw_calls: list[Any] = []
    thinking: str = ""
    preamble: str = ""  # Prose that came with tool calls.
    reason: str = ""
    seconds: float = 0.0
    first_token_seconds: float = 0.0
    tokens_per_second: float = 0.0
    secret: bool = False  # Cards are face down: mask thinking and raw text until the user opens them.


class ToolCall(Event, tag="tool_call"):
    module: str
    name: str
    arguments: dict[str, Any]
    raw: str
    verdict: Verdict
    reason: str = ""  # What was repaired, or why it was rejected.
    by: Literal["model", "module", "guidance"] = "model"
    secret: bool = False


class ToolResult(Event, tag="tool_result"):
    module: str
    call: int  # The seq of its ToolCall.
    name: str
    ok: bool
    text: str  # Whole. For a failure, the full message for the user.
    shown: str | None = None  # As the model saw it, where that differs.
    reminder: str = ""  # What followed it in the prompt.
    tokens: int = 0
    seconds: float = 0.0
    sources: list[Source] = []
    state: dict[str, Any] = {}  # Keys of the session's tool state that this call set.
    untrusted: bool = False
    secret: bool = False

    @property
    def seen(self) -> str:
        return self.text if self.shown is None else self.shown


class Answer(Event, tag="answer"):
    """`text` is as the model wrote it: pass it through `mask_cards` before showing it."""

    module: str
    text: str
    thinking: str = ""
    incomplete: Literal["length", "stopped", "interrupted"] | None = None
    sources: list[Source] = []
    unverified_urls: list[str] = []
    unverified_quotes: list[str] = []
    secret: bool = False  # Applies to `thinking`.


class Error(Event, tag="error"):
    message: str
    draft: str = ""  # A message that got no reply, to go back into the prompt box.
    withdraws: int | None = None  # The seq of that message, which later prompts leave out.


class Notice(Event, tag="notice"):
    """A line for the chat, such as a fact that was remembered."""

    message: str


class Guidance(Event, tag="guidance"):
    model: str
    on: bool
    reason: str


class Compaction(Event, tag="compaction"):
    """From here on, `module` sees `summary` for the turns before `turns_before`, and no older tool results."""

    module: str
    turns_before: int
    results_before: int
    summary: str
    notes: str = ""  # The part of `summary` that the model wrote.
    edited: bool = False
    secret: bool = False


class Pin(Event, tag="pin"):
    target: int  # The seq of a User or an Answer.
    on: bool = True


class Step(Event, tag="step"):
    """A pipeline's progress. `index` counts from 0."""

    pipeline: str
    index: int
    total: int
    module: str
    status: Literal["started", "done", "failed"]
    input: str = ""


AnyEvent = (
    SessionStart
    | Swap
    | User
    | ModelRequest
    | Rendered
    | ModelCall
    | ToolCall
    | ToolResult
    | Answer
    | Error
    | Notice
    | Guidance
    | Compaction
    | Pin
    | Step
)


class Delta(Struct):
    """More of the open reply. Hidden cards are already masked in `text`, and tool-call text is held back."""

    module: str
    text: str = ""
    thinking: str = ""
    secret: bool = False  # Applies to `thinking`.


class Status(Struct):
    selected: str  # The module or pipeline that the next message goes to.
    active: str  # The module that is answering, or would.
    model: str
    busy: bool = False
    activity: str = ""  # Such as "loading the model".
    queued: list[str] = []


class Gauge(Struct):
    """How full the active module's window is. A window of 0 is not known yet."""

    usage: Usage = field(default_factory=Usage)
    window: int = 0
    tokens_per_second: float = 0.0


class Opened(Struct):
    """Another session took the place of the open one: read `Orchestrator.events` again."""

    id: str


class Lost(Struct):
    """Nothing more can be stored in this session, since another Lessy has taken it over."""

    message: str


Signal = Event | Delta | Status | Gauge | Opened | Lost
