"""What the parts of one turn share."""

import secrets
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Protocol

from lessy_tui.core import events as ev
from lessy_tui.core.approvals import Approvals
from lessy_tui.core.backend import Backend, Message, ModelInfo, Request, ToolSpec
from lessy_tui.core.history import History, Turn
from lessy_tui.core.module import Module
from lessy_tui.core.recorder import Recorder
from lessy_tui.core.tool import Approval, Tool, ToolOutput
from lessy_tui.links import find_urls, is_url, url_key
from lessy_tui.settings.config import Config

SMALL_MODEL = 2_500_000_000  # Parameters.


class TokenCounter(Protocol):
    def count(self, text: str) -> int: ...

    def message(self, message: Message) -> int: ...

    def tools(self, specs: Sequence[ToolSpec]) -> int: ...

    def request(self, request: Request) -> int: ...

    def learn(self, request: Request, counted: int) -> None: ...

    async def refine(self, request: Request) -> bool: ...


@dataclass
class Model:
    name: str
    backend: Backend
    info: ModelInfo
    window: int
    counter: TokenCounter


@dataclass(frozen=True)
class Section:
    """Text for the system message. A change to it makes the server read the whole prompt again."""

    text: str
    counts_as: Literal["persona", "module", "results"] = "module"  # In the gauge.
    untrusted: bool = False  # The user may not have written it.
    secret: bool = False  # The user must not see it.


class OutputFilter(Protocol):
    """Changes a reply on its way to the user and to other modules. The model's own history keeps the original."""

    def feed(self, chunk: str) -> str:
        """What may be shown so far."""

    def flush(self, cut_off: bool = False) -> str:
        """What was held back. With `cut_off`, the reply stopped short."""


class Hooks:
    """Where a feature can step into a turn, in order. `core/feature.py` has the rest of what it can do."""

    async def before_turn(self, run: Run) -> None:
        """Also called when the server reads ahead, with a turn that has no text."""

    def context(self, run: Run) -> list[Section]:
        return []

    async def gather(self, run: Run) -> list[tuple[Tool, dict[str, Any]]]:
        """Calls to make before the model is asked. Their results stand just before the request."""
        return []

    async def before_tool(self, run: Run, tool: Tool, call: ev.ToolCall) -> None:
        """The call is approved. Raise ToolError to refuse it."""

    async def after_tool(self, run: Run, tool: Tool, call: ev.ToolCall, output: ToolOutput) -> None:
        """May change `output`."""

    def output_filter(self, run: Run) -> OutputFilter | None:
        """A new filter for each reply."""
        return None

    async def check_answer(self, run: Run, answer: ev.Answer) -> None:
        """May add marks and notes to `answer` before it is stored."""

    async def after_answer(self, run: Run, answer: ev.Answer) -> None:
        """The answer is stored. Stopping the turn stops this too."""

    async def after_turn(self, run: Run) -> None:
        """Called however the turn ended."""


@dataclass(eq=False)
class Run:
    config: Config
    recorder: Recorder
    approvals: Approvals
    hooks: Sequence[Hooks]
    module: Module
    model: Model
    turn: Turn
    folder: Path  # Of the module's file.
    tools: dict[str, Tool] = field(default_factory=dict)
    report: Callable[[str], None] = lambda activity: None
    delegate: Callable[[Run, str, str], Awaitable[ev.Answer]] | None = None
    seed: int = field(default_factory=lambda: secrets.randbelow(2**31))
    already_written: frozenset[str] = frozenset()  # Tools that wrote outside in the branch that this one replaces.
    steps_waived: bool = False  # The message needs none of the module's `steps`.
    wants_no_lookup: bool = False  # No search could answer the message, so none is pressed on the model.
    ruled_out: dict[str, str] = field(default_factory=dict)  # Tools that this message is not for, each with why.
    withheld: frozenset[str] = frozenset()  # Tools that Lessy calls for the model, which is not offered them.
    refused: set[Approval] = field(default_factory=set)

    def store[E: ev.Event](self, event: E) -> E:
        user = self.turn.user
        event.run, event.parent_run, event.depth = user.seq, user.parent_run, user.depth
        return self.recorder.store(event)

    async def approve(self, approval: Approval) -> bool:
        """A no holds for the rest of the turn."""
        if approval not in self.refused and await self.approvals.check(approval, self.store, self.secret):
            return True
        self.refused.add(approval)
        return False

    @property
    def history(self) -> History:
        return self.recorder.history

    @property
    def request(self) -> str:
        """What the turn is about, for searching and for choosing passages."""
        return self.turn.user.input or self.turn.user.text

    @property
    def specs(self) -> tuple[ToolSpec, ...]:
        return tuple(tool.spec for name, tool in self.tools.items() if name not in self.withheld)

    @property
    def guided(self) -> bool:
        """Whether Lessy leads firmly."""
        if self.module.guidance == "auto":
            return self.model.info.is_smaller_than(SMALL_MODEL)
        return self.module.guidance

    @cached_property
    def sections(self) -> list[Section]:
        return [section for feature in self.hooks for section in feature.context(self)]

    @property
    def sources(self) -> dict[str, ev.ToolResult | None]:
        """Each of the module's `sources`, with what was last read from it if that fitted whole."""
        read = self.history.references.get(self.module.name, {})
        found: dict[str, ev.ToolResult | None] = {}
        for source in self.module.sources:
            place = source if is_url(source) else str(self.folder / Path(source).expanduser())
            last = read.get(place)
            found[place] = last if last and last.is_whole_reference else None
        return found

    @property
    def reference(self) -> list[ev.ToolResult]:
        return list(filter(None, self.sources.values()))

    @property
    def required_tool(self) -> str:
        """The first of the module's `steps` that is still to be taken. A step that fails lifts the rest."""
        if self.steps_waived or self.turn.user.kind == "continue":
            return ""
        waiting = [name for name in self.module.steps if name in self.tools]
        for result in self.turn.results:
            if waiting and result.name == waiting[0]:
                waiting = waiting[1:] if result.ok else []
        return waiting[0] if waiting else ""

    @property
    def secret(self) -> bool:
        """Whether the model knows something that the user must not."""
        keepers = self.history.secret_keepers
        if self.module.name in keepers or (self.module.memory == "shared" and keepers):
            return True
        return any(section.secret for section in self.sections)

    def output_filters(self) -> list[OutputFilter]:
        return list(filter(None, (feature.output_filter(self) for feature in self.hooks)))

    def public(self, text: str, cut_off: bool = False) -> str:
        """Text that the model wrote, as the user may see it."""
        for each in self.output_filters():
            text = each.feed(text) + each.flush(cut_off)
        return text

    def answer(self, text: str, thinking: str, incomplete: ev.Incomplete | None) -> ev.Answer:
        answer = ev.Answer(self.module.name, text, thinking, incomplete, secret=self.secret)
        answer.run, answer.parent_run, answer.depth = self.turn.seq, self.turn.user.parent_run, self.turn.user.depth
        if answer.secret or self.output_filters():
            answer.public = self.public(text, cut_off=bool(incomplete))
        return answer

    def url_is_known(self, url: str) -> bool:
        own = find_urls("\n".join([self.module.system_prompt, self.module.query, *self.module.sources]))
        return url_key(url) in map(url_key, own) or self.history.supplied(url)
