"""How near sentences are to a question in meaning, by the configured embedder if the server has it."""

import asyncio
import math
from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from lessy_tui.errors import LessyError
from lessy_tui.harness.embedder_prefixes import for_passage, for_query

PATIENCE = 15  # Seconds.
# Embedders differ in how alike they find unrelated texts, so nearness is measured from these.
_UNRELATED = ("It was discussed again later.", "Mix the flour with 2 eggs.", "Tom Smith left the room in a hurry.")


@runtime_checkable
class Embeds(Protocol):
    async def embed(self, model: str, texts: list[str]) -> list[list[float]]: ...


class Meaning:
    def __init__(self, server: object, model: str) -> None:
        self._server, self._model = server if isinstance(server, Embeds) else None, model
        self._vectors: dict[str, list[float]] = {}

    async def nearness(self, question: str, texts: Sequence[str]) -> list[float] | None:
        """For each text, about 0 if it is unrelated and 1 if it is the question itself. None with no embedder."""
        query = for_query(self._model, question)
        passages = [for_passage(self._model, text) for text in (*_UNRELATED, *texts)]
        if self._server is None:
            return None
        if new := [text for text in dict.fromkeys([query, *passages]) if text not in self._vectors]:
            try:
                async with asyncio.timeout(PATIENCE):
                    self._vectors.update(zip(new, await self._server.embed(self._model, new), strict=True))
            except (LessyError, TimeoutError):
                self._server = None
                return None
        alike = [self._cosine(query, passage) for passage in passages]
        floor = min(0.99, sum(alike[: len(_UNRELATED)]) / len(_UNRELATED))
        return [max(0, (each - floor) / (1 - floor)) for each in alike[len(_UNRELATED) :]]

    def _cosine(self, one: str, other: str) -> float:
        first, second = self._vectors[one], self._vectors[other]
        return sum(a * b for a, b in zip(first, second, strict=True)) / (math.hypot(*first) * math.hypot(*second) or 1)
