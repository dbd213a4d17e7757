"""What a session does in the background: it keeps the model loaded, and notices a takeover."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from lessy_tui.api.runs import Runs
from lessy_tui.api.work_queue import WorkQueue
from lessy_tui.core.backend import Request
from lessy_tui.core.log import StorageError, TakenOver
from lessy_tui.core.module import Entry
from lessy_tui.errors import LessyError

RENEW_MODEL_EVERY = 240  # Seconds.


class Upkeep:
    def __init__(self, runs: Runs, queue: WorkQueue) -> None:
        self._runs, self._queue = runs, queue
        self.model_changed = asyncio.Event()

    async def keep_loaded(self, active: Callable[[], Entry], on_known: Callable[[], None]) -> None:
        runs = self._runs
        while True:
            self.model_changed.clear()
            entry = active()
            module = entry.steps[0]
            if runs.model_of(module) and runs.is_trusted(entry):
                with suppress(LessyError):  # The next message reports it.
                    model = await runs.models.get(module, runs.model_of(module))
                    on_known()
                    if not self._queue.is_running:
                        options = runs.config.options | module.options
                        await model.backend.load(Request(model.name, [], model.window, options=options))
            with suppress(TimeoutError):
                await asyncio.wait_for(self.model_changed.wait(), RENEW_MODEL_EVERY)

    async def watch_owner(self, on_lost: Callable[[str], None]) -> None:
        while True:
            await asyncio.sleep(1)
            try:
                self._runs.recorder.log.check_owner()
            except TakenOver as error:
                self._queue.stop()
                return on_lost(str(error))
            except StorageError:
                continue  # The next write reports it.
