"""Decides what a call of `dnd5eapi` asks for: one entry, a few, or a list."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from lessy_tui.core.events import Source
from lessy_tui.core.tool import ToolError, ToolOutput
from lessy_tui.features.dnd import names
from lessy_tui.features.dnd.api import UNAVAILABLE, Listed, Srd
from lessy_tui.features.dnd.blocks import describe
from lessy_tui.features.dnd.difficulty import RATINGS
from lessy_tui.text import one_line, printable

_MAIN = ("monsters", "spells", "conditions")
_OTHERS = (
    *("classes", "races", "magic-items", "equipment", "subclasses", "subraces", "backgrounds", "feats", "skills"),
    *("rule-sections", "features", "traits", "weapon-properties", "damage-types", "magic-schools", "languages"),
    *("alignments", "ability-scores", "equipment-categories", "rules", "proficiencies"),
)
_SYNONYMS = {"creature": "monsters", "weapon": "equipment", "armor": "equipment", "item": "magic-items"}
_SCHOOLS = "abjuration|conjuration|divination|enchantment|evocation|illusion|necromancy|transmutation"
_NUMBER = r"\d{1,2}/[1-9]|\d{0,2}\.\d{1,3}|\d{1,2}"
_SPAN = rf"({_NUMBER})(?: ?(?:-|–|to) ?({_NUMBER}))?"
_SEVERAL = re.compile(r"\b(?:and|or|vs|versus|than|against)\b|[,&]", re.IGNORECASE)
_MOST_BLOCKS = 3


@dataclass(frozen=True)
class Filters:
    challenge_rating: str = ""
    level: int | None = None
    school: str = ""

    @classmethod
    def within(cls, request: str) -> Filters:
        """As in "monsters of CR 3" and "2nd-level illusion spells"."""
        request = request.lower()
        rating = re.search(rf"\b(?:cr|challenge(?: rating)?)(?: of)? ?({_SPAN})", request)
        if rating or not re.search(r"\b(?:spells|cantrips)\b", request):
            return cls(rating[1] if rating else "")
        level = re.search(r"\blevel (\d)\b|\b(\d)(?:st|nd|rd|th)[- ]level|cantrips", request)
        school = re.search(_SCHOOLS, request)
        return cls("", int(level[1] or level[2] or 0) if level else None, school[0] if school else "")

    def query(self, collection: str | None) -> tuple[str, dict[str, str]]:
        """The collection that these filters apply to, and the API's parameters."""
        if self.challenge_rating.strip() and collection != "spells":
            return "monsters", {"challenge_rating": ",".join(f"{rating:g}" for rating in self._ratings())}
        given = {"level": "" if self.level is None else str(self.level), "school": self.school.strip().title()}
        return "spells", {key: value for key, value in given.items() if value and collection != "monsters"}

    def _ratings(self) -> list[float]:
        spans = [(Fraction(low), Fraction(high or low)) for low, high in re.findall(_SPAN, self.challenge_rating)]
        if ratings := [rating for rating in RATINGS if any(low <= rating <= high for low, high in spans)]:
            return ratings
        message = "A challenge rating is 0, 1/8, 1/4, 1/2 or 1 to 30, or a range such as 2-4."
        raise ToolError(message, message)


async def look_up(srd: Srd, request: str, collection: str, filters: Filters) -> ToolOutput:
    request = one_line(request, 1000)
    within = _collection_named(collection)
    if not request and collection and not within:
        request = collection
    if whole := _collection_named(request):
        request, within = "", whole
    if not request:
        return await _filtered(srd, filters, within, "") or await _whole(srd, within)

    first = [within] if within else _collections_for(request)
    entries = await _listings(srd, first)
    if found := names.exact(request, entries):
        return await _entries(srd, found[:1], found[1:])
    mentions = [mention for mention in names.mentioned(request, entries) if not mention.generic]
    if not any(mention.likeness > 0.85 for mention in mentions) and (
        listed := await _filtered(srd, Filters.within(request) if filters == Filters() else filters, within, request)
    ):
        return listed
    # A wrong collection is a common slip, and "wand of fireballs" is not the spell.
    try:
        entries += await _listings(srd, [name for name in (*_MAIN, *_OTHERS) if name not in first])
    except ToolError:
        if not mentions:
            raise
    if not entries:
        raise ToolError("The D&D API lists nothing. Check dnd.url in config.yaml.", UNAVAILABLE)
    return await _loosely(srd, request, entries)


