"""Hybrid search: Chroma's nearest vectors and the best keyword matches, ranked together."""

import heapq
from itertools import pairwise

import numpy as np

from lessy_tui.errors import LessyError
from lessy_tui.features.library import vectors
from lessy_tui.features.library.embedder import open_embedder
from lessy_tui.features.library.index import open_index
from lessy_tui.features.library.keywords import Keywords
from lessy_tui.features.library.query import Query, understand
from lessy_tui.features.library.quotes import occurs
from lessy_tui.features.library.rank import Candidates, Scores, Weights, score
from lessy_tui.features.library.records import Book, Hit
from lessy_tui.features.library.shelf import EmptyLibrary, Shelf, on_shelf
from lessy_tui.features.library.vectors import Vectors
from lessy_tui.retrieval.words import terms, words
from lessy_tui.settings.config import Config
from lessy_tui.text import printable, well_formed

LONGEST_QUERY = 2000

_CANDIDATES = 80
_PHRASE_CANDIDATES = 30
_SHORTEST_PHRASE = 3
_SAME_TEXT = 0.7


async def search(config: Config, collection: str, text: str, limit: int, within: list[Book] | None = None) -> list[Hit]:
    text = " ".join(well_formed(printable(text)).split())[:LONGEST_QUERY]
    if not text:
        raise LessyError("The query is empty.")
    async with open_embedder(config) as embedder:
        if not (maker := await embedder.check(collection)):
            raise EmptyLibrary(collection)
        query = await on_shelf(collection, understand, text)
        asked = await embedder.queries(query.to_embed)
    return await on_shelf(collection, find, config, maker.id, query, asked, limit, within)


def find(
    shelf: Shelf, config: Config, maker: int, query: Query, asked: Vectors, limit: int, within: list[Book] | None
) -> list[Hit]:
    """All of a search that comes after embedding `query.to_embed`."""
    count = max(_CANDIDATES, limit)
    with open_index(shelf, config.library.chroma_url) as index:
        if shelf.state().embedder != maker:
            raise LessyError("The collection was re-indexed during the search. Search again.")
        if within is None:
            nearest = index.nearest(np.unique(asked[:2], axis=0), 2 * count)
        else:  # Chroma is slow to filter, and a few books are quickly compared in full.
            near = ((float((rows @ asked[:2].T).max()), each) for each, rows in vectors.of_books(shelf, maker, within))
            nearest = [each for _, each in heapq.nlargest(count * 3 // 2, near)]
        keywords, phrase = Keywords(shelf, within), terms(query.text)
        quoted = keywords.with_phrase(phrase, _PHRASE_CANDIDATES) if phrase else []
        passages = shelf.passages(sorted({*nearest, *keywords.best(query.rarity, count), *quoted}))
        ids = [passage.id for passage in passages]
        made, stems = dict(vectors.of_passages(shelf, maker, ids)), keywords.terms_of(ids)
    if not passages:
        return []
    found = Candidates(
        passages, [made[i] for i in ids], [stems[i].split() for i in ids], keywords.mean_length, keywords.total
    )
    scores = score(found, query, asked, Weights())
    if len(words(query.text)) >= _SHORTEST_PHRASE:  # Whoever types a book's own words wants that passage.
        exact = [(passage.id in quoted or not phrase) and occurs(query.text, passage.text) for passage in passages]
        scores = scores + (np.ptp(scores) + 1) * np.array(exact)
    return _distinct(found, scores, query, limit)


def _distinct(found: Candidates, scores: Scores, query: Query, limit: int) -> list[Hit]:
    """The best, without those that repeat a better one and have no more of the query, as another edition would."""
    hits: list[Hit] = []
    seen: list[tuple[set[tuple[str, str]], set[str]]] = []
    for index in np.argsort(-scores, kind="stable"):
        pairs, matched = set(pairwise(["", *found.terms[index], ""])), query.rarity.keys() & found.terms[index]
        if not any(matched <= had and len(pairs & other) >= _SAME_TEXT * len(pairs) for other, had in seen[:50]):
            hits.append(Hit(found.passages[index], float(scores[index])))
            seen.append((pairs, matched))
            if len(hits) == limit:
                break
    return hits
