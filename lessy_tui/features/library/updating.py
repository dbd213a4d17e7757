"""Brings a collection up to date with its folders and files."""

import asyncio
from contextlib import suppress

from lessy_tui.core.backend import BackendError
from lessy_tui.errors import LessyError
from lessy_tui.features.library import indexing, scanning, watched
from lessy_tui.features.library.database import is_read_only
from lessy_tui.features.library.embedder import NoEmbedder, embedding_model
from lessy_tui.features.library.intake import take_in
from lessy_tui.features.library.reports import Outcome, Report
from lessy_tui.features.library.shelf import Shelf, on_shelf
from lessy_tui.settings.config import Config
from lessy_tui.text import counted

SECONDS_BEFORE_A_SEARCH = 15.0
_PATIENCE = 1.0  # Seconds to wait for another writer, which may be at work for hours.


async def update(config: Config, collection: str, report: Report, patience: float | None = None) -> None:
    """The words come first and the vectors after, so a slow or absent embedder leaves no stale text."""
    async with indexing.only_writer(collection, report, patience):
        changes = await on_shelf(collection, scanning.changes)
        await on_shelf(collection, watched.rename, changes.still_out)
        try:
            staged = take_in(collection, changes.changed, "", report, unasked=True)
            await indexing.add_by_keywords(config, collection, staged, report)
        finally:  # Last, so that a renamed file has taken its book along.
            await indexing.drop_deleted(config, collection, report)
        if await _lacks_vectors(config, collection):
            with suppress(NoEmbedder):
                async with indexing.indexer_for(config, collection, report) as indexer:
                    await indexer.embed_the_rest()


async def before_search(config: Config, collection: str, report: Report) -> set[str]:
    """Updates for a limited time, and reports what is left. Returns the deleted files that are still in the index."""
    changes = await on_shelf(collection, scanning.changes)
    for folder in changes.missing:
        report(Outcome(folder, "warning", "The folder is missing, so its books are as they were last read."))
    if not (changes.changed or changes.gone or await _lacks_vectors(config, collection)):
        return set()

    cause = "Run `lessy library update` to finish."
    if is_read_only(collection):
        cause = "The library is read-only."
    else:
        try:
            # The search itself says what is wrong with the embedder.
            with suppress(TimeoutError, BackendError):
                async with asyncio.timeout(SECONDS_BEFORE_A_SEARCH):
                    await update(config, collection, report, _PATIENCE)
        except LessyError as error:
            cause = str(error)
        changes = await on_shelf(collection, scanning.changes)
    if changes.changed:
        waiting = counted(len(changes.changed), "new or changed file")
        report(Outcome(collection, "warning", f"This search misses {waiting}. {cause}"))
    return changes.gone


async def _lacks_vectors(config: Config, collection: str) -> bool:
    waiting = await on_shelf(collection, Shelf.unembedded)
    return bool(waiting and embedding_model(config))
