"""The server that the settings name."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from lessy_tui.backends.server import Server
from lessy_tui.settings.config import BackendConfig


def open_backend(settings: BackendConfig) -> Server:
    """Does no I/O. Pass a module's own settings through `address.module_backend` first."""
    if settings.kind == "openai":
        from lessy_tui.backends.openai import OpenAICompatible

        return OpenAICompatible(settings)
    from lessy_tui.backends.ollama import Ollama

    return Ollama(settings)


@asynccontextmanager
async def connected(settings: BackendConfig) -> AsyncIterator[Server]:
    server = open_backend(settings)
    try:
        yield server
    finally:
        await server.close()
