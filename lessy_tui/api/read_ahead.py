"""Between turns, compacts and has the server read the next prompt, so that Enter pays only for the new words."""

import asyncio
import ipaddress
import time
import traceback
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import Literal

from msgspec.structs import replace

from lessy_tui.api.runs import Runs, prompter_for
from lessy_tui.api.server_use import ServerUse
from lessy_tui.api.work_queue import WorkQueue
from lessy_tui.core.ask import Ask
from lessy_tui.core.backend import Request, UnusableReply
from lessy_tui.core.module import Entry, Module
from lessy_tui.core.run import Run
from lessy_tui.errors import LessyError
from lessy_tui.prompt.budget import Budget
from lessy_tui.settings.address import address_of, authorization, module_backend
from lessy_tui.settings.config import Config

PromptState = Literal["cold", "reading", "ready"]

SETTLE = 0.25  # Seconds. Someone who steps through the modules wants none but the last.
LOOK_EVERY = 0.25  # Seconds between looks at whether another Lessy has begun a turn.
TRUSTED_FOR = 60  # Seconds. After that, another program may have used the server, or it may have unloaded the model.


async def is_wanted(config: Config, module: Module, model: str) -> bool:
    """Unless the user has said, only where tokens cost nothing: on a server of their own, which takes no key."""
    if config.read_ahead is not None:
        return config.read_ahead
    server = module_backend(module.backend, config.backend)
    if authorization(server) or model.endswith((":cloud", "-cloud")):  # Ollama passes those on to its own hosts.
        return False
    address = address_of(server)
    if address.is_local:
        return True
    found = await asyncio.get_running_loop().getaddrinfo(address.host, address.port)
    return not any(ipaddress.ip_address(each[4][0]).is_global for each in found)


class ReadAhead:
    """Does nothing unless `serve` runs. Whatever joins the queue ends its work at once."""

    def __init__(self, runs: Runs, queue: WorkQueue, show: Callable[[PromptState], None]) -> None:
        self._runs, self._queue, self._show = runs, queue, show
        self._entry: Entry | None = None
        self._situation: tuple[object, ...] = ()
        self._events_seen = 0
        self._due = asyncio.Event()
        self._state: PromptState = "cold"
        self._server: ServerUse | None = None
        self._read: Request | None = None  # What the server is thought to hold.
        self._tried_at, self._server_change = 0.0, 0
        self._compacted_after: object = None

    def want(self, entry: Entry) -> None:
        """The next message would go to `entry`. Call it after any change; it is cheap if there was none."""
        runs = self._runs
        edits = [each.seq for each in runs.recorder.history.compactions.get(entry.steps[0].name, []) if each.edited]
        situation = (runs.recorder, entry, runs.model_name, dict(runs.overrides), edits[-1:])
        events = len(runs.recorder.log.events)
        if situation != self._situation:
            self._entry, self._situation = entry, situation
            self._queue.stop_spare_work()
            self._due.set()
            self._set("cold")
        elif events != self._events_seen:
            self._due.set()
        self._events_seen = events

    def typing(self) -> None:
        """A message is on its way, so it is worth making sure that the server still holds the prompt."""
        if self._server is None or self._state == "reading" or self._due.is_set():
            return
        if self._may_be_lost(self._server):
            self._due.set()

    def _may_be_lost(self, server: ServerUse) -> bool:
        return time.monotonic() - self._tried_at > TRUSTED_FOR or server.last_change() != self._server_change

    async def serve(self) -> None:
        while True:
            await self._due.wait()
            await self._queue.idle.wait()
            await asyncio.sleep(SETTLE)
            self._due.clear()
            if not await self._queue.in_spare_time(self._work):
                self._read = None
                self._set("cold")
                self._due.set()

    async def _work(self) -> None:
        runs, entry = self._runs, self._entry
        self._server = None
        try:
            if entry and runs.is_trusted(entry):
                module = entry.steps[0]
                if await is_wanted(runs.config, module, runs.model_of(module)):
                    return await self._while_server_is_free(entry)
        except LessyError, OSError:
            pass  # The next message meets the same fault and reports it.
        except Exception:
            runs.recorder.record_failure("reading ahead", "", traceback.format_exc())
        self._read = None
        return self._set("cold")

    async def _while_server_is_free(self, entry: Entry) -> None:
        server = self._server = ServerUse(self._runs.models.backend(entry.steps[0]).url)
        while server.is_busy():
            self._set("cold")
            await asyncio.sleep(LOOK_EVERY)
        if self._may_be_lost(server):
            self._read = None
        self._server_change = server.last_change()
        watching = asyncio.create_task(self._give_way(server))
        try:
            await self._prepare(entry)
        finally:
            watching.cancel()
            self._tried_at = time.monotonic()

    async def _give_way(self, server: ServerUse) -> None:
        while not server.is_busy():
            await asyncio.sleep(LOOK_EVERY)
        self._queue.stop_spare_work()

    async def _prepare(self, entry: Entry) -> None:
        run = await self._runs.between_turns(entry)
        if run.sources.keys() - run.history.references.get(run.module.name, {}).keys():
            return self._set("cold")  # The turn will read the module's sources into the start of the prompt.
        prompter = prompter_for(run)
        last_turn = (run.module.name, run.history.turns[-1:])
        if last_turn != self._compacted_after and prompter.compactor.is_due():
            self._set("reading")
            with suppress(LessyError):  # It is tried again after the next turn, and not before.
                await prompter.compactor.compact_ahead()
            self._compacted_after = last_turn
        request = _next_request(prompter.budget, entry)
        if request is None:
            return self._set("cold")
        if request != self._read:
            self._set("reading")
            await _have_read(run, request)
            self._read = request
        return self._set("ready")

    def _set(self, state: PromptState) -> None:
        if state != self._state:
            self._state = state
            self._show(state)


def _next_request(budget: Budget, entry: Entry) -> Request | None:
    """The next prompt with a stand-in for the message. None if that does not fit, so that the turn must change it."""
    context = budget.context()
    if entry.is_pipeline:
        context.brief = ""  # A step is sent its query as the message.
    prompt = budget.count(Ask(max_tokens=1, options={"seed": 0}), context)
    if prompt.usage.total > budget.limit:
        return None
    *earlier, last = prompt.request.messages
    return replace(prompt.request, messages=[*earlier, replace(last, content=last.content or ".")])


async def _have_read(run: Run, request: Request) -> None:
    backend = run.model.backend
    with suppress(UnusableReply):  # One token of a tool call is no call, but the prompt was read.
        async with aclosing(backend.stream(backend.body(request))) as stream:
            async for chunk in stream:
                if chunk.end and chunk.end.prompt_tokens:
                    run.model.counter.learn(request, chunk.end.prompt_tokens)
