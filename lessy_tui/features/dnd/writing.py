"""The turn of a step that writes an adventure: the model writes the prose, and Lessy adds every number."""

import re
from dataclasses import replace

from lessy_tui.core.ask import Ask, Decision
from lessy_tui.core.loop import Loop
from lessy_tui.errors import LessyError
from lessy_tui.features.dnd.api import Srd
from lessy_tui.features.dnd.claims import mentions
from lessy_tui.features.dnd.encounters import STATE_KEY, Encounter, Plan
from lessy_tui.features.dnd.proofreading import Proofreader
from lessy_tui.features.dnd.stat_block import CREDIT, literal, stat_block
from lessy_tui.retrieval.words import terms

WRITE = (
    "Now write it, with no tool calls. Each fight has a scene of its own, under its heading, with exactly these "
    "monsters:\n{}\nWrite no stat blocks and none of the monsters' numbers: they are added for you."
)
REPLY = "Now reply, with no tool calls. The stat block of each monster that you name is added for you."

_HEADING = re.compile(r"(?m)^(?:(#{1,6}) .+|\*\*[^*\n]+\*\*:?)[ \t]*$")
_WHOLE_FENCE = re.compile(r"\A```(?:markdown|md)?\n(.*?)(?:\n```\s*)?\Z", re.DOTALL)

Part = tuple[str, Encounter | None]


async def lead(loop: Loop) -> tuple[Decision, list[str]]:
    """The document, and a note for each correction."""
    run = loop.run
    (result,) = await loop.call((run.tools["stat_blocks"], {}))
    if not result.ok:
        raise LessyError(result.text)
    plan = await Plan.stored(Srd(run.config.dnd.url), run.history.state[STATE_KEY])
    is_whole = run.turn.user.kind == "query"  # As opposed to a follow-up.
    scenes = "\n".join(f"## {each.title}\n{_plain_roster(each)}" for each in plan.encounters)
    # Held back, since a wrong number that was streamed has been read.
    decision = await loop.ask(Ask("final", WRITE.format(scenes) if is_whole else REPLY, held=True))
    if decision.kind != "answer":
        return decision, []
    run.report("checking the numbers")
    proofreader = Proofreader(loop, plan)
    pieces = []
    for text, encounter in scenes_of(_WHOLE_FENCE.sub(r"\1", decision.text.strip()), plan):
        text = await proofreader.corrected(text, encounter)
        if encounter:
            heading, _, rest = text.partition("\n")
            text = f"{heading}\n\n{_summary(plan, encounter)}\n\n{rest.lstrip()}"
        pieces.append(text)
    prose = "".join(pieces).rstrip()
    if prose.count("```") % 2:  # Left open, it would swallow the blocks.
        prose += "\n```"
    document = "\n\n".join([prose, *_appendix(plan, prose, is_whole)])
    return replace(decision, text=document), list(dict.fromkeys(proofreader.notes))


def scenes_of(prose: str, plan: Plan) -> list[Part]:
    """`prose` in parts. One that starts with an encounter's heading comes with that encounter."""
    headings = list(_HEADING.finditer(prose))
    starts: dict[int, Encounter | None] = {0: None}
    taken: set[int] = set()
    for encounter in plan.encounters:
        title = set(terms(encounter.title))
        fitting = [each for each in headings if each.start() not in taken and title and title <= set(terms(each[0]))]
        fitting = [
            each for each in fitting if each is not headings[0]
        ] or fitting  # The first is the adventure's title.
        if not fitting:
            continue
        heading = fitting[0]
        taken.add(heading.start())
        starts[heading.start()] = encounter
        following = [each for each in headings if each.start() > heading.start() and _level(each) <= _level(heading)]
        if following:
            starts.setdefault(following[0].start(), None)
    places = sorted(starts)
    return [(prose[start:end], starts[start]) for start, end in zip(places, [*places[1:], len(prose)], strict=True)]


def _level(heading: re.Match[str]) -> int:
    return len(heading[1]) if heading[1] else 7


def _plain_roster(encounter: Encounter) -> str:
    return ", ".join(f"{count} {name}" for name, count in encounter.counts.items())


def _summary(plan: Plan, encounter: Encounter) -> str:
    xp = sum(plan.xp(encounter))
    return f"**{plan.difficulty(encounter).title()} encounter:** {literal(plan.roster(encounter))}. {xp:,} XP."


def _appendix(plan: Plan, prose: str, is_whole: bool) -> list[str]:
    shown = set(plan.monsters) if is_whole else {name for _, _, name in mentions(prose, list(plan.monsters))}
    if not shown:
        return []
    table = ["## Encounters", plan.table()] if is_whole else []
    return [*table, "## Stat blocks", *(stat_block(plan.monsters[name]) for name in sorted(shown)), CREDIT]
