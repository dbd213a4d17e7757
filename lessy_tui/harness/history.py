"""A session's events, folded into turns, and who may see what of them."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any, Literal

from lessy_tui.harness import events as ev
from lessy_tui.harness.cards import mask_cards
from lessy_tui.harness.links import find_urls, url_key

Sight = Literal["nothing", "answers", "scratch"]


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

    @property
    def seq(self) -> int:
        return self.user.seq

    @property
    def exchanges(self) -> list[Exchange]:
        return [*self.gathered, *(exchange for step in self.rounds for exchange in step.exchanges)]

    @property
    def results(self) -> list[ev.ToolResult]:
        return [exchange.result for exchange in self.exchanges if exchange.result]

    @cached_property
    def public_answer(self) -> str:
        """For other modules, once the turn is over."""
        return mask_cards(self.answer.text, cut_off=bool(self.answer.incomplete)) if self.answer else ""


def sight(module: str, memory: ev.Memory, turn: ev.User, part: int = 0) -> Sight:
    """How much a module sees of an earlier turn. `part` is above 0 while it works on one item of a list."""
    if turn.module == module:
        if part and turn.part:
            return "nothing"
        return "answers" if part or turn.part else "scratch"
    if "private" in (memory, turn.memory):
        return "nothing"
    return "scratch" if "shared" in (memory, turn.memory) else "answers"


class History:
    def __init__(self, events: Iterable[ev.Event] = ()) -> None:
        self.turns: list[Turn] = []
        self.pins: set[int] = set()
        self.state: dict[str, Any] = {}
        self.compactions: dict[str, list[ev.Compaction]] = {}
        self.queries: dict[str, ev.User] = {}  # The last one that each module sent.
        self.sources: dict[str, dict[str, ev.ToolResult]] = {}  # By module: each of its `sources`, as last read.
        self.dealing: set[str] = set()  # Modules that have drawn cards.
        self.digests: dict[str, str] = {}
        self.guidance: dict[str, ev.Guidance] = {}
        self.slips: dict[str, set[int]] = {}  # By model: the turns with a reply of no use, since guidance last changed.
        self._model = ""
        self.swap: ev.Swap | None = None
        self.steps: list[ev.Step] = []
        self.pipeline_files: dict[str, list[ev.Attachment]] = {}  # By pipeline: what its last run's input came with.
        self._open: dict[int, Exchange] = {}
        self._next_round: Round | None = Round()
        self._urls: set[str] = set()
        self._unscanned: list[tuple[str, str]] = []
        for event in events:
            self.add(event)

    def add(self, event: ev.Event) -> None:
        match event:
            case ev.User():
                self._add_turn(event)
            case ev.ModelRequest():
                self._model, self.digests[event.model] = event.model, event.digest
            case ev.ModelCall():
                self._next_round = Round(event.thinking)
                if event.outcome == "unusable":
                    self._slip()
            case ev.ToolCall(verdict="rejected"):
                self._slip()
            case ev.ToolCall() if self.turns:
                self._add_call(event)
            case ev.ToolResult() if event.call in self._open:
                self._add_result(event)
            case ev.Answer() if self.turns:
                self.turns[-1].answer = event
            case ev.Error() if self.turns and event.withdraws == self.turns[-1].seq:
                withdrawn = self.turns.pop().user
                if self.queries.get(withdrawn.module) is withdrawn:
                    del self.queries[withdrawn.module]
            case ev.Compaction():
                self.compactions.setdefault(event.module, []).append(event)
            case ev.Pin():
                (self.pins.add if event.on else self.pins.discard)(event.target)
            case ev.Guidance():
                self.guidance[event.model] = event
                self.slips.pop(event.model, None)
            case ev.Swap():
                self.swap = event
                self.sources.pop(event.module, None)  # Entering a module reads its sources afresh.
            case ev.Step():
                self.steps.append(event)

    def _slip(self) -> None:
        if self.turns:
            self.slips.setdefault(self._model, set()).add(self.turns[-1].seq)

    def _add_turn(self, user: ev.User) -> None:
        self.turns.append(Turn(user))
        self._next_round = Round()
        if user.kind == "query":
            self.queries[user.module] = user
            match self.steps[-1:]:
                case [ev.Step(index=0, status="started") as step] if step.module == user.module:
                    self.pipeline_files[step.pipeline] = user.attachments
        if user.kind != "continue" and not user.part:  # Those two hold words that a model wrote.
            self._unscanned += [
                (text, "") for text in (user.text, user.input, *(file.text for file in user.attachments))
            ]

    def _add_call(self, call: ev.ToolCall) -> None:
        turn = self.turns[-1]
        exchange = self._open[call.seq] = Exchange(call)
        if call.by == "module":
            turn.gathered.append(exchange)
            return
        if self._next_round:
            turn.rounds.append(self._next_round)
            self._next_round = None
        turn.rounds[-1].exchanges.append(exchange)

    def _add_result(self, result: ev.ToolResult) -> None:
        exchange = self._open.pop(result.call)
        exchange.result = result
        self._next_round = self._next_round or Round()
        self.state |= result.state
        if result.secret:
            self.dealing.add(result.module)
        if result.name == "read_source":
            self.sources.setdefault(result.module, {})[exchange.call.arguments["source"]] = result
        # A tool that hands the model's own words back does not vouch for the addresses in them.
        if result.ok and result.name != "recall":
            self._unscanned.append((result.text, " ".join(map(str, exchange.call.arguments.values()))))
            self._unscanned += [(source.ref, "") for source in result.sources]

    def supplied(self, url: str) -> bool:
        """Whether the user or a tool result gave this address."""
        for text, echoed in self._unscanned:
            self._urls |= set(map(url_key, find_urls(text))) - set(map(url_key, find_urls(echoed)))
        self._unscanned.clear()
        return url_key(url) in self._urls

    def compaction(self, module: str) -> ev.Compaction | None:
        return self.compactions[module][-1] if module in self.compactions else None

    def visible(self, viewer: ev.User, start: int = 0, stop: int | None = None) -> Iterator[tuple[Turn, Sight]]:
        """The turns with a seq from `start` to before `stop` that the module of `viewer` sees, oldest first."""
        stop = viewer.seq if stop is None else stop
        first, end = (bisect_left(self.turns, seq, key=attrgetter("seq")) for seq in (start, stop))
        for turn in self.turns[first:end]:
            seen = sight(viewer.module, viewer.memory, turn.user, viewer.part)
            if seen != "nothing":
                yield turn, seen

    def has_spoken(self, module: str) -> bool:
        return any(turn.user.module == module for turn in self.turns)
