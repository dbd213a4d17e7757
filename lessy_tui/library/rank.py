"""Scores the candidates of a search. Signals are in standard deviations over the candidates, so any embedder fits."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lessy_tui.harness.words import terms
from lessy_tui.library.query import LONG_BOOK, Query, count_in
from lessy_tui.library.records import Passage
from lessy_tui.library.vectors import Vectors, unit

Scores = NDArray[np.floating]


@dataclass(frozen=True)
class Weights:
    """Tuned on the odd Cranfield queries and the `tune` questions of benchmarks/library."""

    best_window: float = 0.6
    whole_passage: float = 0.55
    with_names: float = 0.2
    single_words: float = 0.25
    keywords: float = 0.9
    next_door: float = 0.6
    all_words: float = 1.5
    word_pairs: float = 2.5
    cast: float = 1.1
    subject: float = 0.65
    named_book: float = 0.5
    feedback: float = 0.4
    agreement: float = 0.15
    lone: float = 0.35
    most_drag: float = 2.0


@dataclass(frozen=True)
class Candidates:
    passages: list[Passage]
    vectors: list[Vectors]
    terms: list[list[str]]
    mean_length: float  # In terms, over the library.
    total: int  # Passages in the library.


def score(found: Candidates, query: Query, asked: Vectors, weights: Weights) -> Scores:
    """`asked` has a row for each text in `query.to_embed`."""
    whole = unit(np.array([rows.mean(axis=0) for rows in found.vectors]))
    direct = _meaning(found, whole, asked, weights) + _wording(found, query, weights) + _book(found, query, weights)
    return _by_likeness(found, whole, direct, weights)


def _standard(scores: Scores) -> Scores:
    standard: Scores = (scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-4)
    return standard


def _meaning(found: Candidates, whole: Vectors, asked: Vectors, weights: Weights) -> Scores:
    best = _standard(np.array([(rows @ asked.T).max(axis=0) for rows in found.vectors]))
    mean = _standard(whole @ asked[:2].T)
    scores: Scores = weights.best_window * best[:, 1] + weights.whole_passage * mean[:, 1]
    scores += weights.with_names * (best[:, 0] + mean[:, 0])
    if len(asked) > 2:  # Capped, so that something like every word beats a perfect match for one.
        scores += weights.single_words * _standard(np.minimum(best[:, 2:], 1).sum(axis=1))
    return scores


def _wording(found: Candidates, query: Query, weights: Weights) -> Scores:
    """BM25, in which a term in the passage before or after counts for part, plus having all terms and in order."""
    ids = np.array([passage.id for passage in found.passages])
    before = np.maximum(ids - 1, [passage.book.first for passage in found.passages])
    after = np.minimum(ids + 1, [passage.book.last for passage in found.passages])
    damping = 1.2 * (0.25 + 0.75 * np.array([len(each) for each in found.terms]) / found.mean_length)
    spaced = [f" {'  '.join(each)} " for each in found.terms]
    bm25, pairs = np.zeros((2, len(ids)))
    for term, rarity in query.rarity.items():
        counts = np.array([text.count(f" {term} ") for text in spaced])
        nearby = np.isin([before, after], query.holders.get(term, [])).any(axis=0)
        bm25 += rarity * np.where(counts, counts * 2.2 / (counts + damping), weights.next_door * nearby)
    asked = terms(query.text)
    complete = np.array([set(asked).issubset(each) for each in found.terms])
    for one, other in set(pairwise(asked)):
        if rarity := min(query.rarity.get(one, 0), query.rarity.get(other, 0)):
            pairs += rarity / sum(query.rarity.values()) * np.array([f" {one}  {other} " in text for text in spaced])
    scores: Scores = weights.keywords * _standard(bm25) + weights.all_words * complete + weights.word_pairs * pairs
    return scores


def _book(found: Candidates, query: Query, weights: Weights) -> Scores:
    """How much likelier the query's terms are in each passage's book than in the library."""
    books = [passage.book for passage in found.passages]
    sizes = np.array([book.size for book in books])
    odds = weights.named_book * np.array([book.id in query.named_books for book in books], float)
    for term, holders in query.holders.items():
        lift = count_in(books, holders) / sizes * found.total / len(holders)
        weight, trust = (weights.cast, 0.9) if term in query.names else (weights.subject, 0.5)
        odds += weight * np.log(trust * lift + 1 - trust)
    scores: Scores = np.clip(odds, -4, 4) * sizes / (sizes + LONG_BOOK)
    return scores


def _by_likeness(found: Candidates, whole: Vectors, scores: Scores, weights: Weights) -> Scores:
    """Passages that are alike answer the same questions: the best lift their like, and each leans on its nearest."""
    if len(scores) < 2 * LONG_BOOK:
        return scores
    centred, wording = unit(whole - whole.mean(axis=0)), _term_vectors(found.terms)
    likeness = np.zeros((len(scores), len(scores)))
    for share, rows in ((0.3, centred), (0.7, wording)):
        similar = rows @ rows.T
        np.fill_diagonal(similar, 0)
        likeness += share * similar / (similar.std() + 1e-6)
    nearest = np.argsort(-likeness, axis=1)[:, :5]
    pull = np.maximum(np.take_along_axis(likeness, nearest, axis=1), 1e-3) ** 2

    best = np.argsort(-scores)[:5]
    np.fill_diagonal(likeness, likeness.max(axis=1))
    # A short document has no passages around it to go by, so it leans on its like the more.
    alone = weights.lone / np.array([passage.book.size for passage in found.passages]) ** 0.5
    scores = scores + (weights.feedback + alone) * _standard(np.exp((scores[best] - scores.max()) / 2) @ likeness[best])
    gap = (pull * scores[nearest]).sum(axis=1) / pull.sum(axis=1) - scores
    # Bounded, so that the one passage with a rare word is not dragged down by look-alikes that lack it.
    leaned: Scores = scores + (weights.agreement + alone) * np.maximum(gap, -weights.most_drag)
    return leaned


def _term_vectors(passages: list[list[str]]) -> Vectors:
    columns: dict[str, int] = {}
    cells = [[columns.setdefault(term, len(columns)) for term in each] for each in passages]
    counts = np.array([np.bincount(np.array(row, int), minlength=len(columns)) for row in cells], np.float32)
    holders = np.count_nonzero(counts, axis=0)
    weighted = unit(np.log1p(counts) * np.log((len(passages) + 1) / holders, dtype=np.float32))
    return weighted[:, holders > 1]
