"""The models in use, each with its server, its window and its token counter."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from lessy_tui.config import BackendConfig, Config
from lessy_tui.harness.backend import Backend, ModelInfo
from lessy_tui.harness.modules import Module
from lessy_tui.harness.tokens import TokenCounter

OpenBackend = Callable[[BackendConfig | None], Backend]


@dataclass
class Model:
    name: str
    backend: Backend
    info: ModelInfo
    window: int
    counter: TokenCounter = field(default_factory=TokenCounter)


class Models:
    def __init__(self, config: Config, open_backend: OpenBackend) -> None:
        self._config = config
        self._open_backend = open_backend
        self._backends: dict[BackendConfig | None, Backend] = {}
        self._models: dict[tuple[BackendConfig | None, str], Model] = {}
        self._preparing: list[asyncio.Task[None]] = []
        self._describing = asyncio.Lock()

    def backend(self, module: Module) -> Backend:
        if module.backend not in self._backends:
            self._backends[module.backend] = self._open_backend(module.backend)
        return self._backends[module.backend]

    def known(self, module: Module, name: str) -> Model | None:
        return self._models.get((module.backend, name))

    async def get(self, module: Module, name: str) -> Model:
        async with self._describing:
            if model := self.known(module, name):
                return model
            backend = self.backend(module)
            info = await backend.describe(name)
            window = min(self._config.num_ctx, info.window or self._config.num_ctx)
            model = self._models[module.backend, name] = Model(name, backend, info, window)
            self._preparing.append(asyncio.create_task(model.counter.prepare(backend, name)))
            return model

    async def close(self) -> None:
        for task in self._preparing:
            task.cancel()
        await asyncio.gather(*self._preparing, return_exceptions=True)
        for backend in self._backends.values():
            await backend.close()
