"""Plugs in the reading of a module's `new_items_from`."""

from typing import Any

from lessy_tui.core.ask import Decision
from lessy_tui.core.feature import Feature
from lessy_tui.core.loop import Loop
from lessy_tui.core.run import Run
from lessy_tui.core.tool import Tool
from lessy_tui.modules.seen_items import nothing_is_new

NOTHING_NEW = "Nothing is new since the last run."


class NewItems(Feature):
    order = 10

    async def gather(self, run: Run) -> list[tuple[Tool, dict[str, Any]]]:
        if not run.module.new_items_from or _is_follow_up(run):
            return []
        from lessy_tui.features.new_items.tool import new_items_tool

        pipeline = run.history.steps[-1].pipeline if run.turn.user.parent_run and not run.turn.user.depth else ""
        tool = new_items_tool(pipeline)
        return [(tool, {"url": url}) for url in dict.fromkeys(run.module.new_items_from)]

    async def strategy(self, loop: Loop) -> Decision | None:
        return Decision("answer", NOTHING_NEW) if nothing_is_new(loop.run.turn) else None


def _is_follow_up(run: Run) -> bool:
    """It is about the items that are already in the conversation."""
    user = run.turn.user
    return user.kind != "query" and any(turn.user.module == user.module for turn, _ in run.history.visible(user))
