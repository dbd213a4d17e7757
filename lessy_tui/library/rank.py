"""Orders the candidates of a search."""

from lessy_tui.harness.words import terms
from lessy_tui.library.keywords import Keywords


def rank(keywords: Keywords, nearest: list[int], query: str) -> list[tuple[int, float]]:
    scores: dict[int, float] = {}
    for ranking in (nearest, keywords.best(terms(query), 100)):
        for place, passage in enumerate(ranking):
            scores[passage] = scores.get(passage, 0) + 1 / (60 + place)
    return sorted(scores.items(), key=lambda scored: -scored[1])
