"""The `dnd5eapi` tool."""

from typing import Annotated

from lessy_tui.core.define import tool
from lessy_tui.core.tool import ToolContext, ToolOutput


@tool(role="lookup")
async def dnd5eapi(
    ctx: ToolContext,
    name: Annotated[str, "A monster, spell, item, class, condition or rule"] = "",
    collection: Annotated[str, "Such as monsters or spells; optional"] = "",
    challenge_rating: Annotated[float | str, "To list monsters: 3, 1/2 or 2-4"] = "",
    level: Annotated[int | None, "To list spells"] = None,
    school: Annotated[str, "To list spells"] = "",
) -> ToolOutput:
    """Look up D&D 5e rules and stat blocks."""
    from lessy_tui.features.dnd.api import Srd
    from lessy_tui.features.dnd.lookup import Filters, look_up

    return await look_up(Srd(ctx.config.dnd.url), name, collection, Filters(str(challenge_rating), level, school))
