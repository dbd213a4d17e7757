"""Runs the tests during a turn, and keeps what is known of them, so that Lessy can say truthfully how they stand."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lessy_tui.core.loop import Loop
from lessy_tui.core.run import Run
from lessy_tui.core.tool import ToolContext, ToolOutput
from lessy_tui.features.code.checkpoints import Checkpoints, Version, turn_name
from lessy_tui.features.code.folder import VERSION_CONTROL
from lessy_tui.features.code.knowledge import is_test
from lessy_tui.features.code.process import Finished
from lessy_tui.features.code.running import command_approval, outcome, run_command, run_in_project
from lessy_tui.features.code.undo import names
from lessy_tui.text import one_line

TEST_SECONDS = 600


@dataclass
class Verdict:
    """How the tests stand in one turn."""

    run: Run
    command: str = ""
    passed: bool | None = None  # None until they have run to an end.
    ending: str = ""
    edited: bool = False
    repaired: bool = False  # Small steps have been tried.
    _tested: dict[str, Version | None] | None = None  # The turn's changes when they last ran.

    def __post_init__(self) -> None:
        self.store = Checkpoints(Path.cwd())
        self.turn = turn_name(self.run.recorder.log.events, self.run.turn.seq)

    def changes(self) -> dict[str, Version | None]:
        return {name: entry.after for name, entry in self.store.changed(self.turn).items()}

    @property
    def is_current(self) -> bool:
        return self._tested == self.changes()

    def record(self, passed: bool, ending: str) -> None:
        self.passed, self.ending, self._tested = passed, ending, self.changes()

    async def test(self, loop: Loop, quiet_seconds: float | None = None) -> Finished | None:
        """As a call that the model sees. None if it was refused or could not start."""
        results: list[Finished] = []

        async def execute(ctx: ToolContext, arguments: dict[str, Any]) -> ToolOutput:
            results.append(await run_in_project(self.turn, self.command, TEST_SECONDS, ctx.progress, quiet_seconds))
            self.record(results[0].status == 0, results[0].ending)
            return outcome(results[0])

        if await command_approval(self.command) not in self.run.refused:
            await loop.call((replace(run_command, run=execute), {"command": self.command}))
        return results[0] if results else None

    async def notes(self) -> list[str]:
        changed, notes = self.store.changed(self.turn), []
        if changed:
            notes.append(f"Changed {names(changed)}. To take that back: /undo, or lessy undo.")
        if tests := [name for name, entry in changed.items() if entry.before and is_test(name)]:
            notes.append(f"A test was changed: {names(tests)}. Check that it still tests what you meant.")
        if made := [name for name in self.store.new_folders(self.turn) if Path(name).name in VERSION_CONTROL]:
            notes.append(f"A command made {names(made)}. Check its settings and hooks, which run outside the sandbox.")
        command = f"`{one_line(self.command)}`"
        if self.passed is not None and self.is_current:
            notes.append(f"The tests pass: {command}." if self.passed else f"The tests fail: {command} {self.ending}.")
        elif changed and not self.command:
            notes.append("No tests were run: Lessy knows no test command. Name one, or set test_command.")
        elif changed and await command_approval(self.command) in self.run.refused:
            notes.append(f"The change is untested: {command} was not approved.")
        elif changed:
            notes.append(f"The change is untested: {command} did not run after it.")
        return notes
