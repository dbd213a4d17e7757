"""Writes a compaction's summary: the user's own edit, the model's notes, and the user's words that still matter."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise

from lessy_tui.calls.reading import read_reply
from lessy_tui.calls.schemas import partial_json
from lessy_tui.core import events as ev
from lessy_tui.core.ask import Ask, Prompt
from lessy_tui.core.backend import ContextOverflow
from lessy_tui.core.generation import Generator
from lessy_tui.core.history import Turn
from lessy_tui.prompt import assembly
from lessy_tui.prompt.budget import Budget
from lessy_tui.prompt.context import Context
from lessy_tui.prompt.user_words import as_said, typed_in, words_to_keep
from lessy_tui.sentences import SENTENCE_END

SMALLEST_SUMMARY = 40  # Tokens.
MOST_RULES = 16  # That the model may quote at once.
NOTES = "Your own notes, which are not the user's words:\n{}"
_SCHEMA = {
    "type": "object",
    "properties": {
        "rules": {"type": "array", "items": {"type": "string"}, "maxItems": MOST_RULES},
        "notes": {"type": "string"},
    },
    "required": ["rules", "notes"],
}


@dataclass
class Review:
    """What the model made of the conversation."""

    quotes: list[str] = field(default_factory=list)
    notes: str = ""
    is_whole: bool = False  # It listed all the rules that it meant to.
    first_seen: int = 0  # The seq of the oldest turn that it was shown.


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
        review = await self._review(context, len(dropped), allowed)

        turns = run.history.visible(run.turn.user, edit.turns_before if edit else 0, plan.turns_before)
        said = typed_in(turn for turn, _ in turns)
        # What has left the prompt cannot be made a rule, since what cancelled it may have left too.
        still_shown = [message for message in said if f"\n- {message}\n" in f"{context.summary}\n"]
        rules = [*plan.rules, *as_said(review.quotes, still_shown), *_new_rules(review, dropped)]
        lines, plan.rules = words_to_keep(said, rules, allowed // 2, count)
        words = assembly.USER_SAID.format(assembly.bullets(lines)) if lines else ""

        room = allowed - count(words) - count(NOTES)
        plan.notes = self._start_of(review.notes or plan.notes, room)  # Old notes outlive a call that fails.
        plan.untrusted = plan.untrusted or any(turn.has_outside_text for turn, _ in context.past)
        # The user's words come last, so that they override the notes.
        plan.summary = "\n\n".join(filter(None, [plan.summary, plan.notes and NOTES.format(plan.notes), words]))

    async def _review(self, context: Context, dropped: int, allowed: int) -> Review:
        run = self.run
        if allowed < SMALLEST_SUMMARY or not dropped:
            return Review()
        request = assembly.SUMMARIZE.format(allowed * 4 // 10)
        turn = Turn(ev.User(request, run.module.name, seq=run.turn.seq, at=context.past[-1][0].user.at))
        context = replace(context, turn=turn)
        if (fitted := self._fit(context, dropped, allowed)) is None:
            return Review()
        ask, prompt = fitted
        run.report("summarizing")
        with suppress(ContextOverflow):
            reply = await self.generator.generate(ask, prompt)
            self.generator.record(reply, "internal")
            reading = read_reply(reply.content, reply.calls, list(run.specs))
            if reading.kind == "answer" and not (reply.problem or reply.broken_off):
                return replace(_read(reading.text), first_seen=context.past[0][0].seq)
        return Review()

    def _fit(self, context: Context, dropped: int, allowed: int) -> tuple[Ask, Prompt] | None:
        """Cuts `context` if it must. Left whole, it is what the server has cached, and that stays cached."""
        run, budget = self.run, self.budget
        ask = Ask("summary", schema=_SCHEMA, max_tokens=allowed)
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


def _new_rules(review: Review, dropped: list[Turn]) -> list[str]:
    """What the model quotes, and every message that it did not get to: any of those may cancel an older rule."""
    messages = typed_in(dropped)
    rules = as_said(review.quotes, messages)
    unseen = typed_in(turn for turn in dropped if turn.seq < review.first_seen)
    if review.is_whole:
        return [*unseen, *rules]
    quoted = [place for place, message in enumerate(messages) if message in rules]
    return [*unseen, *rules, *messages[max(quoted, default=0) :]]


def _read(reply: str) -> Review:
    """The reply may be cut off, and a server may have applied no schema."""
    written = partial_json(reply)
    if not isinstance(written, dict):
        return Review(notes=reply)
    rules, notes = written.get("rules"), written.get("notes")
    quotes = [rule for rule in rules if isinstance(rule, str)] if isinstance(rules, list) else []
    is_whole = isinstance(rules, list) and len(rules) < MOST_RULES and isinstance(notes, str)
    return Review(quotes, notes if isinstance(notes, str) else "", is_whole)
