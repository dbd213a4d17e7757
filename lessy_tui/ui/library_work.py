"""Library work that the app does in the background, so the chat goes on while books are indexed."""

import asyncio
import importlib
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any
from weakref import WeakKeyDictionary

from textual.app import App
from textual.worker import Worker

from lessy_tui.errors import LessyError
from lessy_tui.features.library.reports import Outcome, Progress
from lessy_tui.settings.config import Config
from lessy_tui.ui.dialog import Confirm

_REDRAW_SECONDS = 0.25

Job = Callable[[Config], Awaitable[None]]


async def load_library() -> None:
    """NumPy and the rest take a moment to import, which must not freeze the screen."""
    for name in ("search", "indexing"):
        await asyncio.to_thread(importlib.import_module, f"lessy_tui.features.library.{name}")


class LibraryWork:
    """One job at a time for each app. `on_change` is told whether the books have changed too."""

    def __init__(self) -> None:
        self.progress: Progress | None = None
        self.problems: list[str] = []
        self.summary = ""
        self.on_change: Callable[[bool], None] | None = None
        self._worker: Worker[None] | None = None
        self._counts: Counter[str] = Counter()
        self._drawn = 0.0

    @staticmethod
    def of(app: App[Any]) -> LibraryWork:
        return _OF_APP.setdefault(app, LibraryWork())

    def start(self, app: App[Any], config: Config, collection: str, job: Job) -> None:
        self.progress, self.problems, self.summary = Progress(collection, "starting"), [], ""
        self._counts.clear()
        self._worker = app.run_worker(self._run(app, config, collection, job), group="library")
        self._changed(False)

    def stop(self) -> None:
        if self._worker and self.progress:
            self.problems.append("Stopped. Add the same books again to go on from here.")
            self._worker.cancel()

    def report(self, news: Progress | Outcome) -> None:
        if isinstance(news, Outcome):
            self._counts[news.status] += 1
            if news.status in ("failed", "warning", "skipped"):
                self.problems.append(str(news))
        elif self.progress:
            self.progress = news
        if time.monotonic() - self._drawn > _REDRAW_SECONDS:
            self._drawn = time.monotonic()
            self._changed(True)

    def _changed(self, books: bool) -> None:
        if self.on_change:
            self.on_change(books)

    async def _run(self, app: App[Any], config: Config, collection: str, job: Job) -> None:
        try:
            await load_library()
            await self._with_offers(app, config, collection, job)
        except (LessyError, OSError) as error:
            self.problems.append(str(error))
        finally:
            self.progress = None
            self.summary = ", ".join(f"{count} {status}" for status, count in self._counts.items())
            self._changed(True)
        if not self.on_change:
            news = " ".join([f"Library: {self.summary or 'done'}.", *self.problems[-1:]])
            app.notify(news, severity="warning" if self.problems else "information", markup=False)

    async def _with_offers(self, app: App[Any], config: Config, collection: str, job: Job) -> None:
        from lessy_tui.features.library.remedies import with_remedies

        async def agree(question: str, problem: LessyError) -> bool:
            return bool(await app.push_screen_wait(Confirm(question)))

        await with_remedies(config, collection, job, agree, self.report)


_OF_APP: WeakKeyDictionary[App[Any], LibraryWork] = WeakKeyDictionary()
