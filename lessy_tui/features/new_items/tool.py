"""Reads the new items of one feed. The harness calls this tool, and no model is offered it."""

import asyncio
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from lessy_tui.core.backend import ToolSpec
from lessy_tui.core.events import Source
from lessy_tui.core.tool import Effect, Tool, ToolContext, ToolError, ToolOutput
from lessy_tui.documents.download import Policy, download
from lessy_tui.documents.feed_text import Feed, Item, feed_in, feed_text
from lessy_tui.links import is_private_source, without_tracking
from lessy_tui.modules import seen_items
from lessy_tui.text import counted, one_line, printable


def new_items_tool(pipeline: str) -> Tool:
    async def read(ctx: ToolContext, arguments: dict[str, Any]) -> ToolOutput:
        url, hosts = arguments["url"], ctx.config.web.allow_hosts
        # A private address is one that the user has trusted the module with.
        fetched = await download(url, Policy(hosts, allow_private=is_private_source(url, hosts)))
        feed = await asyncio.to_thread(feed_in, fetched.body, fetched.charset)
        if feed is None:
            raise ToolError(f"{one_line(fetched.url)} is not an RSS, Atom or JSON feed.", "It is not a feed.")
        return _output(feed, fetched.url, seen_items.mark(pipeline, ctx.module.name, url), ctx.request)

    return Tool(ToolSpec("new_items", "", {}), read, Effect.OUTSIDE_TEXT)


def _mark(item: Item) -> str:
    """With its link, since some feeds give many items one id."""
    return seen_items.mark(item.id or item.title or item.markup, without_tracking(item.link))


def _output(feed: Feed, url: str, reader: str, request: str) -> ToolOutput:
    seen = set(seen_items.seen_by(reader))
    new = {mark: item for item in feed.items if (mark := _mark(item)) not in seen}
    name = one_line(feed.title, 120) or "Feed"

    def written(count: int) -> str:
        title, lines = feed_text(replace(feed, items=list(new.values())[:count]), url, request, None)
        return printable(f"New since the last run, in {title}\n{lines}") if count else f"{name} has no new items."

    def cut(fits: Callable[[str], bool]) -> str:
        """Whole items only. The rest stay new, so that none is passed over unread."""
        count = max(1, bisect_left(range(1, len(new) + 1), True, key=lambda count: not fits(written(count))))
        output.state[seen_items.STATE_KEY]["items"] = list(new)[:count]
        if left := max(0, len(new) - count):
            output.notice = f"{name}: {counted(left, 'new item')} did not fit, and will come in a later run."
        return written(min(count, len(new)))

    state = {seen_items.STATE_KEY: {"reader": reader, "items": list(new)}}
    output = ToolOutput(written(len(new)), sources=[Source(name, url)], state=state, cut=cut)
    return output
