"""Text to vectors, through the model server, and the check that they can be compared with a collection's."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import numpy as np

from lessy_tui.backends.connect import connected
from lessy_tui.backends.ollama_models import same_model
from lessy_tui.backends.server import Server, ServerDown
from lessy_tui.core.backend import BackendError, ContextOverflow
from lessy_tui.errors import LessyError
from lessy_tui.features.library import vectors
from lessy_tui.features.library.chunk import windows
from lessy_tui.features.library.database import is_read_only
from lessy_tui.features.library.shelf import on_shelf
from lessy_tui.features.library.vectors import Maker, Vectors, unit
from lessy_tui.retrieval.embedder_prefixes import for_passage, for_query
from lessy_tui.settings.address import module_backend
from lessy_tui.settings.config import BackendConfig, Config

_SAME_VECTOR = 0.99


class NoEmbedder(LessyError):
    """The library then works by keywords."""


class OtherEmbedder(LessyError):
    def __init__(self, collection: str, stored: str, wanted: str) -> None:
        same = same_model(stored, wanted)
        self.cause = (
            f"`{wanted}` has changed since the collection `{collection}` was indexed with it."
            if same
            else f"The collection `{collection}` was indexed with `{stored}`, but embedding_model is `{wanted}`."
        )
        way_back = "" if same else f", or set `embedding_model: {stored}` in config.yaml"
        super().__init__(f"{self.cause} Re-index it with `lessy library reindex -C {collection}`{way_back}.")


class Embedder:
    def __init__(self, server: Server, model: str) -> None:
        self._server, self.model = server, model

    async def queries(self, texts: list[str]) -> Vectors:
        distinct = list(dict.fromkeys(texts))
        rows = await self._server.embed(self.model, [for_query(self.model, text) for text in distinct])
        return unit(np.array([rows[distinct.index(text)] for text in texts], np.float32))

    async def passages(self, texts: list[str]) -> list[Vectors]:
        if not texts:
            return []
        cut = [windows(text) for text in texts]
        rows = await self._whole([window for each in cut for window in each])
        return np.split(rows, np.cumsum([len(each) for each in cut[:-1]], dtype=int))

    async def _whole(self, texts: list[str]) -> Vectors:
        """No text loses its end: one that is over the model's limit gets the mean of its halves."""
        try:
            rows = await self._server.embed(self.model, [for_passage(self.model, t) for t in texts], truncate=False)
        except ContextOverflow:
            if len(texts) > 1:
                middle = len(texts) // 2
                return np.concatenate([await self._whole(texts[:middle]), await self._whole(texts[middle:])])
            if not (middle := len(texts[0]) // 2):
                raise
            return unit((await self._whole([texts[0][:middle], texts[0][middle:]])).mean(axis=0, keepdims=True))
        return unit(np.array(rows, np.float32))

    async def digest(self) -> str:
        return (await self._server.describe(self.model)).digest

    async def reproduces(self, text: str, stored: Vectors) -> bool:
        """Whether this embedder gives `text` the vectors that it already has."""
        made = await self._whole([text if len(stored) == 1 else windows(text)[0]])
        return made.shape[1] == stored.shape[1] and float(made[0] @ stored[0]) > _SAME_VECTOR

    async def is_maker(self, collection: str, maker: Maker) -> bool:
        """A name proves nothing, as a model can be pulled anew. A changed digest may be only a changed setting."""
        if not same_model(maker.model, self.model):
            return False
        digest = await self.digest()
        if digest and digest == maker.digest:
            return True
        sample = await on_shelf(collection, vectors.sample, maker.id)
        if sample and not await self.reproduces(*sample):
            return False
        if digest and not is_read_only(collection):
            await on_shelf(collection, vectors.record_maker, maker.id, maker.model, digest)
        return True

    async def check(self, collection: str) -> Maker | None:
        """The collection's embedder, which must be this one. None if the collection is empty."""
        maker = await on_shelf(collection, vectors.current_maker)
        if maker and not await self.is_maker(collection, maker):
            raise OtherEmbedder(collection, maker.model, self.model)
        return maker


def embedding_model(config: Config) -> str:
    """Empty if the user wants none."""
    name = (config.embedding_model or "").strip()
    return "" if name.lower() == "none" else name


def embedding_server(config: Config) -> BackendConfig:
    return module_backend(config.embedding_backend, config.backend)


@asynccontextmanager
async def open_embedder(config: Config) -> AsyncIterator[Embedder]:
    """Raises NoEmbedder if none is set, or if the server can have none."""
    if not (model := embedding_model(config)):
        raise NoEmbedder("No embedder is in use.")
    settings = embedding_server(config)
    async with connected(settings) as server:
        embedder = Embedder(server, model)
        if settings.kind == "openai":  # Such a server has one model, and only a request shows whether it embeds.
            try:
                await embedder.digest()
                await embedder.queries(["?"])
            except ServerDown:
                raise
            except BackendError as error:
                if config.embedding_backend:  # The user meant this server, so its own complaint is the best advice.
                    raise
                raise NoEmbedder(
                    f"The model server gives no embeddings for `{model}`. Start a second server for the embedder, "
                    "and name it under embedding_backend in config.yaml."
                ) from error
        yield embedder
