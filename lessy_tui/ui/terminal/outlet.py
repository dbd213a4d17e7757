"""Writes to the terminal from a thread, so that a terminal that has stopped reading holds up nothing else."""

import os
from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread

PATIENCE_SECONDS = 2.0


class Outlet:
    def __init__(self, descriptor: int, on_drained: Callable[[], None], on_broken: Callable[[], None]) -> None:
        """The callbacks run on the writing thread."""
        # A copy, since a write that has stalled may end after `descriptor` has become another terminal.
        self._descriptor = os.dup(descriptor)
        self._on_drained, self._on_broken = on_drained, on_broken
        self._closed = False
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
        self._closed = True
        self._queue.put(None)
        self._thread.join(PATIENCE_SECONDS)
        return not self.busy

    def _run(self) -> None:
        try:
            self._drain()
        finally:
            os.close(self._descriptor)

    def _drain(self) -> None:
        while (data := self._queue.get()) is not None:
            try:
                while data:
                    data = data[os.write(self._descriptor, data) :]
            except OSError:
                if not self._closed:
                    self._on_broken()
                return
            self._written += 1
            if self._queue.empty():
                self._on_drained()
