"""The one writer of a session. Its methods queue work and return at once; `serve` does the work in order."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from lessy_tui.config import Config
from lessy_tui.errors import LessyError
from lessy_tui.harness import context, pipeline
from lessy_tui.harness import events as ev
from lessy_tui.harness.approvals import Approvals
from lessy_tui.harness.backend import Backend, Request
from lessy_tui.harness.cards import mask_cards
from lessy_tui.harness.catalog import Catalog
from lessy_tui.harness.log import SessionLog, StorageError, TakenOver
from lessy_tui.harness.models import Models, OpenBackend
from lessy_tui.harness.modules import Entry, Module
from lessy_tui.harness.session import Session
from lessy_tui.harness.tool import AskUser, Toolbox
from lessy_tui.harness.work_queue import WorkQueue
from lessy_tui.harness.worker import Worker
from lessy_tui.text import well_formed

LONGEST_MESSAGE = 4_000_000  # Characters.
RENEW_MODEL_EVERY = 240  # Seconds.


class Orchestrator:
    status: ev.Status
    _selected: Entry  # Gets the next message.
    _active: Entry  # Is answering, or answered last.

    def __init__(
        self, config: Config, catalog: Catalog, log: SessionLog, toolbox: Toolbox, backends: OpenBackend, ask: AskUser
    ) -> None:
        self.config, self.catalog = config, catalog
        self.gauge = ev.Gauge()
        self._listeners: list[Callable[[ev.Signal], None]] = []
        self._model_changed = asyncio.Event()
        session, models = Session(log, self._signal), Models(config, backends)
        self._worker = Worker(config, session, models, toolbox, Approvals(ask), self._publish, config.model or "")
        self._queue = WorkQueue(self._publish, self._worker.fail)
        self._restore()

    @property
    def log(self) -> SessionLog:
        return self._worker.session.log

    @property
    def events(self) -> list[ev.Event]:
        return self.log.events

    @property
    def module(self) -> Module:
        return self._active.steps[0]

    @property
    def backend(self) -> Backend:
        return self._worker.models.backend(self.module)

    def subscribe(self, listener: Callable[[ev.Signal], None]) -> None:
        self._listeners.append(listener)

    # The work

    async def serve(self, keep_loaded: bool = False) -> None:
        chores = [asyncio.create_task(self._watch_owner())]
        if keep_loaded:
            chores.append(asyncio.create_task(self._keep_loaded()))
        try:
            await self._queue.serve()
        finally:
            for chore in chores:
                chore.cancel()

    async def idle(self) -> None:
        await self._queue.idle.wait()
        if rendering := self._worker.session.background:
            await asyncio.wait(rendering, timeout=5)

    async def close(self) -> None:
        await self._queue.finish()
        if unsent := self._queue.unsent:
            with suppress(StorageError):
                self.log.save_draft("\n\n".join(filter(None, [*unsent, self.log.load_draft()])))
        self._worker.session.close()
        await self._worker.toolbox.close()
        await self._worker.models.close()

    async def _keep_loaded(self) -> None:
        while True:
            self._model_changed.clear()
            worker, module = self._worker, self.module
            approval = worker.approval(self._active, module)
            if worker.model_of(module) and (approval is None or worker.approvals.holds(approval)):
                with suppress(LessyError):  # The next message reports it.
                    model = await worker.models.get(module, worker.model_of(module))
                    self._measure()
                    if not self._queue.is_running:
                        options = self.config.options | module.options
                        await model.backend.load(Request(model.name, [], model.window, options=options))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._model_changed.wait(), RENEW_MODEL_EVERY)

    async def _watch_owner(self) -> None:
        while True:
            await asyncio.sleep(1)
            try:
                self.log.check_owner()
            except TakenOver as error:
                self.stop()
                return self._signal(ev.Lost(str(error)))
            except StorageError:
                continue  # The next write reports it.

    # What the user can do

    def send(self, text: str, attachments: Sequence[ev.Attachment] = ()) -> None:
        if len(text) > LONGEST_MESSAGE:
            raise LessyError(f"The message has {len(text):,} characters, and the limit is {LONGEST_MESSAGE:,}.")
        entry, text, files = self._selected, well_formed(text), list(attachments)
        if entry.is_pipeline:
            self._queue.add(lambda: self._pipeline(entry, text, files), text)
        else:
            module = entry.steps[0]
            user = ev.User(text, module.name, memory=module.memory, attachments=files)
            self._queue.add(lambda: self._turn(entry, user), text)

    def select(self, name: str, text: str = "", attachments: Sequence[ev.Attachment] = (), enter: bool = True) -> None:
        entry, before = self.catalog.find(name), self._selected
        self._selected = entry
        if text:
            self.send(text, attachments)
        elif entry.is_pipeline:
            resumable = pipeline.unfinished(self._worker.session.history, entry.name)
            already_running = self._queue.is_running and before is entry
            if enter and not already_running and (resumable or not pipeline.needs_input(entry.steps[0])):
                self._queue.add(lambda: self._pipeline(entry, "", []))
        else:
            self._queue.add(lambda: self._enter(entry, enter))
        self._publish()

    def stop(self) -> None:
        self._queue.stop()

    def continue_reply(self) -> None:
        self._require_idle()
        history = self._worker.session.history
        turn = history.turns[-1] if history.turns else None
        step = pipeline.unfinished(history)
        if step and not (turn and turn.seq > step.seq and turn.user.kind == "typed"):
            self.select(step.pipeline)
            return
        if turn is None or (turn.answer and not turn.answer.incomplete):
            raise LessyError("There is no unfinished reply to continue.")
        text = (
            context.CONTINUE.format(mask_cards(turn.answer.text, cut_off=True)[-200:]) if turn.answer else context.GO_ON
        )
        entry = self._entry_of(turn.user.module)
        self._queue.add(lambda: self._turn(entry, ev.User(text, turn.user.module, "continue", turn.user.memory)))

    def regenerate(self) -> None:
        if not (turns := self._worker.session.history.turns):
            raise LessyError("There is no reply to regenerate yet.")
        self.edit(turns[-1].seq, turns[-1].user.text)

    def edit(self, seq: int, text: str, attachments: Sequence[ev.Attachment] | None = None) -> None:
        """Send `text` in place of the message at `seq`, in a fork. With no `attachments` it keeps its own."""
        user = self.events[seq]
        if not isinstance(user, ev.User):
            raise LessyError("Only your own messages can be edited.")
        written = frozenset(event.name for event in self.events[seq:] if isinstance(event, ev.ToolCall))
        self._require_idle()
        self.open(self.log.fork(seq))
        entry = self._selected = self._entry_of(user.module)
        edited = replace(user, text=well_formed(text), input=user.input if user.input in text else "")
        edited.attachments = list(user.attachments if attachments is None else attachments)
        self._queue.add(lambda: self._turn(entry, edited, written), text)

    def fork(self, seq: int) -> None:
        """Go on in a new session from the end of the turn that `seq` is in."""
        self._require_idle()
        later = (event.seq for event in self.events[seq + 1 :] if isinstance(event, ev.User | ev.Swap))
        self.open(self.log.fork(next(later, len(self.events))))

    def open(self, log: SessionLog) -> None:
        self._require_idle()
        self._worker.session.close()
        self._worker.session = Session(log, self._signal)
        self._restore()
        self._signal(ev.Opened(log.id))
        self._publish()

    def pin(self, seq: int, on: bool) -> None:
        self._worker.session.store(ev.Pin(seq, on))

    def summary(self) -> ev.Compaction | None:
        return self._worker.session.history.compaction(self.module.name)

    def edit_summary(self, text: str) -> None:
        last = self.summary() or ev.Compaction(self.module.name, 0, 0, "")
        self._worker.session.store(replace(last, summary=well_formed(text), notes="", edited=True))
        self._measure()

    def set_model(self, name: str) -> None:
        self._worker.model_name = name
        self._queue.add(lambda: self._enter(self._active, send_query=False))

    def set_think(self, on: bool | None) -> None:
        self._override("think", on, None)

    def set_guidance(self, setting: str | bool) -> None:
        self._override("guidance", setting, "auto")
        history, model = self._worker.session.history, self.status.model
        if setting == "auto" and (model in history.slips or model in history.guidance):
            self._worker.session.store(ev.Guidance(model, False, "reset by the user"))

    def set_catalog(self, catalog: Catalog) -> None:
        self.catalog = catalog
        with suppress(LessyError):  # A module whose file is gone stays until the user leaves it.
            self._selected = catalog.find(self._selected.name)
        with suppress(LessyError):
            self._active = catalog.find(self._active.name)
        self._publish()

    def _override(self, key: str, value: object, unset: object) -> None:
        self._worker.overrides.pop(key, None)
        if value != unset:
            self._worker.overrides[key] = value

    def _require_idle(self) -> None:
        if self._queue.is_busy:
            raise LessyError("Lessy is still replying. Wait, or stop the reply first.")

    # Queued steps

    async def _turn(self, entry: Entry, user: ev.User, written: frozenset[str] = frozenset()) -> None:
        self._active = entry
        await self._worker.turn(entry, entry.steps[0], user, written)

    async def _enter(self, entry: Entry, send_query: bool) -> None:
        module, history = entry.steps[0], self._worker.session.history
        again = history.has_spoken(module.name) and (module.run_once or self._active.name == entry.name)
        self._active = entry
        self._worker.swap(entry, module)
        self._model_changed.set()
        if send_query and not again and not pipeline.needs_input(module):
            await self._turn(entry, ev.User(module.query.strip(), module.name, "query", module.memory))

    async def _pipeline(self, entry: Entry, text: str, attachments: list[ev.Attachment]) -> None:
        try:
            await self._worker.pipeline(entry, text, attachments)
        finally:
            if self._selected.name == entry.name:  # What the user says next goes to the step that spoke last.
                self._selected = self._active

    # What listeners are told

    def _restore(self) -> None:
        swap = self._worker.session.history.swap
        self._selected = self._active = self._entry_of(swap.module, swap.path) if swap else self.catalog.default
        self.status = ev.Status(self._selected.name, self._active.name, self._worker.model_of(self.module))
        self._model_changed.set()

    def _entry_of(self, module: str, path: str | None = None) -> Entry:
        """The row of the module that an event names. If its file is gone, the default."""
        rows = [row for row in self.catalog.entries if not row.is_pipeline and row.steps[0].name == module]
        same_file = [row for row in rows if path == ("" if row.bundled else str(row.path))]
        return next(iter(same_file or rows), None) or self.catalog.default

    def _signal(self, signal: ev.Signal) -> None:
        for listener in self._listeners:
            listener(signal)
        match signal:
            case ev.Swap() if signal.module != self.module.name:
                self._active = self._entry_of(signal.module, signal.path)
                self._publish()
            case ev.ModelRequest() if signal.purpose != "summary":
                self._show_gauge(replace(self.gauge, usage=signal.usage, window=signal.window))
            case ev.ModelCall() if signal.tokens_per_second:
                self._show_gauge(replace(self.gauge, tokens_per_second=signal.tokens_per_second))

    def _publish(self, activity: str | None = None) -> None:
        busy = self._queue.is_busy
        queued = self._queue.unsent if self._queue.is_running else []
        activity = (self.status.activity if activity is None else activity) if busy else ""
        model = self._worker.model_of(self.module)
        status = ev.Status(self._selected.name, self._active.name, model, busy, activity, queued)
        if status != self.status:
            self.status = status
            self._signal(status)
        if not busy:
            self._measure()

    def _measure(self) -> None:
        model = self._worker.models.known(self.module, self._worker.model_of(self.module))
        with suppress(LessyError):
            if model and not self._queue.is_running and (usage := self._worker.gauge(self._active)):
                self._show_gauge(replace(self.gauge, usage=usage, window=model.window))

    def _show_gauge(self, gauge: ev.Gauge) -> None:
        if gauge != self.gauge:
            self.gauge = gauge
            self._signal(gauge)
