"""What a contestant did on a task, kept on disk. Scoring happens on reading, so a fixed check needs no new run."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.thesis import bfcl
from benchmarks.thesis.tasks import Task
from benchmarks.thesis.world.content import World, slug
from lessy_tui.evals.checks import MadeCall


class Record(msgspec.Struct):
    answer: str | None = None
    calls: list[MadeCall] = []
    model_calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    seconds: float = 0.0
    server_seconds: float = 0.0  # Ollama's processor time, which other load on the machine hardly changes.
    cut_at: float | None = None  # The time limit, if the task ran into it.
    error: str = ""
    transcript: list[dict[str, Any]] = []  # Of a baseline.
    session: str = ""  # Of Lessy.
    fingerprint: str = ""


def failures(task: Task, record: Record) -> list[str]:
    if not task.functions:
        return task.expect.failures(record.answer, record.calls)
    return [record.error] if record.error else bfcl.failures(task, record.calls)


@dataclass(frozen=True)
class Cell:
    """One contestant on one model. `label` names a run of Lessy, and `off` a feature that it ran without."""

    contestant: str
    model: str
    label: str = ""
    off: str = ""

    @property
    def folder(self) -> Path:
        return Path(self.contestant, slug(self.label), slug(self.model), f"without-{self.off}" if self.off else "")


def _digest(value: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:16]


@cache
def _contents(world: World) -> str:
    return _digest([world.pages, world.feeds, world.monsters, world.books])


class Records:
    def __init__(self, root: Path) -> None:
        self.root = root

    def _fingerprint(self, task: Task) -> str:
        setting = _contents(task.world) if task.world else task.functions
        return _digest([setting, task.instructions, task.tools, task.history, task.prompt])

    def _path(self, cell: Cell, task: Task) -> Path:
        return self.root / cell.folder / f"{task.id}.json"

    def get(self, cell: Cell, task: Task) -> Record | None:
        """None if the task has not run, or if it or the world has changed since."""
        if not (path := self._path(cell, task)).exists():
            return None
        record = msgspec.json.decode(path.read_bytes(), type=Record)
        return record if record.fingerprint == self._fingerprint(task) else None

    def put(self, cell: Cell, task: Task, record: Record) -> None:
        record.fingerprint = self._fingerprint(task)
        path = self._path(cell, task)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".tmp")
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(record)))
        draft.replace(path)
