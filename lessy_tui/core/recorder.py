"""The open session: the one place where events are stored, folded and announced."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress

from lessy_tui.core.events import Event, SessionStart, Signal
from lessy_tui.core.history import History
from lessy_tui.core.log import SessionLog, StorageError


class Recorder:
    def __init__(self, log: SessionLog, signal: Callable[[Signal], None]) -> None:
        start = log.events[0]
        assert isinstance(start, SessionStart)
        self.log = log
        self.seed = start.seed
        self.signal = signal
        self.history = History(log.events)
        self.background: set[asyncio.Task[None]] = set()

    def store[E: Event](self, event: E) -> E:
        event = self.log.append(event)
        self.history.add(event)
        self.signal(event)
        return event

    def record_failure(self, title: str, sent: str, received: str) -> None:
        with suppress(StorageError, OSError):  # The log has it too, and the first fault is the one to report.
            self.log.record_failure(title, sent, received)

    def in_background(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self.background.add(task)
        task.add_done_callback(self.background.discard)

    def close(self) -> None:
        for task in self.background:
            task.cancel()
        self.log.close()
