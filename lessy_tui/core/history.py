"""A session's events, folded into turns, and who may see what of them."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, Literal

from lessy_tui.core import events as ev
from lessy_tui.links import find_urls, url_key

Visibility = Literal["nothing", "answers", "scratch"]


@dataclass
class Exchange:
    call: ev.ToolCall
    result: ev.ToolResult | None = None  # None if Lessy was stopped first.


@dataclass
class Round:
    """The tool calls of one step."""

    thinking: str = ""
    exchanges: list[Exchange] = field(default_factory=list)


@dataclass
class Turn:
    user: ev.User
    gathered: list[Exchange] = field(default_factory=list)  # Read for the module before the model was called.
    rounds: list[Round] = field(default_factory=list)
    answer: ev.Answer | None = None
    next_round: Round | None = field(default_factory=Round)  # None while the last round still takes calls.

    @property
    def seq(self) -> int:
        return self.user.seq

    @property
    def exchanges(self) -> list[Exchange]:
        return [*self.gathered, *(exchange for step in self.rounds for exchange in step.exchanges)]

    @property
    def results(self) -> list[ev.ToolResult]:
        return [exchange.result for exchange in self.exchanges if exchange.result]

    @property
    def public_answer(self) -> str:
        return self.answer.shown if self.answer else ""

    @property
    def has_outside_text(self) -> bool:
        return self.user.untrusted or bool(self.user.attachments) or any(each.untrusted for each in self.results)


def visibility(viewer: ev.User, turn: ev.User) -> Visibility:
    """How much the module of `viewer` sees of an earlier turn."""
    if viewer.depth:
        return "nothing"
    if turn.module == viewer.module:
        if viewer.part and turn.part:
            return "nothing"
        return "answers" if viewer.part or turn.part else "scratch"
    if "private" in (viewer.memory, turn.memory):
        return "nothing"
    return "scratch" if "shared" in (viewer.memory, turn.memory) else "answers"


class History:
    def __init__(self, events: Iterable[ev.Event] = ()) -> None:
        self.turns: list[Turn] = []  # The conversation, without delegated tasks.
        self.runs: dict[int, Turn] = {}
        self.pins: set[int] = set()
        self.state: dict[str, Any] = {}
        self.compactions: dict[str, list[ev.Compaction]] = {}
        self.queries: dict[str, ev.User] = {}  # The last one that each module sent.
        self.references: dict[str, dict[str, ev.ToolResult]] = {}  # By module: each of its `sources`, as last read.
        self.secret_keepers: set[str] = set()  # Modules that have had a secret result.
        self.digests: dict[str, str] = {}
        self.guided: dict[str, bool] = {}  # By model.
        self.swap: ev.Swap | None = None
        self.steps: list[ev.Step] = []
        self.pipeline_files: dict[str, list[ev.Attachment]] = {}  # By pipeline: what its last run's input came with.
        self._numbers: dict[str, int] = {}
        self._open: dict[int, Exchange] = {}
        self._urls: set[str] = set()
        self._unscanned: list[tuple[str, str]] = []
        for event in events:
            self.add(event)

    def add(self, event: ev.Event) -> None:
        match event:
            case ev.User():
                self._add_turn(event)
            case ev.ModelRequest():
                self.digests[event.model] = event.digest
            case ev.Compaction():
                self.compactions.setdefault(event.module, []).append(event)
            case ev.Pin():
                (self.pins.add if event.on else self.pins.discard)(event.target)
            case ev.Guidance():
                self.guided[event.model] = event.on
            case ev.Swap():
                self.swap = event
                self.references.pop(event.module, None)  # Entering a module reads its sources afresh.
            case ev.Step():
                self.steps.append(event)
            case ev.State():
                self.state |= event.state
            case _ if self.turns:
                self._add_to(self.runs.get(event.run, self.turns[-1]), event)

    def _add_to(self, turn: Turn, event: ev.Event) -> None:
        match event:
            case ev.ModelCall():
                turn.next_round = Round(event.thinking if event.outcome == "calls" else "")
            case ev.ToolCall() if event.verdict != "rejected":
                self._add_call(turn, event)
            case ev.ToolResult() if event.call in self._open:
                self._add_result(turn, event)
            case ev.Answer():
                turn.answer = event
            case ev.Error() if event.withdraws == self.turns[-1].seq:
                withdrawn = self.turns.pop().user
                if self.queries.get(withdrawn.module) is withdrawn:
                    del self.queries[withdrawn.module]

    def _add_turn(self, user: ev.User) -> None:
        turn = self.runs[user.seq] = Turn(user)
        if user.depth:
            return
        self.turns.append(turn)
        if user.kind == "query":
            self.queries[user.module] = user
            match self.steps[-1:]:
                case [ev.Step(index=0, status="started") as step] if step.module == user.module:
                    self.pipeline_files[step.pipeline] = user.attachments
        if user.kind != "continue" and not user.part:  # Those two hold words that a model wrote.
            typed = user.text if user.kind == "typed" else ""  # So may a query, from an earlier step's answer.
            texts = (typed, user.input, *(file.text for file in user.attachments))
            self._unscanned += [(text, "") for text in texts]

    def _add_call(self, turn: Turn, call: ev.ToolCall) -> None:
        exchange = self._open[call.seq] = Exchange(call)
        if call.by == "module":
            turn.gathered.append(exchange)
            return
        if turn.next_round:
            turn.rounds.append(turn.next_round)
            turn.next_round = None
        turn.rounds[-1].exchanges.append(exchange)

    def _add_result(self, turn: Turn, result: ev.ToolResult) -> None:
        exchange = self._open.pop(result.call)
        exchange.result = result
        turn.next_round = turn.next_round or Round()
        self.state |= result.state
        if result.secret:
            self.secret_keepers.add(result.module)
        if result.reference:
            self.references.setdefault(result.module, {})[result.reference] = result
        for source in result.sources:
            if source.number:
                self._numbers[source.ref] = source.number
        if result.ok and not result.echo:
            self._unscanned.append((result.text, " ".join(map(str, exchange.call.arguments.values()))))
            self._unscanned += [(source.ref, "") for source in result.sources]

    def number(self, source: ev.Source) -> int:
        """A source keeps its number for the whole session, so that an old [1] never points at a new page."""
        if source.ref not in self._numbers:
            self._numbers[source.ref] = max(self._numbers.values(), default=0) + 1
        return self._numbers[source.ref]

    def supplied(self, url: str) -> bool:
        """Whether the user or a tool result gave this address."""
        for text, echoed in self._unscanned:
            self._urls |= set(map(url_key, find_urls(text))) - set(map(url_key, find_urls(echoed)))
        self._unscanned.clear()
        return url_key(url) in self._urls

    def compaction(self, module: str) -> ev.Compaction | None:
        return self.compactions[module][-1] if module in self.compactions else None

    def visible(self, viewer: ev.User, start: int = 0, stop: int | None = None) -> Iterator[tuple[Turn, Visibility]]:
        """The turns with a seq from `start` to before `stop` that the module of `viewer` sees, oldest first."""
        stop = viewer.seq if stop is None else stop
        first, end = (bisect_left(self.turns, seq, key=attrgetter("seq")) for seq in (start, stop))
        for turn in self.turns[first:end]:
            seen = visibility(viewer, turn.user)
            if seen != "nothing":
                yield turn, seen

    def last_answer(self, viewer: ev.User) -> str:
        answers = [turn.public_answer for turn, _ in self.visible(viewer)]
        return answers[-1] if answers else ""

    def has_spoken(self, module: str) -> bool:
        return any(turn.user.module == module for turn in self.turns)
