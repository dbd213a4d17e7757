"""Which addresses a model may fetch without asking."""

from typing import Any

from lessy_tui.core.tool import Approval, ToolContext
from lessy_tui.links import with_scheme
from lessy_tui.text import one_line


async def may_fetch(ctx: ToolContext, arguments: dict[str, Any]) -> Approval | None:
    """Comes before any lookup, since the name of a host can itself carry a message out."""
    from lessy_tui.documents.download import web_address

    url = with_scheme(str(arguments.get("url", "")))
    address = web_address(url)
    if ctx.module.allow_composed_urls or ctx.url_is_known(url):
        return None
    return Approval(
        "url",
        "Fetch an address that the model composed?",
        f"{address}\nThis address did not come from you, the module or a tool result.",
        refusal=f"{one_line(url)} was not fetched: the model composed this address, and it was not approved. "
        "Put it in your message, or set allow_composed_urls in the module.",
        brief="Only addresses from the user or from tool results can be fetched.",
    )
