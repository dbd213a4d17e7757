"""Scores the candidates of a search. Signals are in standard deviations over the candidates, so any embedder fits."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lessy_tui.features.library.query import LONG_BOOK, Query, count_in
from lessy_tui.features.library.records import Passage
from lessy_tui.features.library.vectors import Vectors, cosines, unit
from lessy_tui.retrieval.words import terms

Scores = NDArray[np.floating]

_FIRST_PERSON = re.compile(r"\b(?:I [a-z]|my |me\b)")
_SCENE_REACH = 10
_FEWEST_COMPARED, _MOST_COMPARED = 40, 150


@dataclass(frozen=True)
class Weights:
    """Tuned on the odd Cranfield queries and the `tune` questions of benchmarks/library."""

    meaning: float = 0.75
    meaning_unknown: float = 1.0  # A passage with no vectors has its wording counted again. Not tuned.
    retold: float = 0.75
    every_part: float = 0.7
    single_words: float = 0.4
    keywords: float = 0.9
    in_book: float = 0.8
    next_door: float = 0.6
    all_words: float = 1.5
    word_pairs: float = 2.5
    cast: float = 1.1
    subject: float = 0.9
    named_book: float = 0.5
    scene: float = 0.6
    likeness: float = 0.75
    most_drag: float = 2.0


@dataclass(frozen=True)
class Candidates:
    passages: list[Passage]
    vectors: list[Vectors]  # With no rows for a passage that has none.
    terms: list[list[str]]
    mean_length: float  # In terms, over the library.
    total: int  # Passages in the library.


def score(found: Candidates, query: Query, asked: Vectors, weights: Weights) -> Scores:
    """`asked` has a row for each text in `query.to_embed`, or none if there is no embedder."""
    wording = _wording(found, query, weights)
    meaning = weights.meaning_unknown * wording
    embedded = [index for index, rows in enumerate(found.vectors) if len(rows)]
    whole = unit(np.array([found.vectors[index].mean(axis=0) for index in embedded]))
    if len(embedded) > 1:
        passages, rows = [found.passages[i] for i in embedded], [found.vectors[i] for i in embedded]
        meaning[embedded] = _meaning(replace(found, passages=passages, vectors=rows), whole, query, asked, weights)
    direct = meaning + wording + _phrasing(found, query, weights) + _book(found, query, weights)
    direct += weights.scene * _scene(found, direct)
    return direct + _likeness(found, whole, direct, weights) if len(embedded) == len(direct) else direct


def _standard(scores: Scores) -> Scores:
    standard: Scores = (scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-4)
    return standard


def _meaning(found: Candidates, whole: Vectors, query: Query, asked: Vectors, weights: Weights) -> Scores:
    starts = np.cumsum([0, *map(len, found.vectors[:-1])])
    windows = cosines(np.concatenate(found.vectors), asked)
    fit = _standard(np.maximum.reduceat(windows, starts)) + _standard(cosines(whole, asked))
    # The retelling suits stories only, and they give themselves away by their pronouns.
    story = weights.retold * np.mean([bool(_FIRST_PERSON.search(passage.text)) for passage in found.passages])
    scores: Scores = weights.meaning * ((1 - story) * fit[:, 0] + story * fit[:, 1])
    partial = 2 + len(query.words)
    if query.words:  # Capped, so that something like every word beats a perfect match for one.
        each_word = np.minimum(_standard(windows[:, 2:partial]), 1.5).sum(axis=1)
        scores += weights.single_words * _standard(np.maximum.reduceat(each_word, starts))
    if len(asked) > partial:  # A passage that fits only while one word is there fits that word, not the question.
        scores += weights.every_part * story * _standard(fit[:, partial:].min(axis=1))
    return scores


def _wording(found: Candidates, query: Query, weights: Weights) -> Scores:
    """BM25, in which a term in the passage before or after counts for part."""
    ids, books = np.array([passage.id for passage in found.passages]), [passage.book for passage in found.passages]
    before = np.maximum(ids - 1, [book.first for book in books])
    after = np.minimum(ids + 1, [book.last for book in books])
    sizes = np.array([book.size for book in books])
    damping = 1.2 * (0.25 + 0.75 * np.array([len(each) for each in found.terms]) / found.mean_length)
    tallies = [Counter(each) for each in found.terms]
    bm25 = np.zeros(len(ids))
    for term, rarity in query.rarity.items():
        counts = np.array([tally.get(term, 0) for tally in tallies])
        weight, nearby = np.full(len(ids), rarity), np.zeros(len(ids), bool)
        if (holders := query.holders.get(term)) is not None:
            nearby = np.searchsorted(holders, after, "right") > np.searchsorted(holders, before)
            # A word that its book uses throughout does not tell one passage of that book from another.
            in_book = np.log(1 + sizes / (count_in(books, holders) + 0.5))
            weight += weights.in_book * sizes / (sizes + LONG_BOOK) * (in_book - rarity)
        bm25 += weight * np.where(counts, counts * 2.2 / (counts + damping), weights.next_door * nearby)
    return weights.keywords * _standard(bm25)


def _phrasing(found: Candidates, query: Query, weights: Weights) -> Scores:
    """Having every term of the query, and having them side by side."""
    asked, total = terms(query.text), sum(query.rarity.values()) or 1
    complete = np.array([set(asked).issubset(each) for each in found.terms])
    # A word or two is a look-up, and among a few candidates the other signals are mostly noise.
    stress = 3 if len(asked) <= 2 or len(complete) < _FEWEST_COMPARED else 1
    worth = {pair: min(query.rarity.get(term, 0) for term in pair) / total for pair in pairwise(asked)}
    pairs = np.array([sum(map(worth.__getitem__, worth.keys() & pairwise(each))) for each in found.terms])
    scores: Scores = stress * weights.all_words * complete + weights.word_pairs * pairs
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


def _scene(found: Candidates, scores: Scores) -> Scores:
    """How well the stretch of its book around each passage did. One with nothing around it stands for itself."""
    ids, books, first, last = np.array([(p.id, p.book.id, p.book.first, p.book.last) for p in found.passages]).T
    distance = np.abs(ids[:, None] - ids)
    near = (books[:, None] == books) & (distance > 0) & (distance <= _SCENE_REACH)
    others = np.minimum(last, ids + _SCENE_REACH) - np.maximum(first, ids - _SCENE_REACH)
    strength = np.exp((scores - scores.min()) / 2) - 1
    return _standard(np.log1p(np.where(others, (near * strength).sum(axis=1) / np.maximum(others, 1), strength)))


def _likeness(found: Candidates, whole: Vectors, scores: Scores, weights: Weights) -> Scores:
    """Short documents have no scene to go by, but those that are alike answer the same questions.

    So the best lift their like, and each leans toward its nearest.
    """
    change = np.zeros(len(scores))
    short = [index for index in np.argsort(-scores) if found.passages[index].book.size < LONG_BOOK][:_MOST_COMPARED]
    if len(short) < _FEWEST_COMPARED:
        return change
    meaning, wording = unit(whole[short] - whole[short].mean(axis=0)), _term_vectors([found.terms[i] for i in short])
    alike = np.zeros((len(short), len(short)))
    for share, rows in ((0.3, meaning), (0.7, wording)):
        similar = cosines(rows, rows)
        np.fill_diagonal(similar, 0)
        alike += share * similar / (similar.std() + 1e-6)
    nearest = np.argsort(-alike, axis=1)[:, :5]
    pull = np.maximum(np.take_along_axis(alike, nearest, axis=1), 1e-3) ** 2

    np.fill_diagonal(alike, alike.max(axis=1))
    own = scores[short]
    lift = weights.likeness * _standard(np.exp((own[:5] - own[0]) / 2) @ alike[:5])
    gap = (pull * (own + lift)[nearest]).sum(axis=1) / pull.sum(axis=1) - (own + lift)
    # Bounded, so that the one passage with a rare word is not dragged down by look-alikes that lack it.
    change[short] = lift + weights.likeness * np.maximum(gap, -weights.most_drag)
    return change


def _term_vectors(passages: list[list[str]]) -> Vectors:
    columns: dict[str, int] = {}
    cells = [[columns.setdefault(term, len(columns)) for term in each] for each in passages]
    counts = np.array([np.bincount(np.array(row, int), minlength=len(columns)) for row in cells], np.float32)
    holders = np.count_nonzero(counts, axis=0)
    weighted = unit(np.log1p(counts) * np.log((len(passages) + 1) / holders, dtype=np.float32))
    return np.ascontiguousarray(weighted[:, holders > 1])
