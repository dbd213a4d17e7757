"""The turn of a step that plans encounters: the model chooses monsters, and the rules have the last word."""

import asyncio
import json
from typing import Any

from lessy_tui.core import events as ev
from lessy_tui.core.ask import Ask, Decision
from lessy_tui.core.backend import Message
from lessy_tui.core.loop import Loop
from lessy_tui.errors import LessyError
from lessy_tui.features.dnd import names
from lessy_tui.features.dnd.api import Listed, Srd
from lessy_tui.features.dnd.difficulty import HIGHEST_LEVEL, RATINGS, Party, xp_of
from lessy_tui.features.dnd.encounters import MOST_CHARACTERS, MOST_ENCOUNTERS, STATE_KEY, Plan

LARGEST_GROUP = 8
USUAL_GROUP = 4  # A monster of which it takes more to make a fight is not offered.
SENT_BACK = 2  # Times.

WHO_PLAYS = (
    "Read a request for a D&D adventure. Reply in JSON with the number of player characters, their levels and the "
    "number of fights. Where it does not say, take 4 characters, level 3 and 3 fights."
)
_EXAMPLES = (
    ("A heist in a desert city, 800 words, for five level 7 players", {"characters": 5, "levels": [7], "fights": 3}),
    ("Something with pirates and two battles", {"characters": 4, "levels": [3], "fights": 2}),
    ("A crypt for a level 4 cleric and a level 5 rogue", {"characters": 2, "levels": [4, 5], "fights": 3}),
)
CHOOSE = (
    "These monsters suit {party}:\n{menu}\n\n"
    "Plan {fights} different fights, from monsters that belong in the setting.{named} Give each the title of its "
    "scene. Where a fight has two kinds of monster, use fewer of each. Reply with JSON on one line: "
    '{{"encounters": [{{"title": "...", "monsters": [{{"name": "...", "count": 2}}]}}]}}'
)
NAMED = " The request names these, so use them: {}."
AGAIN = " Your last plan was sent back. Change the deadly fights, and keep the others."


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _list(items: dict[str, Any], most: int) -> dict[str, Any]:
    return {"type": "array", "items": items, "minItems": 1, "maxItems": most}


def _up_to(most: int) -> dict[str, Any]:
    return {"type": "integer", "minimum": 1, "maximum": most}


async def lead(loop: Loop) -> Decision:
    srd = Srd(loop.run.config.dnd.url)
    await srd.listing("monsters")  # If the API is down, say so before the model is put to work.
    party, fights = await _party(loop)
    menu = await _menu(srd, party)
    plan = await _plan(loop, srd, party, menu, fights)
    return Decision("answer", "\n\n".join([plan.table(), *await _too_strong(srd, party, loop.run.request)]))


async def _party(loop: Loop) -> tuple[Party, int]:
    """And the number of fights. The model sees the request alone, since a setting is full of other numbers."""
    levels = _list(_up_to(HIGHEST_LEVEL), MOST_CHARACTERS)
    schema = _object(characters=_up_to(99), levels=levels, fights=_up_to(MOST_ENCOUNTERS))
    messages = [Message("system", WHO_PLAYS)]
    for request, answer in _EXAMPLES:
        messages += [Message("user", request), Message("assistant", json.dumps(answer))]
    messages.append(Message("user", loop.run.request[:2000]))
    ask = Ask("decide", schema=schema, messages=tuple(messages), max_tokens=100, options={"temperature": 0})
    reply = (await loop.ask(ask, retries=0)).data
    if reply is None or reply["characters"] > MOST_CHARACTERS:
        raise LessyError(f'Say who plays, as in "three characters of level 2". The most is {MOST_CHARACTERS}.')
    if len(reply["levels"]) == reply["characters"]:
        return Party(reply["levels"]), reply["fights"]
    return Party([min(reply["levels"])] * reply["characters"]), reply["fights"]


def _fair_counts(party: Party, rating: float) -> list[int]:
    """How many monsters of that rating make a fight that is neither trivial nor deadly."""
    counts = range(1, LARGEST_GROUP + 1)
    return [count for count in counts if party.difficulty([xp_of(rating)] * count) not in ("trivial", "deadly")]


async def _menu(srd: Srd, party: Party) -> dict[float, list[str]]:
    ratings = [rating for rating in RATINGS if any(count <= USUAL_GROUP for count in _fair_counts(party, rating))][-6:]
    listings = await asyncio.gather(*(srd.listing("monsters", {"challenge_rating": f"{each:g}"}) for each in ratings))
    menu = {rating: [each.name for each in found] for rating, found in zip(ratings, listings, strict=True) if found}
    if not menu:
        raise LessyError(f"The D&D API lists no monster for {party.describe()}. Check dnd.url in config.yaml.")
    return menu


def _written(party: Party, menu: dict[float, list[str]]) -> str:
    lines = []
    for rating, monsters in menu.items():
        counts = _fair_counts(party, rating)
        span = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else f"Only {counts[0]}"
        lines.append(f"{span} in a fight: {'; '.join(monsters)}")
    return "\n".join(lines)


async def _plan(loop: Loop, srd: Srd, party: Party, menu: dict[float, list[str]], fights: int) -> Plan:
    offered = [name for each in menu.values() for name in each]
    group = _object(name={"enum": offered}, count=_up_to(LARGEST_GROUP))
    schema = _object(encounters=_list(_object(title={"type": "string"}, monsters=_list(group, 2)), fights))
    wanted = "; ".join(each.name for each in await _named(srd, loop.run.request) if each.name in offered)
    named = NAMED.format(wanted) if wanted else ""
    question = CHOOSE.format(party=party.describe(), menu=_written(party, menu), fights=fights, named=named)
    plan = None
    for _ in range(1 + SENT_BACK):
        reply = await loop.decide(question + (AGAIN if plan else ""), schema, 100 + 150 * fights)
        if reply is None:
            break
        before, plan = plan, await Plan.stored(srd, {"party_levels": list(party.levels), **reply})
        for encounter in plan.encounters:  # A small model takes two of anything.
            plan.fill_out(encounter, LARGEST_GROUP)
        if plan == before:
            break
        if await _submit(loop, plan):
            return plan
    if plan is None:
        raise LessyError(f"{loop.run.model.name} gave no usable plan of encounters. Try again, or try another model.")
    for encounter in plan.deadly:
        plan.thin_out(encounter)
        loop.run.store(ev.Notice(f'"{encounter.title}" stayed deadly, so Lessy cut it to {plan.roster(encounter)}.'))
    if not await _submit(loop, plan):
        raise LessyError(f"No plan was found that {party.describe()} can survive.")
    return plan


async def _submit(loop: Loop, plan: Plan) -> bool:
    (result,) = await loop.call((loop.run.tools["plan_encounters"], plan.arguments()))
    if not result.ok:
        raise LessyError(result.text)
    return bool(result.state.get(STATE_KEY))


async def _named(srd: Srd, request: str) -> list[Listed]:
    mentions = names.mentioned(request, await srd.listing("monsters"))
    return list(dict.fromkeys(mention.entry for mention in mentions if mention.likeness == 1))


async def _too_strong(srd: Srd, party: Party, request: str) -> list[str]:
    """Says why a monster that the user named is missing."""
    lines = []
    for monster in await _named(srd, request):
        rating = (await srd.entry(monster)).get("challenge_rating")
        if rating in RATINGS and party.difficulty([xp_of(rating)]) == "deadly":
            lines.append(f"{monster.name} is in no fight, since one alone is deadly for this party.")
    return lines
