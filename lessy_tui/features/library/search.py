"""Hybrid search: Chroma's nearest vectors and the best keyword matches, ranked together."""

import heapq
from dataclasses import replace
from itertools import islice

import numpy as np

from lessy_tui.core.backend import BackendError
from lessy_tui.errors import LessyError
from lessy_tui.features.library import vectors
from lessy_tui.features.library.chunk import windows
from lessy_tui.features.library.embedder import NoEmbedder, open_embedder
from lessy_tui.features.library.index import open_index
from lessy_tui.features.library.keywords import Keywords
from lessy_tui.features.library.naming import find_books
from lessy_tui.features.library.query import Query, understand
from lessy_tui.features.library.quotes import occurs
from lessy_tui.features.library.rank import Candidates, Weights, score
from lessy_tui.features.library.records import Book, Hit
from lessy_tui.features.library.reports import Outcome, Report, ignore
from lessy_tui.features.library.shelf import EmptyLibrary, Shelf, on_shelf
from lessy_tui.features.library.updating import before_search
from lessy_tui.features.library.vectors import Vectors
from lessy_tui.features.library.versions import with_variants_marked, without_copies
from lessy_tui.retrieval.ranker import rerank
from lessy_tui.retrieval.words import terms, words
from lessy_tui.settings.config import Config
from lessy_tui.text import counted, printable, well_formed

LONGEST_QUERY = 2000

_CANDIDATES = 80
_PHRASE_CANDIDATES = 30
_SHORTEST_PHRASE = 3
_RERANKED = 10
_RERANKER_TRUST = 0.5
_NO_VECTORS: Vectors = np.zeros((0, 0), np.float32)


async def search(
    config: Config, collection: str, text: str, limit: int, source: str = "", report: Report = ignore
) -> list[Hit]:
    """The best passages as the files are now, in the books that `source` names if it is given."""
    text = " ".join(well_formed(printable(text)).split())[:LONGEST_QUERY]
    if not text:
        raise LessyError("The query is empty.")
    deleted = await before_search(config, collection, report)
    if not (await on_shelf(collection, Shelf.state)).passages:
        raise EmptyLibrary(collection)
    within = await on_shelf(collection, lambda shelf: find_books(shelf.books(), source)) if source else None
    query = await on_shelf(collection, understand, text)
    maker, asked = await _embedded(config, collection, query, report)
    hits = await on_shelf(collection, find, config, maker, query, asked, max(limit, _RERANKED), within)
    hits = [hit for hit in hits if hit.passage.book.origin not in deleted]
    return with_variants_marked((await _reranked(config, text, hits, report))[:limit])


async def _embedded(config: Config, collection: str, query: Query, report: Report) -> tuple[int | None, Vectors]:
    """The collection's embedder and its vectors for the query. With no embedder, None and no rows."""
    cause = "Run `lessy library update` to embed the books."
    try:
        async with open_embedder(config) as embedder:
            if maker := await embedder.check(collection):
                asked = await embedder.queries(query.to_embed)
                if waiting := await on_shelf(collection, Shelf.unembedded):
                    few = f"This search went by keywords only in {counted(len(waiting), 'book')}. {cause}"
                    report(Outcome(collection, "warning", few))
                return maker.id, asked
            await embedder.digest()  # It may be the embedder that is missing.
    except (NoEmbedder, BackendError) as error:
        cause = str(error)
    report(Outcome(collection, "warning", f"This search went by keywords only. {cause}"))
    return None, _NO_VECTORS


async def _reranked(config: Config, text: str, hits: list[Hit], report: Report) -> list[Hit]:
    leaders = hits[:_RERANKED]
    if not leaders or leaders[0].is_exact:
        return hits
    try:
        order = await rerank(config, text, [hit.excerpt for hit in leaders], _RERANKER_TRUST)
    except BackendError as error:
        report(Outcome(config.rerank_model or "reranker", "warning", str(error)))
        return hits
    # The scores stay with the places, so that they still fall.
    return [replace(leaders[index], score=place.score) for index, place in zip(order, leaders, strict=True)] + hits[
        _RERANKED:
    ]


def find(
    shelf: Shelf, config: Config, maker: int | None, query: Query, asked: Vectors, limit: int, within: list[Book] | None
) -> list[Hit]:
    """The library's own ranking, given the vectors of `query.to_embed`."""
    count = max(_CANDIDATES, limit)
    with open_index(shelf, config.library.chroma_url) as index:
        if maker is None:
            nearest = []
        elif shelf.state().embedder != maker:
            raise LessyError("The collection was re-indexed during the search. Search again.")
        elif within is None:
            nearest = index.nearest(np.unique(asked[:2], axis=0), 2 * count)
        else:  # Chroma is slow to filter, and a few books are quickly compared in full.
            near = ((float((rows @ asked[:2].T).max()), each) for each, rows in vectors.of_books(shelf, maker, within))
            nearest = [each for _, each in heapq.nlargest(count * 3 // 2, near)]
        keywords, phrase = Keywords(shelf, within), terms(query.text)
        quoted = keywords.with_phrase(phrase, _PHRASE_CANDIDATES) if phrase else []
        passages = shelf.passages(sorted({*nearest, *keywords.best(query.rarity, count), *quoted}))
        ids = [passage.id for passage in passages]
        made, stems = dict(vectors.of_passages(shelf, maker or 0, ids)), keywords.terms_of(ids)
    if not passages:
        return []
    rows = [made.get(each, _NO_VECTORS) for each in ids]
    found = Candidates(passages, rows, [stems[each].split() for each in ids], keywords.mean_length, keywords.total)
    scores = score(found, query, asked, Weights())
    exact = [False] * len(passages)
    if len(words(query.text)) >= _SHORTEST_PHRASE:  # Whoever types a book's own words wants that passage.
        exact = [(passage.id in quoted or not phrase) and occurs(query.text, passage.text) for passage in passages]
        scores = scores + (np.ptp(scores) + 1) * np.array(exact)
    best = without_copies(passages, np.argsort(-scores, kind="stable").tolist())
    return [
        Hit(passages[i], float(scores[i]), _excerpt(passages[i].text, rows[i], query, asked), exact[i])
        for i in islice(best, limit)
    ]


def _excerpt(text: str, rows: Vectors, query: Query, asked: Vectors) -> str:
    """The window that fits the query best. A reranker reads only a few hundred tokens, and slowly."""
    parts = windows(text)
    fit = np.array([sum(query.rarity.get(term, 0) for term in set(terms(part))) for part in parts], float)
    if len(rows) == len(parts):
        fit = 0.2 * fit / (sum(query.rarity.values()) or 1) + vectors.cosines(rows, asked[:2]).mean(axis=1)
    return parts[int(fit.argmax())]
