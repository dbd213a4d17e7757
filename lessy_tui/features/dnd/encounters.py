"""A party's encounters, with each monster's entry from the API."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field

from lessy_tui.core.events import Source
from lessy_tui.core.tool import ToolError
from lessy_tui.features.dnd import names
from lessy_tui.features.dnd.api import Srd
from lessy_tui.features.dnd.blocks import Entry
from lessy_tui.features.dnd.difficulty import HIGHEST_LEVEL, Party
from lessy_tui.features.dnd.stat_block import is_complete, literal, monster_xp, rating_of
from lessy_tui.text import one_line

STATE_KEY = "encounters"
MOST_CHARACTERS = 12
MOST_ENCOUNTERS = 12
MOST_OF_A_KIND = 50


class GivenMonsters(BaseModel):
    name: str
    count: int = Field(1, ge=1, le=MOST_OF_A_KIND)


class GivenEncounter(BaseModel):
    title: str = ""
    monsters: list[GivenMonsters] = Field(min_length=1, max_length=10)


Levels = Annotated[list[Annotated[int, Field(ge=1, le=HIGHEST_LEVEL)]], Field(min_length=1, max_length=MOST_CHARACTERS)]
GivenEncounters = Annotated[list[GivenEncounter], Field(min_length=1, max_length=MOST_ENCOUNTERS)]


@dataclass
class Encounter:
    title: str
    counts: dict[str, int]  # By the monster's name.


@dataclass
class Plan:
    party: Party
    encounters: list[Encounter]
    monsters: dict[str, Entry]
    addresses: dict[str, str]

    @classmethod
    async def read(cls, srd: Srd, levels: list[int], given: list[GivenEncounter]) -> Plan:
        listing = await srd.listing("monsters")
        plan = cls(Party(levels), [], {}, {})
        for number, each in enumerate(given, 1):
            encounter = Encounter(one_line(each.title, 80) or f"Encounter {number}", {})
            for group in each.monsters:
                found = names.exact(group.name, listing)
                if not found:
                    similar = names.containing(group.name, listing)[:5] or names.closest(group.name, listing, 0.65)
                    hint = f" Similar: {'; '.join(entry.name for entry in similar)}." if similar else ""
                    raise ToolError(f'The SRD has no monster "{one_line(group.name, 60)}".{hint}')
                listed, monster = found[0], await srd.entry(found[0])
                if not is_complete(monster):
                    raise ToolError(f"The D&D API's entry for {listed.name} lacks its challenge rating or hit points.")
                plan.monsters[listed.name], plan.addresses[listed.name] = monster, srd.address(listed)
                encounter.counts[listed.name] = encounter.counts.get(listed.name, 0) + group.count
            plan.encounters.append(encounter)
        return plan

    @classmethod
    async def stored(cls, srd: Srd, arguments: dict[str, Any]) -> Plan:
        given = [GivenEncounter.model_validate(each) for each in arguments["encounters"]]
        return await cls.read(srd, arguments["party_levels"], given)

    def arguments(self) -> dict[str, Any]:
        """As `plan_encounters` takes it, and as the session's state keeps it."""
        encounters = [
            {"title": each.title, "monsters": [{"name": name, "count": count} for name, count in each.counts.items()]}
            for each in self.encounters
        ]
        return {"party_levels": list(self.party.levels), "encounters": encounters}

    @property
    def sources(self) -> list[Source]:
        return [Source(f"{name} (SRD)", address) for name, address in self.addresses.items()]

    def xp(self, encounter: Encounter) -> list[int]:
        return [monster_xp(self.monsters[name]) for name, count in encounter.counts.items() for _ in range(count)]

    def difficulty(self, encounter: Encounter) -> str:
        return self.party.difficulty(self.xp(encounter))

    @property
    def deadly(self) -> list[Encounter]:
        return [encounter for encounter in self.encounters if self.difficulty(encounter) == "deadly"]

    def thin_out(self, encounter: Encounter) -> None:
        """Take monsters away until it is not deadly: first from the largest group, and at last the weaker kinds."""
        counts = encounter.counts
        while self.difficulty(encounter) == "deadly" and sum(counts.values()) > 1:
            name = max(counts, key=lambda name: (counts[name], -monster_xp(self.monsters[name])))
            counts[name] -= 1
            if not counts[name]:
                del counts[name]

    def fill_out(self, encounter: Encounter, most: int) -> None:
        """Add to its strongest kind of monster, up to `most` of them, while it is trivial and would not be deadly."""
        counts = encounter.counts
        name = max(counts, key=lambda name: monster_xp(self.monsters[name]))
        while self.difficulty(encounter) == "trivial" and counts[name] < most:
            if self.party.difficulty([*self.xp(encounter), monster_xp(self.monsters[name])]) == "deadly":
                break
            counts[name] += 1

    def roster(self, encounter: Encounter) -> str:
        groups = encounter.counts.items()
        return ", ".join(f"{count} × {name} (CR {rating_of(self.monsters[name])})" for name, count in groups)

    def table(self) -> str:
        rows = ["| Encounter | Monsters | XP | Adjusted XP | Difficulty |", "|---|---|--:|--:|---|"]
        for each in self.encounters:
            xp = self.xp(each)
            cells = [literal(each.title), literal(self.roster(each)), f"{sum(xp):,}", f"{self.party.adjusted_xp(xp):,}"]
            rows.append(f"| {' | '.join(cells)} | {self.difficulty(each).title()} |")
        scale = f"For {self.party.describe()}, the thresholds in adjusted XP are: {self.party.describe_thresholds()}."
        return "\n".join([*rows, "", scale])
