"""Runs one task through a baseline."""

import importlib
import time
from contextlib import suppress

from benchmarks.thesis.baselines.meter import Finished, Meter
from benchmarks.thesis.baselines.tools import toolkit
from benchmarks.thesis.records import Cell, Record
from benchmarks.thesis.tasks import Task


class Baseline:
    def __init__(self, cell: Cell, url: str, time_limit: float | None) -> None:
        self._library = importlib.import_module(f"benchmarks.thesis.baselines.with_{cell.contestant}")
        self._model, self._url, self._time_limit = cell.model, url, time_limit

    def prepare(self, task: Task) -> None:
        self._toolkit = toolkit(task.world) if task.world else {}

    def attempt(self, task: Task) -> Record:
        meter = Meter(task, self._time_limit)
        started = time.perf_counter()
        with suppress(Finished):
            self._library.attempt(task, self._model, self._url, self._toolkit, meter)
        meter.record.seconds = time.perf_counter() - started
        return meter.record
