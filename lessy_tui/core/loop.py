"""The loop: ask the model, run the tools that it calls, show it the results, and repeat until it answers."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any

from lessy_tui.core import events as ev
from lessy_tui.core.ask import Ask, Decision, Prompter, ReadCall, Reader, Reply
from lessy_tui.core.backend import ContextOverflow, ToolsUnsupported
from lessy_tui.core.generation import Generator
from lessy_tui.core.run import Run
from lessy_tui.core.tool import Tool
from lessy_tui.core.tool_runner import ToolRunner
from lessy_tui.errors import LessyError

MOST_SHRINKS = 5
Strategy = Callable[["Loop"], Awaitable[Decision | None]]
_TURNS: dict[Run, Loop] = {}


def loop_of(run: Run) -> Loop | None:
    """For a hook that has a side question. None where the server is only reading ahead."""
    return _TURNS.get(run)


class Loop:
    def __init__(self, run: Run, prompter: Prompter, reader: Reader, generator: Generator) -> None:
        self.run = run
        self.prompter = prompter
        self.reader = reader
        self.generator = generator
        self.tools = ToolRunner(run, prompter)

    async def turn(self, strategies: Sequence[Strategy] = ()) -> ev.Answer:
        run, features = self.run, self.run.hooks
        _TURNS[run] = self
        try:
            for feature in features:
                await feature.before_turn(run)
            await self.call(*[call for feature in features for call in await feature.gather(run)], by="module")
            answer = await self._answer(await self._lead(strategies))
            for feature in features:
                await feature.after_answer(run, answer)
            return answer
        finally:
            del _TURNS[run]
            for feature in features:
                await asyncio.shield(feature.after_turn(run))

    async def _lead(self, strategies: Sequence[Strategy]) -> Decision:
        for strategy in strategies:
            if decision := await strategy(self):
                return decision
        return await self.steps()

    # What a strategy works with

    async def steps(self, ask: Ask | None = None, after_calls: Callable[[], Awaitable[bool]] | None = None) -> Decision:
        """Let the model lead until it answers.

        The outcome is `ready` only with `ask.stop_at_prose`, or if `after_calls` says not to go on.
        """
        run, ask = self.run, ask or Ask()
        shaped = run.module.output is not None
        while len(run.turn.rounds) < run.module.max_steps:
            if shaped and not run.tools:
                break
            step = replace(ask, must_call=run.required_tool)
            if shaped or step.must_call:  # Prose would be thrown away.
                step = replace(step, held=True, stop_at_prose=True)
            decision = await self.choose(step)
            if decision.kind in ("ready", "answer") and shaped and not ask.stop_at_prose:
                break
            if decision.kind == "ready" and not ask.stop_at_prose:
                return await self.final(ask.closing)
            if decision.kind == "unusable" and run.tools:
                return await self.final(retries=0)
            if decision.kind != "calls":
                return decision
            calls = self.tools.accept(decision.calls)
            if not calls and step.must_call:  # It only repeats itself, with a required step still to take.
                decision = await self.ask(self.reader.choose(step), retries=0)
                calls = self.tools.accept(decision.calls if decision.kind == "calls" else [])
            if not calls:
                break
            await self.tools.run_calls(calls)
            if after_calls and not await after_calls():
                return Decision("ready")
        return await self.final()

    async def choose(self, ask: Ask) -> Decision:
        """One step, in which the model may call tools or answer."""
        run = self.run
        if run.tools and (run.guided or not run.model.info.tools):
            return await self.ask(self.reader.choose(ask))
        try:
            return await self.ask(ask)
        except ToolsUnsupported:
            return await self.ask(self.reader.choose(ask))

    async def final(self, closing: str = "", retries: int | None = None) -> Decision:
        """Ask for the answer, with no more calls."""
        return await self.ask(Ask("final", closing, schema=self.run.module.output), retries)

    async def decide(self, question: str, schema: dict[str, Any], max_tokens: int = 200) -> Any:
        """The model's reply to a side question, in the shape of `schema`. None if it gave none."""
        ask = Ask("decide", question, schema=schema, max_tokens=max_tokens, options={"temperature": 0})
        return (await self.ask(ask, retries=0)).data

    async def call(self, *calls: tuple[Tool, dict[str, Any]], by: ev.Caller = "guidance") -> list[ev.ToolResult]:
        """Make calls on the model's behalf, under the same approvals as its own."""
        announced = []
        for tool, arguments in calls:
            raw = json.dumps({"name": tool.spec.name, "arguments": arguments}, ensure_ascii=False)
            announced.append((tool, self.tools.announce(ReadCall(tool.spec.name, arguments, raw, "ok"), by)))
        return await self.tools.run_calls(announced) if announced else []

    async def ask(self, ask: Ask, retries: int | None = None) -> Decision:
        """A reply of no use is asked for again. Neither it nor an error enters the prompt."""
        retries = self.run.module.max_retries if retries is None else retries
        while True:
            reply = await self._generate(ask)
            decision = await self._settled(self.reader.decide(ask, reply))
            if decision.kind != "unusable":
                self._record(ask, reply, decision)
                return decision
            self.generator.record(reply, "unusable", decision.reason)
            for call in decision.calls:
                self.tools.announce(call, rejection=call.reason if call.verdict == "rejected" else decision.reason)
            if ask.attempt >= retries and reply.broken_off != "thinking":
                return decision
            ask = self.reader.retry(ask, reply, decision)

    async def _settled(self, decision: Decision) -> Decision:
        """Where an answer holds calls that may be meant, the model says whether they are."""
        if decision.unclear and await self.decide(*self.reader.question_about(decision.unclear)) == {"call": "run"}:
            return Decision("calls", thinking=decision.thinking, calls=decision.unclear)
        return decision

    def _record(self, ask: Ask, reply: Reply, decision: Decision) -> None:
        if decision.kind == "calls":
            self.generator.record(reply, "calls", preamble=decision.text if reply.shown else "")
        elif decision.kind == "answer" and not ask.is_aside:
            self.generator.record(reply, "answer")
        else:
            self.generator.record(reply, "internal")

    async def _generate(self, ask: Ask) -> Reply:
        shrinks = 0
        while True:
            prompt = await self.prompter.fit(ask)
            self.run.report("thinking")
            try:
                return await self.generator.generate(ask, prompt)
            except ToolsUnsupported:
                if not self.run.model.info.tools:
                    raise
                self.run.model.info.tools = False
                if ask.purpose == "reply":
                    raise
            except ContextOverflow:
                if shrinks == MOST_SHRINKS or ask.messages:
                    raise
                shrinks += 1
                self.prompter.shrink(prompt)

    async def _answer(self, decision: Decision) -> ev.Answer:
        run = self.run
        if decision.kind != "answer":
            self.generator.keep_partial("interrupted")
            reason = decision.reason or "It wrote no answer."
            raise LessyError(f"{run.model.name} gave no usable reply. {reason} Try again, or try another model.")
        answer = run.answer(decision.text, decision.thinking, "length" if decision.cut_off else None)
        read = {source.ref: source for result in [*run.reference, *run.turn.results] for source in result.sources}
        answer.sources = sorted(read.values(), key=lambda source: source.number)
        try:
            for feature in run.hooks:
                await feature.check_answer(run, answer)
        finally:
            run.store(answer)  # Also if a check is stopped.
        return answer
