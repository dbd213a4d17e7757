"""The one writer of a session. Its methods queue work and return at once; `serve` does the work in order."""

import asyncio
import dataclasses
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec.structs import replace

from lessy_tui.api.adjustments import Adjustments, Variation
from lessy_tui.api.compacting import compact_now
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
from lessy_tui.core.feature import Command, CommandContext, CommandResult
from lessy_tui.core.log import SessionLog, StorageError
from lessy_tui.core.module import Entry, Module
from lessy_tui.core.recorder import Recorder
from lessy_tui.core.tool import AskUser
from lessy_tui.core.toolbox import Toolbox
from lessy_tui.documents.written import Written
from lessy_tui.errors import LessyError
from lessy_tui.modules import pipeline
from lessy_tui.modules.catalog import Catalog
from lessy_tui.prompt import assembly
from lessy_tui.settings.config import Config
from lessy_tui.text import well_formed

LONGEST_MESSAGE = 4_000_000  # Characters.


class Session:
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

    # What the user can do

    def send(self, text: str, attachments: Sequence[ev.Attachment] = (), own_words: str | None = None) -> None:
        """Give `own_words` if `text` also holds what was piped or pasted in."""
        if len(text) > LONGEST_MESSAGE:
            raise LessyError(f"The message has {len(text):,} characters, and the limit is {LONGEST_MESSAGE:,}.")
        entry, text, files = self._selected, well_formed(text), list(attachments)
        untrusted, draft = own_words is not None, Written.from_message(text, own_words).draft
        if entry.is_pipeline:
            self._queue.add(lambda: self._pipeline(entry, text, [*files, *self._take_attached()], untrusted), draft)
        else:
            module, words = entry.steps[0], well_formed(own_words or "")
            user = ev.User(text, module.name, "typed", module.memory, words, attachments=files, untrusted=untrusted)
            self._queue.add(lambda: self._typed_turn(entry, user), draft)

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
        """Run a feature's command. `stop` ends it, and messages that are sent meanwhile wait for it."""
        command, recorder = self.commands[name], self._runs.recorder
        approve = partial(self._runs.approvals.check, store=recorder.store)
        context = CommandContext(self.config, self.module, recorder.history, self.events, recorder.store, approve)

        outcome: CommandResult | Exception = CommandResult("Stopped.")

        async def run() -> None:
            nonlocal outcome
            self._publish("running the command")
            try:
                outcome = await command.run(context, words)
                self.attached += filter(None, [outcome.attachment])
            except (LessyError, OSError) as error:
                outcome = error

        await self._run_next(run)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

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

    def compact(self) -> None:
        """Summarize all but the last turn now. A notice says what that gained."""
        self.require_idle()
        self._queue.add(lambda: compact_now(self._runs, self._adjusted(self._selected)))

    def typing(self) -> None:
        """A message is on its way, so the server should hold the prompt."""
        self._ahead.typing()

    def stop(self) -> None:
        self._queue.stop()

    def continue_reply(self) -> None:
        self.require_idle()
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

    def last_message(self) -> ev.User:
        if not (turns := self._runs.recorder.history.turns):
            raise LessyError("There is no message to answer again yet.")
        return turns[-1].user

    def regenerate(self, variation: Variation | None = None, seq: int | None = None) -> None:
        """Send the last message, or that at `seq`, again in a fork. A `variation` holds there and in later forks."""
        user = replace(self.last_message() if seq is None else self._message_at(seq))
        if variation:
            entry = self.catalog.find(variation.module)
            if entry.is_pipeline:
                raise LessyError(f"{entry.name} is a pipeline. Only a module can answer a message again.")
            user.module, user.memory = entry.steps[0].name, entry.steps[0].memory
        self._send_again(user, variation)

    def edit(
        self, seq: int, text: str, attachments: Sequence[ev.Attachment] | None = None, own_words: str | None = None
    ) -> None:
        """Send `text` in place of the message at `seq`, in a fork. With no `attachments` it keeps its own."""
        user = self._message_at(seq)
        edited = replace(user, text=well_formed(text))
        edited.attachments = list(user.attachments if attachments is None else attachments)
        if own_words is not None:
            edited.input, edited.untrusted = well_formed(own_words), True
        elif text != user.text and user.input not in text:
            edited.input = ""
        self._send_again(edited)

    def _message_at(self, seq: int) -> ev.User:
        if not isinstance(user := self.events[seq], ev.User):
            raise LessyError("Only your own messages can be sent again.")
        return user

    def _send_again(self, user: ev.User, variation: Variation | None = None) -> None:
        written = frozenset(event.name for event in self.events[user.seq :] if isinstance(event, ev.ToolCall))
        self._open_fork(user.seq, variation)
        entry = self._selected = self._entry_of(user.module)
        draft = Written.from_message(user.text, user.input if user.untrusted else None).draft
        self._queue.add(lambda: self._turn(entry, user, written), draft)

    def _open_fork(self, before: int, variation: Variation | None = None) -> None:
        self.require_idle()
        fork = self.log.fork(before)
        if variation := variation or self.variation:
            self._adjustments.variations[fork.id] = variation
        self.open(fork)

    def fork(self, seq: int) -> None:
        """Go on in a new session from the end of the turn that `seq` is in."""
        later = (each.seq for each in self.events[seq + 1 :] if isinstance(each, ev.User | ev.Swap) and not each.depth)
        self._open_fork(next(later, len(self.events)))

    def open(self, log: SessionLog) -> None:
        self.require_idle()
        self._runs.recorder.close()
        self._runs.recorder = Recorder(log, self._signal)
        self._restore()
        self._signal(ev.Opened(log.id))
        self._publish()

    def pin(self, seq: int, on: bool) -> None:
        self._runs.recorder.store(ev.Pin(seq, on))
        self._measure()

    def summary(self) -> ev.Compaction | None:
        return self._runs.recorder.history.compaction(self.module.name)

    def edit_summary(self, text: str) -> None:
        last = self.summary() or ev.Compaction(self.module.name, 0, 0, "")
        self._runs.recorder.store(replace(last, summary=well_formed(text), notes="", edited=True))
        self._measure()

    def set_model(self, name: str) -> None:
        self._runs.model_name = name
        if self.variation:
            self._adjustments.variations[self.log.id] = dataclasses.replace(self.variation, model=None)
        self._queue.add(lambda: self._enter(self._active, send_query=False))

    def end_manual_trial(self) -> None:
        """Go by the module's file again."""
        if self.variation:
            self._adjustments.variations[self.log.id] = dataclasses.replace(self.variation, manual=None)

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

    def set(self, name: str, value: str) -> str:
        """Change a model option or a module key for every module, or with no value take that back."""
        name = self._adjustments.set(name, value)
        self._measure()
        return name

    def _override(self, key: str, value: object, unset: object) -> None:
        self._runs.overrides.pop(key, None)
        if value != unset:
            self._runs.overrides[key] = value
        self._measure()

    def _adjusted(self, entry: Entry) -> Entry:
        return self._adjustments.applied(entry, self.log.id)

    def require_idle(self) -> None:
        if self._queue.is_busy:
            raise LessyError("Lessy is still replying. Wait, or stop the reply first.")

    # Queued steps

    async def _turn(self, entry: Entry, user: ev.User, written: frozenset[str] = frozenset()) -> bool:
        self._active, entry = entry, self._adjusted(entry)
        return await self._worker.turn(entry, entry.steps[0], user, written)

    async def _typed_turn(self, entry: Entry, user: ev.User) -> None:
        attached = [file for file in self._take_attached() if file not in user.attachments]
        user.attachments += attached
        if not await self._turn(entry, user):
            turns = self._runs.recorder.history.turns
            if not turns or turns[-1].user is not user:  # It was withdrawn, and will be sent again.
                self.attached += attached

    def _take_attached(self) -> list[ev.Attachment]:
        taken, self.attached = self.attached, []
        return taken

    async def _enter(self, entry: Entry, send_query: bool) -> None:
        module, history = self._adjusted(entry).steps[0], self._runs.recorder.history
        again = history.has_spoken(module.name) and (module.run_once or self._active.name == entry.name)
        self._active = entry
        self._worker.swap(entry, module)
        self._upkeep.model_changed.set()
        if send_query and not again and not pipeline.needs_input(module):
            await self._turn(entry, ev.User(pipeline.opening(module), module.name, "query", module.memory))

    async def _pipeline(self, entry: Entry, text: str, attachments: list[ev.Attachment], untrusted: bool) -> None:
        try:
            await self._worker.pipeline(self._adjusted(entry), text, attachments, untrusted)
        finally:
            if self._selected.name == entry.name:  # What the user says next goes to the step that spoke last.
                self._selected = self._active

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
