"""The models in use, each with its server, its window and its token counter."""

import asyncio

from lessy_tui.backends.connect import open_backend
from lessy_tui.core.backend import Backend
from lessy_tui.core.module import Module
from lessy_tui.core.run import Model
from lessy_tui.prompt.tokens import TokenCounter
from lessy_tui.settings.address import module_backend
from lessy_tui.settings.config import BackendConfig, Config


class Models:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._backends: dict[BackendConfig | None, Backend] = {}
        self._models: dict[tuple[BackendConfig | None, str], Model] = {}
        self._preparing: list[asyncio.Task[None]] = []
        self._describing = asyncio.Lock()

    def backend(self, module: Module) -> Backend:
        if module.backend not in self._backends:
            default = self._config.backend
            settings = module_backend(module.backend, default) if module.backend else default
            self._backends[module.backend] = open_backend(settings)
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
            counter = TokenCounter()
            model = self._models[module.backend, name] = Model(name, backend, info, window, counter)
            self._preparing.append(asyncio.create_task(counter.prepare(backend, name)))
            return model

    async def close(self) -> None:
        for task in self._preparing:
            task.cancel()
        await asyncio.gather(*self._preparing, return_exceptions=True)
        for backend in self._backends.values():
            await backend.close()
