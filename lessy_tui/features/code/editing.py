"""The tools that change the project's files."""

import asyncio
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from lessy_tui.core.define import Signature
from lessy_tui.core.tool import Approval, Effect, Tool, ToolContext, ToolError, ToolOutput
from lessy_tui.features.code.reading import digest, project, reading_approval, seen_key
from lessy_tui.text import printable

if TYPE_CHECKING:
    from lessy_tui.features.code.changes import Change


def _writing(planner: Callable[..., Change]) -> Tool:
    """A tool from a function that works out a change. The change that was approved is the one that is written."""
    signature = Signature(planner, skip=1)
    planned: dict[int, Change | ToolError] = {}  # By the call's context, from the question to the run.

    async def plan(ctx: ToolContext, arguments: dict[str, Any]) -> Change | ToolError:
        try:
            return await asyncio.to_thread(planner, ctx, **signature.convert(arguments))
        except ToolError as error:
            return ToolError(str(error), error.brief or printable(str(error)))

    async def describe(ctx: ToolContext, arguments: dict[str, Any]) -> Approval:
        change = planned[id(ctx)] = await plan(ctx, arguments)
        weakref.finalize(ctx, planned.pop, id(ctx), None)
        # Why it failed may quote the file.
        return reading_approval() if isinstance(change, ToolError) else change.approval

    async def run(ctx: ToolContext, arguments: dict[str, Any]) -> ToolOutput:
        from lessy_tui.features.code.checkpoints import Checkpoints, turn_name

        change = planned.pop(id(ctx), None) or await plan(ctx, arguments)
        if isinstance(change, ToolError):
            raise change
        Checkpoints(change.root).write(turn_name(ctx.events, ctx.run), change)
        return outcome(change)

    return Tool(signature.spec, run, Effect.WRITES, describe)


def outcome(change: Change) -> ToolOutput:
    added, removed = (sum(line.startswith(sign) for line in change.diff.split("\n")[2:]) for sign in "+-")
    text = f"{'Created' if change.before is None else 'Changed'} {change.name} (+{added} -{removed} lines)."
    return ToolOutput(printable(text), state={seen_key(change.path): digest(change.after)})


@_writing
def edit_file(ctx: ToolContext, path: str, old: Annotated[str, "Lines that occur once"], new: str) -> Any:
    """Replace `old` with `new` in a file."""
    from lessy_tui.features.code.changes import plan_edit

    return plan_edit(project(), ctx.events, path, old, new)


@_writing
def write_file(ctx: ToolContext, path: str, content: str) -> Any:
    """Create a file, or replace all of one that you have read."""
    from lessy_tui.features.code.changes import plan_write

    return plan_write(project(), ctx.events, path, content)
