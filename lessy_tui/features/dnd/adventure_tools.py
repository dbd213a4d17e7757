"""`plan_encounters` rates encounters and keeps those that a party can survive. `stat_blocks` hands them to a writer."""

from typing import Annotated

from lessy_tui.core.define import tool
from lessy_tui.core.tool import Effect, ToolContext, ToolError, ToolOutput
from lessy_tui.features.dnd.api import Srd
from lessy_tui.features.dnd.blocks import SECTIONS, Entry
from lessy_tui.features.dnd.encounters import STATE_KEY, GivenEncounters, Levels, Plan
from lessy_tui.features.dnd.stat_block import DOCUMENT, LICENCE, kind_of


@tool(Effect.CHANGES_STATE)
async def plan_encounters(
    ctx: ToolContext, party_levels: Annotated[Levels, "One level for each character"], encounters: GivenEncounters
) -> ToolOutput:
    """Rate combat encounters by the D&D 5e rules. A deadly one is sent back."""
    plan = await Plan.read(Srd(ctx.config.dnd.url), party_levels, encounters)
    if not plan.deadly:
        return ToolOutput(plan.table(), sources=plan.sources, state={STATE_KEY: plan.arguments()})
    lines = []
    for encounter in plan.deadly:
        xp = plan.party.adjusted_xp(plan.xp(encounter))
        lines.append(f'"{encounter.title}" is deadly: {plan.roster(encounter)} make {xp:,} adjusted XP.')
    limit = plan.party.threshold("deadly")
    lines.append(f"Sent back. Stay under {limit:,} for {plan.party.describe()}, with fewer or weaker monsters.")
    return ToolOutput("\n".join(lines), state={STATE_KEY: None})


def _sketch(monster: Entry) -> str:
    """It has no numbers, so that the writer has none to copy wrongly."""
    abilities = [str(each.get("name")) for key in SECTIONS for each in monster.get(key) or []]
    return f"{monster['name']}: {kind_of(monster)}. {', '.join(abilities)}".strip()


@tool()
async def stat_blocks(ctx: ToolContext) -> ToolOutput:
    """The monsters of the planned encounters."""
    if not ctx.state.get(STATE_KEY):
        raise ToolError("No encounters are planned in this session. A step with plan_encounters must come first.")
    plan = await Plan.stored(Srd(ctx.config.dnd.url), ctx.state[STATE_KEY])
    return ToolOutput("\n".join(map(_sketch, plan.monsters.values())), sources=[*plan.sources, DOCUMENT, LICENCE])
