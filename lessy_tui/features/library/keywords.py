"""The word index: SQLite's FTS5 finds candidates and phrases, and knows where each term is."""

import json
from collections.abc import Iterable, Sequence

from lessy_tui.features.library.records import Book
from lessy_tui.features.library.shelf import AMONG, Shelf
from lessy_tui.retrieval.words import rarity

_MOST_SCORED = 8_000  # FTS5 scores every match, so in a large library the commonest terms find nothing by themselves.


class Keywords:
    def __init__(self, shelf: Shelf, within: Sequence[Book] | None = None) -> None:
        state = shelf.state()
        self._db, self.total = shelf.db, max(state.passages, 1)
        self._spans = [(0, 2**62)] if within is None else [(book.first, book.last) for book in within]
        self._share = 1.0 if within is None else sum(book.size for book in within) / self.total
        self._holders: dict[str, int] = {}
        self.mean_length = max(state.terms / self.total, 1)

    def holders(self, term: str) -> int:
        if term not in self._holders:
            row = self._db.execute("SELECT doc FROM vocabulary WHERE term = ?", [term]).fetchone()
            self._holders[term] = row[0] if row else 0
        return self._holders[term]

    def rarity(self, term: str) -> float:
        return rarity(self.holders(term), self.total)

    def holding(self, term: str) -> list[int]:
        """The ids of the passages with `term`, in order."""
        row = self._db.execute("SELECT json_group_array(rowid) FROM words WHERE words MATCH ?", [f'"{term}"'])
        return sorted(json.loads(row.fetchone()[0]))

    def best(self, terms: Iterable[str], count: int) -> list[int]:
        """The passages with the highest BM25 score."""
        chosen: list[str] = []
        scored = 0.0
        for term in sorted(filter(self.holders, dict.fromkeys(terms)), key=self.holders):
            scored += self.holders(term) * self._share
            if chosen and scored > _MOST_SCORED:
                break
            chosen.append(f'"{term}"')
        found = self._matches(" OR ".join(chosen), "bm25(words)", count) if chosen else []
        return [passage for _, passage in sorted(found)[:count]]

    def with_phrase(self, terms: Sequence[str], count: int) -> list[int]:
        return [passage for _, passage in self._matches(f'"{" ".join(terms)}"', "rowid", count)[:count]]

    def _matches(self, expression: str, order: str, count: int) -> list[tuple[float, int]]:
        query = f"SELECT {order}, rowid FROM words WHERE words MATCH ? AND rowid BETWEEN ? AND ? ORDER BY 1 LIMIT ?"
        return [row for span in self._spans for row in self._db.execute(query, (expression, *span, count))]

    def terms_of(self, ids: Iterable[int]) -> dict[int, str]:
        return dict(self._db.execute(f"SELECT id, terms FROM passages WHERE id {AMONG}", [json.dumps(list(ids))]))
