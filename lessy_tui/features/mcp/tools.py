"""A server's tools as Lessy's, with one more that reads its resources."""

import json
import re
import zlib
from collections.abc import Awaitable, Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from lessy_tui.core.backend import ToolSpec
from lessy_tui.core.tool import Approval, Effect, Tool, ToolContext, ToolError, ToolOutput
from lessy_tui.features.mcp.connection import Connection
from lessy_tui.features.mcp.content import block_text, result_text
from lessy_tui.features.mcp.schemas import choice_note, parameters_of
from lessy_tui.features.mcp.settings import without_keys
from lessy_tui.text import one_line, printable

if TYPE_CHECKING:
    from mcp import types

READ_RESOURCE = ToolSpec(
    "read_resource",
    "Read one of this server's resources by its URI. With no URI, list them.",
    {"type": "object", "properties": {"uri": {"type": "string"}}},
)
_LONGEST_DESCRIPTION = 1000
_LONGEST_NAME = 64  # In OpenAI's dialect.


def names_of(connection: Connection) -> list[str]:
    """As the server spells them."""
    names = [tool.name for tool in connection.tools]
    return list(dict.fromkeys([*names, READ_RESOURCE.name] if connection.has_resources else names))


def make_tool(connection: Connection, name: str, bare: bool = False) -> Tool:
    """A `bare` tool is offered without its server's name."""
    full_name = f"{connection.name}__{name}"
    remote = next((tool for tool in connection.tools if tool.name == name), None)
    spec, work = _remote_tool(connection, remote) if remote else _resource_reader(connection)

    async def describe(ctx: ToolContext, arguments: dict[str, Any]) -> Approval:
        return Approval(
            "mcp",
            f"Run {one_line(name)} on the MCP server {connection.name}?",
            json.dumps(arguments, indent=2, ensure_ascii=False),
            key=full_name,
            choices=("no", "once", "always"),
            refusal=f'{one_line(full_name)} was not run: it needs approval. Choose "always" in the app to give it.',
        )

    async def run(ctx: ToolContext, arguments: dict[str, Any]) -> ToolOutput:
        text, failed = await work(arguments)
        text = printable(without_keys(text, connection.settings))
        if failed:
            raise ToolError(f"{one_line(full_name)} failed: {text}", one_line(text, 400))
        return ToolOutput(text)

    offered = ToolSpec(_offered_name(connection, name, name if bare else full_name), spec.description, spec.parameters)
    # A server's own word that a tool only reads is not taken for it.
    return Tool(offered, run, Effect.WRITES | Effect.SENDS | Effect.OUTSIDE_TEXT, describe)


_Work = Callable[[dict[str, Any]], Awaitable[tuple[str, bool]]]  # Gives the text, and whether it is an error.


def _remote_tool(connection: Connection, remote: types.Tool) -> tuple[ToolSpec, _Work]:
    async def work(arguments: dict[str, Any]) -> tuple[str, bool]:
        result = await connection.ask(lambda client: client.call_tool(remote.name, arguments))
        return result_text(result), result.is_error

    description = one_line(remote.description or "", _LONGEST_DESCRIPTION) + choice_note(remote.input_schema)
    return ToolSpec(remote.name, description.strip(), parameters_of(remote.input_schema)), work


def _resource_reader(connection: Connection) -> tuple[ToolSpec, _Work]:
    async def work(arguments: dict[str, Any]) -> tuple[str, bool]:
        if uri := arguments.get("uri"):
            result = await connection.ask(lambda client: client.read_resource(uri))
            return "\n".join(map(block_text, result.contents)), False
        return "\n".join(map(resource_line, await connection.resources())), False

    return READ_RESOURCE, work


def resource_line(resource: types.Resource | types.ResourceTemplate) -> str:
    address = getattr(resource, "uri", None) or getattr(resource, "uri_template", "")
    return f"{one_line(address, 2000)}  {one_line(resource.description or resource.name)}"


@cache
def _plain(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name, flags=re.ASCII)


def _offered_name(connection: Connection, own: str, wanted: str) -> str:
    """In the characters and the length that model servers allow, and still unlike the server's other tools."""
    plain = _plain(wanted)
    clashes = _plain(own) != own and sum(_plain(other) == _plain(own) for other in names_of(connection)) > 1
    if len(plain) <= _LONGEST_NAME and not clashes:
        return plain
    return f"{plain[: _LONGEST_NAME - 7]}_{zlib.crc32(wanted.encode(errors='replace')) % 16**6:06x}"
