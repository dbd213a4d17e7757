"""What each step of a pipeline is told, and which step follows it."""

import json
from dataclasses import dataclass, field
from typing import Any

from lessy_tui.core import events as ev
from lessy_tui.core.module import MOST_ITEMS, Module
from lessy_tui.errors import LessyError
from lessy_tui.modules.catalog import DEFAULT
from lessy_tui.modules.conditions import condition
from lessy_tui.modules.direct import DirectStep
from lessy_tui.modules.placeholders import (
    Lookup,
    Reference,
    as_text,
    field_of,
    fill,
    fill_values,
    reference,
    references_in,
    uses,
)
from lessy_tui.modules.progress import Progress, unfinished
from lessy_tui.modules.seen_items import nothing_is_new
from lessy_tui.prompt import assembly
from lessy_tui.text import counted, one_line

__all__ = ["NoList", "Task", "follow_up", "following", "is_skipped", "needs_input", "opening", "tasks", "unfinished"]

SENT_BACK = "{} sent your last answer back:\n{}"
PUT_TOGETHER = "Put the answers together."


class NoList(LessyError):
    def __init__(self, message: str, source: int) -> None:
        super().__init__(message)
        self.source = source  # The step that is to run again.


@dataclass
class Task:
    user: ev.User
    direct: DirectStep | None = None  # For a step that needs no model.


@dataclass
class Tasks:
    waiting: list[Task] = field(default_factory=list)
    notice: str = ""


def needs_input(module: Module) -> bool:
    """Whether the module has nothing to send by itself."""
    template = _template(module, module.query.strip())
    return uses(template, "input") or bool(module.for_each) or not (template or module.call)


def opening(module: Module, text: str = "") -> str:
    """The module's query, outside a pipeline."""
    return fill(module.dated().query.strip(), lambda wanted: {"input": text}[wanted[0]])


def is_skipped(progress: Progress, module: Module) -> bool:
    return module.skip_if is not None and condition(module.skip_if).holds(progress.value)


def following(progress: Progress, index: int) -> tuple[int | None, str]:
    """The step to go on with once this one is done, where that is not the next, and a line that says why."""
    module, notice = progress.entry.steps[index], ""
    if any(map(nothing_is_new, progress.turns_of(index))):
        return len(progress.entry.steps), ""
    if (back := module.send_back) and condition(back.when).holds(progress.value):
        done, target = progress.times_sent_back(index), progress.index_of(back.to or module.name)
        if done < back.times:
            name = progress.entry.steps[target].name
            return target, f"{module.name} sent the work back to {name} ({done + 1} of {back.times}): {back.when}."
        notice = (
            f"{module.name} sent the work back {counted(done, 'time')}, which is its limit, and still: {back.when}."
        )
    if module.stop_if and condition(module.stop_if).holds(progress.value):
        return len(progress.entry.steps), f"{notice} {module.name} ended the pipeline: {module.stop_if}.".strip()
    return None, notice


def follow_up(progress: Progress) -> str | None:
    """The module that a step names, or else the last step that ran and can answer in prose about the whole."""
    steps = progress.entry.steps
    if named := [step.follow_up for step in steps if step.follow_up]:
        return named[-1]
    for index, step in reversed(list(enumerate(steps))):
        has_one_job = step.output is not None or step.answer is not None or step.call or step.review_sources
        if progress.turns_of(index) and not (has_one_job or step.for_each):
            return f"{progress.entry.name}/{step.name}"
    return DEFAULT


def tasks(progress: Progress, index: int) -> Tasks:
    """What a step is still to be asked: one message, or one for each item of its list."""
    module = progress.entry.steps[index]
    if not module.for_each:
        return Tasks([_task(progress, index)])
    items = _items(progress, index)
    limit = MOST_ITEMS if isinstance(module.for_each, str) else module.for_each
    answered = {turn.user.part for turn in progress.turns_of(index)}
    waiting = [_task(progress, index, item, part) for part, item in enumerate(items[:limit], 1) if part not in answered]
    if len(items) > limit:
        return Tasks(waiting, f"{module.name} takes the first {limit} of {len(items)} items.")
    return Tasks(waiting, "" if items else f"The list is empty, so {module.name} has nothing to do.")


