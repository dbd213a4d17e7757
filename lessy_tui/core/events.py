"""The typed events of a session, and the live signals that are shown but not stored.

Events are a stored format: add fields with defaults, and never rename or remove one.
"""

from typing import Any, Literal

from msgspec import Struct, field

Memory = Literal["scoped", "private", "shared"]
Verdict = Literal["ok", "repaired", "rejected"]
Purpose = Literal["reply", "retry", "choose", "final", "summary", "decide"]
Outcome = Literal["answer", "calls", "internal", "unusable", "stopped", "failed"]
Caller = Literal["model", "module", "guidance"]
Incomplete = Literal["length", "stopped", "interrupted"]
Choice = Literal["no", "once", "session", "always"]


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
    number: int = 0  # What the model and the user both cite it by, for the whole session. 0 in older sessions.
    passage: str = ""  # The words of it that the model was shown, or that an answer rests on.


class Attachment(Struct):
    name: str
    text: str = ""
    image: str = ""  # Base64.


class Event(Struct, tag_field="type", kw_only=True):
    seq: int = 0  # The place in the session, from 0, so `events[e.seq] is e`. The log sets both.
    at: float = 0.0
    run: int = 0  # The seq of the User or Step that began the turn or pipeline. 0 outside one, and in older sessions.
    parent_run: int = 0  # The pipeline that this run is a step of, or the turn that handed it over.
    depth: int = 0  # Above 0 in a delegated task, which is no part of the conversation.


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
    input: str = ""  # The user's own words, where `text` holds more: a module's query, or piped text.
    part: int = 0  # Above 0: one item of a `for_each` step, in a scope of its own.
    attachments: list[Attachment] = []
    untrusted: bool = False  # `text` holds words that the user did not write.

    @property
    def own_words(self) -> str:
        """What the user typed, without what was piped in or filled in around it."""
        return self.text if self.kind == "typed" and not self.untrusted else self.input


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
    outcome: Outcome
    prompt_tokens: int = 0
    cached_tokens: int | None = None  # Of the prompt, where the server says.
    completion_tokens: int = 0
    content: str = ""  # The reply before any parsing.
    raw_calls: list[Any] = []
    thinking: str = ""
    preamble: str = ""  # Prose that came with tool calls, as it was shown.
    reason: str = ""
    seconds: float = 0.0
    first_token_seconds: float = 0.0
    tokens_per_second: float = 0.0
    secret: bool = False  # The model knows something that the user must not: hide thinking and raw text.


class ToolCall(Event, tag="tool_call"):
    module: str
    name: str
    arguments: dict[str, Any]
    raw: str
    verdict: Verdict
    reason: str = ""  # What was repaired, or why it was rejected.
    by: Caller = "model"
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
    reference: str = ""  # Which of the module's `sources` this is.
    echo: bool = False  # It may hand the model's own words back, so it vouches for no address.

    @property
    def seen(self) -> str:
        return self.text if self.shown is None else self.shown

    @property
    def is_whole_reference(self) -> bool:
        """Such a result stands in the system message, and not in its turn."""
        return bool(self.reference) and self.ok and self.shown is None


class Answer(Event, tag="answer"):
    """`text` is as the model wrote it. The user and other modules get `shown`."""

    module: str
    text: str
    thinking: str = ""
    incomplete: Incomplete | None = None
    sources: list[Source] = []
    unverified_urls: list[str] = []
    unverified_quotes: list[str] = []
    secret: bool = False  # Applies to `thinking`.
    public: str | None = None  # `text` after the output filters. None if there were none.
    unverified_terms: list[str] = []  # Names and figures that no source has.
    from_memory: bool = False  # It answers a question of fact, and nothing was read for it.
    notes: list[str] = []  # What Lessy itself found, such as whether the tests pass.

    @property
    def shown(self) -> str:
        return self.text if self.public is None else self.public


class ApprovalAsked(Event, tag="approval_asked"):
    kind: str
    question: str
    detail: str = ""
    secret: bool = False


class ApprovalAnswered(Event, tag="approval"):
    asked: int  # The seq of its ApprovalAsked.
    kind: str
    choice: Choice


class State(Event, tag="state"):
    """Sets keys of the session's tool state, outside any tool call."""

    state: dict[str, Any]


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
    rules: list[str] = []  # The user's instructions in the dropped turns, word for word and in order.
    untrusted: bool = False  # It was written from turns that held outside text.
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
    status: Literal["started", "done", "failed", "skipped"]
    input: str = ""
    next: int | None = None  # The step to go on with, where that is not the usual one. `total` ends the pipeline.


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
    | ApprovalAsked
    | ApprovalAnswered
    | State
)


class Delta(Struct):
    """More of the open reply. `text` has passed the output filters, and tool-call text is held back."""

    module: str
    text: str = ""
    thinking: str = ""
    secret: bool = False  # Applies to `thinking`.


class Progress(Struct):
    """More output of a tool that is still running."""

    call: int  # The seq of its ToolCall, or 0 for a command that the user typed.
    text: str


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
    prompt: Literal["cold", "reading", "ready"] = "cold"  # Whether the server has read ahead.


class Opened(Struct):
    """Another session took the place of the open one: read `Session.events` again."""

    id: str


class Lost(Struct):
    """Nothing more can be stored in this session, since another Lessy has taken it over."""

    message: str


Signal = Event | Delta | Progress | Status | Gauge | Opened | Lost
