"""Carries out what the orchestrator has queued: turns and pipelines, each ending in an answer or an error."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from lessy_tui.config import Config
from lessy_tui.errors import LessyError, in_words
from lessy_tui.harness import events as ev
from lessy_tui.harness import pipeline
from lessy_tui.harness.approvals import Approvals, module_approval
from lessy_tui.harness.guided import trigger
from lessy_tui.harness.guided.loop import GuidedLoop
from lessy_tui.harness.history import Turn
from lessy_tui.harness.job import Job
from lessy_tui.harness.log import StorageError
from lessy_tui.harness.models import Model, Models
from lessy_tui.harness.modules import Entry, Module
from lessy_tui.harness.session import Session
from lessy_tui.harness.tool import Approval, Tool, Toolbox
from lessy_tui.harness.turn import TurnLoop


@dataclass
class Worker:
    config: Config
    session: Session
    models: Models
    toolbox: Toolbox
    approvals: Approvals
    report: Callable[[str], None]
    model_name: str
    overrides: dict[str, Any] = field(default_factory=dict)  # Module keys that the user has set for this run.
    _tools: dict[str, list[Tool]] = field(default_factory=dict)
    _told: set[str] = field(default_factory=set)

    def model_of(self, module: Module) -> str:
        return module.model or self.model_name

    def swap(self, entry: Entry, module: Module) -> None:
        swap = ev.Swap(module.name, self.model_of(module), "" if entry.bundled else str(entry.path))
        last = self.session.history.swap
        if not last or (last.module, last.model, last.path) != (swap.module, swap.model, swap.path):
            self.session.store(swap)

    def approval(self, entry: Entry, module: Module) -> Approval | None:
        return module_approval(replace(entry, name=module.name, steps=(module,)), self.config)

    async def require_trust(self, entry: Entry, module: Module) -> None:
        approval = self.approval(entry, module)
        if approval and not await self.approvals.check(approval):
            raise LessyError(
                f"{module.name} was not run. {approval.detail}\nTo allow that: lessy modules trust {entry.path}"
            )

    async def turn(self, entry: Entry, module: Module, user: ev.User, written: frozenset[str] = frozenset()) -> bool:
        """Whether there was an answer. `written` names the tools that wrote outside in a branch that was left."""
        turn = None
        try:
            self.swap(entry, module)
            self.session.store(user)
            turn = self.session.history.turns[-1]
            await self.require_trust(entry, module)
            module = module.model_copy(update=self.overrides) if self.overrides else module
            model = await self._model(module)
            if any(file.image for file in user.attachments) and not model.info.vision:
                raise LessyError(f"{model.name} cannot see images. Choose a vision model, or leave the image out.")
            tools = await self._resolve(module)
            job = Job(
                self.config, self.session, self.approvals, module, model, turn, entry.path.parent, tools, self.report
            )
            job.already_written = frozenset(name for name in written & tools.keys() if tools[name].outside_write)
            job.guided = trigger.decide(job)
            await self._loop(job).run()
        except Exception as error:  # A fault in one turn must not end the session.
            self.fail(error, user, turn)
            return False
        return True

    def _loop(self, job: Job) -> TurnLoop:
        return (GuidedLoop if job.guided else TurnLoop)(job, self.toolbox)

    def fail(self, error: Exception, user: ev.User | None = None, turn: Turn | None = None) -> None:
        expected = isinstance(error, LessyError | OSError)
        event = ev.Error(in_words(error) if expected else f"Lessy failed: {error!r}. The details are under failures/.")
        if user and not (turn and turn.answer):
            event.draft = user.text if user.kind == "typed" else ""
            event.withdraws = turn.seq if turn and not turn.rounds else None
        try:
            self.session.store(event)
        except StorageError:
            self.session.signal(event)
        details = event.message if expected else "".join(traceback.format_exception(error))
        self.session.record_failure("turn", user.text[:10_000] if user else "", details)

    async def pipeline(self, entry: Entry, text: str, attachments: list[ev.Attachment]) -> None:
        session = self.session
        start, text, attachments = pipeline.resume_point(session.history, entry, text, attachments)
        for index, module in list(enumerate(entry.steps))[start:]:
            step = ev.Step(entry.name, index, len(entry.steps), module.name, "started", text)
            session.store(step)
            finished = False
            try:
                for user in pipeline.messages(session.history, entry, index, text):
                    user.attachments = attachments if index == 0 else []
                    if not await self.turn(entry, module, user):
                        return
                finished = True
            finally:
                session.store(
                    ev.Step(entry.name, index, step.total, module.name, "done" if finished else "failed", text)
                )

    async def _model(self, module: Module) -> Model:
        if not self.model_of(module):
            raise LessyError("No model is chosen. Set `model` in config.yaml, or pick one in the app.")
        model = await self.models.get(module, self.model_of(module))
        before = self.session.history.digests.get(model.name)
        if before and model.info.digest and before != model.info.digest:
            change = f"digest {before[:12]}, now {model.info.digest[:12]}"
            self._tell_once(f"{model.name} has changed since this session last used it ({change}).")
        return model

    async def _resolve(self, module: Module) -> dict[str, Tool]:
        tools, problems = await self.toolbox.resolve(module.allowed_tools)
        self._tools[module.name] = tools
        for problem in problems:
            self._tell_once(problem)
        return {tool.spec.name: tool for tool in tools}

    def _tell_once(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self.session.store(ev.Notice(message))

    def gauge(self, entry: Entry) -> ev.Usage | None:
        """What the module's next prompt would hold before a word is typed. None until its model is known."""
        module = entry.steps[0].model_copy(update=self.overrides)
        model = self.models.known(module, self.model_of(module))
        if model is None:
            return None
        turn = Turn(ev.User("", module.name, memory=module.memory, seq=len(self.session.log.events)))
        tools = {
            tool.spec.name: tool
            for tool in [*self.toolbox.at_hand(module.allowed_tools), *self._tools.get(module.name, [])]
        }
        job = Job(self.config, self.session, self.approvals, module, model, turn, entry.path.parent, tools)
        job.guided = trigger.verdict(job)[0]
        loop = self._loop(job)
        return loop.budget.count(loop.next_ask()).usage
