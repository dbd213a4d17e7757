"""The tools of the servers in `mcp_servers`, by the names that `allowed_tools` gives them."""

import asyncio
import logging
from collections.abc import Sequence
from fnmatch import fnmatchcase

from lessy_tui.core.tool import Tool, ToolError
from lessy_tui.features.mcp.connection import Connection
from lessy_tui.features.mcp.tools import make_tool, names_of
from lessy_tui.settings.config import Config
from lessy_tui.suggest import did_you_mean, same_name


def _split(config: Config, name: str) -> tuple[str | None, str]:
    """The server that `name` points to, if it names one, and its pattern for tools."""
    if server := same_name(name, config.mcp_servers):
        return server, "*"
    prefix, _, pattern = name.removeprefix("mcp__").partition("__")
    server = same_name(prefix, config.mcp_servers) if pattern else None
    return (server, pattern) if server else (None, name)


def may_provide(config: Config, name: str) -> bool:
    """Only a running server can say whether it has a tool that is named without it."""
    return bool(config.mcp_servers) and (_split(config, name)[0] is not None or "__" not in name)


def matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name.lower(), pattern.lower())


class McpServers:
    def __init__(self, config: Config) -> None:
        self._config = config
        self.connections = {name: Connection(name, settings) for name, settings in config.mcp_servers.items()}
        self.picks = dict(config.mcp_tools)
        self.server_of: dict[str, str] = {}  # For each tool that has been offered, by the name that the model sees.
        for logger in ("mcp", "client"):  # With no handler, the SDK's tracebacks would be printed over the app.
            logging.getLogger(logger).addHandler(logging.NullHandler())

    def picked(self, connection: Connection) -> list[str]:
        """The tools that a module gets by naming the whole server."""
        patterns = self.picks.get(connection.name, ["*"])
        return [name for name in names_of(connection) if any(matches(name, pattern) for pattern in patterns)]

    async def tools(self, names: Sequence[str]) -> tuple[list[Tool], list[str]]:
        """Starts the servers that `names` need. A bare tool name needs all of them, and keeps its bare form."""
        wanted = [_split(self._config, name) for name in names]
        servers = {server for server, _ in wanted}
        needed = [each for each in self.connections.values() if each.name in servers or None in servers]
        failures = dict(zip(needed, await asyncio.gather(*map(failure_to_list, needed)), strict=True))
        tools: dict[tuple[str, str], Tool] = {}
        problems: list[str] = []
        for name, (server, pattern) in zip(names, wanted, strict=True):
            asked = [each for each in needed if server in (each.name, None)]
            found = [(each, tool) for each in asked for tool in self._matching(each, pattern)]
            for each, tool in found:
                made = tools.setdefault((each.name, tool), make_tool(each, tool, server is None and len(found) == 1))
                self.server_of[made.spec.name] = each.name
            if not found:
                problems += [failures[each] for each in asked if failures[each]] or [_no_tool(name, pattern, asked)]
        return list(tools.values()), list(dict.fromkeys(problems))

    def _matching(self, connection: Connection, pattern: str) -> list[str]:
        if pattern == "*":
            return self.picked(connection)
        return [name for name in names_of(connection) if matches(name, pattern)]

    async def close(self) -> None:
        await asyncio.gather(*(connection.close() for connection in self.connections.values()))


def _no_tool(name: str, pattern: str, asked: list[Connection]) -> str:
    offered = [tool for each in asked for tool in names_of(each)]
    if pattern == "*" and offered:
        return f"None of the tools of `{name}` matches its entry under mcp_tools in config.yaml."
    return f"There is no tool `{name}`.{did_you_mean(pattern, offered)}"


async def failure_to_list(connection: Connection) -> str:
    try:
        if not connection.has_listed:
            await connection.start()
    except ToolError as error:
        return str(error)
    return ""
