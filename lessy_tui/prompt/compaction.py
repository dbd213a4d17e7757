"""Makes room in one large step when the window is full, so that the prompt's start stays put for many turns."""

from lessy_tui.core import events as ev
from lessy_tui.core.ask import Ask
from lessy_tui.core.generation import Generator
from lessy_tui.core.history import Turn
from lessy_tui.prompt.budget import Budget
from lessy_tui.prompt.context import Context
from lessy_tui.prompt.summary import Summarizer

LONGEST_SUMMARY = 1200  # Tokens.
SMALLEST_COMPACTION = 300  # Tokens.
RECENT_TURNS = 4


class Compactor:
    def __init__(self, budget: Budget, generator: Generator) -> None:
        self.budget = budget
        self.summarizer = Summarizer(budget, generator)
        self.run = budget.run

    def is_due(self) -> bool:
        """Whether one more turn like the recent ones could fill the window."""
        budget, context = self.budget, self.budget.context()
        if not context.past:
            return False
        room = budget.limit - budget.floor(Ask())
        recent = range(len(context.past))[-RECENT_TURNS:]
        largest = max(budget.past_turn_cost(context, index, with_results=True) for index in recent)
        freed = room * (1 - self.run.module.compact_to)
        headroom = min(max(largest, room / 10), freed / 2)  # Or a compaction would soon be due again.
        return room > 0 and budget.count(Ask()).usage.total + headroom > budget.limit

    async def compact_ahead(self) -> None:
        budget = self.budget
        await self.compact(budget.count(Ask()).usage.total, budget.limit - budget.floor(Ask()))

    async def compact_all(self) -> bool:
        """Summarize every turn but the last. False if a summary would be no shorter than they are."""
        budget, context = self.budget, self.budget.context()
        dropped = len(context.past) - 1
        size = sum(budget.past_turn_cost(context, index, with_results=True) for index in range(dropped))
        if size < SMALLEST_COMPACTION:
            return False
        plan = self._plan(context)
        room = budget.limit - budget.floor(Ask())
        allowed = min(room // 5, LONGEST_SUMMARY, size // 2 + self.run.model.counter.count(context.summary))
        await self._drop(plan, context, dropped, allowed)
        self.run.store(plan)
        return True

    async def compact(self, total: int, room: int) -> None:
        """`total` is the size of the prompt now, and `room` what the window has for earlier turns."""
        run, budget = self.run, self.budget
        if run.turn.user.depth:
            return
        context = budget.context()
        plan = self._plan(context)
        starts = [turn.seq for turn, _ in context.past] + [run.turn.seq]
        excess = total - (budget.limit - room + int(room * run.module.compact_to))

        bare = [budget.past_turn_cost(context, index, with_results=False) for index in range(len(context.past))]
        for index, cost in enumerate(bare):
            if excess > 0 and context.past[index][0].exchanges:
                excess -= budget.past_turn_cost(context, index, with_results=True) - cost
                plan.results_before = max(plan.results_before, starts[index + 1])

        if excess > 0:
            allowed = min(room // 5, LONGEST_SUMMARY)
            excess += allowed - run.model.counter.count(context.summary)
            dropped = self._turns_to_drop(context, bare, excess, spare=int(room * 0.9) - allowed)
            await self._drop(plan, context, dropped, allowed)
        if context.past or plan.summary != context.summary:
            run.store(plan)

    def _plan(self, context: Context) -> ev.Compaction:
        """A compaction that changes nothing yet."""
        run = self.run
        last = run.history.compaction(run.module.name) or ev.Compaction(run.module.name, 0, 0, "")
        plan = ev.Compaction(run.module.name, last.turns_before, context.results_before, context.summary, last.notes)
        plan.edited, plan.rules, plan.untrusted, plan.secret = last.edited, last.rules, last.untrusted, run.secret
        return plan

    def _turns_to_drop(self, context: Context, costs: list[int], excess: int, spare: int) -> int:
        dropped = 0
        while dropped < len(costs) and excess > 0:
            # A pinned turn moves to the system message, so dropping it frees nothing.
            excess -= 0 if self._is_pinned(context.past[dropped][0]) else costs[dropped]
            dropped += 1
        # The last answer is what the next message may refer to, so it stays if it can.
        if costs and dropped == len(costs) and costs[-1] <= spare:
            dropped -= 1
        return dropped

    def _is_pinned(self, turn: Turn) -> bool:
        pins = self.run.history.pins
        return turn.seq in pins or bool(turn.answer and turn.answer.seq in pins)

    async def _drop(self, plan: ev.Compaction, context: Context, turns: int, allowed: int) -> None:
        plan.turns_before = context.past[turns][0].seq if turns < len(context.past) else self.run.turn.seq
        plan.results_before = max(plan.results_before, plan.turns_before)
        await self.summarizer.write(plan, context, allowed)