def _template(module: Module, query: str) -> Any:
    if module.call:
        return module.arguments
    return query if module.answer is None else module.answer


def _query(progress: Progress, index: int) -> str:
    module = progress.entry.steps[index]
    query = module.query.strip() or ("{item}" if module.for_each else assembly.NEXT_STEP if index else "{input}")
    if module.for_each:
        return query if uses(query, "item") else query + "\n\n{item}"
    if index == 0 and progress.input and not uses(query, "input"):
        return query + "\n\n{input}"
    return query


def _task(progress: Progress, index: int, item: Any = None, part: int = 0) -> Task:
    module = progress.entry.steps[index]
    template = _template(module, _query(progress, index))

    def with_item(lookup: Lookup) -> Lookup:
        return lambda wanted: field_of(item, wanted[1:]) if wanted[0] == "item" else lookup(wanted)

    direct = None
    if module.call:
        arguments = {
            key: value for key, value in fill_values(template, with_item(progress.value)).items() if value is not None
        }
        text, direct = f"{module.call} {json.dumps(arguments, ensure_ascii=False)}", DirectStep(arguments=arguments)
    elif module.answer is not None:
        quoted = _quoted(progress, list(references_in(template)))
        earlier = [turn.answer for turn in progress.turns if turn.answer and turn.user.memory != "private"]
        read = [source for answer in earlier for source in answer.sources]
        text, direct = PUT_TOGETHER, DirectStep(fill(template, with_item(progress.text)).strip(), quoted, read)
    else:
        text = "\n\n".join(filter(None, [_complaint(progress, index), fill(template, with_item(progress.text))]))
    own_words = as_text(item) if part else progress.input if uses(template, "input") else ""
    user = ev.User(text, module.name, "query", module.memory, own_words, part, parent_run=progress.run)
    # A private step sees no other turn, so what a placeholder brings in is marked here.
    user.untrusted = any(turn.has_outside_text for turn in progress.turns) and bool(
        part or progress.sender(index) or any(each[0] not in ("input", "date") for each in references_in(template))
    )
    return Task(user, direct)


def _quoted(progress: Progress, references: list[Reference]) -> list[ev.Answer]:
    named = sorted({progress.index_of(each[0]) for each in references if each[0] not in ("input", "date", "item")})
    return [turn.answer for index in named for turn in progress.turns_of(index) if turn.answer]


def _complaint(progress: Progress, index: int) -> str:
    sender = progress.sender(index)
    if sender is None or sender.send_back is None:
        return ""
    if sender.send_back.message:
        return fill(sender.send_back.message.strip(), progress.text)
    return SENT_BACK.format(sender.name, progress.text((sender.name,)))


def _items(progress: Progress, index: int) -> list[Any]:
    from lessy_tui.modules.lists import items_in

    steps = progress.entry.steps
    wanted: Reference = ("input",)
    if isinstance(named := steps[index].for_each, str):
        wanted = reference(named)
    elif ran := [earlier for earlier in range(index) if progress.turns_of(earlier)]:
        wanted = (steps[ran[-1]].name,)
    value = progress.value(wanted)
    if isinstance(value, dict) and len(lists := [each for each in value.values() if isinstance(each, list)]) == 1:
        value = lists[0]
    if value is None or isinstance(value, list):
        return value or []
    if isinstance(value, str) and (items := items_in(value)):
        return items
    if wanted == ("input",):
        raise NoList(f"{steps[index].name} runs for each item of a list, and the input has none.", index)
    raise NoList(
        f"{steps[index].name} runs for each item of a list, and {'.'.join(wanted)} gave none: "
        f"“{one_line(as_text(value), 80)}”. Try again, or give that step an `output` with a list in it.",
        progress.index_of(wanted[0]),
    )
