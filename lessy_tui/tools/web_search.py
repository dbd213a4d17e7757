"""The `web_search` tool."""

from typing import Annotated

from lessy_tui.harness.tool import Approval, ToolContext, ToolError, ToolOutput
from lessy_tui.tools.define import tool


@tool(role="search", untrusted=True)
async def web_search(
    ctx: ToolContext, query: Annotated[str, "A few key words"], max_results: int | None = None
) -> ToolOutput:
    """Search the web."""
    from lessy_tui.tools.search_engines import UNAVAILABLE, outside_engines, searxng
    from lessy_tui.tools.search_results import results_output, short_query

    if not (query := short_query(query)):
        raise ToolError("The query is empty.", "The query is empty.")
    if ctx.config.web.searxng_url:
        found = await searxng(ctx.config.web.searxng_url, query)
    elif await ctx.approve(_outside_approval(query)):
        found = await outside_engines(query)
    else:
        raise ToolError(
            "The search was not sent: outside engines were not approved. "
            "Approve them in the app, or set web.searxng_url in config.yaml.",
            UNAVAILABLE,
        )
    return results_output(found, query, max_results if max_results and max_results > 0 else None)


def _outside_approval(query: str) -> Approval:
    detail = (
        f"The first query is: {query}\n"
        "Queries go to public engines such as DuckDuckGo, Brave and Google. "
        "To use a SearXNG of your own, set web.searxng_url in config.yaml."
    )
    return Approval("search", "Send search queries to outside engines?", detail, key="ddgs")
