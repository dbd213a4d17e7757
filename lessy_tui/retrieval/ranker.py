"""The one ranker, for pages, the library and recall: keywords find candidates, and a cross-encoder orders them."""

import asyncio
from collections.abc import Hashable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from lessy_tui.backends.connect import connected
from lessy_tui.retrieval import reranker_files, words
from lessy_tui.settings.address import module_backend
from lessy_tui.settings.config import Config

if TYPE_CHECKING:
    from lessy_tui.retrieval.cross_encoder import CrossEncoder

DEPTH = 16  # How many candidates the cross-encoder reads.


def fuse[K: Hashable](*orders: tuple[Sequence[K], float], damping: float = 5) -> list[K]:
    """Reciprocal rank fusion of several orders, each best first and with its weight."""
    scores: dict[K, float] = {}
    for order, weight in orders:
        for place, key in enumerate(order):
            scores[key] = scores.get(key, 0) + weight / (damping + place)
    return sorted(scores, key=lambda key: -scores[key])


async def rank(config: Config, query: str, texts: Sequence[str], depth: int = DEPTH) -> list[int]:
    """The index of every text, best first."""
    matches = await asyncio.to_thread(words.rank, texts, query)
    order = list(dict.fromkeys([*(index for index, _ in matches), *range(len(texts))]))
    leaders = await rerank(config, query, [texts[index] for index in order[:depth]])
    return [order[place] for place in leaders] + order[depth:]


async def rerank(config: Config, query: str, texts: Sequence[str], trust: float = 2.0) -> list[int]:
    """A better order for `texts`, which come best first. `trust` weighs the cross-encoder against that order."""
    given = range(len(texts))
    found = await scores(config, query, texts) if len(texts) > 1 else None
    if found is None:
        return list(given)
    return fuse((given, 1.0), (sorted(given, key=lambda index: -found[index]), trust))


async def scores(config: Config, query: str, texts: Sequence[str]) -> list[float] | None:
    """From the server's rerank route, or else the local model. None if there is neither."""
    if config.rerank_model:
        own = config.rerank_backend
        async with connected(module_backend(own, config.backend) if own else config.backend) as server:
            return await server.rerank(config.rerank_model, query, list(texts))
    if not reranker_files.is_downloaded():
        return None
    return await asyncio.to_thread(lambda: _local(reranker_files.folder()).scores(query, texts))


@lru_cache(maxsize=1)
def _local(folder: Path) -> CrossEncoder:
    from lessy_tui.retrieval.cross_encoder import CrossEncoder

    return CrossEncoder(folder)
