"""The SDK's client for a server's settings: a process, streamable HTTP, or the older SSE."""

import os
import sys
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import urlsplit

import httpx2
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from lessy_tui.errors import LessyError
from lessy_tui.features.mcp.leniency import mend_replies
from lessy_tui.features.mcp.oauth import auth_for
from lessy_tui.features.mcp.settings import expanded
from lessy_tui.settings.config import McpServer

_TETHER = Path(__file__).with_name("tether.py")


async def connect(
    settings: McpServer, stack: AsyncExitStack, stderr: TextIO, note_status: Callable[[str], None]
) -> Client:
    """`note_status` is told the HTTP status of each request that fails, which the SDK's errors leave out."""
    if settings.command:
        transport: Any = stdio_client(_process(settings, settings.command), errlog=stderr)
    elif settings.url:
        transport = await _remote(settings, expanded(settings.url), stack, note_status)
    else:
        raise LessyError("its entry in config.yaml needs a `command` or a `url`")
    return await stack.enter_async_context(Client(transport, middleware=[mend_replies], validate_tool_results=False))


def _process(settings: McpServer, program: str) -> StdioServerParameters:
    command = [os.path.expanduser(expanded(word)) for word in (program, *settings.args)]
    if os.name == "posix":  # On Windows the SDK ties the server to Lessy with a job object.
        command = [sys.executable, "-I", "-S", str(_TETHER), *command]
    return StdioServerParameters(
        command=command[0],
        args=command[1:],
        env={name: expanded(value) for name, value in settings.env.items()},
        cwd=settings.cwd and os.path.expanduser(settings.cwd),
    )


async def _remote(settings: McpServer, url: str, stack: AsyncExitStack, note_status: Callable[[str], None]) -> Any:
    headers, auth = {name: expanded(value) for name, value in settings.headers.items()}, auth_for(settings)
    if settings.type == "sse" or (not settings.type and urlsplit(url).path.rstrip("/").endswith("/sse")):
        return sse_client(url, headers, auth=auth)

    async def note(response: httpx2.Response) -> None:
        if response.request.method == "POST":
            note_status("" if response.is_success else f"HTTP {response.status_code} {response.reason_phrase}")

    timeout = httpx2.Timeout(None, connect=10)  # Each request has a limit of its own.
    http = httpx2.AsyncClient(headers=headers, auth=auth, timeout=timeout, event_hooks={"response": [note]})
    return streamable_http_client(url, http_client=await stack.enter_async_context(http))
