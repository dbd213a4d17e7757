"""Asks the model the side questions that keep memory true: what a new fact outdates, and what a turn changed."""

import asyncio
from contextlib import suppress
from typing import Any

from lessy_tui.core import events as ev
from lessy_tui.core.ask import Ask
from lessy_tui.core.backend import BackendError, Message
from lessy_tui.core.loop import Loop
from lessy_tui.core.tool import Tool
from lessy_tui.errors import LessyError
from lessy_tui.features.memory.facts import change_facts, read_facts
from lessy_tui.features.memory.mask import HIDDEN, marked_notes
from lessy_tui.features.memory.sheets import sheet_named
from lessy_tui.features.memory.tools import Saved, replacement_notice
from lessy_tui.features.memory.worlds import World
from lessy_tui.retrieval import words

MOST_RIVALS = 3
MOST_NOTES = 4  # Of each kind, in one turn.
LONGEST_REPLY = 6000  # Characters.

COMPARE = (
    "You keep a list of notes up to date. You get an old note and a new one, and the new one is true.\n"
    'Reply in JSON. "old_about" and "new_about": whom or what each note describes, and which of its properties. '
    '"old_note": "outdated" if the new note gives that same property of that same subject another value, or makes '
    'the old note impossible. "still true" if both can be true together.'
)
_ABOUT = {"type": "string", "maxLength": 50}
_VERDICT = {
    "type": "object",
    "properties": {"old_about": _ABOUT, "new_about": _ABOUT, "old_note": {"enum": ["still true", "outdated"]}},
    "required": ["old_about", "new_about", "old_note"],
    "additionalProperties": False,
}

TAKE_NOTES = (
    'Your reply to that was:\n"""\n{}\n"""\n'
    "Now step out of the conversation and update the records, as JSON. Record only what this message and this reply "
    "changed or newly established. Use empty lists if nothing did.\n"
    '"sheets": each number or possession of a named character that was given or changed, such as hit points, with '
    "its value now.\n"
    '"facts": what must still be known in a month, such as a death, a promise, or who someone is. One short '
    "sentence each, with names and no pronouns. No scenery, nothing from the sheets, nothing already recorded."
)
_TEXT = {"type": "string"}
_ROW = {
    "type": "object",
    "properties": {"name": _TEXT, "field": _TEXT, "value": _TEXT},
    "required": ["name", "field", "value"],
    "additionalProperties": False,
}
_NOTES = {
    "type": "object",
    "properties": {
        "sheets": {"type": "array", "items": _ROW, "maxItems": 2 * MOST_NOTES},
        "facts": {"type": "array", "items": _TEXT, "maxItems": MOST_NOTES},
    },
    "required": ["sheets", "facts"],
    "additionalProperties": False,
}

Call = tuple[Tool, dict[str, Any]]


def comparison(old: str, new: str) -> Ask:
    messages = (Message("system", COMPARE), Message("user", f"Old note: {old}\nNew note: {new}"))
    return Ask("decide", schema=_VERDICT, messages=messages, max_tokens=100, options={"temperature": 0})


async def is_outdated(loop: Loop, old: str, new: str) -> bool:
    verdict = (await loop.ask(comparison(old, new), retries=0)).data
    return bool(verdict) and verdict["old_note"] == "outdated"


async def drop_outdated(loop: Loop, saved: Saved) -> None:
    """Models seldom say what a fact replaces, so each of the closest old facts is put to the model."""
    rivals = [(path, fact) for path in saved.rivals for fact in reversed(read_facts(path)) if fact != saved.fact]
    closest = words.rank([fact for _, fact in rivals], saved.fact)[:MOST_RIVALS]
    with suppress(BackendError):  # The new fact is saved, and the turn's next request reports the fault.
        for path, fact in (rivals[index] for index, _ in closest):
            if await is_outdated(loop, fact, saved.fact):
                await asyncio.to_thread(change_facts, path, remove=[fact])
                saved.text += f" It replaces: {fact}"
                saved.notice += replacement_notice([fact])


async def take_notes(loop: Loop, world: World, answer: ev.Answer) -> None:
    """Every write is a tool call, under the same approvals as the model's own."""
    run = loop.run
    if "keep_secret" in run.tools:
        known = read_facts(world.secrets)
        notes = [note for note in dict.fromkeys(marked_notes(answer.text)) if note not in known]
        await loop.call(*((run.tools["keep_secret"], {"secret": note}) for note in notes))
    if not run.module.keep_notes:
        return
    run.report("taking notes")
    try:
        changes = await loop.decide(TAKE_NOTES.format(answer.shown[-LONGEST_REPLY:]), _NOTES, 400)
    except LessyError as error:  # The answer stands.
        run.store(ev.Notice(f"No notes were taken of this turn. {error}"))
        return
    if changes is None:
        run.store(ev.Notice("No notes were taken of this turn. The model gave none that could be used."))
        return
    await loop.call(*_sheet_calls(loop, world, changes["sheets"]), *_fact_calls(loop, world, changes["facts"]))


def _sheet_calls(loop: Loop, world: World, rows: list[dict[str, str]]) -> list[Call]:
    run = loop.run
    if "update_sheet" not in run.tools:
        return []
    # What the model set in this turn is settled, or one wound would count twice.
    own = [each.call.arguments for each in run.turn.exchanges if each.call.name == "update_sheet" and _ok(each.result)]
    settled = {_cell(world, row) for row in own}
    calls: list[Call] = []
    for row in rows:
        is_new = _cell(world, row) not in settled and not sheet_named(world, row["name"]).is_at(
            row["field"], row["value"]
        )
        if is_new and all(map(str.strip, row.values())) and _is_open(loop, ", ".join(row.values())):
            calls.append((run.tools["update_sheet"], row))
    return calls


def _fact_calls(loop: Loop, world: World, facts: list[str]) -> list[Call]:
    run = loop.run
    if "remember" not in run.tools:
        return []
    known = set(read_facts(world.facts))
    new = [fact for fact in dict.fromkeys(facts) if fact.strip() and fact not in known and _is_open(loop, fact)]
    return [(run.tools["remember"], {"fact": fact}) for fact in new]


def _ok(result: ev.ToolResult | None) -> bool:
    return result is not None and result.ok


def _cell(world: World, row: dict[str, Any]) -> tuple[str, str]:
    return sheet_named(world, row["name"]).name, " ".join(words.words(row["field"]))


def _is_open(loop: Loop, text: str) -> bool:
    return HIDDEN not in loop.run.public(text)
