"""Adds, re-indexes and removes books. Reading, embedding and storing overlap, so the embedder never waits."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

from filelock import FileLock, Timeout

from lessy_tui.errors import LessyError
from lessy_tui.features.library import scanning, vectors, watched
from lessy_tui.features.library.database import collection_dir
from lessy_tui.features.library.embedder import Embedder, NoEmbedder, open_embedder
from lessy_tui.features.library.index import open_index
from lessy_tui.features.library.intake import EMPTIED, take_in
from lessy_tui.features.library.records import Book
from lessy_tui.features.library.reports import Outcome, Progress, Report
from lessy_tui.features.library.shelf import Shelf, on_shelf, open_shelf
from lessy_tui.features.library.vectors import Vectors
from lessy_tui.settings.config import Config

_BATCH_PASSAGES = 12  # Small, since a search from the app waits behind it and a kill loses it.
_READ_AHEAD_BOOKS = 2 * _BATCH_PASSAGES
_REQUESTS_IN_FLIGHT = 2
_PUBLISHED_TOGETHER = 200  # Passages, where none waits for the embedder.


@dataclass
class _Batch:
    texts: list[str] = field(default_factory=list)
    finishes: list[Book] = field(default_factory=list)
    progress: Progress | None = None


@dataclass
class Indexer:
    config: Config
    collection: str
    report: Report
    embedder: Embedder
    maker: int

    async def add(self, staged: AsyncIterator[Book]) -> None:
        await self._embed(staged, self._publish)

    async def embed_the_rest(self) -> None:
        """The books that are found by keywords only."""

        async def finish(books: list[Book]) -> None:
            await on_shelf(self.collection, _add_vectors, self.config, books)

        await self._embed(_each(await on_shelf(self.collection, Shelf.unembedded)), finish)

    async def reindex(self) -> None:
        """The old vectors serve searches until every new one is there."""

        async def collect(finished: list[Book]) -> None:
            books.extend(finished)

        books: list[Book] = []
        await self._embed(_each(await on_shelf(self.collection, Shelf.books)), collect)
        await on_shelf(self.collection, _switch, self.config, self.maker, has_every_book=True)
        for book in books:
            self.report(Outcome(book.name, "reindexed", f"{book.label}; {book.extent}"))

    async def _publish(self, books: list[Book]) -> None:
        for outcome in await on_shelf(self.collection, _make_ready, self.config, books):
            self.report(outcome)

    async def _embed(self, books: AsyncIterator[Book], finish: Callable[[list[Book]], Awaitable[None]]) -> None:
        waiting: asyncio.Queue[Book | None] = asyncio.Queue(_READ_AHEAD_BOOKS)
        sent: deque[tuple[_Batch, asyncio.Task[list[Vectors]]]] = deque()

        async def read_ahead() -> None:
            async for book in books:
                await waiting.put(book)
            await waiting.put(None)

        async def store_until(left: int) -> None:
            while len(sent) > left:
                batch, request = sent.popleft()
                made = list(zip(batch.texts, await request, strict=True))
                await on_shelf(self.collection, vectors.store, self.maker, made)
                if batch.progress:
                    self.report(batch.progress)
                if batch.finishes:
                    await finish(batch.finishes)

        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(read_ahead())
                async for batch in self._batches(waiting):
                    if batch:
                        sent.append((batch, tasks.create_task(self.embedder.passages(batch.texts))))
                    await store_until(_REQUESTS_IN_FLIGHT - 1 if batch else 0)
                await store_until(0)
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def _batches(self, waiting: asyncio.Queue[Book | None]) -> AsyncIterator[_Batch | None]:
        """Short books share a batch. None says that the reader is behind, so there is time to store everything."""
        batch = _Batch()
        while book := await waiting.get():
            texts = await on_shelf(self.collection, vectors.missing, self.maker, book)
            for done, text in enumerate(texts, book.size - len(texts) + 1):
                if len(batch.texts) == _BATCH_PASSAGES:
                    yield batch
                    batch = _Batch()
                batch.texts.append(text)
                batch.progress = Progress(book.name, "embedding passages", done, book.size)
            batch.finishes.append(book)
            if waiting.empty():
                yield batch
                batch = _Batch()
                if waiting.empty():
                    yield None
        yield batch


@asynccontextmanager
async def open_indexer(config: Config, collection: str, report: Report, anew: bool = False) -> AsyncIterator[Indexer]:
    async with only_writer(collection, report), indexer_for(config, collection, report, anew) as indexer:
        yield indexer


@asynccontextmanager
async def indexer_for(config: Config, collection: str, report: Report, anew: bool = False) -> AsyncIterator[Indexer]:
    """For the one writer. Unless the vectors are made `anew`, the embedder must be the collection's."""
    async with open_embedder(config) as embedder:
        digest = await embedder.digest()
        maker = None if anew else await embedder.check(collection)
        maker_id = maker.id if maker else await _maker_for(collection, embedder, digest)
        if not maker and not anew:
            await on_shelf(collection, _switch, config, maker_id)
        yield Indexer(config, collection, report, embedder, maker_id)


