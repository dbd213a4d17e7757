"""The world's own BM25, kept apart from Lessy's so that tuning Lessy cannot move the search results."""

import math
import re
from collections import Counter
from collections.abc import Sequence

COMMON = "a an and are at by did do does for from how in is it me of on or that the to was what when which who with"
_COMMON = frozenset(COMMON.split())


def words(text: str) -> list[str]:
    found = re.findall(r"[a-z0-9]+", text.lower())
    return [re.sub(r"(?<=\w{3})(ing|ed|er|s)$", "", word) for word in found if word not in _COMMON]


class Index:
    def __init__(self, texts: Sequence[str]) -> None:
        self._counts = [Counter(words(text)) for text in texts]
        self._lengths = [counts.total() for counts in self._counts]
        self._spread = Counter(word for counts in self._counts for word in counts)

    def scores(self, query: str) -> list[float]:
        total = len(self._counts)
        mean_length = sum(self._lengths) / total
        weights = {
            word: math.log(1 + (total - self._spread[word] + 0.5) / (self._spread[word] + 0.5)) for word in words(query)
        }
        return [
            sum(
                weight * counts[word] * 2.2 / (counts[word] + 1.2 * (0.8 + 0.2 * length / mean_length))
                for word, weight in weights.items()
            )
            for counts, length in zip(self._counts, self._lengths, strict=True)
        ]


def best(scores: Sequence[float], limit: int) -> list[int]:
    return sorted((place for place, score in enumerate(scores) if score > 0), key=lambda place: -scores[place])[:limit]
