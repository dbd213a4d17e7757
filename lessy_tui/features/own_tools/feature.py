"""Plugs in the functions in the `tools` folder of the config folder."""

from collections.abc import Sequence

from lessy_tui.core.feature import Feature
from lessy_tui.core.tool import Tool
from lessy_tui.errors import LessyError
from lessy_tui.features.own_tools.loading import OwnTools
from lessy_tui.settings.config import Config


class Own(Feature):
    order = 80
    approval_kinds = ("tool",)

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._own = OwnTools()

    def tool_names(self) -> list[str]:
        return self._own.names()

    def problems(self) -> list[str]:
        return self._own.problems()

    async def load_tools(self, names: Sequence[str]) -> tuple[list[Tool], list[str]]:
        tools, problems = [], []
        for name in names:
            try:
                tools.append(await self._own.load(name))
            except LessyError as error:
                problems.append(str(error))
        return tools, problems

    async def close(self) -> None:
        await self._own.close()
