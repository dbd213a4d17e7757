"""Copies and versions of one text among the results. A single word can be the difference that matters."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, pairwise

from lessy_tui.features.library.records import Hit, Passage
from lessy_tui.retrieval.words import words

_SHARED = 0.5  # Of the shorter text's pairs of words.
_MOST_COMPARED = 50


def without_copies(passages: list[Passage], order: list[int]) -> Iterator[int]:
    """Leaves out only a passage with the very text of a better one, under the same title."""
    seen = set()
    for index in order:
        passage = passages[index]
        key = (passage.book.title.casefold(), passage.chapter.casefold(), " ".join(passage.text.split()))
        if key not in seen:
            seen.add(key)
            yield index


def with_variants_marked(hits: list[Hit]) -> list[Hit]:
    pairs = [set(pairwise(words(hit.passage.text))) for hit in hits[:_MOST_COMPARED]]
    marked = set()
    for one, other in combinations(range(len(pairs)), 2):
        book, its_book = hits[one].passage.book, hits[other].passage.book
        is_alike = len(pairs[one] & pairs[other]) > _SHARED * min(len(pairs[one]), len(pairs[other]))
        if book.id != its_book.id and (is_alike or book.title == its_book.title):
            marked |= {one, other}
    return [replace(hit, has_variant=index in marked) for index, hit in enumerate(hits)]
