"""The `web_fetch` tool."""

from typing import Annotated

from lessy_tui.core.define import tool
from lessy_tui.core.tool import Effect, ToolContext, ToolOutput
from lessy_tui.features.web.addresses import may_fetch


@tool(Effect.SENDS | Effect.OUTSIDE_TEXT, describe=may_fetch, role="read")
async def web_fetch(
    ctx: ToolContext,
    url: str,
    find: Annotated[str, "Words to look for in a long page"] = "",
    part: Annotated[int, "2, 3... for more of a long page"] = 1,
) -> ToolOutput:
    """Read a web page or PDF."""
    from lessy_tui.features.web.pages import page_output, read_page

    page = await read_page(ctx, url, find or ctx.request)
    output = page_output(page)
    output.focus, output.part = find, max(1, part)
    output.more = f"For more, call web_fetch with part={output.part + 1} or with other words in find."
    return output
