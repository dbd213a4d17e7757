"""Plugs in the `delegate` tool, for a module that has `delegates`."""

from lessy_tui.core.feature import Feature
from lessy_tui.core.module import Module
from lessy_tui.core.tool import Tool


class Delegate(Feature):
    def module_tools(self, module: Module) -> list[Tool]:
        if not module.delegates:
            return []
        from lessy_tui.features.delegate.tool import delegate_tool

        return [delegate_tool(module.delegates)]
