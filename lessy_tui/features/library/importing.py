"""Copies a Chroma collection that another program made."""

import asyncio
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lessy_tui.documents.document import tidy
from lessy_tui.documents.read import title_from_name
from lessy_tui.errors import LessyError
from lessy_tui.features.library import vectors
from lessy_tui.features.library.chroma import explained, open_client, shown
from lessy_tui.features.library.chunk import PASSAGE_SIZE, Chunk, pack
from lessy_tui.features.library.indexing import open_indexer
from lessy_tui.features.library.intake import already_stored, is_url
from lessy_tui.features.library.records import Book
from lessy_tui.features.library.reports import Outcome, Progress, Report
from lessy_tui.features.library.shelf import Shelf, on_shelf
from lessy_tui.features.library.vectors import Vectors, unit
from lessy_tui.paths import cache_dir, private_dir
from lessy_tui.settings.config import Config
from lessy_tui.suggest import did_you_mean, fold

if TYPE_CHECKING:
    from chromadb import Collection

_PAGE = 2000
_SOURCE_KEYS = ("source", "filename", "filepath", "file", "path", "url", "book", "title", "booktitle", "document")
_ORDER_KEYS = ("chunkindex", "chunk", "chunknumber", "chunkid", "index", "position", "startindex")

Metadata = Mapping[str, Any]


async def import_collection(config: Config, into: str, source: str, name: str | None, report: Report) -> None:
    """Its vectors are kept if Lessy's embedder gives the same ones. Otherwise the text is embedded anew."""
    place = source if is_url(source) else Path(os.path.expanduser(source)).resolve()
    if isinstance(place, Path) and place.name == "chroma.sqlite3":
        place = place.parent
    with ExitStack() as held:
        report(Progress(shown(place), "opening"))
        original = await asyncio.to_thread(held.enter_context, _opened(place, name))
        groups = await asyncio.to_thread(_by_book, original, place)
        async with open_indexer(config, into, report) as indexer:

            async def staged() -> AsyncIterator[Book]:
                for book, (metadata, ids) in groups.items():
                    chunks, made = await asyncio.to_thread(_load, original, place, ids)
                    if not (made and await indexer.embedder.reproduces(*made[0])):
                        made = []
                    origin = f"chroma:{shown(place)}#{original.name}/{book}"
                    result = await on_shelf(into, _stage, origin, book, metadata, chunks)
                    if isinstance(result, Outcome):
                        report(result)
                    else:
                        await on_shelf(into, vectors.store, indexer.maker, made)
                        yield result

            await indexer.add(staged())


@contextmanager
def _opened(place: Path | str, name: str | None) -> Iterator[Collection]:
    with ExitStack() as held:
        readable = place
        if isinstance(place, Path):
            if not (place / "chroma.sqlite3").is_file():
                raise LessyError(f"{place} is not a Chroma folder: it has no chroma.sqlite3.")
            # Chroma writes to any folder that it opens.
            readable = Path(held.enter_context(tempfile.TemporaryDirectory(dir=private_dir(cache_dir()))))
            for file in (*place.glob("chroma.sqlite3*"), *place.glob("*-*-*-*-*/*")):
                shutil.copyfile(file, private_dir(readable / file.parent.relative_to(place)) / file.name)
        client = open_client(readable)
        held.callback(client.close)
        with explained(place):
            found = {collection.name: collection for collection in client.list_collections()}
        if not found:
            raise LessyError(f"{shown(place)} has no collections.")
        if name is None and len(found) == 1:
            name = next(iter(found))
        if name not in found:
            problem = f"has no collection `{name}`.{did_you_mean(name, found)}" if name else "has several collections."
            raise LessyError(f"{shown(place)} {problem} Name one of these after it: {', '.join(sorted(found))}.")
        yield found[name]


def _by_book(original: Collection, place: Path | str) -> dict[str, tuple[Metadata, list[str]]]:
    """For each book, the metadata of one record and the ids of all, in reading order."""
    first: dict[str, Metadata] = {}
    records: dict[str, list[tuple[tuple[int, int, int], str]]] = {}
    with explained(place):
        for offset in range(0, original.count(), _PAGE):
            page = original.get(limit=_PAGE, offset=offset, include=["metadatas"])
            for number, (record, raw) in enumerate(zip(page["ids"], page["metadatas"] or [], strict=True), offset):
                metadata = _folded(raw)
                book = _text(metadata, *_SOURCE_KEYS) or original.name
                first.setdefault(book, metadata)
                order = (_number(metadata, "page", "pagenumber"), _number(metadata, *_ORDER_KEYS), number)
                records.setdefault(book, []).append((order, record))
    if not records:
        raise LessyError(f"The collection `{original.name}` is empty.")
    return {book: (first[book], [record for _, record in sorted(each)]) for book, each in records.items()}


def _load(original: Collection, place: Path | str, ids: list[str]) -> tuple[list[Chunk], list[tuple[str, Vectors]]]:
    chunks: list[Chunk] = []
    made: list[tuple[str, Vectors]] = []
    counts_from_zero = False
    for start in range(0, len(ids), _PAGE):
        wanted = ids[start : start + _PAGE]
        with explained(place):
            page: Any = original.get(wanted, include=["documents", "metadatas", "embeddings"])
        row_of = {record: row for row, record in enumerate(page["ids"])}
        for row in (row_of[record] for record in wanted if record in row_of):
            metadata = _folded(page["metadatas"][row])
            chapter = _text(metadata, "chapter", "section", "heading")
            counts_from_zero = counts_from_zero or metadata.get("page") == 0
            number = _number(metadata, "pagelabel", "pagenumber") or _number(metadata, "page") + counts_from_zero
            text = "\n\n".join(filter(None, map(tidy, re.split(r"\n\s*\n", page["documents"][row] or ""))))
            pieces = [piece.strip() for piece in pack(text, PASSAGE_SIZE) if piece.strip()]
            chunks += (Chunk(piece, chapter, number, number) for piece in pieces)
            if len(pieces) == 1:
                made.append((pieces[0], unit(np.array([page["embeddings"][row]], np.float32))))
    return chunks, made


def _stage(shelf: Shelf, origin: str, source: str, metadata: Metadata, chunks: list[Chunk]) -> Book | Outcome:
    name = re.split(r"[/\\]", source.rstrip("/"))[-1]
    if not chunks:
        return Outcome(name, "failed", "Its records hold vectors but no text.")
    digest = hashlib.sha256(repr(chunks).encode()).hexdigest()
    title = _text(metadata, "title", "booktitle", "book") or title_from_name(name)
    return already_stored(shelf, origin, name, digest) or shelf.stage(
        origin, name, title, _text(metadata, "author"), digest, chunks
    )


def _folded(metadata: Metadata | None) -> Metadata:
    return {fold(key): value for key, value in (metadata or {}).items()}


def _text(metadata: Metadata, *keys: str) -> str:
    return next((text for key in keys if (text := tidy(str(metadata.get(key, ""))))), "")


def _number(metadata: Metadata, *keys: str) -> int:
    return next((int(text) for key in keys if re.fullmatch("[0-9]{1,9}", text := str(metadata.get(key)))), 0)
