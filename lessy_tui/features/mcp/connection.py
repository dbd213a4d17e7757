"""One MCP server: started on first use, started again after it has died, and able to say why it did."""

import asyncio
import importlib
import os
import shlex
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import TYPE_CHECKING, Any, TextIO

from lessy_tui.core.tool import ToolError
from lessy_tui.features.mcp.settings import without_keys
from lessy_tui.settings.config import McpServer
from lessy_tui.text import one_line

if TYPE_CHECKING:
    from mcp import Client, types
    from mcp.client.oauth import Challenge

START_SECONDS = 60
CALL_SECONDS = 300
GLANCE_SECONDS = 3  # For finding out whether there are resources.
_MOST_PAGES = 50


class Connection:
    def __init__(self, name: str, settings: McpServer) -> None:
        self.name = name
        self.settings = settings
        self.tools: list[types.Tool] = []
        self.has_resources = False
        self.has_listed = False
        self.challenge: Challenge | None = None  # What the server last said about signing in.
        self._client: Client | None = None
        self._owner: asyncio.Task[None] | None = None
        self._settled = asyncio.Event()
        self._failure = ""
        self._status = ""
        self._stderr: TextIO | None = None

    async def start(self) -> Client:
        if self._owner is None or self._owner.done():
            self._settled.clear()
            self._owner = asyncio.create_task(self._hold())
        await self._settled.wait()
        if self._client is None:
            raise ToolError(
                f"The MCP server `{self.name}` did not start: {self._failure}", "The tool is not available."
            )
        return self._client

    async def ask[T](self, request: Callable[[Client], Awaitable[T]]) -> T:
        client = await self.start()
        try:
            return await asyncio.wait_for(request(client), CALL_SECONDS)
        except Exception as error:
            from mcp import MCPError, types

            cause = self._why(error, CALL_SECONDS)
            if isinstance(error, MCPError) and error.code != types.CONNECTION_CLOSED and not self._status:
                said = one_line(without_keys(str(error), self.settings), 300)
                raise ToolError(f"The MCP server `{self.name}` refused the call: {cause}", said) from error
            await self.close()
            raise ToolError(f"The MCP server `{self.name}` failed: {cause}", "The tool is not available.") from error

    async def resources(self) -> list[types.Resource | types.ResourceTemplate]:
        return await self.ask(_resources)

    async def prompts(self) -> list[types.Prompt]:
        async def request(client: Client) -> list[Any]:
            return await _all_pages(client.list_prompts, "prompts") if client.server_capabilities.prompts else []

        return await self.ask(request)

    async def close(self) -> None:
        if owner := self._owner:
            if not owner.cancelling():
                owner.cancel()
            await asyncio.wait([owner])

    async def _hold(self) -> None:
        """The SDK wants a connection to be opened and closed by one task."""
        self._failure, self._status = "it was stopped.", ""
        with tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace") as self._stderr:
            try:
                transports = await asyncio.to_thread(importlib.import_module, "lessy_tui.features.mcp.transports")
                async with AsyncExitStack() as stack:
                    async with asyncio.timeout(START_SECONDS):
                        client = await transports.connect(self.settings, stack, self._stderr, self._note_status)
                        await self._list(client)
                    self._client = client
                    self._settled.set()
                    await asyncio.Event().wait()
            except Exception as error:
                self._failure = self._why(error, START_SECONDS)
            finally:
                self._client = None
                self._settled.set()

    async def _list(self, client: Client) -> None:
        self.tools = await _all_pages(client.list_tools, "tools")
        with suppress(Exception):  # Whatever is wrong with its resources, its tools may still work.
            self.has_resources = bool(await asyncio.wait_for(_resources(client, pages=1), GLANCE_SECONDS))
        self.has_listed = True

    def _note_status(self, status: str) -> None:
        self._status = status

    def _why(self, error: BaseException, seconds: int) -> str:
        from mcp.client.oauth import AuthorizationRequiredError

        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, AuthorizationRequiredError):
            self.challenge = error.challenge
            return (
                f"it wants you to sign in ({self._status or 'HTTP 401'}). "
                f"Run `lessy mcp {shlex.quote(self.name)} login`, or put its key in `headers`."
            )
        cause = f"no answer in {seconds} s" if isinstance(error, TimeoutError) else str(error) or type(error).__name__
        cause = cause.rstrip(".") + (f" ({self._status})." if self._status else ".")
        if last_lines := self._last_lines():
            cause += f" Its last words: {' '.join(last_lines)[-400:]}"
        return one_line(without_keys(cause, self.settings), 700)

    def _last_lines(self) -> list[str]:
        if self._stderr is None or self._stderr.closed:
            return []
        self._stderr.seek(max(0, self._stderr.seek(0, os.SEEK_END) - 4000))
        return without_keys(self._stderr.read(), self.settings).strip().splitlines()[-3:]


async def _resources(client: Client, pages: int = _MOST_PAGES) -> list[Any]:
    if not client.server_capabilities.resources:
        return []
    fixed = await _all_pages(client.list_resources, "resources", pages)
    return fixed + await _all_pages(client.list_resource_templates, "resource_templates", pages)


async def _all_pages(request: Callable[..., Awaitable[Any]], field: str, pages: int = _MOST_PAGES) -> list[Any]:
    """A server that lacks the method has none."""
    from mcp import MCPError, types

    items: list[Any] = []
    cursors: list[str | None] = [None]
    while len(cursors) <= pages:
        try:
            page = await request(cursor=cursors[-1])
        except MCPError as error:
            if error.code != types.METHOD_NOT_FOUND:
                raise
            break
        items += getattr(page, field)
        if not page.next_cursor or page.next_cursor in cursors:
            break
        cursors.append(page.next_cursor)
    return items
