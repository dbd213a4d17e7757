"""Runs a suite under each setup, taking from the cache what it can."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lessy_tui.api.setup import load_modules
from lessy_tui.backends.connect import connected
from lessy_tui.core.approvals import is_granted
from lessy_tui.core.module import Entry
from lessy_tui.documents.attachments import attachments_in
from lessy_tui.errors import LessyError
from lessy_tui.evals.cache import TrialCache, key_of, sections_of
from lessy_tui.evals.setups import Setup
from lessy_tui.evals.suite import Suite
from lessy_tui.evals.trial import Job, Trial, play
from lessy_tui.modules.catalog import Catalog
from lessy_tui.modules.trust import module_approval
from lessy_tui.sessions.store import Store
from lessy_tui.settings.address import module_backend
from lessy_tui.settings.config import BackendConfig, Config


@dataclass(frozen=True)
class Result:
    setup: Setup
    job: Job
    trial: Trial
    cached: bool

    @property
    def failures(self) -> list[str]:
        return self.trial.failures(self.job.case)


def _trusted_module(config: Config, wanted: str | None, allow: tuple[str, ...]) -> tuple[Catalog, Entry]:
    catalog, entry = load_modules(config, wanted)
    entry = entry or catalog.default
    approval = module_approval(entry, config)
    if approval and "module" not in allow and not is_granted(approval):
        raise LessyError(f'{approval.detail}\nTo allow that, run: lessy modules trust "{entry.path}"')
    return catalog, entry


def plan_jobs(
    suite: Suite, folder: Path, config: Config, setups: Sequence[Setup], seeds: range, allow: tuple[str, ...]
) -> list[tuple[Setup, Job]]:
    """Finds every mistake in modules and settings before any model time is spent."""
    modules = {
        wanted: _trusted_module(config, wanted, allow)
        for wanted in {suite.module_of(case, folder) for case in suite.cases}
    }
    plain = []
    for case in suite.cases:
        catalog, entry = modules[suite.module_of(case, folder)]
        if not (case.prompt.strip() or entry.steps[0].query):
            raise LessyError(f"The case `{case.title}` needs a `prompt`, since {entry.name} has no `query`.")
        attachments = [attachments_in(prompt, folder) for prompt in case.prompts]
        plain += [Job(case, config, catalog, entry, seed, attachments, allow) for seed in seeds]
    return [
        (setup, replace(job, config=setup.config(config), entry=setup.entry(job.entry)))
        for setup in setups
        for job in plain
    ]


def _models(job: Job) -> list[tuple[BackendConfig, str]]:
    backend, model = job.config.backend, job.config.model or ""
    return [(module_backend(module.backend, backend), module.model or model) for module in job.entry.steps]


async def _identify(backend: BackendConfig, model: str) -> str:
    """Raises if the server is down or lacks the model."""
    async with connected(backend) as server:
        return (await server.describe(model)).digest or f"{server.url} {model}"


async def run_jobs(jobs: Sequence[tuple[Setup, Job]], folder: Path, *, fresh: bool) -> AsyncIterator[Result]:
    """Sessions and results are kept in `folder`, apart from the user's own sessions."""
    digests = {model: await _identify(*model) for model in dict.fromkeys(m for _, job in jobs for m in _models(job))}
    trials = TrialCache(folder / "results")
    sections: dict[tuple[int, Path, str], list[str]] = {}  # By setup and module.
    with Store(folder) as store:
        for setup, job in jobs:
            if (which := (id(setup), job.entry.path, job.entry.name)) not in sections:
                sections[which] = await sections_of(job)
            key = key_of(job, [digests[model] for model in _models(job)], sections[which])
            if not fresh and (stored := trials.get(key)):
                yield Result(setup, job, stored, cached=True)
                continue
            trial = await play(job, store)
            if trial.replies[-1].error:
                # It may be the server's fault: stop if that is down, and try the case again on the next run.
                for model in _models(job):
                    await _identify(*model)
            else:
                trials.put(key, trial)
            yield Result(setup, job, trial, cached=False)
