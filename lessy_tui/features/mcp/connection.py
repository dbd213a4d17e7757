"""One MCP server: started on first use, started again after it has died, and able to say why it did."""

import asyncio
import importlib
import os
import re
import sys
import tempfile
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO
from urllib.parse import parse_qsl, urlsplit

from lessy_tui.core.tool import ToolError
from lessy_tui.settings.config import McpServer
from lessy_tui.text import one_line

if TYPE_CHECKING:
    from mcp import Client, types

START_SECONDS = 60
CALL_SECONDS = 300
_MOST_PAGES = 50
_NAMES_A_KEY = re.compile("key|token|secret|pass|auth|cred|cookie|session", re.IGNORECASE)
_TETHER = Path(__file__).with_name("tether.py")


def _expanded(value: str) -> str:
    def variable(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise ValueError(f"the environment variable {found[1]} is not set")
        return os.environ[found[1]]

    return re.sub(r"\$\{(\w+)\}", variable, value)


class Connection:
    def __init__(self, name: str, settings: McpServer) -> None:
        self.name = name
        self.tools: list[types.Tool] = []
        self._settings = settings
        self._client: Client | None = None
        self._owner: asyncio.Task[None] | None = None
        self._settled = asyncio.Event()
        self._failure = ""
        self._refusal = ""
        self._stderr: TextIO | None = None

    async def start(self) -> "Client":
        if self._owner is None or self._owner.done():
            self._settled.clear()
            self._owner = asyncio.create_task(self._hold())
        await self._settled.wait()
        if self._client is None:
            raise ToolError(
                f"The MCP server `{self.name}` did not start: {self._failure}", "The tool is not available."
            )
        return self._client

    async def call(self, tool: str, arguments: dict[str, Any]) -> "types.CallToolResult":
        client = await self.start()
        try:
            return await asyncio.wait_for(client.call_tool(tool, arguments), CALL_SECONDS)
        except Exception as error:
            from mcp import MCPError, types

            cause = self._why(error, CALL_SECONDS)
            if isinstance(error, MCPError) and error.code != types.CONNECTION_CLOSED and not self._refusal:
                raise ToolError(
                    f"The MCP server `{self.name}` refused the call: {cause}", "The call failed."
                ) from error
            await self.close()
            raise ToolError(f"The MCP server `{self.name}` failed: {cause}", "The tool is not available.") from error

    async def close(self) -> None:
        if owner := self._owner:
            if not owner.cancelling():
                owner.cancel()
            await asyncio.wait([owner])

    async def _hold(self) -> None:
        """The SDK wants a connection to be opened and closed by one task."""
        self._failure, self._refusal = "it was stopped.", ""
        with tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace") as self._stderr:
            try:
                await asyncio.to_thread(importlib.import_module, "mcp")
                async with AsyncExitStack() as stack:
                    async with asyncio.timeout(START_SECONDS):
                        client = await self._connect(stack, self._stderr)
                        self.tools = await _all_tools(client)
                    self._client = client
                    self._settled.set()
                    await asyncio.Event().wait()
            except Exception as error:
                self._failure = self._why(error, START_SECONDS)
            finally:
                self._client = None
                self._settled.set()

    async def _connect(self, stack: AsyncExitStack, stderr: TextIO) -> "Client":
        import httpx2
        from mcp import Client, StdioServerParameters, stdio_client
        from mcp.client.sse import sse_client
        from mcp.client.streamable_http import streamable_http_client

        settings = self._settings
        if settings.command:
            command = [os.path.expanduser(_expanded(word)) for word in (settings.command, *settings.args)]
            if os.name == "posix":  # On Windows the SDK ties the server to Lessy with a job object.
                command = [sys.executable, "-I", "-S", str(_TETHER), *command]
            parameters = StdioServerParameters(
                command=command[0],
                args=command[1:],
                env={name: _expanded(value) for name, value in settings.env.items()},
                cwd=settings.cwd and os.path.expanduser(settings.cwd),
            )
            return await stack.enter_async_context(Client(stdio_client(parameters, errlog=stderr)))
        if not settings.url:
            raise ValueError("its entry in config.yaml needs a `command` or a `url`")
        url, headers = _expanded(settings.url), {name: _expanded(value) for name, value in settings.headers.items()}
        if settings.type == "sse" or (not settings.type and urlsplit(url).path.rstrip("/").endswith("/sse")):
            return await stack.enter_async_context(Client(sse_client(url, headers)))

        async def note_refusal(response: httpx2.Response) -> None:
            if response.request.method == "POST":  # The SDK's own error leaves the status out.
                self._refusal = f"HTTP {response.status_code} {response.reason_phrase}" * (not response.is_success)

        timeout = httpx2.Timeout(CALL_SECONDS, connect=10)
        http = httpx2.AsyncClient(headers=headers, timeout=timeout, event_hooks={"response": [note_refusal]})
        await stack.enter_async_context(http)
        return await stack.enter_async_context(Client(streamable_http_client(url, http_client=http)))

    def _why(self, error: BaseException, seconds: int) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        cause = f"no answer in {seconds} s" if isinstance(error, TimeoutError) else str(error) or type(error).__name__
        cause = f"{cause.rstrip('.')}{self._refusal and f' ({self._refusal})'}."
        if self._stderr and not self._stderr.closed:
            self._stderr.seek(max(0, self._stderr.seek(0, os.SEEK_END) - 4000))
            if last_lines := self.without_keys(self._stderr.read()).strip().splitlines()[-3:]:
                cause += f" Its last words: {' '.join(last_lines)[-400:]}"
        return one_line(self.without_keys(cause), 700)

    def without_keys(self, text: str) -> str:
        """Servers repeat their settings in errors, and errors are stored."""
        settings, url = self._settings, urlsplit(self._settings.url or "")
        named = [*settings.env.items(), *settings.headers.items(), *parse_qsl(url.query), ("password", url.password)]
        named += ((each, each) for each in re.findall(r"\$\{\w+\}", " ".join([*settings.args, settings.url or ""])))
        values = [value for name, value in named if value and _NAMES_A_KEY.search(name)]
        for value in values:
            with suppress(ValueError):
                key = _expanded(value).rpartition(" ")[2]
                text = text.replace(key, "[key removed]") if len(key) >= 8 and not os.path.exists(key) else text
        return text


async def _all_tools(client: "Client") -> "list[types.Tool]":
    tools, cursor = [], None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return tools
