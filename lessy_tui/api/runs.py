"""Sets up a run: its model, its tools, and a loop joined to the prompt and the reader of replies."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from lessy_tui.api.models import Models
from lessy_tui.api.server_use import ClaimServer
from lessy_tui.calls.decision import ReplyReader
from lessy_tui.core import events as ev
from lessy_tui.core.approvals import Approvals
from lessy_tui.core.ask import Ask
from lessy_tui.core.generation import Generator
from lessy_tui.core.history import Turn
from lessy_tui.core.loop import Loop
from lessy_tui.core.module import Entry, Module
from lessy_tui.core.recorder import Recorder
from lessy_tui.core.run import Model, Run
from lessy_tui.core.tool import Tool
from lessy_tui.core.toolbox import Toolbox
from lessy_tui.errors import LessyError
from lessy_tui.modules.trust import module_approval
from lessy_tui.prompt.budget import Budget
from lessy_tui.prompt.prompter import BudgetedPrompter
from lessy_tui.settings.config import Config


def loop_for(run: Run) -> Loop:
    reader = ReplyReader(run)
    generator = Generator(run, reader)
    return Loop(run, BudgetedPrompter(run, generator), reader, generator)


def prompter_for(run: Run) -> BudgetedPrompter:
    return BudgetedPrompter(run, Generator(run, ReplyReader(run)))


class BetweenTurns(Run):
    """Its turn has not begun, so what it stores belongs to no run."""

    def store[E: ev.Event](self, event: E) -> E:
        return self.recorder.store(event)


@dataclass
class Runs:
    config: Config
    recorder: Recorder
    models: Models
    toolbox: Toolbox
    approvals: Approvals
    report: Callable[[str], None]
    model_name: str
    overrides: dict[str, Any] = field(default_factory=dict)  # Module keys that the user has set for now.
    _tools: dict[str, list[Tool]] = field(default_factory=dict)
    _told: set[str] = field(default_factory=set)

    def model_of(self, module: Module) -> str:
        return module.model or self.model_name

    async def prepare(self, entry: Entry, module: Module, turn: Turn) -> Run:
        model = await self._model(module)
        if any(file.image for file in turn.user.attachments) and not model.info.vision:
            raise LessyError(f"{model.name} cannot see images. Choose a vision model, or leave the image out.")
        self._tools[module.name], problems = await self.toolbox.resolve(module.allowed_tools)
        for problem in problems:
            self._tell_once(problem)
        run = self._run(entry, module, model, turn, self._tools[module.name])
        run.hooks = [ClaimServer(), *run.hooks]
        return run

    async def between_turns(self, entry: Entry) -> Run:
        """The next run of `entry`, as far as it is known without the message. Problems are left for the turn."""
        module = entry.steps[0]
        model = await self.models.get(module, self._required_model(module))
        self._tools[module.name], _ = await self.toolbox.resolve(module.allowed_tools)
        run = self._run(entry, module, model, self.empty_turn(module), self._tools[module.name], BetweenTurns)
        run.report = lambda activity: None
        for feature in run.hooks:
            await feature.before_turn(run)
        return run

    def is_trusted(self, entry: Entry) -> bool:
        """Whether its first module may run without a question."""
        module = entry.steps[0]
        approval = module_approval(replace(entry, name=module.name, steps=(module,)), self.config)
        return approval is None or self.approvals.holds(approval)

    def empty_turn(self, module: Module) -> Turn:
        """The module's next turn, before a word is typed."""
        return Turn(ev.User("", module.name, memory=module.memory, seq=len(self.recorder.log.events)))

    def gauge(self, entry: Entry) -> ev.Usage | None:
        """What the module's next prompt would hold. None until its model is known."""
        module = entry.steps[0]
        model = self.models.known(module, self.model_of(module))
        if model is None:
            return None
        tools = [*self.toolbox.at_hand(module.allowed_tools), *self._tools.get(module.name, [])]
        return Budget(self._run(entry, module, model, self.empty_turn(module), tools)).count(Ask()).usage

    def _run(
        self, entry: Entry, module: Module, model: Model, turn: Turn, tools: list[Tool], kind: type[Run] = Run
    ) -> Run:
        module = module.dated().model_copy(update=self.overrides)
        own = [tool for feature in self.toolbox.features for tool in feature.module_tools(module)]
        by_name = {tool.spec.name: tool for tool in [*tools, *own]}
        hooks, folder = self.toolbox.features, entry.path.parent
        return kind(
            self.config, self.recorder, self.approvals, hooks, module, model, turn, folder, by_name, self.report
        )

    def _required_model(self, module: Module) -> str:
        if not self.model_of(module):
            raise LessyError("No model is chosen. Set `model` in config.yaml, or pick one in the app.")
        return self.model_of(module)

    async def _model(self, module: Module) -> Model:
        model = await self.models.get(module, self._required_model(module))
        before = self.recorder.history.digests.get(model.name)
        if before and model.info.digest and before != model.info.digest:
            change = f"digest {before[:12]}, now {model.info.digest[:12]}"
            self._tell_once(f"{model.name} has changed since this session last used it ({change}).")
        return model

    def _tell_once(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self.recorder.store(ev.Notice(message))
