"""The `web_fetch` tool."""

from typing import Annotated

from lessy_tui.harness.tool import ToolContext, ToolOutput
from lessy_tui.tools.define import tool


@tool(role="read", untrusted=True)
async def web_fetch(
    ctx: ToolContext,
    url: str,
    find: Annotated[str, "Words to look for in a long page"] = "",
    part: Annotated[int, "2, 3... for more of a long page"] = 1,
) -> ToolOutput:
    """Read a web page or PDF."""
    from lessy_tui.tools.web_pages import approved_url, read_page

    page = await read_page(ctx, await approved_url(ctx, url), find or ctx.request)
    output = page.output()
    output.focus, output.part = find, max(1, part)
    output.more = f"For more, call web_fetch with part={output.part + 1} or with other words in find."
    return output
