"""Hybrid search: Chroma's nearest vectors and the best keyword matches, ranked together."""

import heapq

from lessy_tui.config import Config
from lessy_tui.errors import LessyError
from lessy_tui.library import vectors
from lessy_tui.library.embedder import open_embedder
from lessy_tui.library.index import open_index
from lessy_tui.library.keywords import Keywords
from lessy_tui.library.rank import rank
from lessy_tui.library.records import Book, Hit
from lessy_tui.library.shelf import EmptyLibrary, Shelf, on_shelf
from lessy_tui.library.vectors import Vectors
from lessy_tui.text import well_formed


async def search(
    config: Config, collection: str, query: str, limit: int, within: list[Book] | None = None
) -> list[Hit]:
    query = " ".join(well_formed(query).split())[:2000]
    if not query:
        raise LessyError("The query is empty.")
    async with open_embedder(config) as embedder:
        if not (maker := await embedder.check(collection)):
            raise EmptyLibrary(collection)
        vector = await embedder.query(query)
    return await on_shelf(collection, find, config, maker.id, query, vector, limit, within)


def find(
    shelf: Shelf, config: Config, maker: int, query: str, vector: Vectors, limit: int, within: list[Book] | None
) -> list[Hit]:
    with open_index(shelf, config.library.chroma_url) as index:
        if within is None:
            nearest = index.nearest(vector, 200)
        else:
            scored = ((float((rows @ vector).max()), each) for each, rows in vectors.of_books(shelf, maker, within))
            nearest = [each for _, each in heapq.nlargest(100, scored)]
        scores = dict(rank(Keywords(shelf, within), nearest, query)[:limit])
        return [Hit(passage, scores[passage.id]) for passage in shelf.passages(scores)]
