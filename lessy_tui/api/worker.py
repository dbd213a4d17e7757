"""Carries out what the session has queued: turns and pipelines, each ending in an answer or an error."""

import traceback
from collections.abc import Callable
from dataclasses import replace

from lessy_tui.api.runs import Runs, loop_for
from lessy_tui.core import events as ev
from lessy_tui.core.history import Turn
from lessy_tui.core.log import StorageError
from lessy_tui.core.module import Entry, Module
from lessy_tui.core.run import Run
from lessy_tui.core.tool import Approval, Effect, ToolError
from lessy_tui.errors import LessyError, in_words
from lessy_tui.modules import pipeline
from lessy_tui.modules.catalog import Catalog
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
        turn = None
        try:
            self.swap(entry, module)
            turn = self._begin(user)
            await self._answer(entry, module, turn, written)
        except Exception as error:  # A fault in one turn must not end the session.
            self.fail(error, user, turn)
            return False
        return True

    def _begin(self, user: ev.User) -> Turn:
        recorder = self.runs.recorder
        user.run = len(recorder.log.events)
        return recorder.history.runs[recorder.store(user).seq]

    async def _answer(self, entry: Entry, module: Module, turn: Turn, written: frozenset[str]) -> ev.Answer:
        approval = self.approval(entry, module)
        if approval and not await self.runs.approvals.check(approval, self.runs.recorder.store):
            raise LessyError(
                f"{module.name} was not run. {approval.detail}\nTo allow that: lessy modules trust {entry.path}"
            )
        run = await self.runs.prepare(entry, module, turn)
        run.delegate = self._delegate
        lasting = Effect.WRITES | Effect.REMEMBERS
        run.already_written = frozenset(
            name for name in written & run.tools.keys() if run.tools[name].effects & lasting
        )
        if run.guided != run.history.guided.get(run.model.name, False):
            reason = "by the model's size" if run.module.guidance == "auto" else "set by the user or the module"
            run.store(ev.Guidance(run.model.name, run.guided, reason))
        return await loop_for(run).turn([feature.strategy for feature in self.runs.toolbox.features])

    async def _delegate(self, parent: Run, name: str, task: str) -> ev.Answer:
        """Run a module on a task, in a fresh context and under the same approvals."""
        depth = parent.turn.user.depth + 1
        if depth > DEEPEST_TASK:
            raise ToolError(f"A task may be handed on {DEEPEST_TASK} times, and no more.")
        entry = self._catalog().find(name)
        module = entry.steps[0]
        user = ev.User(task, module.name, "query", module.memory, untrusted=True)  # A model wrote it.
        user.parent_run, user.depth = parent.turn.seq, depth
        return await self._answer(entry, module, self._begin(user), frozenset())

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
        recorder = self.runs.recorder
        start, text, attachments = pipeline.resume_point(recorder.history, entry, text, attachments)
        run, total = len(recorder.log.events), len(entry.steps)
        for index, module in list(enumerate(entry.steps))[start:]:
            recorder.store(ev.Step(entry.name, index, total, module.name, "started", text, run=run))
            finished = False
            try:
                for user in pipeline.messages(recorder.history, entry, index, text):
                    user.attachments = attachments if index == 0 else []
                    user.parent_run, user.untrusted = run, untrusted
                    if not await self.turn(entry, module, user):
                        return
                finished = True
            finally:
                recorder.store(
                    ev.Step(entry.name, index, total, module.name, "done" if finished else "failed", text, run=run)
                )
