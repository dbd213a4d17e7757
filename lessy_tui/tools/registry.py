"""Finds a tool by name among the built-in ones, the user's own and those of MCP servers."""

import difflib
import importlib
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from lessy_tui.config import Config
from lessy_tui.errors import LessyError
from lessy_tui.harness.tool import Tool
from lessy_tui.suggest import did_you_mean, same_name
from lessy_tui.tools.own import OwnTools

if TYPE_CHECKING:
    from lessy_tui.tools.mcp_servers import McpServers

BUILT_IN = {
    "web_search": "web_search",
    "web_fetch": "web_fetch",
    "read_rss_feed": "feeds",
    "dnd5eapi": "dnd",
    "read_file": "project_files",
    "list_files": "project_files",
    "grep_files": "project_files",
    "local_document_search": "library",
    "local_document_sources": "library",
    "local_document_get": "library",
    "deck_of_cards": "deck",
    "roll_dice": "dice",
    "remember": "memory",
    "recall": "memory",
}
"""Each tool, and the file that is imported when it is first needed."""


class Registry:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._own = OwnTools()
        self._mcp: McpServers | None = None

    def names(self) -> list[str]:
        """The tools that are known without running a file or starting a server."""
        return list(dict.fromkeys([*BUILT_IN, *self._own.names()]))

    def problems(self) -> list[str]:
        """One for each of the user's tool files that is not valid Python."""
        return self._own.problems()

    def find_name(self, name: str) -> str:
        """The tool's own spelling of `name`. Raises LessyError, with a suggestion, if nothing can provide it."""
        if name in BUILT_IN:
            return name
        names = self.names()
        if found := same_name(name, names):
            return found
        if server := same_name(name, self._config.mcp_servers):
            return server
        # A server may have a tool of any name, but a near miss of a known one is far more likely a slip.
        is_slip = re.search(r"[\s,;]", name) or difflib.get_close_matches(name, names, 1, 0.9)
        if self._config.mcp_servers and not is_slip:
            from lessy_tui.tools.mcp_servers import may_provide

            if may_provide(self._config, name):
                return name
        hint = did_you_mean(name, [*names, *self._config.mcp_servers]) or " `lessy tool` lists the tools."
        raise LessyError(" ".join([f"There is no tool `{name}`.{hint}", *self.problems()]))

    def at_hand(self, names: Sequence[str]) -> list[Tool]:
        return [getattr(importlib.import_module(f"lessy_tui.tools.{BUILT_IN[n]}"), n) for n in names if n in BUILT_IN]

    async def resolve(self, names: Sequence[str]) -> tuple[list[Tool], list[str]]:
        tools: dict[str, Tool] = {}
        problems: list[str] = []
        remote: list[str] = []
        for wanted in names:
            try:
                name = self.find_name(wanted)
                if name in BUILT_IN:
                    (tools[name],) = self.at_hand([name])
                elif name in self._own.names():
                    tools[name] = await self._own.load(name)
                else:
                    remote.append(name)
            except LessyError as error:
                problems.append(str(error))
        if remote:
            from lessy_tui.tools.mcp_servers import McpServers

            self._mcp = self._mcp or McpServers(self._config)
            found, failures = await self._mcp.tools(remote)
            for tool in found:
                tools.setdefault(tool.spec.name, tool)
            problems += failures
        return list(tools.values()), problems

    async def close(self) -> None:
        await self._own.close()
        if self._mcp:
            await self._mcp.close()
