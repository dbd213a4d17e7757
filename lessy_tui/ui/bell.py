"""Rings when work that the user has probably turned away from ends, or needs a yes."""

import time
from collections.abc import Callable

from lessy_tui.core.events import ApprovalAsked, Signal, Status

LONG_SECONDS = 10


class Bell:
    def __init__(self, ring: Callable[[], None]) -> None:
        self._ring = ring
        self._since: float | None = None  # When the work began, or the user last pressed a key during it.

    def note_key(self) -> None:
        if self._since is not None:
            self._since = time.monotonic()

    def hear(self, signal: Signal) -> None:
        match signal:
            case Status(busy=True) if self._since is None:
                self._since = time.monotonic()
            case Status(busy=False):
                self._ring_if_long()
                self._since = None
            case ApprovalAsked():
                self._ring_if_long()

    def _ring_if_long(self) -> None:
        if self._since is not None and time.monotonic() - self._since >= LONG_SECONDS:
            self._ring()
