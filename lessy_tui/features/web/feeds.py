"""The `read_rss_feed` tool."""

from typing import Annotated

from lessy_tui.core.define import tool
from lessy_tui.core.tool import Effect, ToolContext, ToolError, ToolOutput
from lessy_tui.features.web.addresses import may_fetch
from lessy_tui.text import one_line


@tool(Effect.SENDS | Effect.OUTSIDE_TEXT, describe=may_fetch, role="read")
async def read_rss_feed(
    ctx: ToolContext, url: str, limit: Annotated[int | None, "Omit for all items"] = None
) -> ToolOutput:
    """List the items of an RSS, Atom or JSON feed."""
    from lessy_tui.features.web.pages import page_output, read_page

    limit = limit if limit and limit > 0 else None
    page = await read_page(ctx, url, ctx.request, limit)
    if page.feed_links:
        page = await read_page(ctx, page.feed_links[0], ctx.request, limit)
    if not page.is_feed:
        raise ToolError(
            f"{one_line(page.url)} is not a feed, and links to none. web_fetch reads pages.",
            "That address is a page, not a feed.",
        )
    return page_output(page)
