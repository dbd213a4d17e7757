"""The one writer of a session. Its methods queue work and return at once; `serve` does the work in order."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from lessy_tui.api.adjustments import Variation
from lessy_tui.api.compacting import compact_now
from lessy_tui.api.session_state import SessionState
from lessy_tui.core import events as ev
from lessy_tui.core.feature import Command, CommandContext, CommandResult
from lessy_tui.core.log import SessionLog
from lessy_tui.core.module import Entry
from lessy_tui.core.recorder import Recorder
from lessy_tui.documents.written import Written
from lessy_tui.errors import LessyError
from lessy_tui.modules import pipeline
from lessy_tui.modules.catalog import Catalog
from lessy_tui.prompt import assembly
from lessy_tui.text import well_formed

LONGEST_MESSAGE = 4_000_000  # Characters.


class Session(SessionState):
    # Messages and commands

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

        def progress(text: str) -> None:
            self._signal(ev.Progress(0, text))

        history, store = recorder.history, recorder.store
        context = CommandContext(self.config, self.module, history, self.events, store, approve, progress)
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

    # Branches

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

    # What later prompts hold, and how they are answered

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
        self._adjustments.end_trial(self.log.id, "model")
        self._queue.add(lambda: self._enter(self._active, send_query=False))

    def end_manual_trial(self) -> None:
        """Go by the module's file again."""
        self._adjustments.end_trial(self.log.id, "manual")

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
