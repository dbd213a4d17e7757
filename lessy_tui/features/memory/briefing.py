"""What a module is told of its memory, within a share of the window."""

from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Literal

from lessy_tui.core.run import Run, Section
from lessy_tui.features.memory.facts import facts_path, knows_the_user, read_facts
from lessy_tui.features.memory.sheets import all_sheets
from lessy_tui.features.memory.worlds import world_of

STANDING_SHARE = 6  # The system message gives memory a sixth of the window.
FOUND_SHARE = 16  # And a turn gives a sixteenth to what did not fit there.

ABOUT_THE_USER = "Saved notes about the user:"
OWN = "Notes saved in earlier sessions:"
WORLD = "What is true now in this world. It overrides anything said earlier:"
SHEETS = "The sheets, as they stand now:"
SECRETS = "Secrets that the players do not know. Act on them, but do not state them or admit them when asked:"


@dataclass
class Group:
    heading: str
    lines: list[str]  # Oldest first.
    counts_as: Literal["persona", "module"] = "module"
    secret: bool = False
    told: set[str] = field(default_factory=set)

    @property
    def left_out(self) -> list[str]:
        return [line for line in self.lines if line not in self.told]


def groups_for(run: Run) -> list[Group]:
    """Those that change least come first, for the server's cache."""
    module = run.module
    about_the_user = read_facts(facts_path(None)) if knows_the_user(module) else []
    known = set(about_the_user)
    own = [fact for fact in read_facts(facts_path(module)) if fact not in known]
    groups = [Group(ABOUT_THE_USER, about_the_user, "persona"), Group(OWN, own, "persona")]
    if world := world_of(module, run.history.state):
        if keeps_secrets(run):
            groups.append(Group(SECRETS, read_facts(world.secrets), secret=True))
        groups.append(Group(WORLD, read_facts(world.facts)))
        groups.append(Group(SHEETS, [sheet.describe() for sheet in all_sheets(world) if sheet.lines]))
    _choose(run, groups)
    return groups


def touches_the_world(run: Run) -> bool:
    """Whether the request shares a word with what its world has on record."""
    from lessy_tui.retrieval.words import terms

    records = [line for group in groups_for(run) if group.heading in (SECRETS, WORLD, SHEETS) for line in group.lines]
    return not set(terms(run.request)).isdisjoint(terms(" ".join(records)))


def keeps_secrets(run: Run) -> bool:
    """Another module in the same world, such as a player's helper, is not told them."""
    return "keep_secret" in run.module.allowed_tools or "keep_secret" in run.tools


def _choose(run: Run, groups: list[Group]) -> None:
    """The newest of each group in turn. The choice ignores the request, so the system message stays the same."""
    room = run.model.window // STANDING_SHARE
    full: set[str] = set()
    for row in zip_longest(*(reversed(group.lines) for group in groups)):
        for group, line in zip(groups, row, strict=True):
            if line is None or group.heading in full:
                continue
            cost = len(line.encode()) // 3 + 2  # The counter learns as it goes, which would shift the choice.
            if cost <= room:
                room -= cost
                group.told.add(line)
            elif group.told:
                full.add(group.heading)


def sections(run: Run) -> list[Section]:
    found = []
    for group in groups_for(run):
        if group.secret:  # Even with none yet, since the first is written before it is saved.
            found.append(Section("", secret=True))
        if told := [f"- {line}" for line in dict.fromkeys(group.lines) if line in group.told]:
            found.append(Section("\n".join([group.heading, *told]), group.counts_as, secret=group.secret))
    return found
