"""The `delegate` tool."""

from typing import Any

from lessy_tui.core.backend import ToolSpec
from lessy_tui.core.tool import Effect, Tool, ToolContext, ToolError, ToolOutput
from lessy_tui.modules.files import DELEGATE
from lessy_tui.suggest import same_name

DESCRIPTION = "Hand a task to another module and get its answer. The modules: {}"
TASK = "What to do, with every name and fact that it needs. It sees nothing of this conversation"
CUT_OFF = "(This answer was cut off at its length limit.)"


def delegate_tool(delegates: list[str] | dict[str, str]) -> Tool:
    purposes = delegates if isinstance(delegates, dict) else dict.fromkeys(delegates, "")

    async def run(ctx: ToolContext, arguments: dict[str, Any]) -> ToolOutput:
        name, task = same_name(arguments["module"], purposes), arguments["task"].strip()
        if name is None:
            raise ToolError(f"{ctx.module.name} may hand tasks only to {', '.join(purposes)}.")
        if not task:
            raise ToolError("The task is empty.")
        if ctx.delegate is None:
            raise ToolError("A task can be handed on only during a turn.")
        # The other module is told no more than the user may see.
        answer = await ctx.delegate(name, ctx.public(task))
        text = f"{answer.shown}\n{CUT_OFF}" if answer.incomplete else answer.shown
        # As an echo, the answer cannot vouch for an address that either model composed.
        return ToolOutput(text, sources=list(answer.sources), focus=task, echo=True)

    listed = "; ".join(f"{name} ({purpose})" if purpose else name for name, purpose in purposes.items())
    properties = {"module": {"type": "string", "enum": list(purposes)}, "task": {"type": "string", "description": TASK}}
    parameters = {"type": "object", "properties": properties, "required": ["module", "task"]}
    # The other module's tools ask for their own approvals. They may change things, so tasks run one at a time.
    effects = Effect.CHANGES_STATE | Effect.OUTSIDE_TEXT
    return Tool(ToolSpec(DELEGATE, DESCRIPTION.format(listed), parameters), run, effects)
