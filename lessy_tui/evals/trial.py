"""Plays one case through the harness, and sums up what happened."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from msgspec import Struct

from lessy_tui.api.session import Session
from lessy_tui.core import events as ev
from lessy_tui.core.events import Choice
from lessy_tui.core.module import Entry
from lessy_tui.core.tool import Approval, Effect, Tool, ToolContext, ToolOutput
from lessy_tui.core.toolbox import Toolbox
from lessy_tui.evals.checks import MadeCall
from lessy_tui.evals.suite import Case
from lessy_tui.modules.catalog import Catalog
from lessy_tui.sessions.store import Store
from lessy_tui.settings.config import Config


class Reply(Struct):
    answer: str | None
    calls: list[MadeCall]
    error: str = ""
    shown: str = ""  # The answer as the user may see it.


class Trial(Struct):
    session: str
    replies: list[Reply]  # One for each prompt, up to the first that ended in an error.
    prompt_tokens: int
    completion_tokens: int
    model_calls: int
    seconds: float

    def failures(self, case: Case) -> list[str]:
        found = []
        for number, (reply, expect) in enumerate(zip(self.replies, case.expectations, strict=False), 1):
            problems = [reply.error] if reply.error else expect.failures(reply.answer, reply.calls)
            found += [f"turn {number}: {problem}" if case.then else problem for problem in problems]
        return found


@dataclass(frozen=True)
class Job:
    """A case, with all that decides how it goes. The user has agreed to `entry`."""

    case: Case
    config: Config
    catalog: Catalog
    entry: Entry
    seed: int
    attachments: Sequence[Sequence[ev.Attachment]] = ()  # For each prompt.
    allow: tuple[str, ...] = ()  # The kinds of approval that get a yes.


class Rehearsal(Toolbox):
    """It remembers nothing, so that a case leaves the user's memory, and the next case, alone."""

    async def resolve(self, names: Sequence[str]) -> tuple[list[Tool], list[str]]:
        tools, problems = await super().resolve(names)
        return [
            replace(tool, run=pretend, effects=Effect.CHANGES_STATE) if Effect.REMEMBERS in tool.effects else tool
            for tool in tools
        ], problems


async def pretend(context: ToolContext, arguments: dict[str, Any]) -> ToolOutput:
    return ToolOutput("Done.")


async def play(job: Job, store: Store, toolbox: Toolbox | None = None) -> Trial:
    async def ask(approval: Approval) -> Choice:
        return "once" if approval.allowed_by(("module", *job.allow)) else "no"

    log = store.create(job.seed)
    module = job.entry.steps[0]
    for past in job.case.history:
        log.append(ev.User(past.user, module.name, memory=module.memory))
        log.append(ev.Answer(module.name, past.assistant))
    others = [entry for entry in job.catalog.entries if entry.name != job.entry.name]
    steps = tuple(step.model_copy(update={"keep_notes": False}) for step in job.entry.steps)  # As in Rehearsal.
    catalog = replace(job.catalog, entries=[replace(job.entry, steps=steps), *others])
    session = Session(job.config, catalog, log, ask, toolbox or Rehearsal(job.config))
    worker = asyncio.create_task(session.serve())
    started = time.perf_counter()
    try:
        replies = await _converse(session, job, worker)
        seconds = time.perf_counter() - started
    finally:
        worker.cancel()
        await asyncio.wait([worker])
        await session.close()
    calls = [event for event in log.events if isinstance(event, ev.ModelCall) and event.outcome != "stopped"]
    prompt_tokens = sum(call.prompt_tokens for call in calls)
    return Trial(log.id, replies, prompt_tokens, sum(call.completion_tokens for call in calls), len(calls), seconds)


async def _converse(session: Session, job: Job, worker: asyncio.Task[None]) -> list[Reply]:
    replies: list[Reply] = []
    start = 0

    def stop_after_a_call(signal: ev.Signal) -> None:
        if isinstance(signal, ev.ModelRequest) and _calls(session.events[start:]):
            asyncio.get_running_loop().call_soon(session.stop)

    if job.case.stop_at_call:
        session.subscribe(stop_after_a_call)
    for place, prompt in enumerate(job.case.prompts):
        start = len(session.events)
        attachments = job.attachments[place] if job.attachments else ()
        if place == 0:
            session.select(job.entry.name, prompt, attachments)
        else:
            session.send(prompt, attachments)
        idle = asyncio.ensure_future(session.idle())
        try:
            for finished in (await asyncio.wait([idle, worker], return_when=asyncio.FIRST_COMPLETED))[0]:
                finished.result()
        finally:
            idle.cancel()
        replies.append(_reply(session.events[start:], job.case.stop_at_call))
        if replies[-1].error:
            break
    return replies


def _calls(events: Sequence[ev.Event]) -> list[MadeCall]:
    """Not those that were rejected, nor those that the module makes before the model is asked."""
    return [
        MadeCall(event.name, event.arguments)
        for event in events
        if isinstance(event, ev.ToolCall) and event.verdict != "rejected" and event.by != "module"
    ]


def _reply(events: Sequence[ev.Event], stop_at_call: bool) -> Reply:
    calls = _calls(events)
    if stop_at_call and calls:
        return Reply("", calls)
    endings = [event for event in events if isinstance(event, ev.Answer | ev.Error) and not event.depth]
    match endings[-1] if endings else None:
        case ev.Answer() as answer:
            return Reply(answer.text, calls, shown=answer.shown)
        case ev.Error(message=message):
            return Reply(None, calls, message)
        case _:
            return Reply(None, calls)
