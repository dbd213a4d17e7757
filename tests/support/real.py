"""Real servers for the tests marked `real`, set up by Lessy's own code and kept between runs."""

import asyncio
import os
from contextlib import contextmanager
from dataclasses import dataclass

import platformdirs

from lessy_tui.backends import local
from lessy_tui.backends.connect import connected
from lessy_tui.backends.importing import import_model
from lessy_tui.backends.ollama_models import same_model
from lessy_tui.config import BackendConfig

CACHE = platformdirs.user_cache_path("lessy-tests")


@dataclass
class RealOllama:
    url: str
    chat_model: str = "smollm2:135m"
    embedding_model: str = "all-minilm"


async def import_missing(real):
    sources = {
        real.chat_model: "HuggingFaceTB/SmolLM2-135M-Instruct",
        real.embedding_model: "sentence-transformers/all-MiniLM-L6-v2",
    }
    async with connected(BackendConfig(url=real.url)) as server:
        present = await server.models()
        for name, source in sources.items():
            if not any(same_model(name, model.name) for model in present):
                async for _ in import_model(server, source, name):
                    pass


@contextmanager
def real_ollama():
    if url := os.environ.get("LESSY_TEST_OLLAMA"):
        yield RealOllama(url)
        return
    folder = CACHE / "ollama"
    with local.running(asyncio.run(local.install(folder)), folder) as url:
        real = RealOllama(url)
        asyncio.run(import_missing(real))
        yield real
