"""Listing, pulling, creating and embedding on Ollama, through its own client, imported when first needed."""

import asyncio
import hashlib
import importlib
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lessy_tui.backends.connection import ANSWER_SECONDS, LOAD_SECONDS, SLOWEST_BYTES_PER_SECOND, Connection
from lessy_tui.backends.server import ListedModel, Placement, Progress
from lessy_tui.core.backend import BackendError
from lessy_tui.text import well_formed

if TYPE_CHECKING:
    from ollama import AsyncClient, ListResponse


def same_model(one: str, other: str) -> bool:
    return one.lower().removesuffix(":latest") == other.lower().removesuffix(":latest")


def _new_client(url: str, **options: Any) -> AsyncClient:
    """On import the package builds a client of its own, which fails on a SOCKS proxy or an unusual OLLAMA_HOST."""
    harmless = {"no_proxy": "*", "OLLAMA_HOST": ""}
    before = {name: os.environ[name] for name in harmless if name in os.environ}
    os.environ.update(harmless)
    try:
        from ollama import AsyncClient
    finally:
        for name in harmless:
            del os.environ[name]
        os.environ.update(before)
    return AsyncClient(url, **options)


class OllamaModels:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.url = connection.url
        self._client: AsyncClient | None = None

    async def close(self) -> None:
        if client := self._client:
            self._client = None
            await client.close()  # type: ignore[no-untyped-call]
        await self.connection.close()

    @asynccontextmanager
    async def _asking(self, model: str = "", seconds: float | None = ANSWER_SECONDS) -> AsyncIterator[AsyncClient]:
        if self._client is None:
            with suppress(ImportError, ValueError, OSError):  # `_new_client` deals with it.
                await asyncio.to_thread(importlib.import_module, "ollama")
        self._client = self._client or self.connection.new_client(partial(_new_client, self.url))
        import ollama

        try:
            async with self.connection.waiting(seconds):
                yield self._client
        except ollama.ResponseError as error:
            raise self.connection.refusal(max(error.status_code, 200), str(error.error), model) from None
        except ValueError, TypeError:
            raise BackendError(
                f"{self.url} does not answer as Ollama does. Check backend.url and backend.kind."
            ) from None

    async def models(self) -> list[ListedModel]:
        async with self._asking() as client:
            entries = (await client.list()).models
        return list(await asyncio.gather(*map(self._listed, entries)))

    async def _listed(self, entry: ListResponse.Model) -> ListedModel:
        listed = ListedModel(entry.model or "", int(entry.size or 0))
        if details := entry.details:
            listed.details = " ".join(filter(None, (details.parameter_size, details.quantization_level)))
        with suppress(BackendError):  # One damaged model must not hide the rest.
            async with self._asking(listed.name) as client:
                capabilities = (await client.show(listed.name)).capabilities
            listed.chat = not capabilities or "completion" in capabilities
        return listed

    async def _loaded(self) -> dict[str, Placement]:
        with suppress(BackendError):
            async with self._asking() as client:
                return {
                    entry.model or "": Placement((entry.size_vram or 0) / (entry.size or 1), entry.context_length or 0)
                    for entry in (await client.ps()).models
                }
        return {}

    async def placement(self, model: str) -> Placement | None:
        return next((place for name, place in (await self._loaded()).items() if same_model(name, model)), None)

    async def embed(self, model: str, texts: list[str], truncate: bool = True) -> list[list[float]]:
        if not texts:
            return []
        on_gpu = [name for name, place in (await self._loaded()).items() if place.gpu_share]
        # To make room on the GPU, Ollama would unload the chat model, and its cached prompt with it.
        crowded = on_gpu and not any(same_model(name, model) for name in on_gpu)
        async with self._asking(model, LOAD_SECONDS + sum(map(len, texts)) / SLOWEST_BYTES_PER_SECOND) as client:
            reply = await client.embed(
                model, [well_formed(text) for text in texts], truncate, {"num_gpu": 0} if crowded else None
            )
        if len(reply.embeddings) != len(texts):
            raise BackendError(f"{model} gave {len(reply.embeddings)} embeddings for {len(texts)} texts.")
        return [list(vector) for vector in reply.embeddings]

    async def pull(self, model: str) -> AsyncIterator[Progress]:
        async with self._asking(model) as client:
            steps = await client.pull(model, stream=True)
        async for progress in self._follow(model, steps):
            yield progress

    async def upload(self, file: Path) -> str:
        """Store a file on the server and return its digest. The client's own upload takes 32 kB at a time."""
        with file.open("rb") as stream:
            digest = f"sha256:{(await asyncio.to_thread(hashlib.file_digest, stream, 'sha256')).hexdigest()}"

            async def parts() -> AsyncIterator[bytes]:
                stream.seek(0)
                while part := await asyncio.to_thread(stream.read, 1 << 20):
                    yield part

            if not await self.connection.has(f"/api/blobs/{digest}"):
                await self.connection.upload(f"/api/blobs/{digest}", parts())
        return digest

    async def create(self, model: str, **fields: Any) -> AsyncIterator[Progress]:
        async with self._asking(model) as client:
            steps = await client.create(model, stream=True, **fields)
        async for progress in self._follow(model, steps):
            yield progress

    async def delete(self, model: str) -> None:
        async with self._asking(model) as client:
            await client.delete(model)

    async def _follow(self, model: str, steps: AsyncIterator[Any]) -> AsyncIterator[Progress]:
        status = ""
        while True:
            async with self._asking(model, None):
                step = await anext(steps, None)
            if step is None:
                break
            status = step.status or ""
            yield Progress(status, step.completed or 0, step.total or 0)
        if status != "success":
            raise BackendError(f"Ollama stopped before {model} was complete. Try again: it keeps what it has.")
