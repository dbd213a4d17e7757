"""Lessy with its defaults, through the code of `lessy eval`. Its module has a `system_prompt` and `allowed_tools`."""

import asyncio
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from benchmarks.thesis.records import Cell, Record
from benchmarks.thesis.tasks import REPLY_TOKENS, SEED, WINDOW, Task
from benchmarks.thesis.world.content import BASE_URL, HOST, World, slug
from lessy_tui.config import Config
from lessy_tui.errors import LessyError
from lessy_tui.evals.setups import Setup
from lessy_tui.evals.suite import Case, PastTurn
from lessy_tui.evals.trial import Job, play, pretend
from lessy_tui.harness.backend import ToolSpec
from lessy_tui.harness.catalog import load_catalog
from lessy_tui.harness.modules import Entry, Module
from lessy_tui.harness.tool import Tool
from lessy_tui.library import indexing
from lessy_tui.library.reports import Outcome
from lessy_tui.runtime import Tools
from lessy_tui.sessions.store import Store

EMBEDDER = "all-minilm"


class DeclaredFunctions(Tools):
    """BFCL's functions, as tools that do nothing."""

    def __init__(self, config: Config, task: Task) -> None:
        super().__init__(config)
        self._declared = [Tool(ToolSpec(**function), pretend) for function in task.functions]

    async def resolve(self, names: Sequence[str]) -> tuple[list[Tool], list[str]]:
        return [tool for tool in self._declared if tool.spec.name in names], []


class Lessy:
    def __init__(self, cell: Cell, url: str, folder: Path) -> None:
        self._home = folder / "home"
        os.environ["LESSY_HOME"] = str(self._home)  # No settings, memory or books of whoever runs this.
        self._sessions = folder / "sessions"
        self._setup = Setup(without=cell.off or None)
        self._world: World | None = None
        self._config = Config.model_validate(
            {
                "model": cell.model,
                "num_ctx": WINDOW,
                "options": {"temperature": 0, "seed": SEED, "num_predict": REPLY_TOKENS},
                "embedding_model": EMBEDDER,
                "backend": {"url": url},
                "web": {"searxng_url": BASE_URL, "allow_hosts": [HOST]},
                "dnd": {"url": BASE_URL},
            }
        )

    def prepare(self, task: Task) -> None:
        if task.world is not self._world:  # All worlds have one address, so what is cached of another would mislead.
            shutil.rmtree(self._home, ignore_errors=True)
            self._world = task.world
        if task.kind != "library" or task.world is None or (self._home / "books").exists():
            return
        (shelf := self._home / "books").mkdir(parents=True)
        for title, paragraphs in task.world.books.items():
            (shelf / f"{slug(title)}.md").write_text("\n\n".join([f"# {title}", *paragraphs]), encoding="utf-8")
        reports: list[object] = []
        asyncio.run(indexing.add(self._config, "books", [str(shelf)], reports.append))
        for report in reports:
            if isinstance(report, Outcome) and report.status == "failed":
                raise LessyError(str(report))

    def attempt(self, task: Task) -> Record:
        module = Module(name="Assistant", system_prompt=task.instructions, allowed_tools=[*task.tools])
        entry = self._setup.entry(Entry(module.name, (module,), Path(__file__), ""))
        history = [PastTurn(user=user, assistant=reply) for user, reply in task.history]
        case = Case(prompt=task.prompt, history=history, stop_at_call=bool(task.functions))
        toolbox = DeclaredFunctions(self._config, task) if task.functions else None
        with Store(self._sessions) as store:
            trial = asyncio.run(play(Job(case, self._config, load_catalog(), entry, SEED), store, toolbox))
        (reply,) = trial.replies
        return Record(
            reply.answer,
            reply.calls,
            trial.model_calls,
            trial.prompt_tokens,
            trial.completion_tokens,
            trial.seconds,
            error=reply.error,
            session=trial.session,
        )
