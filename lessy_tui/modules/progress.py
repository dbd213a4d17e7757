"""Where a run of a pipeline stands, and what its steps have answered. All of it is read from the log."""

import json
from bisect import bisect_left
from datetime import date
from operator import attrgetter
from typing import Any

from lessy_tui.core import events as ev
from lessy_tui.core.history import History, Turn
from lessy_tui.core.module import Entry, Module
from lessy_tui.modules.placeholders import Reference, field_of
from lessy_tui.suggest import same_name


def unfinished(history: History, name: str | None = None) -> ev.Step | None:
    """The last word on the pipeline called `name`, or on the latest one, unless it ran to its end."""
    last = next((step for step in reversed(history.steps) if name in (None, step.pipeline)), None)
    return None if last is None or step_after(last) >= last.total else last


def step_after(step: ev.Step) -> int:
    if step.next is not None:
        return step.next
    return step.index + 1 if step.status in ("done", "skipped") else step.index


class Progress:
    """One run of a pipeline, which keeps its `run` when it is resumed."""

    def __init__(self, history: History, entry: Entry, run: int, text: str) -> None:
        self.history = history
        self.entry = entry
        self.run = run
        self.input = text

    @classmethod
    def resumed(cls, history: History, entry: Entry, text: str) -> Progress | None:
        """Another input than before starts afresh, and so does a file whose steps have changed."""
        last = unfinished(history, entry.name)
        if last is None or text not in ("", last.input) or last.total != len(entry.steps):
            return None
        if entry.steps[last.index].name != last.module:
            return None
        # In sessions from before events carried their run, it began where the first step last did.
        starts = [
            step.seq for step in history.steps if (step.pipeline, step.index, step.status) == (entry.name, 0, "started")
        ]
        return cls(history, entry, last.run or max(starts, default=0), last.input)

    @property
    def steps(self) -> list[ev.Step]:
        return [step for step in self.history.steps if step.seq >= self.run and step.pipeline == self.entry.name]

    @property
    def index(self) -> int:
        """The step that is to run next."""
        steps = self.steps
        return step_after(steps[-1]) if steps else 0

    @property
    def turns(self) -> list[Turn]:
        return [turn for index in range(len(self.entry.steps)) for turn in self.turns_of(index)]

    def index_of(self, name: str) -> int:
        names = [step.name for step in self.entry.steps]
        found = same_name(name, names)
        if found is None:
            raise KeyError(name)
        return names.index(found)

    def turns_of(self, index: int) -> list[Turn]:
        """The answered turns of the step's latest round, over all the attempts that it took."""
        spans: list[tuple[int, float]] = []
        is_over = False
        for step in self.steps:
            if spans and spans[-1][1] == float("inf"):
                spans[-1] = (spans[-1][0], step.seq)
            if step.index != index:
                is_over = True
                continue
            if is_over and step.status in ("started", "skipped"):
                spans = []
            if step.status == "started":
                spans.append((step.seq, float("inf")))
            is_over = step.status in ("done", "skipped")
        name = self.entry.steps[index].name
        turns = {
            turn.user.part: turn
            for turn in self.history.turns[bisect_left(self.history.turns, self.run, key=attrgetter("seq")) :]
            if turn.user.kind == "query" and turn.user.module == name and is_answered(turn)
            if any(start < turn.seq < end for start, end in spans)
        }
        return [turns[part] for part in sorted(turns)]

    def sender(self, index: int) -> Module | None:
        """The step that has just sent the work back to this one."""
        last = next((step for step in reversed(self.steps) if step.status in ("done", "skipped")), None)
        return self.entry.steps[last.index] if last and last.next == index <= last.index else None

    def times_sent_back(self, index: int) -> int:
        ended = [step for step in self.steps if step.index == index and step.status == "done"]
        return sum(step.next is not None and step.next <= index for step in ended)

    def value(self, wanted: Reference) -> Any:
        """A step's answer as data: a list for a `for_each` step, and None for one that was skipped."""
        if wanted[0] == "input":
            return self.input
        if wanted[0] == "date":
            return date.today().isoformat()
        index = self.index_of(wanted[0])
        module = self.entry.steps[index]
        values = [_data(module, turn.public_answer) for turn in self.turns_of(index)]
        return field_of(values if module.for_each else next(iter(values), None), wanted[1:])

    def text(self, wanted: Reference) -> Any:
        """As `value`, but a whole answer stays as it was written."""
        if len(wanted) > 1 or wanted[0] in ("input", "date"):
            return self.value(wanted)
        return "\n\n".join(turn.public_answer for turn in self.turns_of(self.index_of(wanted[0])))


def is_answered(turn: Turn) -> bool:
    return turn.answer is not None and turn.answer.incomplete in (None, "length")


def _data(module: Module, answer: str) -> Any:
    if module.output is None and not module.call:
        return answer
    try:
        return json.loads(answer, strict=False)
    except ValueError, RecursionError:
        return answer
