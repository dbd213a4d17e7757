"""Finds, among the facts that did not fit the system message, those that bear on a request."""

import asyncio
from typing import Any

from lessy_tui.core.backend import ToolSpec
from lessy_tui.core.run import Run
from lessy_tui.core.tool import Tool, ToolContext, ToolOutput
from lessy_tui.features.memory.briefing import FOUND_SHARE, Group
from lessy_tui.retrieval import ranker, words

HEADING = "Older saved notes that may bear on this:"
LONGEST_QUERY = 1000  # Characters.
_SPEC = ToolSpec("saved_notes", "Older saved notes that bear on the request.", {"type": "object", "properties": {}})


async def older_notes(run: Run, groups: list[Group]) -> Tool | None:
    """A call that gives them, so that they stand in the turn and in its trace. None if nothing matches."""
    lines = [line for group in groups for line in group.left_out]
    query = run.request[-LONGEST_QUERY:]
    # "I go in" names nothing, but the answer before it does.
    wider = f"{run.history.last_answer(run.turn.user)[-LONGEST_QUERY:]} {query}"
    matches = await asyncio.to_thread(lambda: words.rank(lines, query) + words.rank(lines, wider))
    order = list(dict.fromkeys(lines[index] for index, _ in matches))
    leaders = await ranker.rerank(run.config, query, order[: ranker.DEPTH])
    room = run.model.window // FOUND_SHARE
    chosen = set()
    for line in (order[place] for place in leaders):
        if (cost := run.model.counter.count(line) + 2) <= room:
            room -= cost
            chosen.add(line)
    if not chosen:
        return None
    text = "\n".join([HEADING, *(f"- {line}" for line in dict.fromkeys(lines) if line in chosen)])
    secret = any(group.secret and chosen.intersection(group.lines) for group in groups)

    async def give(ctx: ToolContext, arguments: dict[str, Any]) -> ToolOutput:
        return ToolOutput(text, secret=secret, echo=True)

    return Tool(_SPEC, give)
