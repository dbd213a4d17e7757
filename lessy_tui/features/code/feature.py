"""Plugs in the tools for the project in the current folder, and what Lessy does around them."""

import asyncio
import importlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lessy_tui.core import events as ev
from lessy_tui.core.ask import Decision
from lessy_tui.core.feature import Command, CommandContext, CommandResult, Feature
from lessy_tui.core.loop import Loop
from lessy_tui.core.run import Run, Section
from lessy_tui.core.tool import Tool, ToolOutput
from lessy_tui.settings.config import Config
from lessy_tui.text import well_formed

if TYPE_CHECKING:
    from lessy_tui.features.code.verdict import Verdict

FOLDER = "project_folder"  # A key of the session's state.
LARGEST_MAP = 1000  # Tokens.
LINES_AROUND = 60  # Of a line that the request names.


def _command(description: str, function: str) -> Command:
    async def run(context: CommandContext, words: str) -> CommandResult:
        result: CommandResult = await getattr(importlib.import_module(f"{__package__}.slash"), function)(context, words)
        return result

    return Command(description, run)


def _within(run: Run, tokens: int) -> Callable[[str], bool]:
    return lambda text: run.model.counter.count(text) <= tokens


def _note_the_folder(run: Run) -> None:
    here, before = well_formed(str(Path.cwd().resolve())), run.history.state.get(FOLDER)
    if before != here:
        run.store(ev.State({FOLDER: here}))
    if before not in (None, here):
        run.store(ev.Notice(f"This session worked in {before}. Its tools now work in {here}, where Lessy was started."))


class Code(Feature):
    order = 40
    tools = {
        **dict.fromkeys(("read_file", "list_files", "grep_files"), "reading"),
        **dict.fromkeys(("edit_file", "write_file"), "editing"),
        "run_command": "running",
    }
    approval_kinds = ("folder", "edit", "shell", "unsandboxed")

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._instructions: dict[tuple[int, str], str] = {}
        self._maps: dict[tuple[int, str], str] = {}  # By session and module. A new one would spoil the server's cache.
        self._verdicts: dict[Run, Verdict] = {}

    def commands(self) -> dict[str, Command]:
        return {
            "diff": _command("Show the last turn's changes to the project", "diff"),
            "undo": _command("Take back the last turn's changes to the project", "undo"),
            "!": _command("Run a command, and attach its output to the next message", "own_command"),
        }

    async def before_turn(self, run: Run) -> None:
        if "read_file" not in run.tools:
            return
        from lessy_tui.features.code.knowledge import instructions, project_map
        from lessy_tui.features.code.reading import project, reading_approval

        if run.turn.seq in run.history.runs:  # Otherwise the server is only reading ahead.
            _note_the_folder(run)
        approval, may_ask = reading_approval(), "edit_file" in run.tools and bool(run.turn.user.text)
        # `run.approve` would settle the prompt's sections, which are yet to be made.
        if may_ask and not await run.approvals.check(approval, run.store):
            run.refused.add(approval)
        if not run.approvals.holds(approval):
            return
        folder, window, key = project(), run.model.window, (run.recorder.seed, run.module.name)
        self._instructions[key] = await asyncio.to_thread(instructions, folder, _within(run, window // 8))
        if key not in self._maps:
            self._maps[key] = await asyncio.to_thread(project_map, folder, _within(run, min(LARGEST_MAP, window // 16)))

    def context(self, run: Run) -> list[Section]:
        key = (run.recorder.seed, run.module.name)
        texts = (self._instructions.get(key), self._maps.get(key))
        return [Section(text, untrusted=True) for text in texts if text]

    async def gather(self, run: Run) -> list[tuple[Tool, dict[str, Any]]]:
        """Reads the files that the user names, unless the prompt already holds them as they are."""
        if "read_file" not in run.tools or not run.turn.user.own_words:
            return []
        from lessy_tui.features.code.knowledge import named_files
        from lessy_tui.features.code.reading import is_in_prompt, project, reading_approval

        if reading_approval() in run.refused:
            return []
        folder, calls = project(), []
        for path, line in (await asyncio.to_thread(named_files, folder, run.turn.user.own_words)).items():
            arguments: dict[str, Any] = {"path": folder.name(path)}
            if line > LINES_AROUND:
                arguments |= {"start_line": line - LINES_AROUND, "end_line": line + LINES_AROUND}
            if line or not is_in_prompt(run, path):
                calls.append((run.tools["read_file"], arguments))
        return calls

    async def after_tool(self, run: Run, tool: Tool, call: ev.ToolCall, output: ToolOutput) -> None:
        """A result that sets state outlives compaction, which a file's text should not."""
        if call.name in self.tools and output.state:
            run.store(ev.State(output.state))
            output.state = {}

    async def strategy(self, loop: Loop) -> Decision | None:
        if not loop.run.tools.keys() & {"edit_file", "write_file", "run_command"}:
            return None
        from lessy_tui.features.code.strategy import CodingTurn
        from lessy_tui.features.code.verdict import Verdict

        verdict = self._verdicts[loop.run] = Verdict(loop.run)
        return await CodingTurn(loop, verdict).lead()

    async def check_answer(self, run: Run, answer: ev.Answer) -> None:
        if verdict := self._verdicts.pop(run, None):
            answer.notes += await verdict.notes()

    async def after_turn(self, run: Run) -> None:
        """A turn that ends with no answer still says what it changed."""
        if (verdict := self._verdicts.pop(run, None)) and verdict.changes():
            run.store(ev.Notice(" ".join(await verdict.notes())))
