"""Tells the other Lessys on this machine that a turn is using a model server."""

import hashlib
import os
from contextlib import ExitStack, suppress
from pathlib import Path

from lessy_tui.core.run import Hooks, Run
from lessy_tui.paths import cache_dir, private_dir
from lessy_tui.settings.address import address_of
from lessy_tui.settings.config import BackendConfig


class ServerUse:
    """Each running turn holds the lock of a file in the server's folder. The system frees it if Lessy is killed."""

    def __init__(self, url: str) -> None:
        address = address_of(BackendConfig(url=url))
        name = f"{'localhost' if address.is_local else address.host}:{address.port}"
        self.folder = cache_dir() / "turns" / hashlib.sha256(name.encode()).hexdigest()[:16]

    def claim(self) -> ExitStack:
        """Close what is returned when the turn ends."""
        from filelock import FileLock  # It would add 20 ms to every start.

        held = ExitStack()
        with suppress(OSError):  # A read-only cache must not cost the turn.
            private_dir(self.folder.parent)
            file = private_dir(self.folder) / f"{os.urandom(8).hex()}.lock"
            held.callback(_remove, file)
            held.enter_context(FileLock(file))
        return held

    def is_busy(self) -> bool:
        from filelock import FileLock, Timeout

        for file in self.folder.glob("*.lock"):
            try:
                with FileLock(file, blocking=False):
                    _remove(file)  # Its Lessy was killed.
            except Timeout:
                return True
            except OSError:
                continue
        return False

    def last_change(self) -> int:
        """Differs once any turn has begun or ended."""
        try:
            return self.folder.stat().st_mtime_ns
        except OSError:
            return 0


class ClaimServer(Hooks):
    def __init__(self) -> None:
        self._held = ExitStack()

    async def before_turn(self, run: Run) -> None:
        self._held = ServerUse(run.model.backend.url).claim()

    async def after_turn(self, run: Run) -> None:
        self._held.close()


def _remove(file: Path) -> None:
    with suppress(OSError):
        file.unlink()
