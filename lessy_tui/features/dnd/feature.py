"""Plugs in the fifth-edition rules, and leads the steps that plan an adventure's encounters and write it."""

from weakref import WeakKeyDictionary

from lessy_tui.core import events as ev
from lessy_tui.core.ask import Decision
from lessy_tui.core.feature import Feature
from lessy_tui.core.loop import Loop
from lessy_tui.core.run import Run
from lessy_tui.settings.config import Config


class Dnd(Feature):
    order = 10
    tools = {"dnd5eapi": "tools", "plan_encounters": "adventure_tools", "stat_blocks": "adventure_tools"}

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._corrections: WeakKeyDictionary[Run, list[str]] = WeakKeyDictionary()

    async def strategy(self, loop: Loop) -> Decision | None:
        if loop.run.required_tool == "plan_encounters":
            from lessy_tui.features.dnd import planning

            return await planning.lead(loop)
        if loop.run.required_tool == "stat_blocks":
            from lessy_tui.features.dnd import writing

            decision, self._corrections[loop.run] = await writing.lead(loop)
            return decision
        return None

    async def check_answer(self, run: Run, answer: ev.Answer) -> None:
        answer.notes += self._corrections.pop(run, [])
