"""The `web_fetch` tool."""

from typing import Annotated

from lessy_tui.core.define import tool
from lessy_tui.core.events import ToolCall
from lessy_tui.core.tool import Effect, Passage, ToolContext, ToolOutput
from lessy_tui.features.web.addresses import may_fetch
from lessy_tui.text import printable

FOUND = "The parts of the page that match. Leave out `find` to read all of it."


@tool(Effect.SENDS | Effect.OUTSIDE_TEXT, describe=may_fetch, role="read")
async def web_fetch(
    ctx: ToolContext, url: str, find: Annotated[str, "What to look for in it"] = "", part: int = 1
) -> ToolOutput:
    """Read a web page or PDF."""
    from lessy_tui.features.web.pages import page_output, read_page
    from lessy_tui.retrieval import evidence

    page = await read_page(ctx, url, find or ctx.request)
    output = page_output(page)
    # Small models fill in every argument, so a first read starts at the first part whatever they ask for.
    part = max(1, part) if not ctx.events or _times_called(ctx, url) > 1 else 1
    if find and not page.is_feed:
        best = await evidence.best_paragraphs(ctx.config, find, [(page.title, printable(page.text))])
        size = evidence.how_many(ctx.config.num_ctx)
        if len(best) > size:
            batch = sorted(best[(part - 1) * size : part * size], key=lambda paragraph: paragraph.start)
            passages = [Passage(output.sources[0], "\n\n".join(paragraph.text for paragraph in batch))]
            return ToolOutput(FOUND, passages=passages, focus=find)
    output.focus, output.part = find, part
    output.more = f"For more, call web_fetch with part={part + 1} or with other words in find."
    return output


def _times_called(ctx: ToolContext, url: str) -> int:
    calls = (event for event in ctx.events if isinstance(event, ToolCall) and event.verdict != "rejected")
    return sum(call.name == "web_fetch" and call.arguments.get("url") == url for call in calls)
