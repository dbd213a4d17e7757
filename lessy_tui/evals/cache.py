"""Finished trials, kept so that a run resumes and an unchanged case is not run again."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import msgspec

from lessy_tui.evals.preview import next_run
from lessy_tui.evals.trial import Job, Trial
from lessy_tui.paths import config_dir, private_dir
from lessy_tui.saving import replace_file

_PACKAGE = Path(__file__).parents[1]


def _digest_of_files(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in sorted(paths))).hexdigest()


@cache
def _source_digest() -> str:
    return _digest_of_files(path for path in _PACKAGE.rglob("*.py") if _PACKAGE / "ui" not in path.parents)


async def sections_of(job: Job) -> list[str]:
    """What the features add to each step's system message, such as remembered facts."""
    texts = []
    for module in job.entry.steps:
        async with next_run(job.config, job.entry, module) as run:
            texts += [section.text for section in run.sections]
    return texts


def key_of(job: Job, model_digests: Sequence[str], sections: Sequence[str]) -> str:
    """All that can change a reply. The checks cannot, so editing them scores the stored replies again."""
    case = job.case
    parts = [
        [turn.model_dump() for turn in case.history],
        (case.prompts, case.stop_at_call, job.attachments, job.seed, sorted(job.allow)),
        [module.model_dump() for module in job.entry.steps],
        sections,
        job.config.model_dump(exclude={"theme": True, "keys": True, "speech": True, "backend": {"url"}}),
        model_digests,
        _source_digest(),
        _digest_of_files((config_dir() / "tools").glob("*.py")),
    ]
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()[:32]


class TrialCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, key: str) -> Trial | None:
        try:
            return msgspec.json.decode((self._folder / f"{key}.json").read_bytes(), type=Trial)
        except FileNotFoundError, msgspec.DecodeError:
            return None

    def put(self, key: str, trial: Trial) -> None:
        replace_file(private_dir(self._folder) / f"{key}.json", msgspec.json.encode(trial))
