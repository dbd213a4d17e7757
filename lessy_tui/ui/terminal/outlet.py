"""Writes to the terminal from a thread, so that a terminal that has stopped reading holds up nothing else."""

import os
from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread

PATIENCE_SECONDS = 2.0


class Outlet:
    def __init__(self, descriptor: int, on_drained: Callable[[], None], on_broken: Callable[[], None]) -> None:
        """The callbacks run on the writing thread."""
        self._descriptor, self._on_drained, self._on_broken = descriptor, on_drained, on_broken
        self._queue: SimpleQueue[bytes | None] = SimpleQueue()
        self._queued = self._written = 0
        self._thread = Thread(target=self._run, name="lessy-output", daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        return self._written < self._queued

    def write(self, text: str) -> None:
        self._queued += 1
        self._queue.put(text.encode(errors="replace"))

    def close(self) -> bool:
        """Wait for what is queued, but not for a dead connection. False if some of it was not taken."""
        self._queue.put(None)
        self._thread.join(PATIENCE_SECONDS)
        return not self.busy

    def _run(self) -> None:
        while (data := self._queue.get()) is not None:
            try:
                while data:
                    data = data[os.write(self._descriptor, data) :]
            except OSError:
                self._on_broken()
                return
            self._written += 1
            if self._queue.empty():
                self._on_drained()
