"""Which session a running Lessy is writing."""

import time

import psutil

from lessy_tui.sessions.store import Opening, Store

_CLOCK_SLACK = 5  # Seconds. Systems work out a process's start from a boot time that drifts.


class Running:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._since = time.time()
        self._ended: set[Opening] = set()

    def live(self) -> list[Opening]:
        """The sessions that are open now, newest first."""
        openings = [opening for opening in self._store.openings(time.time()) if opening not in self._ended]
        self._ended.update(opening for opening in openings if not _is_running(opening))
        return [opening for opening in openings if opening not in self._ended]

    def next(self) -> Opening | None:
        """The session to follow: each that opens from now on, however briefly, and otherwise the newest open one."""
        opened = [opening for opening in self._store.openings(self._since) if opening.at > self._since]
        if opened:
            self._since = opened[-1].at
            return opened[-1]
        return next(iter(self.live()), None)


def _is_running(opening: Opening) -> bool:
    try:
        process = psutil.Process(opening.pid)
        started_before = process.create_time() <= opening.at + _CLOCK_SLACK
        return not opening.closed and started_before and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
