"""Fixes a bug in small checked steps: ask for one fix, run the tests, and put the file back unless it helped."""

import asyncio
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from lessy_tui.core import events as ev
from lessy_tui.core.loop import Loop
from lessy_tui.core.tool import Effect, Tool, ToolContext, ToolError, ToolOutput
from lessy_tui.features.code import editing, running
from lessy_tui.features.code.changes import Change, plan, unified_diff
from lessy_tui.features.code.output import gist
from lessy_tui.features.code.process import Finished
from lessy_tui.features.code.proposals import Proposal, Proposer
from lessy_tui.features.code.reading import project, reading_approval
from lessy_tui.features.code.sandbox import why_no_sandbox
from lessy_tui.features.code.source_text import SourceText
from lessy_tui.features.code.suspects import suspects
from lessy_tui.features.code.testing import failure_count
from lessy_tui.features.code.verdict import Verdict
from lessy_tui.text import counted, one_line

STEPS = ("line", "function") * 4
MOST_ROUNDS = 4  # Each fix that leaves fewer tests failing starts the steps again.
QUIET_SECONDS = 20  # Tests that print nothing for so long are taken to hang.
SHORTEST_TRIAL = 5  # Seconds. A trial may take that, or four times as long as the first run.
CODE_TOKENS = 1500
FAILURE_TOKENS = 250
_PYTHON_SCRIPT = re.compile(r"(\S*python[\d.]*) +([\w./-]+\.py)")


class _Refused(Exception):
    """The user said no, which ends the steps."""


class Repair:
    def __init__(self, loop: Loop, verdict: Verdict, request: str) -> None:
        self.loop, self.run, self.verdict, self.request = loop, loop.run, verdict, request
        self.folder = project()
        self._kept: list[Change] = []
        self._seen: set[bytes] = set()
        self._asked = 0
        self._trial_seconds: float = SHORTEST_TRIAL

    async def attempt(self) -> str:
        """An account for the user. Empty if the tests do not fail, or point at no code."""
        if not self.run.approvals.holds(reading_approval()):
            return ""
        state = await self.verdict.test(self.loop, QUIET_SECONDS)
        if state is None or state.status in (0, 126, 127):  # The last two: the shell could not start it.
            return ""
        if not state.stopped:
            self._trial_seconds = max(SHORTEST_TRIAL, round(4 * state.seconds))
        try:
            for _ in range(MOST_ROUNDS):
                better = await self._round(state)
                if better is None or better.status == 0:
                    break
                state = better
        except _Refused:
            return self._account("I stopped, since the next step was not approved.")
        if self.verdict.passed:
            return self._account("This makes the tests pass.")
        if self._kept:
            return self._account("This leaves fewer tests failing, but I found no fix for the rest.")
        tries = counted(self._asked, "attempt")
        return f"I found no fix in {tries}, and took each one back." if self._asked else ""

    def _account(self, outcome: str) -> str:
        diff = "".join(unified_diff(each.name, each.old_text, each.new_text, context=1) for each in self._kept)
        fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", diff))])
        return f"{outcome}\n\n{fence}diff\n{diff}{fence}" if diff else outcome

    async def _round(self, state: Finished) -> Finished | None:
        """How the tests stand after the first fix that helps."""
        count, window = self.run.model.counter.count, self.run.model.window
        room = min(CODE_TOKENS, window // 3)
        found = await asyncio.to_thread(
            suspects, self.folder, self.request, state.output, lambda text: count(text) <= room
        )
        if not found:
            return None
        sources = {each.name: self.folder.data(self.folder.root / each.name) for each in found}
        failure = await self._explained(state) or state.output.replace(f"{self.folder.root}/", "").strip()
        failure = gist(failure, lambda text: count(text) <= FAILURE_TOKENS)
        proposer = Proposer(
            self.loop, self.request, f"{failure}\nIt {state.ending}." if state.stopped else failure, found
        )
        for step in STEPS:
            self._asked += 1
            proposals = await proposer.whole_function() if step == "function" else None
            for change in self._changes(await proposer.one_line() if proposals is None else proposals, sources):
                if better := await self._try(change, state):
                    return better
        return None

    def _changes(self, proposals: list[Proposal], sources: dict[str, bytes]) -> Iterator[Change]:
        """Those that parse, change something and are new."""
        for proposal in proposals:
            data = sources[proposal.name]
            try:
                lines = SourceText(data).text.split("\n")
                above, below = lines[: proposal.first], lines[proposal.last + 1 :]
                readings = ["\n".join([*above, *filter(str.strip, [each]), *below]) for each in proposal.readings]
                change = plan(self.folder, self.folder.root / proposal.name, data, readings)
            except ToolError:
                continue
            if change.after not in self._seen:
                self._seen.add(change.after)
                yield change

    async def _try(self, change: Change, before: Finished) -> Finished | None:
        run, verdict = self.run, self.verdict
        if not (
            await run.approve(change.approval) and await run.approve(await running.command_approval(verdict.command))
        ):
            raise _Refused
        run.report(f"testing attempt {self._asked}")
        verdict.store.write(verdict.turn, change)
        helped = False
        try:
            after = await running.run_in_project(verdict.turn, verdict.command, self._trial_seconds, lambda text: None)
            helped = after.status == 0 or _fewer_fail(before, after)
        finally:
            if not helped:
                verdict.store.write(verdict.turn, change.reversed())
        if not helped:
            verdict.record(False, verdict.ending)
            added = next((line[1:] for line in change.diff.split("\n")[2:] if line.startswith("+")), "a deletion")
            run.store(ev.Notice(f"Attempt {self._asked} did not help, and was taken back: {one_line(added, 80)}"))
            return None
        self._kept.append(change)
        verdict.record(after.status == 0, after.ending)
        await self._record(change, after)
        return after

    async def _record(self, change: Change, tests: Finished) -> None:
        """Only a fix that is kept enters the conversation, as the two calls that it amounts to."""

        def done(tool: Tool, output: ToolOutput) -> Tool:
            async def give(ctx: ToolContext, arguments: dict[str, Any]) -> ToolOutput:
                return output

            return Tool(tool.spec, give, Effect.OUTSIDE_TEXT)

        lines = change.diff.split("\n")[3:-1]
        old, new = ("\n".join(line[1:] for line in lines if line[:1] in signs) for signs in (" -", " +"))
        edit = {"path": change.name, "old": old, "new": new}
        await self.loop.call((done(editing.edit_file, editing.outcome(change)), edit))
        await self.loop.call((done(running.run_command, running.outcome(tests)), {"command": self.verdict.command}))

    async def _explained(self, state: Finished) -> str:
        """A script's bare `assert` does not say what it got, so the script is run once more to find out."""
        script = _PYTHON_SCRIPT.fullmatch(self.verdict.command)
        if not script or "AssertionError" not in state.output or why_no_sandbox():
            return ""
        source = Path(__file__).with_name("explain_assert.py").read_text(encoding="utf-8")
        command = f"{script[1]} -c {shlex.quote(source)} {script[2]}"
        if not await self.run.approve(await running.command_approval(self.verdict.command)):
            raise _Refused
        with suppress(ToolError):
            finished = await running.run_in_project(self.verdict.turn, command, self._trial_seconds, lambda text: None)
            return "\n".join(re.findall(r"^Lessy: (.*)", finished.output, re.MULTILINE))
        return ""


def _fewer_fail(before: Finished, after: Finished) -> bool:
    """A run that ends another way, as when a module no longer imports, may count fewer without being better."""
    was, now = failure_count(before.output), failure_count(after.output)
    return after.status == before.status and was is not None and now is not None and now < was