async def _loosely(srd: Srd, request: str, entries: list[Listed]) -> ToolOutput:
    if found := names.exact(request, entries):
        return await _entries(srd, found[:1], found[1:])
    subject = names.subject(request)
    mentions = names.mentioned(request, entries)
    best = [each for each in mentions if each.entry.collection == mentions[0].entry.collection and not each.generic]
    best = [each for each in best if each.likeness == 1 or len(each.places) > 1 or each is best[0]]
    if not _SEVERAL.search(request):
        best = sorted(best, key=lambda each: -len(each.places))[:1]
    explained = sum(len(names.subject(each.entry.name)) for each in best) >= len(subject)
    if not (best and explained and best[0].likeness == 1):
        longer = names.containing(request, entries)
        if longer := [entry for entry in longer if entry.collection == longer[0].collection]:
            if len(longer) > _MOST_BLOCKS:
                return _list(f'Entries that match "{request}"', longer)
            return await _entries(srd, longer[:1], longer[1:])
        if not (best and explained) and (close := names.closest(request, entries, 0.88)):
            return await _entries(srd, close[:1], [])
    if chosen := list(dict.fromkeys(each.entry for each in best or ([] if subject else mentions[:1]))):
        output = await _entries(srd, chosen[:_MOST_BLOCKS], chosen[_MOST_BLOCKS:])
        if not explained and len(request.split()) <= 4:
            output.text += f'\nNo entry is named "{request}". This is the closest.'
        return output
    similar = ", ".join(entry.name for entry in names.closest(request, entries, 0.65))
    return ToolOutput(f'The SRD has no entry for "{one_line(request, 80)}".' + (similar and f" Similar: {similar}."))


def _collection_named(text: str) -> str | None:
    asked = names.name_words(text)
    return next((name for name in (*_MAIN, *_OTHERS) if names.name_words(name) == asked), _SYNONYMS.get("".join(asked)))


def _collections_for(request: str) -> list[str]:
    """A request that says "spell" means the spell, where a monster is named too."""
    asked = names.name_words(request)
    return sorted(_MAIN, key=lambda name: name.removesuffix("s") not in asked)


async def _listings(srd: Srd, collections: Sequence[str]) -> list[Listed]:
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(srd.listing(name)) for name in collections]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [entry for task in tasks for entry in task.result()]


async def _filtered(srd: Srd, filters: Filters, within: str | None, request: str) -> ToolOutput | None:
    collection, query = filters.query(within)
    if not query:
        return None
    entries = await srd.listing(collection, query)
    described = " and ".join(f"{key.replace('_', ' ')} {value}" for key, value in query.items())
    return _list(f"{collection.title()} of {described}", names.containing(request, entries) or entries)


async def _whole(srd: Srd, collection: str | None) -> ToolOutput:
    if collection is None:
        message = "Give a name, a collection or a filter."
        raise ToolError(f"{message} The collections are {', '.join((*_MAIN, *_OTHERS))}.", message)
    return _list(collection.title(), await srd.listing(collection))


def _list(title: str, entries: list[Listed]) -> ToolOutput:
    listed = "; ".join(entry.name for entry in entries)
    advice = "\nLook one up by name for its details." if entries else "None."
    return ToolOutput(printable(f"{title} ({len(entries)}):\n{listed}{advice}"))


async def _entries(srd: Srd, shown: list[Listed], others: list[Listed]) -> ToolOutput:
    blocks = [describe(entry.collection, await srd.entry(entry)) for entry in shown]
    text = "\n\n# ".join(blocks)
    if others:
        text += "\nSee also: " + "; ".join(f"{entry.name} ({entry.collection})" for entry in others[:8])
    sources = [Source(f"{entry.name} (SRD)", srd.address(entry)) for entry in shown]
    return ToolOutput(printable(text), sources=sources)
