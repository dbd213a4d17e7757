"""A session's parts and life, and what its listeners are told. `session.py` adds what the user can do."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from lessy_tui.api.adjustments import Adjustments, Variation
from lessy_tui.api.models import Models
from lessy_tui.api.read_ahead import PromptState, ReadAhead
from lessy_tui.api.runs import Runs
from lessy_tui.api.shared import Shared
from lessy_tui.api.upkeep import Upkeep
from lessy_tui.api.work_queue import WorkQueue
from lessy_tui.api.worker import Worker
from lessy_tui.core import events as ev
from lessy_tui.core.approvals import Approvals
from lessy_tui.core.backend import Backend
from lessy_tui.core.log import SessionLog, StorageError
from lessy_tui.core.module import Entry, Module
from lessy_tui.core.recorder import Recorder
from lessy_tui.core.tool import AskUser
from lessy_tui.core.toolbox import Toolbox
from lessy_tui.errors import LessyError
from lessy_tui.modules.catalog import Catalog
from lessy_tui.settings.config import Config


class SessionState:
    status: ev.Status
    _selected: Entry  # Gets the next message.
    _active: Entry  # Is answering, or answered last.

    def __init__(
        self,
        config: Config,
        catalog: Catalog,
        log: SessionLog,
        ask: AskUser | Approvals,
        toolbox: Toolbox | None = None,
        shared: Shared | None = None,
    ) -> None:
        self.config, self.catalog = config, catalog
        self.gauge = ev.Gauge()
        self.attached: list[ev.Attachment] = []  # From commands. They go with the next message.
        self._listeners: list[Callable[[ev.Signal], None]] = []
        self._shared, self._adjustments = shared, Adjustments()
        self._awaited: tuple[asyncio.Future[None], asyncio.Event] | None = None
        recorder = Recorder(log, self._signal)
        toolbox = shared.toolbox if shared else toolbox or Toolbox(config)
        models = shared.models if shared else Models(config)
        approvals = ask if isinstance(ask, Approvals) else Approvals(ask)
        self._runs = Runs(config, recorder, models, toolbox, approvals, self._publish, config.model or "")
        self._worker = Worker(self._runs, lambda: self.catalog)
        self._queue = WorkQueue(self._on_queue_change, self._worker.fail)
        self._ahead = ReadAhead(self._runs, self._queue, self._show_prompt)
        self._upkeep = Upkeep(self._runs, self._queue)
        self._restore()

    @property
    def log(self) -> SessionLog:
        return self._runs.recorder.log

    @property
    def events(self) -> list[ev.Event]:
        return self.log.events

    @property
    def module(self) -> Module:
        return self._adjusted(self._active).steps[0]

    @property
    def variation(self) -> Variation | None:
        """The model or the manual that this branch is trying."""
        return self.variation_in(self.log.id)

    def variation_in(self, session_id: str) -> Variation | None:
        return self._adjustments.variations.get(session_id)

    @property
    def settings(self) -> dict[str, Any]:
        """What `set` has changed."""
        return dict(self._adjustments.settings)

    @property
    def backend(self) -> Backend:
        return self._runs.models.backend(self.module)

    def subscribe(self, listener: Callable[[ev.Signal], None]) -> None:
        self._listeners.append(listener)

    def unsubscribe(self, listener: Callable[[ev.Signal], None]) -> None:
        self._listeners = [other for other in self._listeners if other != listener]

    # The work

    async def serve(self, keep_loaded: bool = False) -> None:
        """With `keep_loaded`, the time between turns goes to getting the server ready for the next one."""
        chores = [asyncio.create_task(self._upkeep.watch_owner(lambda message: self._signal(ev.Lost(message))))]
        if keep_loaded:
            keeping = self._upkeep.keep_loaded(lambda: self._adjusted(self._active), self._measure)
            chores += [asyncio.create_task(keeping), asyncio.create_task(self._ahead.serve())]
            self._measure()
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
        if not self._shared:
            await self._runs.toolbox.close()
            await self._runs.models.close()

    async def _run_next(self, work: Callable[[], Awaitable[None]]) -> None:
        """Returns once the queue has gone on from `work`, however that ended."""
        self.require_idle()
        over = asyncio.Event()

        def start() -> asyncio.Future[None]:
            running = asyncio.ensure_future(work())
            self._awaited = (running, over)
            return running

        self._queue.add(start)
        await over.wait()

    def _adjusted(self, entry: Entry) -> Entry:
        return self._adjustments.applied(entry, self.log.id)

    def require_idle(self) -> None:
        if self._queue.is_busy:
            raise LessyError("Lessy is still replying. Wait, or stop the reply first.")

    # What listeners are told

    def _restore(self) -> None:
        swap = self._runs.recorder.history.swap
        self._selected = self._active = self._entry_of(swap.module, swap.path) if swap else self.catalog.default
        self.status = ev.Status(self._selected.name, self._active.name, self._runs.model_of(self.module))
        self._upkeep.model_changed.set()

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

    def _on_queue_change(self) -> None:
        if self._awaited and self._awaited[0].done():
            self._awaited[1].set()
        self._publish()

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

    def _show_prompt(self, state: PromptState) -> None:
        self._show_gauge(replace(self.gauge, prompt=state))
        self._measure()

    def _measure(self) -> None:
        if not self._queue.is_busy:
            self._ahead.want(self._adjusted(self._selected))
        model = self._runs.models.known(self.module, self._runs.model_of(self.module))
        with suppress(LessyError):
            if model and not self._queue.is_running and (usage := self._runs.gauge(self._adjusted(self._active))):
                self._show_gauge(replace(self.gauge, usage=usage, window=model.window))

    def _show_gauge(self, gauge: ev.Gauge) -> None:
        if gauge != self.gauge:
            self.gauge = gauge
            self._signal(gauge)
