"""Picks from a session's history what one module's next prompt is made from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from lessy_tui.core import events as ev
from lessy_tui.core.history import History, Turn, Visibility
from lessy_tui.core.module import Module
from lessy_tui.core.run import Run, Section


@dataclass
class Context:
    persona: str | None  # None for the default.
    module: Module
    turn: Turn
    first_day: date  # Of the session.
    past: list[tuple[Turn, Visibility]] = field(default_factory=list)
    sections: Sequence[Section] = ()
    brief: str = ""  # The module's query, while it is not among the turns.
    brief_was_sent: bool = False
    reference: Sequence[ev.ToolResult] = ()  # The module's sources that fit whole.
    summary: str = ""
    pinned: Sequence[ev.User | ev.Answer] = ()
    last_state: ev.ToolResult | None = None
    results_before: int = 0
    squeezed: dict[int, str] = field(default_factory=dict)  # Results of the open turn that were cut again, by seq.
    steps_dropped: int = 0  # From the start of the open turn.


def day_of(turn: Turn) -> date:
    return date.fromtimestamp(turn.user.at) if turn.user.at else date.today()


def context_for(run: Run, compaction: ev.Compaction | None) -> Context:
    history, module, turn = run.history, run.module, run.turn
    if turn.user.depth:  # A delegated task starts afresh.
        compaction = None
    turns_before = compaction.turns_before if compaction else 0
    first_day = day_of(history.turns[0] if history.turns else turn)
    context = Context(run.config.persona, module, turn, first_day, sections=run.sections, reference=run.reference)
    context.past = list(history.visible(turn.user, turns_before))

    sent = history.queries.get(module.name)
    if sent is None and not turn.user.depth:
        context.brief = module.query
    elif sent and sent.seq < turns_before:
        context.brief, context.brief_was_sent = sent.text, True

    if compaction:
        context.summary, context.results_before = compaction.summary, compaction.results_before
        context.last_state = _dropped_state(history, module.name, compaction)
        if history.pins:
            context.pinned = [
                event
                for dropped, _ in history.visible(turn.user, stop=turns_before)
                for event in (dropped.user, dropped.answer)
                if event and event.seq in history.pins
            ]
    return context


def _dropped_state(history: History, module: str, compaction: ev.Compaction) -> ev.ToolResult | None:
    """The last result that set the tool state, and so tells how things stand, if the compaction dropped it."""
    for turn in reversed(history.turns):
        if turn.user.module == module and turn.seq < compaction.seq:
            for result in reversed(turn.results):
                if result.state and result.seq < compaction.seq:
                    return result if result.seq < compaction.results_before else None
    return None
