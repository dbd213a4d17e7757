"""Where a pipeline stands, and what each of its steps is told."""

import re

from lessy_tui.core import events as ev
from lessy_tui.core.history import History
from lessy_tui.core.module import Entry, Module
from lessy_tui.prompt import assembly
from lessy_tui.sentences import sentences

_LIST_ITEM = re.compile(r"^ {0,1}(?:[-*•]|\**\d+[.)])\s+(\S.*)$", re.MULTILINE)
_SHORTEST_QUESTION = 11


def unfinished(history: History, name: str | None = None) -> ev.Step | None:
    """The last word on the pipeline called `name`, or on the latest one, unless it ran to its end."""
    last = next((step for step in reversed(history.steps) if name in (None, step.pipeline)), None)
    return None if last is None or (last.status == "done" and last.index + 1 == last.total) else last


def resume_point(
    history: History, entry: Entry, text: str, attachments: list[ev.Attachment]
) -> tuple[int, str, list[ev.Attachment]]:
    """The step to start at, the input and its files. Another input than before starts afresh."""
    last = unfinished(history, entry.name)
    if last is None or text not in ("", last.input) or last.total != len(entry.steps):
        return 0, text, attachments
    return last.index + (last.status == "done"), last.input, attachments or history.pipeline_files.get(entry.name, [])


def needs_input(module: Module) -> bool:
    return not module.query.strip() or "{input}" in module.query


def messages(history: History, entry: Entry, index: int, text: str) -> list[ev.User]:
    """What a step is still to be asked: one message, or one for each item of the answer before it."""
    module = entry.steps[index]
    query = module.query.strip() or ("{item}" if module.for_each else assembly.NEXT_STEP if index else "{input}")
    if index == 0 and text and "{input}" not in query:
        query += "\n\n{input}"
    if not (module.for_each and index):
        own_words = text if "{input}" in query else ""
        return [ev.User(_fill(query, text, text), module.name, "query", module.memory, own_words)]
    if "{item}" not in query:
        query += "\n\n{item}"
    handover = next(
        step.seq for step in reversed(history.steps) if (step.pipeline, step.index) == (entry.name, index - 1)
    )
    before = [
        turn.public_answer for turn, _ in history.visible(ev.User("", module.name, memory=module.memory), stop=handover)
    ]
    answered = {
        turn.user.part
        for turn in history.turns
        if turn.seq > handover and turn.answer and turn.answer.incomplete in (None, "length")
    }
    return [
        ev.User(_fill(query, text, item), module.name, "query", module.memory, item, part)
        for part, item in enumerate(items_in("".join(before[-1:]))[: module.for_each] or [text], 1)
        if part not in answered
    ]


def items_in(answer: str) -> list[str]:
    found = _LIST_ITEM.findall(answer) or [
        question
        for sentence in sentences(answer.replace("**", ""))
        if len(question := sentence.strip('"“”*_')) >= _SHORTEST_QUESTION and question.endswith("?")
    ]
    return list(dict.fromkeys(item.replace("**", "").strip() for item in found))


def _fill(query: str, text: str, item: str) -> str:
    """In one pass, so that braces in what is filled in stay as they are."""
    return re.sub(r"\{(input|item)\}", lambda found: text if found[1] == "input" else item, query)
