"""Plugs in the tools of the configured MCP servers."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lessy_tui.core.feature import Feature
from lessy_tui.core.tool import Tool

if TYPE_CHECKING:
    from lessy_tui.features.mcp.servers import McpServers


class Mcp(Feature):
    order = 90
    approval_kinds = ("mcp",)
    _servers: "McpServers | None" = None

    def tool_groups(self) -> list[str]:
        return list(self.config.mcp_servers)

    def may_provide(self, name: str) -> bool:
        if not self.config.mcp_servers:
            return False
        from lessy_tui.features.mcp.servers import may_provide

        return may_provide(self.config, name)

    async def load_tools(self, names: Sequence[str]) -> tuple[list[Tool], list[str]]:
        from lessy_tui.features.mcp.servers import McpServers

        self._servers = self._servers or McpServers(self.config)
        return await self._servers.tools(names)

    async def close(self) -> None:
        if self._servers:
            await self._servers.close()
