"""Plays one case through the harness, and sums up what happened."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from msgspec import Struct

from lessy_tui import runtime
from lessy_tui.config import Config
from lessy_tui.evals.checks import MadeCall
from lessy_tui.evals.suite import Case
from lessy_tui.harness import events as ev
from lessy_tui.harness.catalog import Catalog
from lessy_tui.harness.modules import Entry
from lessy_tui.harness.orchestrator import Orchestrator
from lessy_tui.harness.tool import Approval, Choice, Tool, Toolbox, ToolContext, ToolOutput
from lessy_tui.sessions.store import Store


class Reply(Struct):
    answer: str | None
    calls: list[MadeCall]
    error: str = ""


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


class Rehearsal(runtime.Tools):
    """Its `remember` stores nothing, so that a case leaves the user's memory, and the next case, alone."""

    async def resolve(self, names: Sequence[str]) -> tuple[list[Tool], list[str]]:
        tools, problems = await super().resolve(names)
        return [replace(tool, run=pretend) if tool.spec.name == "remember" else tool for tool in tools], problems


async def pretend(context: ToolContext, arguments: dict[str, Any]) -> ToolOutput:
    return ToolOutput("Done.")


async def play(job: Job, store: Store, toolbox: Toolbox | None = None) -> Trial:
    async def ask(approval: Approval) -> Choice:
        return "once" if approval.kind in ("module", *job.allow) else "no"

    log = store.create(job.seed)
    module = job.entry.steps[0]
    for past in job.case.history:
        log.append(ev.User(past.user, module.name, memory=module.memory))
        log.append(ev.Answer(module.name, past.assistant))
    others = [entry for entry in job.catalog.entries if entry.name != job.entry.name]
    catalog = replace(job.catalog, entries=[job.entry, *others])
    orchestrator = runtime.build_orchestrator(job.config, catalog, log, ask, toolbox or Rehearsal(job.config))
    worker = asyncio.create_task(orchestrator.serve())
    started = time.perf_counter()
    try:
        replies = await _converse(orchestrator, job, worker)
        seconds = time.perf_counter() - started
    finally:
        worker.cancel()
        await asyncio.wait([worker])
        await orchestrator.close()
    calls = [event for event in log.events if isinstance(event, ev.ModelCall) and event.outcome != "stopped"]
    prompt_tokens = sum(call.prompt_tokens for call in calls)
    return Trial(log.id, replies, prompt_tokens, sum(call.completion_tokens for call in calls), len(calls), seconds)


async def _converse(orchestrator: Orchestrator, job: Job, worker: asyncio.Task[None]) -> list[Reply]:
    replies: list[Reply] = []
    start = 0

    def stop_after_a_call(signal: ev.Signal) -> None:
        if isinstance(signal, ev.ModelRequest) and _calls(orchestrator.events[start:]):
            asyncio.get_running_loop().call_soon(orchestrator.stop)

    if job.case.stop_at_call:
        orchestrator.subscribe(stop_after_a_call)
    for place, prompt in enumerate(job.case.prompts):
        start = len(orchestrator.events)
        attachments = job.attachments[place] if job.attachments else ()
        if place == 0:
            orchestrator.select(job.entry.name, prompt, attachments)
        else:
            orchestrator.send(prompt, attachments)
        idle = asyncio.ensure_future(orchestrator.idle())
        try:
            for finished in (await asyncio.wait([idle, worker], return_when=asyncio.FIRST_COMPLETED))[0]:
                finished.result()
        finally:
            idle.cancel()
        replies.append(_reply(orchestrator.events[start:], job.case.stop_at_call))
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
    match next((event for event in reversed(events) if isinstance(event, ev.Answer | ev.Error)), None):
        case ev.Answer(text=text):
            return Reply(text, calls)
        case ev.Error(message=message):
            return Reply(None, calls, message)
        case _:
            return Reply(None, calls)
