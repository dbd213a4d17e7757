"""Plugs in the `delegate` tool, for a module that has `delegates`."""

from lessy_tui.core import events as ev
from lessy_tui.core.feature import Feature
from lessy_tui.core.module import Module
from lessy_tui.core.run import Run, Section
from lessy_tui.core.tool import Tool, ToolOutput
from lessy_tui.modules.files import DELEGATE


class Delegate(Feature):
    def module_tools(self, module: Module) -> list[Tool]:
        if not module.delegates:
            return []
        from lessy_tui.features.delegate.tool import delegate_tool

        return [delegate_tool(module.delegates)]

    def context(self, run: Run) -> list[Section]:
        """A task from a module that keeps a secret may tell it in plain words, so the work on it is hidden too."""
        parent = run.history.runs.get(run.turn.user.parent_run) if run.turn.user.depth else None
        if parent and any(exchange.call.secret for exchange in parent.exchanges):
            return [Section("", secret=True)]
        return []

    async def after_tool(self, run: Run, tool: Tool, call: ev.ToolCall, output: ToolOutput) -> None:
        if call.name == DELEGATE and call.secret:
            output.secret = True
