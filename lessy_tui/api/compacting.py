"""Compaction at the user's request."""

from lessy_tui.api.runs import Runs, prompter_for
from lessy_tui.api.server_use import ServerUse
from lessy_tui.core import events as ev
from lessy_tui.core.ask import Ask
from lessy_tui.core.module import Entry
from lessy_tui.errors import LessyError


async def compact_now(runs: Runs, entry: Entry) -> None:
    """Summarize all that the module sees but the last turn, and say in the chat what that gained."""
    if not runs.is_trusted(entry):
        raise LessyError(f"{entry.name} is not trusted yet. Send it a message first, which asks.")
    run = await runs.between_turns(entry)
    run.report = runs.report
    prompter = prompter_for(run)
    before = prompter.budget.count(Ask()).usage.total
    with ServerUse(run.model.backend.url).claim():
        compacted = await prompter.compactor.compact_all()
    if compacted:
        after = prompter.budget.count(Ask()).usage.total
        run.store(ev.Notice(f"Compacted: the prompt went from {before:,} to {after:,} tokens."))
    else:
        run.store(ev.Notice("There is too little before the last turn to compact."))
