"""Plugs in the configured MCP servers: their tools, the `/mcp` command, and a warning when they crowd the window."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from lessy_tui.core import events as ev
from lessy_tui.core.feature import Command, CommandContext, CommandResult, Feature
from lessy_tui.core.run import Run
from lessy_tui.core.tool import Tool
from lessy_tui.text import counted

if TYPE_CHECKING:
    from lessy_tui.features.mcp.servers import McpServers

CROWDED = 0.2  # The share of the window from which tools get a warning.


class Mcp(Feature):
    order = 90
    approval_kinds = ("mcp",)
    _servers: McpServers | None = None

    def tool_groups(self) -> list[str]:
        return list(self.config.mcp_servers)

    def may_provide(self, name: str) -> bool:
        if not self.config.mcp_servers:
            return False
        from lessy_tui.features.mcp.servers import may_provide

        return may_provide(self.config, name)

    @property
    def servers(self) -> McpServers:
        from lessy_tui.features.mcp.servers import McpServers

        self._servers = self._servers or McpServers(self.config)
        return self._servers

    async def load_tools(self, names: Sequence[str]) -> tuple[list[Tool], list[str]]:
        return await self.servers.tools(names)

    async def before_turn(self, run: Run) -> None:
        if self._servers is None or not run.turn.user.text:
            return
        server_of = self._servers.server_of
        specs = [spec for spec in run.specs if spec.name in server_of]
        tokens = run.model.counter.tools(specs) if specs else 0
        if tokens <= CROWDED * run.model.window:
            return
        ((largest, _),) = Counter(server_of[spec.name] for spec in specs).most_common(1)
        start = f"{run.module.name} has {counted(len(specs), 'MCP tool')}, "
        if not any(isinstance(each, ev.Notice) and each.message.startswith(start) for each in run.recorder.log.events):
            advice = f"Keep those that you need with `/mcp {largest} pick NAMES`, or name them in allowed_tools."
            run.store(ev.Notice(f"{start}taking about {tokens / run.model.window:.0%} of the window. {advice}"))

    def commands(self) -> dict[str, Command]:
        if not self.config.mcp_servers:
            return {}
        return {"mcp": Command("MCP servers: pick tools, attach a resource or a prompt, sign in", self._command)}

    async def _command(self, context: CommandContext, words: str) -> CommandResult:
        from lessy_tui.features.mcp.commands import McpCommands, split_words

        return await McpCommands(self.servers).run(split_words(words))

    async def close(self) -> None:
        if self._servers:
            await self._servers.close()
