"""One piece of work at a time, in order, each of which can be stopped."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable

Work = Callable[[], Awaitable[object]]


class WorkQueue:
    def __init__(self, on_change: Callable[[], None], on_error: Callable[[Exception], None]) -> None:
        self._on_change, self._on_error = on_change, on_error
        self._waiting: deque[tuple[Work, str]] = deque()
        self._running: asyncio.Future[object] | None = None
        self._spare: asyncio.Future[object] | None = None
        self._wake, self.idle = asyncio.Event(), asyncio.Event()
        self.idle.set()

    @property
    def is_running(self) -> bool:
        return self._running is not None

    @property
    def is_busy(self) -> bool:
        return self.is_running or bool(self._waiting)

    @property
    def unsent(self) -> list[str]:
        return [message for _, message in self._waiting if message]

    def add(self, work: Work, message: str = "") -> None:
        """`message` is what the user typed, which is theirs to get back if the work never starts."""
        self._waiting.append((work, message))
        self.stop_spare_work()
        self.idle.clear()
        self._wake.set()
        self._on_change()

    async def serve(self) -> None:
        while True:
            await self._wake.wait()
            await _finish(self._spare)
            while self._waiting:
                await self._do(self._waiting.popleft()[0])
            self._wake.clear()
            self._on_change()
            self.idle.set()

    async def _do(self, work: Work) -> None:
        running = self._running = asyncio.ensure_future(work())
        self._on_change()
        try:
            await asyncio.wait([running])
        finally:
            await self.finish()
            self._running = None
        if not running.cancelled() and isinstance(error := running.exception(), Exception):
            self._on_error(error)

    def stop(self) -> None:
        if self._running:
            self._running.cancel()

    async def finish(self) -> None:
        """Stop the running work, and wait while it stores what has come so far."""
        await _finish(self._running)
        await _finish(self._spare)

    async def in_spare_time(self, work: Work) -> bool:
        """Do `work` unless, and until, there is other work. Whether it ran to its end."""
        if self.is_busy:
            return False
        spare = self._spare = asyncio.ensure_future(work())
        try:
            await asyncio.wait([spare])
        finally:
            spare.cancel()
        return not spare.cancelled()

    def stop_spare_work(self) -> None:
        if self._spare:
            self._spare.cancel()


async def _finish(work: asyncio.Future[object] | None) -> None:
    if work and not work.done():
        work.cancel()
        await asyncio.wait([work])
