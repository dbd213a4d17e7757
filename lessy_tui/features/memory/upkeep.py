"""Keeps memory true: drops what a new fact contradicts, and notes what a turn changed."""

import asyncio
import re
from contextlib import suppress
from typing import Any

from lessy_tui.core import events as ev
from lessy_tui.core.backend import BackendError
from lessy_tui.core.loop import Loop
from lessy_tui.core.tool import Tool
from lessy_tui.errors import LessyError
from lessy_tui.features.memory import questions
from lessy_tui.features.memory.facts import change_facts, read_facts
from lessy_tui.features.memory.mask import HIDDEN, marked_notes
from lessy_tui.features.memory.sheets import all_sheets, sheet_named
from lessy_tui.features.memory.tools import Saved, replacement_notice
from lessy_tui.features.memory.worlds import World
from lessy_tui.retrieval import words
from lessy_tui.sentences import has_question_mark
from lessy_tui.suggest import fold
from lessy_tui.text import one_line

MOST_RIVALS = 3
LONG_REPLY = 300  # Characters.
MOST_RECORDS = 8  # Of facts, and of sheets, shown beside a turn.
FIRST_FACTS = 2  # Always among them, since they tend to say who "I" is.

Call = tuple[Tool, dict[str, Any]]


async def drop_outdated(loop: Loop, saved: Saved) -> None:
    """Models seldom say what a fact replaces, so each of the closest old facts is put to the model."""
    rivals = [(path, fact) for path in saved.rivals for fact in reversed(read_facts(path)) if fact != saved.fact]
    closest = words.rank([fact for _, fact in rivals], saved.fact)[:MOST_RIVALS]
    with suppress(BackendError):  # The new fact is saved, and the turn's next request reports the fault.
        for path, fact in (rivals[index] for index, _ in closest):
            verdict = await loop.ask(questions.comparison(fact, saved.fact), retries=0)
            if verdict.data == {"second": "contradicts"}:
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
    longest = run.model.window // 2  # In characters, so each takes about an eighth of the window.
    message, reply = run.request[-longest:], answer.shown.replace(HIDDEN, "").strip()[-2 * longest :]
    asks = has_question_mark(message)
    records = _records(world, f"{message} {reply}")
    try:
        changes = (await loop.ask(questions.changes(records, message, reply), retries=0)).data
        if changes is not None and not asks:
            await _add_overlooked(loop, world, changes, records, message, reply)
    except LessyError as error:  # The answer stands.
        run.store(ev.Notice(f"No notes were taken of this turn. {error}"))
        return
    if changes is None:
        run.store(ev.Notice("No notes were taken of this turn. The model gave none that could be used."))
        return
    # A name that the model was not shown is made up, or copied from an example.
    shown = set(words.words(" ".join([*records, message, reply])))
    rows = [row for row in changes["numbers"] if shown.intersection(words.words(row["name"]))]
    facts = [fact for fact in changes["facts"] if (questions.EXAMPLE_NAMES - shown).isdisjoint(words.words(fact))]
    stated = set(words.words(f"{message} {reply}".replace(",", "")))
    if asks:  # A total that is only recited, perhaps wrongly, does not replace the one on the sheet.
        rows = [row for row in rows if row["change"] or str(row["now"]) in message or not _is_on_sheet(world, row)]
    await loop.call(*_sheet_calls(loop, world, rows, stated), *_fact_calls(loop, world, facts))


async def _add_overlooked(
    loop: Loop, world: World, changes: dict[str, Any], records: list[str], message: str, reply: str
) -> None:
    """Taken up with its own reply, a small model overlooks what the player said. So it is shown that alone."""

    def figures(row: dict[str, Any]) -> set[str]:
        return {str(abs(row["change"])), str(abs(row["now"]))}

    missed = set(re.findall(r"\b\d+\b", message)).difference(*map(figures, changes["numbers"]))
    if not missed and (any(changes.values()) or len(reply) <= LONG_REPLY):
        return
    if again := (await loop.ask(questions.changes(records, message, "…"), retries=0)).data:
        noted = {_cell(world, row) for row in changes["numbers"]}
        rows = (row for row in again["numbers"] if _cell(world, row) not in noted)
        changes["numbers"] += [row for row in rows if figures(row) & missed]
        changes["facts"] = list(dict.fromkeys([*changes["facts"], *again["facts"]]))


def _records(world: World, turn: str) -> list[str]:
    def closest(lines: list[str], always: int) -> list[str]:
        matches = [index for index, _ in words.rank(lines, turn)]
        order = dict.fromkeys([*range(len(lines))[:always], *matches, *reversed(range(len(lines)))])
        return [one_line(lines[index], 500) for index in sorted(list(order)[:MOST_RECORDS])]

    sheets = [sheet.describe() for sheet in all_sheets(world)]
    return closest(read_facts(world.facts), FIRST_FACTS) + closest(sheets, 0)


def _sheet_calls(loop: Loop, world: World, rows: list[dict[str, Any]], stated: set[str]) -> list[Call]:
    """`stated` has the words of the turn. A total must be among them, or follow from the sheet and a change."""
    run = loop.run
    if "update_sheet" not in run.tools:
        return []
    # What the model set in this turn is settled, or one wound would count twice.
    done = [each.call for each in run.turn.exchanges if each.result and each.result.ok]
    settled = {_cell(world, call.arguments) for call in done if call.name == "update_sheet"}
    calls: list[Call] = []
    for row in rows:
        cell = {"name": row["name"].strip(), "field": row["field"].replace("_", " ").strip()}
        if not all(cell.values()) or _cell(world, cell) in settled or not _is_open(loop, ", ".join(cell.values())):
            continue
        number = sheet_named(world, cell["name"]).number_of(cell["field"])
        if number == row["now"]:
            continue
        change = row["change"]
        if change and number is not None and stated & {str(abs(change)), str(abs(number + change))}:  # Lessy adds.
            calls.append((run.tools["update_sheet"], cell | {"change": change}))
        elif str(abs(row["now"])) in stated:
            calls.append((run.tools["update_sheet"], cell | {"value": row["now"]}))
    return calls


def _fact_calls(loop: Loop, world: World, facts: list[str]) -> list[Call]:
    run = loop.run
    if "remember" not in run.tools:
        return []
    known = set(read_facts(world.facts))
    new = [fact for fact in dict.fromkeys(facts) if fact.strip() and fact not in known and _is_open(loop, fact)]
    return [(run.tools["remember"], {"fact": fact}) for fact in new]


def _is_on_sheet(world: World, row: dict[str, Any]) -> bool:
    return bool(sheet_named(world, row["name"]).line_of(row["field"]))


def _cell(world: World, row: dict[str, Any]) -> tuple[str, str]:
    return fold(sheet_named(world, row["name"]).name), fold(row["field"])


def _is_open(loop: Loop, text: str) -> bool:
    return HIDDEN not in loop.run.public(text)
