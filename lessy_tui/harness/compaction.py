"""Makes room in one large step when the window is full, so that the prompt's start stays put for many turns."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from lessy_tui.harness import context
from lessy_tui.harness import events as ev
from lessy_tui.harness.backend import ContextOverflow
from lessy_tui.harness.budget import Budget, Counted
from lessy_tui.harness.generation import Generator
from lessy_tui.harness.history import Turn
from lessy_tui.harness.job import Ask
from lessy_tui.harness.standing import standing_lines
from lessy_tui.harness.tool_calls import read_reply
from lessy_tui.text import one_line

LONGEST_SUMMARY = 1200


class Compactor:
    def __init__(self, budget: Budget, generator: Generator) -> None:
        self.budget = budget
        self.generator = generator
        self.job = budget.job

    async def fit(self, ask: Ask) -> Counted:
        budget = self.budget
        counted = budget.count(ask)
        if await self.job.model.counter.refine(counted.request):
            counted = budget.count(ask)
        if counted.usage.total <= budget.limit:
            return counted
        floor = budget.floor(ask)
        if floor > budget.limit and not (self.job.turn.results or self.job.reference):
            raise budget.refusal(floor - budget.limit)  # Before anything is dropped for its sake.
        await self._compact(ask, counted.usage.total, max(0, budget.limit - floor))
        if budget.count(ask).usage.total > budget.limit:
            budget.squeeze(ask)
        return budget.count(ask)

    async def _compact(self, ask: Ask, total: int, room: int) -> None:
        job, budget = self.job, self.budget
        scene = budget.scene()
        last = job.session.history.compaction(job.module.name)
        plan = ev.Compaction(job.module.name, last.turns_before if last else 0, scene.results_before, scene.summary)
        plan.notes, plan.edited, plan.secret = last.notes if last else "", bool(last and last.edited), job.secret
        starts = [turn.seq for turn, _ in scene.past] + [job.turn.seq]
        excess = total - (budget.limit - room + int(room * job.module.compact_to))

        bare = [budget.past_turn_cost(scene, index, ask, with_results=False) for index in range(len(scene.past))]
        for index, cost in enumerate(bare):
            if excess > 0 and scene.past[index][0].exchanges:
                excess -= budget.past_turn_cost(scene, index, ask, with_results=True) - cost
                plan.results_before = max(plan.results_before, starts[index + 1])

        if excess > 0:
            allowed = min(room // 5, LONGEST_SUMMARY)
            excess += allowed - job.model.counter.count(scene.summary)
            dropped = 0
            while dropped < len(bare) and excess > 0:
                # A pinned turn moves to the system message, so dropping it frees nothing.
                excess -= 0 if self._is_pinned(scene.past[dropped][0]) else bare[dropped]
                dropped += 1
            # The last answer is what "that" and "it" refer to, so it stays if it can.
            if dropped == len(bare) and bare and bare[-1] + allowed <= room * 0.9:
                dropped -= 1
            plan.turns_before = starts[dropped]
            plan.results_before = max(plan.results_before, plan.turns_before)
            await self._summarize(plan, ask, replace(scene, past=scene.past[:dropped]), allowed)
        if scene.past or plan.summary != scene.summary:
            job.session.store(plan)

    def _is_pinned(self, turn: Turn) -> bool:
        pins = self.job.session.history.pins
        return turn.seq in pins or bool(turn.answer and turn.answer.seq in pins)

    async def _summarize(self, plan: ev.Compaction, ask: Ask, dropped: context.Scene, allowed: int) -> None:
        """The user's own edit and standing orders word for word, then the model's notes on the rest."""
        job, history = self.job, self.job.session.history
        count = job.model.counter.count
        edit = next((each for each in reversed(history.compactions.get(job.module.name, [])) if each.edited), None)
        typed = [
            turn.user.text
            for turn, _ in history.visible(job.turn.user, edit.turns_before if edit else 0, plan.turns_before)
            if turn.user.kind == "typed"
        ]
        parts = [edit.summary] if edit else []
        plan.summary, plan.edited = "".join(parts), False
        if not job.module.summarize:
            return
        allowed = max(allowed - count("".join(parts)), allowed // 3)
        orders = list(dict.fromkeys(line for text in typed for line in standing_lines(text)))
        if kept := self._within(_ends_first(orders), allowed // 2):
            parts.append(context.USER_SAID.format(context.bullets([line for line in orders if line in kept])))
            allowed -= count(parts[-1])
        notes = await self._notes(ask, dropped, allowed)
        plan.notes = notes or self._start_of(plan.notes, allowed)  # Old notes outlive a call that fails.
        parts.append(plan.notes)
        recent = (one_line(text, 100) for text in reversed(typed))
        if not notes and (topics := self._within(recent, (allowed - count(plan.notes)) // 2)):
            parts.append(context.TOPICS.format(context.bullets(topics[::-1])))
        plan.summary = "\n\n".join(filter(None, parts))

    async def _notes(self, ask: Ask, scene: context.Scene, allowed: int) -> str:
        """Asks on the start of the last prompt, which the server still has. Guided models write poor notes."""
        job = self.job
        if job.guided or allowed < 40 or not scene.past:
            return ""
        request = context.SUMMARIZE.format(allowed * 6 // 10)
        scene.turn = Turn(ev.User(request, job.module.name, seq=job.turn.seq))
        ask = Ask("summary", ask.style, ask.tools, max_tokens=allowed)
        room = min(job.model.window * 19 // 20, self.budget.limit + self.budget.reserve) - allowed
        while (counted := self.budget.count(ask, scene)).usage.total > room:
            if len(scene.past) == 1:
                return ""
            scene.past = scene.past[max(1, len(scene.past) - len(scene.past) * room // counted.usage.total) :]
        job.report("summarizing")
        with suppress(ContextOverflow):
            reply = await self.generator.generate(ask, counted)
            self.generator.record(reply, "internal")
            reading = read_reply(reply.content, reply.calls, list(ask.tools))
            if reading.kind == "answer" and not reply.problem:
                return self._start_of(reading.text, allowed)
        return ""

    def _start_of(self, text: str, allowed: int) -> str:
        return "".join(self._within(re.split(r"(?<=[.\n。])", text), allowed, extra=0)).strip()

    def _within(self, lines: Iterable[str], allowed: int, extra: int = 2) -> list[str]:
        kept = []
        for line in lines:
            allowed -= self.job.model.counter.count(line) + extra
            if allowed < 0:
                break
            kept.append(line)
        return kept


def _ends_first(lines: list[str]) -> list[str]:
    """Ground rules come early and corrections late, so the middle is what goes if all cannot stay."""
    return list(dict.fromkeys(line for pair in zip(lines, reversed(lines), strict=True) for line in pair))
