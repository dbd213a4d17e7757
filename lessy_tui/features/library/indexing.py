"""Adds, re-indexes and removes books. Reading, embedding and storing overlap, so the embedder never waits."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from filelock import FileLock, Timeout

from lessy_tui.features.library import vectors
from lessy_tui.features.library.database import collection_dir
from lessy_tui.features.library.embedder import Embedder, open_embedder
from lessy_tui.features.library.index import open_index
from lessy_tui.features.library.intake import take_in
from lessy_tui.features.library.records import Book
from lessy_tui.features.library.reports import Outcome, Progress, Report
from lessy_tui.features.library.shelf import Shelf, on_shelf, open_shelf
from lessy_tui.features.library.vectors import Vectors
from lessy_tui.settings.config import Config

_BATCH_PASSAGES = 12  # Small, since a search from the app waits behind it and a kill loses it.
_READ_AHEAD_BOOKS = 2 * _BATCH_PASSAGES
_REQUESTS_IN_FLIGHT = 2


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

    async def reindex(self) -> None:
        """The old vectors serve searches until every new one is there."""

        async def ready_books() -> AsyncIterator[Book]:
            for book in await on_shelf(self.collection, Shelf.books):
                yield book

        async def collect(finished: list[Book]) -> None:
            books.extend(finished)

        books: list[Book] = []
        await self._embed(ready_books(), collect)
        await on_shelf(self.collection, _switch, self.config, self.maker)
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
    """The one writer of a collection. Unless the vectors are made `anew`, the embedder must be the collection's."""
    async with open_embedder(config) as embedder:
        digest = await embedder.digest()
        # While one connection is open, the many short ones need not fold the journal into the file as they close.
        with open_shelf(collection, create=True):
            async with _only_writer(collection, report):
                maker = None if anew else await embedder.check(collection)
                maker_id = maker.id if maker else await _maker_for(collection, embedder, digest)
                if not maker and not anew:
                    await on_shelf(collection, _switch, config, maker_id)
                yield Indexer(config, collection, report, embedder, maker_id)


async def add(config: Config, collection: str, targets: list[str], report: Report, language: str = "") -> None:
    async with open_indexer(config, collection, report) as indexer:
        await indexer.add(take_in(collection, targets, language, report))


async def reindex(config: Config, collection: str, report: Report) -> None:
    async with open_indexer(config, collection, report, anew=True) as indexer:
        await indexer.reindex()


def remove(shelf: Shelf, config: Config, books: list[Book]) -> None:
    with open_index(shelf, config.library.chroma_url) as index:
        index.change([], shelf.books_by_id(book.id for book in books))


@asynccontextmanager
async def _only_writer(collection: str, report: Report) -> AsyncIterator[None]:
    lock = FileLock(collection_dir(collection) / "writer.lock")
    while not lock.is_locked:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            report(Progress(collection, "waiting for another Lessy that is adding to it"))
            await asyncio.sleep(0.25)
    try:
        yield
    finally:
        lock.release()


async def _maker_for(collection: str, embedder: Embedder, digest: str) -> int:
    """Vectors that a killed run left are used, if this embedder made them."""
    for maker in await on_shelf(collection, vectors.makers):
        if await embedder.is_maker(collection, maker):
            return maker.id
    return await on_shelf(collection, vectors.record_maker, None, embedder.model, digest)


def _switch(shelf: Shelf, config: Config, maker: int) -> None:
    with open_index(shelf, config.library.chroma_url) as index:
        index.switch_to(maker)


def _make_ready(shelf: Shelf, config: Config, books: list[Book]) -> list[Outcome]:
    with open_index(shelf, config.library.chroma_url) as index:
        books = [book for book in shelf.books_by_id(book.id for book in books) if not book.ready]
        older = {old.origin: old for book in books for old in shelf.books_from(book.origin) if old.ready}
        index.change(books, list(older.values()))
    return [
        Outcome(book.name, "replaced" if book.origin in older else "added", f"{book.label}; {book.extent}")
        for book in books
    ]
