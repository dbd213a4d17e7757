"""Callers take turns, so that one with many requests cannot keep another waiting behind them all."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class FairQueue:
    def __init__(self, at_once: int) -> None:
        self._free = at_once
        self._lines: dict[str, deque[asyncio.Future[None]]] = {}  # The caller whose turn is next comes first.

    @asynccontextmanager
    async def turn(self, caller: str) -> AsyncIterator[None]:
        ticket = asyncio.get_running_loop().create_future()
        self._lines.setdefault(caller, deque()).append(ticket)
        self._admit()
        try:
            await ticket
            yield
        finally:
            if not ticket.cancelled():
                self._free += 1
                if caller in self._lines:  # Behind those who came while it was served.
                    self._lines[caller] = self._lines.pop(caller)
            self._admit()

    def _admit(self) -> None:
        while self._free and self._lines:
            caller, line = next(iter(self._lines.items()))
            ticket = line.popleft()
            if not ticket.cancelled():
                ticket.set_result(None)
                self._free -= 1
                self._lines[caller] = self._lines.pop(caller)
            if not line:
                del self._lines[caller]
