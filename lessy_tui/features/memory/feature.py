"""Plugs in lasting memory: its tools, what a module is told of it, its upkeep, and `/world`."""

from typing import Any

from lessy_tui.core import events as ev
from lessy_tui.core.feature import Command, Feature
from lessy_tui.core.loop import loop_of
from lessy_tui.core.run import OutputFilter, Run, Section
from lessy_tui.core.tool import Tool, ToolOutput
from lessy_tui.features.memory import briefing
from lessy_tui.features.memory.facts import read_facts
from lessy_tui.features.memory.worlds import state_key, world_of


def _is_small(run: Run) -> bool:
    return run.module.guidance is not False and run.model.info.needs_checking


class Memory(Feature):
    order = 5
    tools = {
        "remember": "tools",
        "forget": "tools",
        "recall": "recall",
        "update_sheet": "tools",
        "keep_secret": "tools",
        "reveal_secret": "tools",
    }
    approval_kinds = ("memory",)

    async def before_turn(self, run: Run) -> None:
        world, key = world_of(run.module, run.history.state), state_key(run.module.name)
        if world and run.module.keep_notes and _is_small(run):
            run.withheld |= {"remember", "update_sheet"} - set(run.module.steps)
        if world is None or run.turn.seq not in run.history.runs:  # The server is only reading ahead.
            return
        # No search can answer a question about a world's own people and things. A small model takes a move for one.
        if run.module.keep_notes and not run.required_tool:
            run.wants_no_lookup = _is_small(run) or briefing.touches_the_world(run)
        if key not in run.history.state:
            run.store(ev.State({key: world.name}))
            run.store(ev.Notice(f"{run.module.name} is in the world {world.name}."))
        if run.recorder.log.id not in world.session_ids():
            world.add_session(run.recorder.log.id)

    def context(self, run: Run) -> list[Section]:
        return briefing.sections(run)

    async def gather(self, run: Run) -> list[tuple[Tool, dict[str, Any]]]:
        groups = briefing.groups_for(run)
        if run.turn.user.kind == "continue" or not any(group.left_out for group in groups):
            return []
        from lessy_tui.features.memory.older import older_notes

        found = await older_notes(run, groups)
        return [(found, {})] if found else []

    async def after_tool(self, run: Run, tool: Tool, call: ev.ToolCall, output: ToolOutput) -> None:
        if call.name in self.tools and (loop := loop_of(run)):
            from lessy_tui.features.memory.tools import Saved
            from lessy_tui.features.memory.upkeep import drop_outdated

            if isinstance(output, Saved):
                await drop_outdated(loop, output)

    def output_filter(self, run: Run) -> OutputFilter | None:
        world = world_of(run.module, run.history.state) if briefing.keeps_secrets(run) else None
        if world is None:
            return None
        from lessy_tui.features.memory.mask import gate_for

        return gate_for(read_facts(world.secrets), read_facts(world.facts), run.request)

    async def after_answer(self, run: Run, answer: ev.Answer) -> None:
        if (world := world_of(run.module, run.history.state)) and (loop := loop_of(run)):
            from lessy_tui.features.memory.upkeep import take_notes

            await take_notes(loop, world, answer)

    def commands(self) -> dict[str, Command]:
        from lessy_tui.features.memory.command import world

        return {"world": Command("Show this module's world, or with a name enter that one", world)}
