"""Picks from a session's history what one module's next prompt is made from."""

from collections.abc import Sequence

from lessy_tui.harness import context
from lessy_tui.harness import events as ev
from lessy_tui.harness.history import History
from lessy_tui.harness.job import Job


def scene_for(job: Job, facts: Sequence[str], compaction: ev.Compaction | None) -> context.Scene:
    history, module, turn, persona = job.session.history, job.module, job.turn, job.config.persona
    turns_before = compaction.turns_before if compaction else 0
    scene = context.Scene(
        context.PERSONA if persona is None else persona, module, turn, facts=facts, reference=job.reference
    )
    scene.past = list(history.visible(turn.user, turns_before))

    sent = history.queries.get(module.name)
    if sent is None:
        scene.brief = module.query.replace("{input}", "the user's request").replace("{item}", "the user's request")
    elif sent.seq < turns_before:
        scene.brief, scene.brief_was_sent = sent.text, True

    if compaction:
        scene.summary, scene.results_before = compaction.summary, compaction.results_before
        scene.last_state = _dropped_state(history, module.name, compaction)
        if history.pins:
            scene.pinned = [
                context.pinned_message(event, module.name)
                for dropped, _ in history.visible(turn.user, stop=turns_before)
                for event in (dropped.user, dropped.answer)
                if event and event.seq in history.pins
            ]
    return scene


def _dropped_state(history: History, module: str, compaction: ev.Compaction) -> ev.ToolResult | None:
    """The result that tells how things stand, such as the cards on the table, if the compaction dropped it."""
    for turn in reversed(history.turns):
        if turn.user.module == module and turn.seq < compaction.seq:
            for result in reversed(turn.results):
                if result.state and result.seq < compaction.seq:
                    return result if result.seq < compaction.results_before else None
    return None
