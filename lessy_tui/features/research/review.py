"""Hands a checking step what the earlier steps of its pipeline read."""

from typing import Any

from lessy_tui.core.backend import ToolSpec
from lessy_tui.core.run import Run
from lessy_tui.core.tool import Effect, Tool, ToolContext, ToolError, ToolOutput

NAME = "earlier_sources"


def earlier_sources(run: Run) -> Tool:
    """All of it, to be cut to the passages that bear on the last answer."""

    async def read(ctx: ToolContext, arguments: dict[str, Any]) -> ToolOutput:
        history, user = run.history, run.turn.user
        start = next((step.seq for step in reversed(history.steps) if step.index == 0 and step.status == "started"), 0)
        results = {
            result.seen: result
            for turn, _ in history.visible(user, start)
            for result in turn.results
            if result.sources and result.name != NAME
        }
        if not results:
            raise ToolError("No earlier step read a source.")
        sources = list({source.ref: source for result in results.values() for source in result.sources}.values())
        return ToolOutput("\n\n".join(["Sources that were read:", *results]), sources, focus=history.last_answer(user))

    return Tool(ToolSpec(NAME, "", {}), read, Effect.OUTSIDE_TEXT)
