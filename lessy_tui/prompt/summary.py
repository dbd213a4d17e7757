"""Writes a compaction's summary: the user's own edit, the model's notes, and the user's words that still matter."""

from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

from lessy_tui.calls.reading import read_reply
from lessy_tui.core import events as ev
from lessy_tui.core.ask import Ask, Prompt
from lessy_tui.core.backend import ContextOverflow
from lessy_tui.core.generation import Generator
from lessy_tui.core.history import Turn
from lessy_tui.prompt import assembly
from lessy_tui.prompt import summary_questions as questions
from lessy_tui.prompt.budget import Budget
from lessy_tui.prompt.context import Context
from lessy_tui.prompt.summary_questions import Review
from lessy_tui.prompt.user_words import as_said, lines_of, typed_in, words_to_keep
from lessy_tui.sentences import SENTENCE_END

SMALLEST_SUMMARY = 40  # Tokens.
NOTES = "Your own notes, which are not the user's words:\n{}"


class Summarizer:
    def __init__(self, budget: Budget, generator: Generator) -> None:
        self.budget = budget
        self.generator = generator
        self.run = budget.run

    async def write(self, plan: ev.Compaction, context: Context, allowed: int) -> None:
        """Fill in `plan`, which drops some turns of `context`, in at most `allowed` tokens."""
        run, count = self.run, self.run.model.counter.count
        earlier = run.history.compactions.get(run.module.name, [])
        edit = next((each for each in reversed(earlier) if each.edited), None)
        plan.summary, plan.edited = edit.summary if edit else "", False
        if not run.module.summarize:
            return
        allowed = max(allowed - count(plan.summary), allowed // 3)
        dropped = [turn for turn, _ in context.past if turn.seq < plan.turns_before]
        review = await self._review(context, dropped, plan.rules, allowed)

        turns = run.history.visible(run.turn.user, edit.turns_before if edit else 0, plan.turns_before)
        said = typed_in(turn for turn, _ in turns)
        notes = review.notes or plan.notes  # Old notes outlive a call that fails.
        for_words = max(allowed // 2, allowed - count(NOTES + notes + assembly.USER_SAID) - 10)
        lines, plan.rules = words_to_keep(said, [*plan.rules, *review.quotes], for_words, count)
        words = assembly.USER_SAID.format(assembly.bullets(lines)) if lines else ""

        room = allowed - count(words) - count(NOTES)
        plan.notes = self._start_of(notes, room)
        plan.untrusted = plan.untrusted or any(turn.has_outside_text for turn, _ in context.past)
        # The user's words come last, so that they override the notes.
        plan.summary = "\n\n".join(filter(None, [plan.summary, plan.notes and NOTES.format(plan.notes), words]))

    async def _review(self, context: Context, dropped: list[Turn], old: list[str], allowed: int) -> Review:
        """Its quotes are the user's own lines from the dropped turns. `old` are the rules from before those."""
        lines = lines_of(typed_in(dropped))
        if allowed < SMALLEST_SUMMARY or not dropped:
            return Review(lines)
        context = replace(context)
        words = allowed * 4 // 10
        if self.run.model.info.needs_checking:
            question = questions.NOTES_ALONE.format(words)
            reply = await self._ask(context, len(dropped), question, questions.notes_schema(), allowed)
            return Review(lines, questions.read_review(reply).notes)
        question = questions.REVIEW.format(words)
        reply = await self._ask(context, len(dropped), question, questions.review_schema(lines), allowed)
        review = questions.read_review(reply)
        rules = as_said(review.quotes, lines)
        if review.is_whole:
            rules += await self._changes(context, len(dropped), [*old, *rules], lines, allowed)
        else:  # Any line that it did not get to may cancel an older rule, and so may any that it was not shown.
            rules += lines[max(map(lines.index, rules), default=0) :]
        rules += lines_of(typed_in(turn for turn in dropped if turn.seq < context.past[0][0].seq))
        return replace(review, quotes=rules)

    async def _changes(
        self, context: Context, dropped: int, rules: list[str], lines: list[str], allowed: int
    ) -> list[str]:
        """Those of `lines` that end or change one of `rules`. This is the last time that the model sees them."""
        later_lines = {}
        for rule in rules[: questions.MOST_RULES]:
            later = lines[lines.index(rule) + 1 :] if rule in lines else lines
            if others := [line for line in later if line not in rules]:
                later_lines[rule] = others
        if not later_lines:
            return []
        reply = await self._ask(context, dropped, *questions.recheck(later_lines), allowed)
        return as_said(questions.read_recheck(reply), lines)

    async def _ask(self, context: Context, dropped: int, question: str, schema: dict[str, Any], allowed: int) -> str:
        """The model's reply, or nothing."""
        run = self.run
        context.turn = Turn(ev.User(question, run.module.name, seq=run.turn.seq, at=context.past[-1][0].user.at))
        if (fitted := self._fit(context, dropped, Ask("summary", schema=schema), allowed)) is None:
            return ""
        run.report("summarizing")
        with suppress(ContextOverflow):
            reply = await self.generator.generate(*fitted)
            self.generator.record(reply, "internal")
            reading = read_reply(reply.content, reply.calls, list(run.specs))
            if reading.kind == "answer" and not (reply.problem or reply.broken_off):
                return reading.text
        return ""

    def _fit(self, context: Context, dropped: int, ask: Ask, allowed: int) -> tuple[Ask, Prompt] | None:
        """Cuts `context` if it must. Left whole, it is what the server has cached, and that stays cached."""
        run, budget = self.run, self.budget
        ask = replace(ask, max_tokens=allowed)
        room = min(run.model.window * 19 // 20, budget.limit + budget.reserve) - allowed
        if budget.count(ask, context).usage.total > room:
            context.past = context.past[:dropped]
        while (total := budget.count(ask, context).usage.total) > room:
            if len(context.past) == 1 or room <= 0:
                return None
            context.past = context.past[-max(1, len(context.past) * room // total) :]
        if budget.thinks:  # Servers count thinking against the limit.
            ask = replace(ask, max_tokens=allowed + min(run.module.think_tokens, room - total))
        return ask, budget.count(ask, context)

    def _start_of(self, text: str, allowed: int) -> str:
        """As many whole sentences as fit."""
        ends = [0, *(end.end() for end in SENTENCE_END.finditer(text)), len(text)]
        sizes = accumulate(self.run.model.counter.count(text[start:end]) for start, end in pairwise(ends))
        return text[: ends[sum(size <= allowed for size in sizes)]].strip()
