"""Sharing one machine: taking turns with other jobs, and a clock that their load does not move."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil


@contextmanager
def turn_at(lock: Path | None) -> Iterator[None]:
    """Hold `lock` as flock(1) does, then pause so that a waiting job gets it."""
    if lock is None:
        yield
        return
    import fcntl

    with lock.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
    time.sleep(1)


def server_seconds() -> float:
    """Processor time used so far by Ollama on this machine, with that of its finished runners."""
    processes = psutil.process_iter(["name", "cpu_times"])
    return float(sum(sum(p.info["cpu_times"][:4]) for p in processes if p.info["name"] == "ollama"))
