"""Steps that need no model: `call` runs one tool, and `answer` fills in a template."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from lessy_tui.calls.schemas import mismatch, parsed
from lessy_tui.core import events as ev
from lessy_tui.core.ask import Decision
from lessy_tui.core.loop import Loop
from lessy_tui.core.run import Hooks, Run
from lessy_tui.errors import LessyError


@dataclass
class DirectStep(Hooks):
    text: str = ""
    quoted: Sequence[ev.Answer] = ()  # The answers that `text` was made from.
    read: Sequence[ev.Source] = ()  # By the steps before. They stand in where no quoted answer has a source.
    arguments: dict[str, Any] = field(default_factory=dict)

    def join(self, run: Run) -> None:
        run.hooks = [*run.hooks, self]
        # The arguments stand for the query, so an address that the file itself gives needs no approval.
        query = json.dumps(run.module.arguments, ensure_ascii=False)
        run.module = run.module.model_copy(update={"query": query}).dated()

    async def strategy(self, loop: Loop) -> Decision:
        module = loop.run.module
        text = await self._call(loop, module.call) if module.call else self.text
        if module.output is not None and (problem := mismatch(parsed(text), module.output)):
            raise LessyError(f"The result of {module.name} does not fit its `output`: {problem}.")
        return Decision("answer", text, cut_off=any(answer.incomplete for answer in self.quoted))

    async def _call(self, loop: Loop, name: str) -> str:
        run = loop.run
        if name not in run.tools:
            raise LessyError(f"{run.module.name} calls {name}, and there is no such tool now.")
        (result,) = await loop.call((run.tools[name], self.arguments), by="module")
        if not result.ok:
            raise LessyError(f"{run.module.name} could not go on, since {name} failed. {run.public(result.text)}")
        if result.secret and not run.output_filters():
            raise LessyError(f"The result of {name} is secret, so it cannot be the answer of {run.module.name}.")
        if len(result.sources) == 1:  # Its number would keep JSON from being read.
            return result.text.removeprefix(f"[{result.sources[0].number}] ")
        return result.text

    async def check_answer(self, run: Run, answer: ev.Answer) -> None:
        """Runs last. No model wrote anything new, so the marks are those of the answers that were quoted."""
        sources = {source.ref: source for each in [*self.quoted, answer] for source in each.sources}
        sources = sources or {source.ref: source for source in self.read}
        answer.sources = sorted(sources.values(), key=lambda source: source.number)
        for marks in ("unverified_urls", "unverified_quotes", "unverified_terms"):
            setattr(answer, marks, list(dict.fromkeys(mark for each in self.quoted for mark in getattr(each, marks))))
        answer.from_memory = any(each.from_memory for each in self.quoted)
        answer.notes = list(dict.fromkeys(note for each in [*self.quoted, answer] for note in each.notes))
