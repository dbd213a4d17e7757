"""Corrects the numbers in an adventure's prose by the stat blocks.

A number that fits no monster nearby may be a door's or a potion's, so the model is asked whose it is.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from lessy_tui.core.ask import Ask
from lessy_tui.core.backend import Message
from lessy_tui.core.loop import Loop
from lessy_tui.features.dnd.claims import HEADING_OF_A_STAT, NUMBER_WORDS, Claim, claims_in, count_before, mentions
from lessy_tui.features.dnd.encounters import Encounter, Plan
from lessy_tui.text import one_line

NEARBY = 400  # Characters.
MOST_QUESTIONS = 24
OTHER = "something else"

PROOFREAD = "You proofread a D&D adventure. One number in the excerpt is marked «so». Reply in JSON."
WHOSE = (
    "{excerpt}\n\nDoes «{value}» give the {stat} of one of these monsters: {monsters}? Name it. "
    f'Choose "{OTHER}" if the number belongs to a character, an object, a trap, a spell or a wound.'
)
HOW_MANY = (
    "{excerpt}\n\nDoes «{value}» give how many {monster} the party faces in all? "
    f'Choose "all of them", or "{OTHER}" if it counts only some of them, or another thing.'
)
_TABLE = re.compile(r"(?m)(?:^[ >]*\|.*(?:\n|\Z))+")

Edit = tuple[int, int, str]


@dataclass
class Proofreader:
    loop: Loop
    plan: Plan
    notes: list[str] = field(default_factory=list)
    _asked: int = 0

    async def corrected(self, text: str, encounter: Encounter | None) -> str:
        """`text` is one scene, or what stands between scenes."""
        text = _TABLE.sub(self._unless_stats, text)
        named = mentions(text, list(self.plan.monsters))
        edits = [await self._stat(text, claim, named, encounter) for claim in claims_in(text)]
        if encounter:
            edits += [await self._count(text, mention, encounter) for mention in named]
        unedited = len(text)
        for start, end, words in sorted(filter(None, edits), reverse=True):
            if end <= unedited:
                text, unedited = text[:start] + words + text[end:], start
        return text

    def _unless_stats(self, table: re.Match[str]) -> str:
        """The model's own table of monsters gives way to the real blocks."""
        is_stats = HEADING_OF_A_STAT.search(table[0].partition("\n")[0]) and mentions(
            table[0], list(self.plan.monsters)
        )
        return "See the stat blocks.\n" if is_stats else table[0]

    async def _stat(
        self, text: str, claim: Claim, named: list[tuple[int, int, str]], encounter: Encounter | None
    ) -> Edit | None:
        line_start, line_end = text.rfind("\n", 0, claim.start), (text + "\n").find("\n", claim.end)
        before = [name for start, _, name in named if claim.start - NEARBY < start < claim.start]
        after = [name for start, _, name in named if claim.start < start < line_end]
        in_line = any(line_start < start < claim.start for start, _, _ in named)
        nearest = before[-1:] if in_line or not after else after[:1]
        candidates = list(dict.fromkeys([*nearest, *before, *after, *(encounter.counts if encounter else ())]))
        if not candidates or claim.fits(self.plan.monsters[candidates[0]]):
            return None
        excerpt = _marked(text, claim.start, claim.end)
        question = WHOSE.format(
            excerpt=excerpt, value=claim.value, stat=claim.stat.name, monsters="; ".join(candidates)
        )
        owner = await self._ask(question, [*candidates, OTHER], text[max(line_start, claim.start - 60) + 1 : line_end])
        if owner not in candidates or claim.fits(self.plan.monsters[owner]):
            return None
        right = claim.stat.values(self.plan.monsters[owner])
        self.notes.append(f"{owner}, {claim.stat.name}: the text said {claim.value}, and the stat block decides.")
        if len(right) == 1:
            return claim.start, claim.end, right[0]
        return claim.start, claim.end, f"{claim.value} [stat block: {' or '.join(right) or 'none'}]"

    async def _count(self, text: str, mention: tuple[int, int, str], encounter: Encounter) -> Edit | None:
        place, name_end, name = mention
        said, planned = count_before(text, place), encounter.counts.get(name)
        if said is None or planned is None or said[2] == planned:
            return None
        start, end, value = said
        question = HOW_MANY.format(excerpt=_marked(text, start, end), value=text[start:end], monster=name)
        if await self._ask(question, ["all of them", OTHER], text[start:name_end]) != "all of them":
            return None
        self.notes.append(f'"{encounter.title}": the text had {value} × {name}, and the encounter has {planned}.')
        if 1 in (value, planned):  # The rest of the sentence would no longer agree with the number.
            return name_end, name_end, f" [{planned} in this fight]"
        if text[start].isdigit() or planned > len(NUMBER_WORDS):
            return start, end, str(planned)
        word = NUMBER_WORDS[planned - 1]
        return start, end, word.title() if text[start].isupper() else word

    async def _ask(self, question: str, choices: list[str], words: str) -> str:
        self._asked += 1
        reply: Any = None
        if self._asked <= MOST_QUESTIONS:
            schema = {"type": "object", "properties": {"it_is": {"enum": choices}}, "required": ["it_is"]}
            messages = (Message("system", PROOFREAD), Message("user", question))
            ask = Ask("decide", schema=schema, messages=messages, max_tokens=40, options={"temperature": 0})
            reply = (await self.loop.ask(ask, retries=0)).data
        if reply is None:
            self.notes.append(f'Check this against the stat blocks: "{one_line(words, 140)}"')
        return str(reply["it_is"]) if reply else ""


def _marked(text: str, start: int, end: int) -> str:
    after = text[end : end + 100].partition("\n")[0]
    return f"{text[max(0, start - NEARBY // 2) : start]}«{text[start:end]}»{after}".strip()
