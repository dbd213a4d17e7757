"""Runs the tasks that a cell has no record of yet."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Protocol

from benchmarks.thesis.machine import server_seconds, turn_at
from benchmarks.thesis.records import Cell, Record, Records, failures
from benchmarks.thesis.tasks import Task
from benchmarks.thesis.world.server import serving
from lessy_tui.text import one_line


class Contestant(Protocol):
    def prepare(self, task: Task) -> None:
        """Work that a user does once, such as indexing books. It is not timed."""

    def attempt(self, task: Task) -> Record: ...


def describe(task: Task, record: Record) -> str:
    """For a held-out task, only the figures, so that nobody tunes on it by accident."""
    failed = failures(task, record)
    line = (
        f"{'FAIL' if failed else 'pass'} {task.id:<18} {record.model_calls} calls {record.prompt_tokens:>6} in "
        f"{record.completion_tokens:>4} out {record.seconds:>4.0f} s{' (time limit)' if record.cut_at else ''}"
    )
    if task.held_out:
        return f"{line}  held out"
    line += "  " + " > ".join(call.name for call in record.calls)
    if failed:
        line += f"  | {one_line(failed[0], 70)} | {one_line(record.answer or record.error, 120)}"
    return line


def run_cell(
    contestant: Contestant,
    cell: Cell,
    tasks: Sequence[Task],
    records: Records,
    *,
    lock: Path | None,
    again: str | None,
) -> None:
    """`again` runs recorded tasks too: `all`, those that `failed`, or those that were `cut` by the time limit."""
    solved = 0
    for task in tasks:
        record = records.get(cell, task)
        if record is None or {"all": True, "failed": failures(task, record), "cut": record.cut_at}.get(again or ""):
            # The port is fixed, so the world is served only during this run's turn.
            with turn_at(lock), serving(task.world) if task.world else nullcontext():
                contestant.prepare(task)
                before = server_seconds()
                record = contestant.attempt(task)
                record.server_seconds = server_seconds() - before
                records.put(cell, task, record)
        solved += not failures(task, record)
        print(describe(task, record), flush=True)
    print(f"{cell.folder}: {solved} of {len(tasks)} solved", flush=True)
