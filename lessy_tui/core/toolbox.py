"""The installed features, and the finding of a tool among them by its name."""

import difflib
import re
from collections.abc import Sequence

from lessy_tui.core.feature import Feature, installed
from lessy_tui.core.tool import Tool
from lessy_tui.errors import LessyError
from lessy_tui.settings.config import Config
from lessy_tui.suggest import did_you_mean, same_name


class Toolbox:
    def __init__(self, config: Config) -> None:
        self.features = [kind(config) for kind in installed()]

    def names(self) -> list[str]:
        return list(dict.fromkeys(name for feature in self.features for name in feature.tool_names()))

    def groups(self) -> list[str]:
        return [name for feature in self.features for name in feature.tool_groups()]

    def problems(self) -> list[str]:
        return [problem for feature in self.features for problem in feature.problems()]

    def find_name(self, name: str) -> str:
        """The tool's own spelling of `name`. Raises LessyError, with a suggestion, if nothing can provide it."""
        return self._find(name)[1]

    def _find(self, name: str) -> tuple[Feature, str]:
        for feature in self.features:
            if name in feature.tools:
                return feature, name
        for feature in self.features:
            if found := same_name(name, [*feature.tool_names(), *feature.tool_groups()]):
                return feature, found
        # A server may have a tool of any name, but a near miss of a known one is far more likely a slip.
        is_slip = re.search(r"[\s,;]", name) or difflib.get_close_matches(name, self.names(), 1, 0.9)
        for feature in self.features:
            if not is_slip and feature.may_provide(name):
                return feature, name
        hint = did_you_mean(name, [*self.names(), *self.groups()]) or " `lessy tool` lists the tools."
        raise LessyError(" ".join([f"There is no tool `{name}`.{hint}", *self.problems()]))

    def at_hand(self, names: Sequence[str]) -> list[Tool]:
        """Those of `names` that need no file run and no server started."""
        return [feature.built_in(name) for name in names for feature in self.features if name in feature.tools]

    async def resolve(self, names: Sequence[str]) -> tuple[list[Tool], list[str]]:
        """The tools that `names` allow, in a stable order, and a message for each name that gave none."""
        wanted: dict[Feature, list[str]] = {}
        problems: list[str] = []
        for name in names:
            try:
                feature, spelling = self._find(name)
                wanted.setdefault(feature, []).append(spelling)
            except LessyError as error:
                problems.append(str(error))
        tools: dict[str, Tool] = {}
        for feature in self.features:
            if feature in wanted:
                found, failures = await feature.load_tools(wanted[feature])
                problems += failures
                for tool in found:
                    tools.setdefault(tool.spec.name, tool)
        place = {name: index for index, name in enumerate(names)}
        return sorted(tools.values(), key=lambda tool: place.get(tool.spec.name, len(place))), problems

    async def close(self) -> None:
        for feature in self.features:
            await feature.close()