async def add(config: Config, collection: str, targets: list[str], report: Report, language: str = "") -> None:
    async with only_writer(collection, report):
        staged = take_in(collection, targets, language, report)
        try:
            async with indexer_for(config, collection, report) as indexer:
                await indexer.add(staged)
                await indexer.embed_the_rest()
        except NoEmbedder as cause:
            report(Outcome(collection, "warning", f"New books are found by keywords only. {cause}"))
            await add_by_keywords(config, collection, staged, report)
        await drop_deleted(config, collection, report)


async def add_by_keywords(config: Config, collection: str, staged: AsyncIterator[Book], report: Report) -> None:
    waiting: list[Book] = []

    async def publish() -> None:
        books = waiting.copy()
        waiting.clear()
        for outcome in await on_shelf(collection, _make_ready, config, books, embedded=False) if books else ():
            report(outcome)

    try:
        async for book in staged:
            waiting.append(book)
            if sum(each.size for each in waiting) >= _PUBLISHED_TOGETHER:
                await publish()
    finally:  # What has been read counts, even if time runs out on the next file.
        await publish()


async def drop_deleted(config: Config, collection: str, report: Report) -> None:
    for book in await on_shelf(collection, _drop_deleted, config):
        report(Outcome(book.name, "removed", "Its file is gone or empty."))


async def reindex(config: Config, collection: str, report: Report) -> None:
    async with open_indexer(config, collection, report, anew=True) as indexer:
        await indexer.reindex()


def remove(shelf: Shelf, config: Config, books: list[Book]) -> None:
    """They stay out, even if their files are in a folder that is followed."""
    with open_index(shelf, config.library.chroma_url) as index:
        index.change([], shelf.books_by_id(book.id for book in books))
    watched.mark_removed(shelf, (book.origin for book in books))


@asynccontextmanager
async def only_writer(collection: str, report: Report, patience: float | None = None) -> AsyncIterator[None]:
    """Waits for any other writer, for at most `patience` seconds if that is given."""
    # While one connection is open, the many short ones need not fold the journal into the file as they close.
    with open_shelf(collection, create=True):
        lock, began = FileLock(collection_dir(collection) / "writer.lock"), time.monotonic()
        while not lock.is_locked:
            try:
                lock.acquire(blocking=False)
            except Timeout:
                if patience is not None and time.monotonic() - began > patience:
                    raise LessyError("Another Lessy is adding to it.") from None
                report(Progress(collection, "waiting for another Lessy that is adding to it"))
                await asyncio.sleep(0.25)
        try:
            yield
        finally:
            lock.release()


async def _each(books: list[Book]) -> AsyncIterator[Book]:
    for book in books:
        yield book


async def _maker_for(collection: str, embedder: Embedder, digest: str) -> int:
    """Vectors that a killed run left are used, if this embedder made them."""
    for maker in await on_shelf(collection, vectors.makers):
        if await embedder.is_maker(collection, maker):
            return maker.id
    return await on_shelf(collection, vectors.record_maker, None, embedder.model, digest)


def _switch(shelf: Shelf, config: Config, maker: int, has_every_book: bool = False) -> None:
    with open_index(shelf, config.library.chroma_url) as index:
        index.switch_to(maker, has_every_book)


def _add_vectors(shelf: Shelf, config: Config, books: list[Book]) -> None:
    with open_index(shelf, config.library.chroma_url) as index:
        index.add_vectors(shelf.books_by_id(book.id for book in books))


def _drop_deleted(shelf: Shelf, config: Config) -> list[Book]:
    gone = scanning.changes(shelf).gone
    books = [book for origin in gone for book in shelf.books_from(origin)] + shelf.books_with(EMPTIED)
    if books:
        with open_index(shelf, config.library.chroma_url) as index:
            books = shelf.books_by_id(book.id for book in books)
            index.change([], books)
    watched.discard(shelf, gone)
    return books


def _make_ready(shelf: Shelf, config: Config, books: list[Book], embedded: bool = True) -> list[Outcome]:
    with open_index(shelf, config.library.chroma_url) as index:
        staged = shelf.books_by_id(book.id for book in books)
        books = [replace(book, embedded=embedded) for book in staged if not book.ready]
        older = {old.origin: old for book in books for old in shelf.books_from(book.origin) if old.ready}
        index.change(books, list(older.values()))
    return [
        Outcome(book.name, "replaced" if book.origin in older else "added", f"{book.label}; {book.extent}")
        for book in books
    ]
