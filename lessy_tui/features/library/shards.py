"""A shelf's vectors in Chroma, as one collection for each range of passage ids.

Chroma loads the whole of a collection to write to it, and lets go only when its client closes. So no collection may
grow with the shelf, and a writer closes the client when it moves on to another.
"""

import heapq
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lessy_tui.features.library.chroma import ChromaFailed, explained, open_client
from lessy_tui.features.library.vectors import Vectors

if TYPE_CHECKING:
    from chromadb import Collection
    from chromadb.api.client import Client

PASSAGES = 8192  # In a shard. Fewer would save a writer memory, but each shard costs every search a millisecond.

# Chroma adds what it has not yet synced again at each load, which for its default of 1,000 takes 0.3 s a shard.
# It looks at `ef_search` vectors or as many as are asked for, so its default of 100 would undo asking for a share.
_SETTINGS: Any = {"hnsw": {"space": "cosine", "sync_threshold": 100, "ef_search": 40}}
_ASKED_AT_ONCE = 3
_CLIENTS_LOCK = threading.Lock()  # Chroma's own table of clients is not safe between threads.

Batch = list[tuple[int, Vectors]]
Nearest = list[tuple[float, int]]
"""The distance of each window and the id of its passage, nearest first."""


class Shards:
    def __init__(self, place: Path | str, name: str, numbers: Iterable[int]) -> None:
        self._place, self._name, self._numbers = place, name, set(numbers)
        self._client: Client | None = None
        self._collections: dict[int, Collection] = {}
        self._written: int | None = None

    def connect(self) -> Client:
        if not self._client:
            with _CLIENTS_LOCK:
                self._client = open_client(self._place)
        return self._client

    def are_whole(self) -> bool:
        """Whether Chroma opens and has every shard. None is loaded."""
        try:
            with explained(self._place):
                self.connect()
                for number in self._numbers:
                    self._collection(number)
        except ChromaFailed:
            return False
        return True

    def clear(self) -> None:
        """Deletes every collection of this shelf, however it was divided when they were made."""
        with explained(self._place):
            client = self.connect()
            for collection in client.list_collections():
                if f"{collection.name}-".startswith(f"{self._name}-"):
                    client.delete_collection(collection.name)
        self._numbers.clear()
        self._collections.clear()

    def nearest(self, queries: Vectors, count: int) -> list[Nearest]:
        """Each shard gives a little over its share, and is asked for more only if all that it gave was wanted."""
        share = min(count, 2 * count // max(len(self._numbers), 1) + 16)
        found = self._ask(self._numbers, queries, share)

        def merged() -> list[Nearest]:
            return [heapq.nsmallest(count, chain(*(rows[i] for rows in found.values()))) for i in range(len(queries))]

        def may_have_more(rows: list[Nearest]) -> bool:
            return any(len(row) == share < count and row[-1] <= top[-1] for row, top in zip(rows, best, strict=True))

        best = merged()
        found |= self._ask({number for number, rows in found.items() if may_have_more(rows)}, queries, count)
        return merged()

    def upsert(self, number: int, batch: Batch) -> None:
        with explained(self._place):
            self._to_write(number).upsert(_ids(batch), np.concatenate([rows for _, rows in batch]))

    def delete(self, number: int, batch: Batch) -> None:
        with explained(self._place):
            self._to_write(number).delete(_ids(batch))

    def keep_only(self, numbers: set[int]) -> None:
        with explained(self._place):
            for number in self._numbers - numbers:
                self.connect().delete_collection(f"{self._name}-{number}")
                self._collections.pop(number, None)
        self._numbers &= numbers

    def close(self) -> None:
        """The next use opens a new client."""
        client, self._client, self._written = self._client, None, None
        self._collections.clear()
        if client:
            with _CLIENTS_LOCK:
                client.close()

    def _ask(self, numbers: set[int], queries: Vectors, count: int) -> dict[int, list[Nearest]]:
        def ask(collection: Collection) -> list[Nearest]:
            found: Any = collection.query(queries, n_results=count, include=["distances"])
            return [
                [(distance, int(window.partition(".")[0])) for distance, window in zip(distances, ids, strict=True)]
                for distances, ids in zip(found["distances"], found["ids"], strict=True)
            ]

        with explained(self._place), ThreadPoolExecutor(_ASKED_AT_ONCE) as pool:
            return dict(zip(numbers, pool.map(ask, [self._collection(number) for number in numbers]), strict=True))

    def _to_write(self, number: int) -> Collection:
        if self._written not in (None, number) and isinstance(self._place, Path):
            self.close()
        self._written = number
        if number not in self._numbers:
            name = f"{self._name}-{number}"
            self.connect().get_or_create_collection(name, configuration=_SETTINGS, embedding_function=None)
            self._numbers.add(number)
        return self._collection(number)

    def _collection(self, number: int) -> Collection:
        if number not in self._collections:
            name = f"{self._name}-{number}"
            self._collections[number] = self.connect().get_collection(name, embedding_function=None)
        return self._collections[number]


def _ids(batch: Batch) -> list[str]:
    return [f"{passage}.{window}" for passage, rows in batch for window in range(len(rows))]
