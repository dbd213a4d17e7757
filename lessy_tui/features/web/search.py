"""The `web_search` tool."""

from typing import Any

from lessy_tui.core.define import tool
from lessy_tui.core.tool import Approval, Effect, ToolContext, ToolError, ToolOutput


async def _may_search(ctx: ToolContext, arguments: dict[str, Any]) -> Approval | None:
    from lessy_tui.features.web.search_results import short_query

    if ctx.config.web.searxng_url:
        return None
    return Approval(
        "search",
        "Send search queries to outside engines?",
        f"The first query is: {short_query(str(arguments.get('query', '')))}\n"
        "Queries go to public engines such as DuckDuckGo. "
        "To use a SearXNG of your own, set web.searxng_url in config.yaml.",
        key="ddgs",
        choices=("no", "once", "always"),
        asked_once=True,
        refusal="The search was not sent: outside engines were not approved. "
        "Approve them in the app, or set web.searxng_url in config.yaml.",
        brief="Search is not available now.",
    )


@tool(Effect.SENDS | Effect.OUTSIDE_TEXT, describe=_may_search, role="search")
async def web_search(ctx: ToolContext, query: str, max_results: int | None = None) -> ToolOutput:
    """Search the web. Returns the best passages of the top pages."""
    from lessy_tui.features.web.search_engines import outside_engines, searxng
    from lessy_tui.features.web.search_results import results_output, short_query

    if not (query := short_query(query)):
        raise ToolError("The query is empty.")
    own_server = ctx.config.web.searxng_url
    found = await (searxng(own_server, query) if own_server else outside_engines(query))
    return await results_output(ctx, found, query, max_results if max_results and max_results > 0 else None)
