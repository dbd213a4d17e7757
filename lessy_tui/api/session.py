"""The one writer of a session. Its methods queue work and return at once; `serve` does the work in order."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from lessy_tui.api.models import Models
from lessy_tui.api.runs import Runs
from lessy_tui.api.work_queue import WorkQueue
from lessy_tui.api.worker import Worker
from lessy_tui.core import events as ev
from lessy_tui.core.approvals import Approvals
from lessy_tui.core.backend import Backend, Request
from lessy_tui.core.feature import Command, CommandContext, CommandResult
from lessy_tui.core.log import SessionLog, StorageError, TakenOver
from lessy_tui.core.module import Entry, Module
from lessy_tui.core.recorder import Recorder
from lessy_tui.core.tool import AskUser
from lessy_tui.core.toolbox import Toolbox
from lessy_tui.errors import LessyError
from lessy_tui.modules import pipeline
from lessy_tui.modules.catalog import Catalog
from lessy_tui.prompt import assembly
from lessy_tui.settings.config import Config
from lessy_tui.text import well_formed

LONGEST_MESSAGE = 4_000_000  # Characters.
RENEW_MODEL_EVERY = 240  # Seconds.


class Session:
    status: ev.Status
    _selected: Entry  # Gets the next message.
    _active: Entry  # Is answering, or answered last.

    def __init__(
        self, config: Config, catalog: Catalog, log: SessionLog, ask: AskUser, toolbox: Toolbox | None = None
    ) -> None:
        self.config, self.catalog = config, catalog
        self.gauge = ev.Gauge()
        self._listeners: list[Callable[[ev.Signal], None]] = []
        self._model_changed = asyncio.Event()
        recorder, toolbox = Recorder(log, self._signal), toolbox or Toolbox(config)
        self._runs = Runs(config, recorder, Models(config), toolbox, Approvals(ask), self._publish, config.model or "")
        self._worker = Worker(self._runs, lambda: self.catalog)
        self._queue = WorkQueue(self._publish, self._worker.fail)
        self._restore()

    @property
    def log(self) -> SessionLog:
        return self._runs.recorder.log

    @property
    def events(self) -> list[ev.Event]:
        return self.log.events

    @property
    def module(self) -> Module:
        return self._active.steps[0]

    @property
    def backend(self) -> Backend:
        return self._runs.models.backend(self.module)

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
        if rendering := self._runs.recorder.background:
            await asyncio.wait(rendering, timeout=5)

    async def close(self) -> None:
        await self._queue.finish()
        if unsent := self._queue.unsent:
            with suppress(StorageError):
                self.log.save_draft("\n\n".join(filter(None, [*unsent, self.log.load_draft()])))
        self._runs.recorder.close()
        await self._runs.toolbox.close()
        await self._runs.models.close()

    async def _keep_loaded(self) -> None:
        while True:
            self._model_changed.clear()
            runs, module = self._runs, self.module
            approval = self._worker.approval(self._active, module)
            if runs.model_of(module) and (approval is None or runs.approvals.holds(approval)):
                with suppress(LessyError):  # The next message reports it.
                    model = await runs.models.get(module, runs.model_of(module))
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

    def send(self, text: str, attachments: Sequence[ev.Attachment] = (), own_words: str | None = None) -> None:
        """Give `own_words` if `text` also holds what was piped or pasted in."""
        if len(text) > LONGEST_MESSAGE:
            raise LessyError(f"The message has {len(text):,} characters, and the limit is {LONGEST_MESSAGE:,}.")
        entry, text, files = self._selected, well_formed(text), list(attachments)
        untrusted = own_words is not None
        if entry.is_pipeline:
            self._queue.add(lambda: self._pipeline(entry, text, files, untrusted), text)
        else:
            module, words = entry.steps[0], well_formed(own_words or "")
            user = ev.User(text, module.name, "typed", module.memory, words, attachments=files, untrusted=untrusted)
            self._queue.add(lambda: self._turn(entry, user), text)

    def select(
        self,
        name: str,
        text: str = "",
        attachments: Sequence[ev.Attachment] = (),
        enter: bool = True,
        own_words: str | None = None,
    ) -> None:
        entry, before = self.catalog.find(name), self._selected
        self._selected = entry
        if text:
            self.send(text, attachments, own_words)
        elif entry.is_pipeline:
            resumable = pipeline.unfinished(self._runs.recorder.history, entry.name)
            already_running = self._queue.is_running and before is entry
            if enter and not already_running and (resumable or not pipeline.needs_input(entry.steps[0])):
                self._queue.add(lambda: self._pipeline(entry, "", [], False))
        else:
            self._queue.add(lambda: self._enter(entry, enter))
        self._publish()

    @property
    def commands(self) -> dict[str, Command]:
        """Those that features add."""
        return {name: each for feature in self._runs.toolbox.features for name, each in feature.commands().items()}

    async def command(self, name: str, words: str = "") -> CommandResult:
        self._require_idle()
        recorder = self._runs.recorder
        approve = partial(self._runs.approvals.check, store=recorder.store)
        context = CommandContext(self.config, self.module, recorder.history, self.events, recorder.store, approve)
        result = await self.commands[name].run(context, words)
        self._measure()
        return result

    def stop(self) -> None:
        self._queue.stop()

    def continue_reply(self) -> None:
        self._require_idle()
        history = self._runs.recorder.history
        turn = history.turns[-1] if history.turns else None
        step = pipeline.unfinished(history)
        if step and not (turn and turn.seq > step.seq and turn.user.kind == "typed"):
            self.select(step.pipeline)
            return
        if turn is None or (turn.answer and not turn.answer.incomplete):
            raise LessyError("There is no unfinished reply to continue.")
        text = assembly.CONTINUE.format(turn.public_answer[-200:]) if turn.answer else assembly.GO_ON
        entry = self._entry_of(turn.user.module)
        self._queue.add(lambda: self._turn(entry, ev.User(text, turn.user.module, "continue", turn.user.memory)))

    def regenerate(self) -> None:
        if not (turns := self._runs.recorder.history.turns):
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
        later = (each.seq for each in self.events[seq + 1 :] if isinstance(each, ev.User | ev.Swap) and not each.depth)
        self.open(self.log.fork(next(later, len(self.events))))

    def open(self, log: SessionLog) -> None:
        self._require_idle()
        self._runs.recorder.close()
        self._runs.recorder = Recorder(log, self._signal)
        self._restore()
        self._signal(ev.Opened(log.id))
        self._publish()

    def pin(self, seq: int, on: bool) -> None:
        self._runs.recorder.store(ev.Pin(seq, on))

    def summary(self) -> ev.Compaction | None:
        return self._runs.recorder.history.compaction(self.module.name)

    def edit_summary(self, text: str) -> None:
        last = self.summary() or ev.Compaction(self.module.name, 0, 0, "")
        self._runs.recorder.store(replace(last, summary=well_formed(text), notes="", edited=True))
        self._measure()

    def set_model(self, name: str) -> None:
        self._runs.model_name = name
        self._queue.add(lambda: self._enter(self._active, send_query=False))

    def set_think(self, on: bool | None) -> None:
        self._override("think", on, None)

    def set_guidance(self, setting: str | bool) -> None:
        self._override("guidance", setting, "auto")

    def set_catalog(self, catalog: Catalog) -> None:
        self.catalog = catalog
        with suppress(LessyError):  # A module whose file is gone stays until the user leaves it.
            self._selected = catalog.find(self._selected.name)
        with suppress(LessyError):
            self._active = catalog.find(self._active.name)
        self._publish()

    def _override(self, key: str, value: object, unset: object) -> None:
        self._runs.overrides.pop(key, None)
        if value != unset:
            self._runs.overrides[key] = value

    def _require_idle(self) -> None:
        if self._queue.is_busy:
            raise LessyError("Lessy is still replying. Wait, or stop the reply first.")

    # Queued steps

    async def _turn(self, entry: Entry, user: ev.User, written: frozenset[str] = frozenset()) -> None:
        self._active = entry
        await self._worker.turn(entry, entry.steps[0], user, written)

    async def _enter(self, entry: Entry, send_query: bool) -> None:
        module, history = entry.steps[0], self._runs.recorder.history
        again = history.has_spoken(module.name) and (module.run_once or self._active.name == entry.name)
        self._active = entry
        self._worker.swap(entry, module)
        self._model_changed.set()
        if send_query and not again and not pipeline.needs_input(module):
            await self._turn(entry, ev.User(module.query.strip(), module.name, "query", module.memory))

    async def _pipeline(self, entry: Entry, text: str, attachments: list[ev.Attachment], untrusted: bool) -> None:
        try:
            await self._worker.pipeline(entry, text, attachments, untrusted)
        finally:
            if self._selected.name == entry.name:  # What the user says next goes to the step that spoke last.
                self._selected = self._active

    # What listeners are told

    def _restore(self) -> None:
        swap = self._runs.recorder.history.swap
        self._selected = self._active = self._entry_of(swap.module, swap.path) if swap else self.catalog.default
        self.status = ev.Status(self._selected.name, self._active.name, self._runs.model_of(self.module))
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
            case ev.ModelRequest() if signal.purpose not in ("summary", "decide") and not signal.depth:
                self._show_gauge(replace(self.gauge, usage=signal.usage, window=signal.window))
            case ev.ModelCall() if signal.tokens_per_second:
                self._show_gauge(replace(self.gauge, tokens_per_second=signal.tokens_per_second))

    def _publish(self, activity: str | None = None) -> None:
        busy = self._queue.is_busy
        queued = self._queue.unsent if self._queue.is_running else []
        activity = (self.status.activity if activity is None else activity) if busy else ""
        model = self._runs.model_of(self.module)
        status = ev.Status(self._selected.name, self._active.name, model, busy, activity, queued)
        if status != self.status:
            self.status = status
            self._signal(status)
        if not busy:
            self._measure()

    def _measure(self) -> None:
        model = self._runs.models.known(self.module, self._runs.model_of(self.module))
        with suppress(LessyError):
            if model and not self._queue.is_running and (usage := self._runs.gauge(self._active)):
                self._show_gauge(replace(self.gauge, usage=usage, window=model.window))

    def _show_gauge(self, gauge: ev.Gauge) -> None:
        if gauge != self.gauge:
            self.gauge = gauge
            self._signal(gauge)
