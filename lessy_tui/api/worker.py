"""Carries out what the session has queued: turns and pipelines, each ending in an answer or an error."""

import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from lessy_tui.api.runs import Runs, loop_for
from lessy_tui.core import events as ev
from lessy_tui.core.history import Turn
from lessy_tui.core.log import StorageError
from lessy_tui.core.module import Entry, Module
from lessy_tui.core.run import Run
from lessy_tui.core.tool import Approval, Effect, ToolError
from lessy_tui.errors import LessyError, in_words
from lessy_tui.modules import pipeline, seen_items
from lessy_tui.modules.catalog import Catalog
from lessy_tui.modules.direct import DirectStep
from lessy_tui.modules.pipeline import Task
from lessy_tui.modules.placeholders import uses
from lessy_tui.modules.progress import Progress
from lessy_tui.modules.required import failed_sources
from lessy_tui.modules.trust import module_approval

DEEPEST_TASK = 3


class Worker:
    def __init__(self, runs: Runs, catalog: Callable[[], Catalog]) -> None:
        self.runs = runs
        self._catalog = catalog

    def swap(self, entry: Entry, module: Module) -> None:
        recorder = self.runs.recorder
        swap = ev.Swap(module.name, self.runs.model_of(module), "" if entry.bundled else str(entry.path))
        last = recorder.history.swap
        if not last or (last.module, last.model, last.path) != (swap.module, swap.model, swap.path):
            recorder.store(swap)

    def approval(self, entry: Entry, module: Module) -> Approval | None:
        return module_approval(replace(entry, name=module.name, steps=(module,)), self.runs.config)

    async def turn(self, entry: Entry, module: Module, user: ev.User, written: frozenset[str] = frozenset()) -> bool:
        """Whether there was an answer. `written` names the tools that were called in a branch that was left."""
        turn = await self._turn(entry, module, Task(user), written)
        if turn and not failed_sources(turn, module):
            self._keep_seen_items(turn.seq)
        return turn is not None

    async def _turn(self, entry: Entry, module: Module, task: Task, written: frozenset[str]) -> Turn | None:
        turn = None
        try:
            self.swap(entry, module)
            turn = self._begin(task.user)
            await self._answer(await self._prepare(entry, module, turn, written), task.direct)
        except Exception as error:  # A fault in one turn must not end the session.
            self.fail(error, task.user, turn)
            return None
        return turn

    def _begin(self, user: ev.User) -> Turn:
        recorder = self.runs.recorder
        user.run = len(recorder.log.events)
        return recorder.history.runs[recorder.store(user).seq]

    async def _prepare(self, entry: Entry, module: Module, turn: Turn, written: frozenset[str]) -> Run:
        approval = self.approval(entry, module)
        if approval and not await self.runs.approvals.check(approval, self.runs.recorder.store):
            raise LessyError(
                f"{module.name} was not run. {approval.detail}\nTo allow that: lessy modules trust {entry.path}"
            )
        run = await self.runs.prepare(entry, module, turn)
        run.delegate = partial(self._delegate, written)
        lasting = Effect.WRITES | Effect.REMEMBERS
        run.already_written = frozenset(
            name for name in written & run.tools.keys() if run.tools[name].effects & lasting
        )
        return run

    async def _answer(self, run: Run, direct: DirectStep | None = None) -> ev.Answer:
        if direct:
            direct.join(run)
            return await loop_for(run).turn([direct.strategy])
        if run.guided != run.history.guided.get(run.model.name, False):
            reason = "by the model's size" if run.module.guidance == "auto" else "set by the user or the module"
            run.store(ev.Guidance(run.model.name, run.guided, reason))
        return await loop_for(run).turn([feature.strategy for feature in self.runs.toolbox.features])

    async def _delegate(self, written: frozenset[str], parent: Run, name: str, task: str) -> ev.Answer:
        """Run a module on a task, in a fresh context and under the same approvals."""
        depth = parent.turn.user.depth + 1
        if depth > DEEPEST_TASK:
            raise ToolError(f"A task may be handed on {DEEPEST_TASK} times, and no more. Do this one yourself.")
        entry = self._catalog().find(name)
        module = entry.steps[0]
        if entry.is_pipeline or (module.memory == "private" and module.name != parent.module.name):
            raise ToolError(f"{entry.name} is {'a pipeline' if entry.is_pipeline else 'private'}, and takes no tasks.")
        if parent.module.memory == "private":  # So is the task, and whatever is made of it.
            module = module.model_copy(update={"memory": "private"})
        text = pipeline.opening(module, task) if uses(module.query, "input") else task
        user = ev.User(text, module.name, "query", module.memory, task, untrusted=True)  # A model wrote it.
        user.parent_run, user.depth = parent.turn.seq, depth
        run = await self._prepare(entry, module, self._begin(user), written)
        run.refused = parent.refused  # A no is not asked again by way of another module.
        return await self._answer(run)

    def _keep_seen_items(self, since: int) -> None:
        seen_items.keep(turn for seq, turn in self.runs.recorder.history.runs.items() if seq >= since and turn.answer)

    def fail(self, error: Exception, user: ev.User | None = None, turn: Turn | None = None) -> None:
        recorder = self.runs.recorder
        expected = isinstance(error, LessyError | OSError)
        event = ev.Error(in_words(error) if expected else f"Lessy failed: {error!r}. The details are under failures/.")
        if user:
            event.run, event.parent_run = user.run, user.parent_run
        if user and not (turn and turn.answer):
            event.draft = user.text if user.kind == "typed" else ""
            event.withdraws = turn.seq if turn and not turn.rounds else None
        try:
            recorder.store(event)
        except StorageError:
            recorder.signal(event)
        details = event.message if expected else "".join(traceback.format_exception(error))
        recorder.record_failure("turn", user.text[:10_000] if user else "", details)

    async def pipeline(self, entry: Entry, text: str, attachments: list[ev.Attachment], untrusted: bool) -> None:
        history = self.runs.recorder.history
        if progress := Progress.resumed(history, entry, text):
            attachments = attachments or history.pipeline_files.get(entry.name, [])
        else:
            progress = Progress(history, entry, len(self.runs.recorder.log.events), text)
        while (index := progress.index) < len(entry.steps):
            if not await self._step(progress, index, attachments, untrusted):
                return
        modules = {module.name: module for module in entry.steps}
        if not any(failed_sources(turn, modules[turn.user.module]) for turn in progress.turns):
            self._keep_seen_items(progress.run)
        self._hand_over(progress)

    async def _step(self, progress: Progress, index: int, attachments: list[ev.Attachment], untrusted: bool) -> bool:
        """Whether the pipeline can go on."""
        store, entry = self.runs.recorder.store, progress.entry
        module, total = entry.steps[index], len(entry.steps)
        step = partial(ev.Step, entry.name, index, total, module.name, input=progress.input, run=progress.run)

        def tell(message: str) -> None:
            if message:
                store(ev.Notice(message, run=progress.run))

        if pipeline.is_skipped(progress, module):
            store(step("skipped"))
            tell(f"{module.name} was skipped: {module.skip_if}.")
            return True
        store(step("started"))
        end = step("failed")
        try:
            tasks = pipeline.tasks(progress, index)
            tell(tasks.notice)
            for task in tasks.waiting:
                task.user.attachments = attachments if index == 0 else []
                task.user.untrusted |= untrusted
                if not await self._turn(entry, module, task, frozenset()):
                    return False
            following, why = pipeline.following(progress, index)
            end = step("done", next=following)
        except pipeline.NoList as error:
            self.fail(error)
            end.next = error.source
            return False
        finally:
            store(end)
        tell(why)
        return True

    def _hand_over(self, progress: Progress) -> None:
        """What the user says next goes to a module that can act on it."""
        if name := pipeline.follow_up(progress):
            with suppress(LessyError):  # Its file has gone since the pipeline began.
                entry = self._catalog().find(name)
                self.swap(entry, entry.steps[0])
