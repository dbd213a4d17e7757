"""Makes room in one large step when the window is full, so that the prompt's start stays put for many turns."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from lessy_tui.calls.reading import read_reply
from lessy_tui.calls.schemas import partial_json
from lessy_tui.core import events as ev
from lessy_tui.core.ask import Ask
from lessy_tui.core.backend import ContextOverflow
from lessy_tui.core.generation import Generator
from lessy_tui.core.history import Turn
from lessy_tui.prompt import assembly
from lessy_tui.prompt.budget import Budget
from lessy_tui.prompt.context import Context
from lessy_tui.sentences import SENTENCE_END
from lessy_tui.text import one_line

LONGEST_SUMMARY = 1200  # Tokens.
SMALLEST_COMPACTION = 300  # Tokens.
RECENT_TURNS = 4
LONGEST_LINE = 300  # Characters of one message that are kept word for word.
_SCHEMA = {
    "type": "object",
    "properties": {
        "rules": {"type": "array", "items": {"type": "string"}, "maxItems": 12},
        "notes": {"type": "string"},
    },
    "required": ["rules", "notes"],
}


class Compactor:
    def __init__(self, budget: Budget, generator: Generator) -> None:
        self.budget = budget
        self.generator = generator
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
        await self._summarize(plan, context, dropped, allowed)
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
            await self._summarize(plan, context, dropped, allowed)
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

    async def _summarize(self, plan: ev.Compaction, context: Context, count_dropped: int, allowed: int) -> None:
        """The user's own edit, then their words that still matter, then the model's notes on the rest."""
        run, history = self.run, self.run.history
        dropped = replace(context, past=context.past[:count_dropped])
        plan.turns_before = [*(turn.seq for turn, _ in context.past), run.turn.seq][count_dropped]
        plan.results_before = max(plan.results_before, plan.turns_before)
        count = run.model.counter.count
        edit = next((each for each in reversed(history.compactions.get(run.module.name, [])) if each.edited), None)
        parts = [edit.summary] if edit else []
        plan.summary, plan.edited = "".join(parts), False
        if not run.module.summarize:
            return
        allowed = max(allowed - count(plan.summary), allowed // 3)
        quotes, notes = await self._ask(context, count_dropped, allowed)
        turns = history.visible(run.turn.user, edit.turns_before if edit else 0, plan.turns_before)
        said = [" ".join(turn.user.own_words.split()) for turn, _ in turns if turn.user.kind == "typed"]
        lines, plan.rules = self._words_to_keep(list(filter(None, said)), [*plan.rules, *quotes], allowed // 2)
        if lines:
            parts.append(assembly.USER_SAID.format(assembly.bullets(lines)))
            allowed -= count(parts[-1])
        plan.notes = self._start_of(notes or plan.notes, allowed)  # Old notes outlive a call that fails.
        plan.untrusted = plan.untrusted or any(turn.has_outside_text for turn, _ in dropped.past)
        plan.summary = "\n\n".join(filter(None, [*parts, plan.notes]))

    def _words_to_keep(self, said: list[str], quotes: list[str], allowed: int) -> tuple[list[str], list[str]]:
        """The lines to show, and the rules among them. Room goes to the newest first, so no order outlasts its end."""
        rules: dict[int, str] = {}
        for quote in filter(None, (" ".join(each.split()).strip('"“”. ') for each in quotes)):
            for place, message in enumerate(said):
                if quote.casefold() in message.casefold():  # Otherwise it is not the user's.
                    rules[place] = message if len(message) <= LONGEST_LINE else quote
        places = sorted(rules, reverse=True)
        kept = dict(zip(places, self._within((rules[place] for place in places), allowed), strict=False))
        kept_rules = [kept[place] for place in sorted(kept)]
        allowed -= sum(self.run.model.counter.count(line) + 2 for line in kept_rules)
        others = [place for place in reversed(range(len(said))) if place not in kept]
        kept |= zip(
            others, self._within((one_line(said[place], LONGEST_LINE) for place in others), allowed), strict=False
        )
        return [kept[place] for place in sorted(kept)], kept_rules

    async def _ask(self, context: Context, count_dropped: int, allowed: int) -> tuple[list[str], str]:
        """The rules that the model quotes, and its notes. It is asked on the start of the last prompt."""
        run, budget = self.run, self.budget
        if allowed < 40 or not count_dropped:
            return [], ""
        request = assembly.SUMMARIZE.format(allowed * 4 // 10)
        context.turn = Turn(ev.User(request, run.module.name, seq=run.turn.seq, at=context.past[-1][0].user.at))
        ask = Ask("summary", schema=_SCHEMA, max_tokens=allowed)
        room = min(run.model.window * 19 // 20, budget.limit + budget.reserve) - allowed
        if budget.count(ask, context).usage.total > room:
            context.past = context.past[:count_dropped]
        while (prompt := budget.count(ask, context)).usage.total > room:
            if len(context.past) == 1:
                return [], ""
            context.past = context.past[max(1, len(context.past) - len(context.past) * room // prompt.usage.total) :]
        run.report("summarizing")
        with suppress(ContextOverflow):
            reply = await self.generator.generate(ask, prompt)
            self.generator.record(reply, "internal")
            reading = read_reply(reply.content, reply.calls, list(run.specs))
            if reading.kind == "answer" and not (reply.problem or reply.broken_off):
                return _rules_and_notes(reading.text)
        return [], ""

    def _start_of(self, text: str, allowed: int) -> str:
        ends = [0, *(end.end() for end in SENTENCE_END.finditer(text)), len(text)]
        pieces = (text[start:end] for start, end in pairwise(ends))
        return "".join(self._within(pieces, allowed, extra=0)).strip()

    def _within(self, lines: Iterable[str], allowed: int, extra: int = 2) -> list[str]:
        kept = []
        for line in lines:
            allowed -= self.run.model.counter.count(line) + extra
            if allowed < 0:
                break
            kept.append(line)
        return kept


def _rules_and_notes(reply: str) -> tuple[list[str], str]:
    """The reply may be cut off, and a server may have applied no schema."""
    written = partial_json(reply)
    if not isinstance(written, dict):
        return [], reply
    rules, notes = written.get("rules"), written.get("notes")
    quotes = [rule for rule in rules if isinstance(rule, str)] if isinstance(rules, list) else []
    return quotes, notes if isinstance(notes, str) else ""
