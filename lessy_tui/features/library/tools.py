"""The user's books: search them, list them, read on from a passage."""

import asyncio
import importlib
from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import Annotated

from lessy_tui.core import tool as core
from lessy_tui.core.define import tool
from lessy_tui.core.events import Source
from lessy_tui.core.loop import Loop
from lessy_tui.core.module import Module
from lessy_tui.core.tool import Effect, ToolContext, ToolError, ToolOutput
from lessy_tui.errors import LessyError
from lessy_tui.features.library.naming import UnknownBook
from lessy_tui.features.library.records import Passage, parse_ref
from lessy_tui.features.library.reports import Outcome, Progress
from lessy_tui.features.library.shelf import EmptyLibrary, Shelf, on_shelf
from lessy_tui.sentences import sentences
from lessy_tui.text import one_line

_MOST_LISTED = 200
_MOST_WARNINGS = 3


@tool(Effect.OUTSIDE_TEXT, role="search")
async def local_document_search(
    ctx: ToolContext, query: str, source: Annotated[str, "Only this book or author"] = ""
) -> ToolOutput:
    """Search the user's library of books. Returns passages to quote and cite."""
    await asyncio.to_thread(importlib.import_module, "lessy_tui.features.library.search")
    from lessy_tui.features.library.search import search

    collection, limit = ctx.module.collection, 3 if ctx.config.num_ctx < 8192 else 5
    warnings: list[Outcome] = []
    note = ""

    def report(news: Progress | Outcome) -> None:
        if isinstance(news, Outcome) and news.status in ("warning", "failed"):
            warnings.append(news)

    with _told_to_user():
        try:
            hits = await search(ctx.config, collection, query, limit, source.strip(), report)
        except UnknownBook:
            note = f'The library has no book called "{source}". These passages are from other books.'
            hits = await search(ctx.config, collection, query, limit, report=report)
    output = _shown(collection, [hit.passage for hit in hits], {hit.passage.id for hit in hits if hit.has_variant})
    latest = list(dict.fromkeys(warnings))[-_MOST_WARNINGS:]
    if latest:
        output.notice = "Library: " + " ".join(one_line(f"{each.name}: {each.detail}", 400) for each in latest)
    # The model is told how the search fell short, and only the user how to mend that.
    shortfalls = [sentences(each.detail)[0] for each in latest if each.name == collection]
    output.text = " ".join([note if hits else "No passage has these words. Try others.", *shortfalls]).strip()
    output.focus = query
    return output


@tool(Effect.OUTSIDE_TEXT)
async def local_document_sources(ctx: ToolContext) -> str:
    """List the books in the user's library."""
    with _told_to_user():
        books = await on_shelf(ctx.module.collection, Shelf.some_books)
    lines = [f"- {book.label} ({book.name}; ids {book.first} to {book.last})" for book in books[:_MOST_LISTED]]
    if len(books) > len(lines):
        lines.append(f"and {len(books) - len(lines)} more")
    return "\n".join([f"Books in the library: {len(books)}", *lines])


@tool(Effect.OUTSIDE_TEXT)
async def local_document_get(
    ctx: ToolContext,
    id: Annotated[str, "A passage id from a search"],
    neighbours: Annotated[int, "Passages on each side, 0 to 5"] = 1,
) -> ToolOutput:
    """Read a library passage with the text before and after it."""
    collection = ctx.module.collection
    with _told_to_user("No passage has that id."):
        named, passage = parse_ref(id, collection)
        if named != collection:
            raise LessyError(f"This module reads the collection `{collection}`, not `{named}`.")
        return _shown(collection, await on_shelf(collection, Shelf.around, passage, min(max(neighbours, 0), 5)))


async def unverified_quotes(module: Module, answer: str, results: list[str], loop: Loop | None = None) -> list[str]:
    """What `answer` quotes from a source, though it is neither in `results` nor in the module's collection."""
    from lessy_tui.features.library.attribution import attributed
    from lessy_tui.features.library.verify import not_in_library

    try:
        unfound = await on_shelf(module.collection, not_in_library, answer, results)
    except LessyError:
        return []  # The tools have said what is wrong with the library. The answer itself still stands.
    return await attributed(loop, unfound)


def _shown(collection: str, passages: list[Passage], dated: Container[int] = ()) -> ToolOutput:
    found = []
    for each in passages:
        label = f"(id {each.id}; {each.book.version})" if each.id in dated else f"(id {each.id})"
        found.append(core.Passage(Source(each.citation, each.ref(collection)), each.text, label))
    return ToolOutput(passages=found)


@contextmanager
def _told_to_user(brief: str = "The library cannot be searched now.") -> Iterator[None]:
    try:
        yield
    except EmptyLibrary as error:
        raise ToolError(str(error), str(error)) from error
    except LessyError as error:
        raise ToolError(str(error), brief) from error
