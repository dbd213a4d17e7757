"""How a coding turn goes: the model leads, and Lessy runs the tests after edits and steps in where it fails."""

import asyncio
import re
from pathlib import Path

from msgspec import Struct

from lessy_tui.core import events as ev
from lessy_tui.core.ask import Ask, Decision
from lessy_tui.core.backend import Message
from lessy_tui.core.loop import Loop
from lessy_tui.features.code import testing
from lessy_tui.features.code.repair import Repair
from lessy_tui.features.code.running import PASSED
from lessy_tui.features.code.verdict import Verdict

LEADS_FROM = 4_000_000_000  # Parameters. A smaller model starts a bug fix in small steps.
MOST_FAILURES = 3  # Steps in a row in which every edit was refused.
WRITERS = ("edit_file", "write_file")

WISH = (
    'What does the user want? Reply with one line of JSON. "wants" is "fix" for a bug or failing tests to be fixed, '
    '"edit" for any other change to files, or "answer" for only an explanation, a review or an example.'
)
COMMAND = ' "test" is the test command that the user wrote, or "".'
MAKE_THE_EDIT = "You drafted this:\n{}\n\nThe user wants the files changed, so make that change now."


class Wish(Struct, frozen=True):
    wants: str = "answer"
    command: str = ""


class CodingTurn:
    def __init__(self, loop: Loop, verdict: Verdict) -> None:
        self.loop, self.run, self.verdict = loop, loop.run, verdict
        self.root = Path.cwd().resolve()
        self._words = self.run.turn.user.own_words or self.run.request
        self._quoted = testing.quoted_commands(self._words, self.root)
        self._wish: Wish | None = None
        self._failures = 0
        self._may_step_in = self.run.module.guidance is not False and "edit_file" in self.run.tools
        self._may_test = "run_command" in self.run.tools or bool(self.run.module.test_command)

    async def lead(self) -> Decision:
        run = self.run
        is_small = run.guided or run.model.info.is_smaller_than(LEADS_FROM)
        if is_small and not run.required_tool and (repaired := await self._repair()):
            return repaired
        decision = await self.loop.steps(after_calls=self._after_calls)
        if decision.kind == "ready":  # It keeps failing.
            if repaired := await self._repair():
                return repaired
            decision = await self.loop.steps(after_calls=self._after_calls)
        if self._only_talked(decision) and (await self._wished()).wants != "answer":
            decision = await self._make_the_edit(decision)
        gave_up = self.verdict.passed is False and self.verdict.is_current and self.verdict.edited
        if gave_up or decision.kind == "unusable":
            return await self._repair() or decision
        return decision

    async def _after_calls(self) -> bool:
        """Runs the tests if the last step changed something. False if the model should no longer lead."""
        verdict, step = self.verdict, self.run.turn.rounds[-1].exchanges
        edits = [each.result for each in step if each.call.name in WRITERS and each.result]
        edited = any(result.ok for result in edits)
        verdict.edited |= edited or any(entry.before for entry in verdict.store.changed(verdict.turn).values())
        if self._may_test and verdict.edited:
            verdict.command = await self._test_command()
            last = step[-1]
            if last.result and last.result.ok and last.call.arguments.get("command") == verdict.command:
                heading = last.result.text.partition("\n")[0]
                verdict.record(heading.startswith(PASSED), heading.removeprefix("The command ").rstrip("."))
            elif verdict.command and not verdict.is_current:
                await verdict.test(self.loop)
        if edits and not edited:
            self._failures += 1
        elif edited:
            self._failures = 0
        if self._failures == MOST_FAILURES and self._may_step_in:
            self._failures += 1
            return False
        return True

    def _only_talked(self, decision: Decision) -> bool:
        if decision.kind != "answer" or not self._may_step_in or self.verdict.edited or self.run.refused:
            return False
        has_code = bool(re.search(r"^\s*(?:```|~~~)", decision.text, re.MULTILINE))
        return has_code or (self._may_name_command and not self.run.turn.rounds)

    async def _make_the_edit(self, draft: Decision) -> Decision:
        run = self.run
        run.store(ev.Notice("The model changed nothing, so it is asked to make the edit."))
        choices = tuple(run.tools[name].spec for name in WRITERS if name in run.tools)
        decision = await self.loop.ask(Ask("choose", MAKE_THE_EDIT.format(draft.text[:6000]), choices), retries=0)
        if calls := self.loop.tools.accept(decision.calls if decision.kind == "calls" else []):
            await self.loop.tools.run_calls(calls)
            await self._after_calls()
        if not self.verdict.edited:
            return await self._repair() or draft
        decision = await self.loop.steps(after_calls=self._after_calls)
        return await self.loop.final() if decision.kind == "ready" else decision

    async def _repair(self) -> Decision | None:
        """Small checked steps, once in a turn, if the user wants a fix and there are tests to judge it by."""
        if not (self._may_step_in and self._may_test) or self.run.refused or self.verdict.repaired:
            return None
        if not (self._may_name_command or self.run.module.test_command or await self._project_command()):
            return None
        if (await self._wished()).wants != "fix":
            return None
        self.verdict.command = await self._test_command()
        self.verdict.repaired = True
        report = await Repair(self.loop, self.verdict, self._words).attempt() if self.verdict.command else ""
        if report and self.run.module.output:
            return await self.loop.final()
        return Decision("answer", report) if report else None

    async def _test_command(self) -> str:
        """The request's comes first, then the module's, then the project's."""
        if self.verdict.command:
            return self.verdict.command
        plain = [command for command in self._quoted if testing.runs_tests(command)]
        if len(plain) == 1:
            return plain[0]
        given = (await self._wished()).command if self._may_name_command else ""
        return testing.failing_with_any_part(given or self.run.module.test_command or await self._project_command())

    async def _project_command(self) -> str:
        return await asyncio.to_thread(testing.project_command, self.root)

    @property
    def _may_name_command(self) -> bool:
        return bool(self._quoted) or testing.has_unquoted_command(self._words, self.root)

    async def _wished(self) -> Wish:
        """Asked at most once. Until the server has the conversation in its cache, a first message is judged alone."""
        if self._wish:
            return self._wish
        properties: dict[str, object] = {"wants": {"enum": ["fix", "edit", "answer"]}}
        question = WISH
        if self._may_name_command and sum(map(testing.runs_tests, self._quoted)) != 1:
            properties["test"] = {"enum": [*self._quoted, ""]} if self._quoted else {"type": "string"}
            question += COMMAND
        schema = {"type": "object", "properties": properties, "required": list(properties)}
        events = self.run.recorder.log.events[self.run.turn.seq :]
        if len(self.run.history.turns) > 1 or any(isinstance(event, ev.ModelRequest) for event in events):
            reply = await self.loop.decide(question, schema, max_tokens=80)
        else:
            messages = (Message("system", question), Message("user", self._words[:2000]))
            ask = Ask(
                "decide", schema=schema, messages=messages, options={"temperature": 0}, think=False, max_tokens=80
            )
            reply = (await self.loop.ask(ask, retries=0)).data
        reply = reply or {}
        command = str(reply.get("test", "")).strip()
        is_users = command in self._words and testing.starts_with_program(command, self.root)
        self._wish = Wish(reply.get("wants", "answer"), command if is_users else "")
        return self._wish
