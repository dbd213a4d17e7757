"""The tools of the servers in `mcp_servers`, by the names that `allowed_tools` gives them."""

import asyncio
import json
import logging
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from lessy_tui.core.backend import ToolSpec
from lessy_tui.core.define import plain_schema
from lessy_tui.core.tool import Approval, Effect, Tool, ToolContext, ToolError, ToolOutput
from lessy_tui.features.mcp.connection import Connection
from lessy_tui.settings.config import Config
from lessy_tui.suggest import did_you_mean, same_name
from lessy_tui.text import one_line, printable

if TYPE_CHECKING:
    from mcp import types

_LONGEST_DESCRIPTION = 1000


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


class McpServers:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._connections = {name: Connection(name, settings) for name, settings in config.mcp_servers.items()}
        for logger in ("mcp", "client"):  # With no handler, the SDK's tracebacks would be printed over the app.
            logging.getLogger(logger).addHandler(logging.NullHandler())

    async def tools(self, names: Sequence[str]) -> tuple[list[Tool], list[str]]:
        """Starts the servers that `names` need. A bare tool name needs all of them, and keeps its bare form."""
        wanted = [_split(self._config, name) for name in names]
        needed = [
            each for each in self._connections.values() if any(server in (each.name, None) for server, _ in wanted)
        ]
        failures = dict(zip(needed, await asyncio.gather(*map(_failure_to_list, needed)), strict=True))
        tools: dict[tuple[str, str], Tool] = {}
        problems: list[str] = []
        for name, (server, pattern) in zip(names, wanted, strict=True):
            asked = [each for each in needed if server in (each.name, None)]
            offered = [(each, tool) for each in asked for tool in each.tools]
            found = [(each, tool) for each, tool in offered if fnmatchcase(tool.name.lower(), pattern.lower())]
            for each, tool in found:
                bare = server is None and len(found) == 1
                tools.setdefault((each.name, tool.name), _tool(each, tool, bare))
            if not found:
                hint = did_you_mean(pattern, [tool.name for _, tool in offered])
                problems += [failures[each] for each in asked if failures[each]] or [
                    f"There is no tool `{name}`.{hint}"
                ]
        return list(tools.values()), list(dict.fromkeys(problems))

    async def close(self) -> None:
        await asyncio.gather(*(connection.close() for connection in self._connections.values()))


async def _failure_to_list(connection: Connection) -> str:
    try:
        if not connection.tools:
            await connection.start()
    except ToolError as error:
        return str(error)
    return ""


def _tool(connection: Connection, remote: "types.Tool", bare: bool) -> Tool:
    full_name = f"{connection.name}__{remote.name}"

    async def describe(ctx: ToolContext, arguments: dict[str, Any]) -> Approval:
        return Approval(
            "mcp",
            f"Run {one_line(remote.name)} on the MCP server {connection.name}?",
            json.dumps(arguments, indent=2, ensure_ascii=False),
            key=full_name,
            choices=("no", "once", "always"),
            refusal=f'{one_line(full_name)} was not run: it needs approval. Choose "always" in the app to give it.',
        )

    async def run(ctx: ToolContext, arguments: dict[str, Any]) -> ToolOutput:
        result = await connection.call(remote.name, arguments)
        text = printable(connection.without_keys(_text(result)))
        if result.is_error:
            raise ToolError(f"{one_line(full_name)} failed: {text}", one_line(text, 160))
        return ToolOutput(text)

    spec = ToolSpec(
        re.sub(r"[^\w-]", "_", remote.name if bare else full_name, flags=re.ASCII),
        one_line(remote.description or "", _LONGEST_DESCRIPTION),
        {"type": "object", "properties": {}} | plain_schema(remote.input_schema),
    )
    # A server's own word that a tool only reads is not taken for it.
    return Tool(spec, run, Effect.WRITES | Effect.SENDS | Effect.OUTSIDE_TEXT, describe)


def _text(result: "types.CallToolResult") -> str:
    parts = []
    for block in result.content:
        inner = getattr(block, "resource", block)
        text = getattr(inner, "text", None)
        parts.append(str(getattr(inner, "uri", f"[{block.type} left out]")) if text is None else text)
    if not parts and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(parts) or "Done."
