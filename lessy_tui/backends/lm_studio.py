"""LM Studio's own routes. Left to itself, it loads a model with a small window whatever the model can take."""

import asyncio
from contextlib import suppress

from msgspec import Struct

from lessy_tui.backends.connection import LOAD_SECONDS, Connection
from lessy_tui.backends.server import ServerDown
from lessy_tui.core.backend import BackendError

DEFAULT_WINDOW = 4096


class _Loading(Struct):
    context_length: int = 0


class _Instance(Struct):
    id: str = ""
    config: _Loading | None = None


class _Model(Struct):
    key: str
    max_context_length: int = 0
    loaded_instances: list[_Instance] = []


class _Models(Struct):
    models: list[_Model]


class _OldModel(Struct):
    """Before 0.4, which has no route to load a model."""

    id: str
    state: str = ""
    loaded_context_length: int = 0
    max_context_length: int = 0


class _OldModels(Struct):
    data: list[_OldModel]


class LmStudio:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._loading = asyncio.Lock()  # Each request to load makes another copy in memory.
        self._loadable: set[str] = set()

    async def window(self, name: str) -> int:
        """That of the loaded model, or else the most that it can be loaded with. 0 on any other server."""
        if model := await self._find(name):
            if model.key == name:
                self._loadable.add(name)
            named = [each for each in model.loaded_instances if each.id == name] or model.loaded_instances
            return (named[0].config or _Loading()).context_length if named else model.max_context_length
        with suppress(BackendError):
            for old in (await self._connection.ask(_OldModels, "/api/v0/models")).data:
                if old.id == name:
                    return old.loaded_context_length or min(DEFAULT_WINDOW, old.max_context_length or DEFAULT_WINDOW)
        return 0

    async def load(self, name: str, window: int) -> None:
        """A model that is already loaded is left as it is. It may have been unloaded since the last call."""
        if name not in self._loadable:
            return
        async with self._loading:
            if (model := await self._find(name)) and not model.loaded_instances:
                body = {"model": name, "context_length": window}
                await self._connection.fetch("/api/v1/models/load", body, LOAD_SECONDS)

    async def _find(self, name: str) -> _Model | None:
        try:
            models = (await self._connection.ask(_Models, "/api/v1/models")).models
        except ServerDown:
            raise
        except BackendError:
            return None
        return next((each for each in models if name in (each.key, *(one.id for one in each.loaded_instances))), None)
