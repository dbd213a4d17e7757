"""The loop: analyze, call tools, inspect, iterate, answer."""

from dataclasses import replace

from lessy_tui.errors import LessyError
from lessy_tui.harness import context, gather
from lessy_tui.harness import events as ev
from lessy_tui.harness.backend import ContextOverflow, ToolsUnsupported
from lessy_tui.harness.budget import Budget
from lessy_tui.harness.compaction import Compactor
from lessy_tui.harness.constraint import ANSWER, ANSWER_WITH_TEXT, call_schema
from lessy_tui.harness.generation import Generator, Reply
from lessy_tui.harness.job import Ask, Job
from lessy_tui.harness.judge import Ruling, judge
from lessy_tui.harness.links import find_urls
from lessy_tui.harness.tool import Toolbox
from lessy_tui.harness.tool_runner import ToolRunner, own_call

MOST_SHRINKS = 5


class TurnLoop:
    def __init__(self, job: Job, toolbox: Toolbox) -> None:
        self.job = job
        self.toolbox = toolbox
        self.budget = Budget(job)
        self.generator = Generator(job)
        self.compactor = Compactor(self.budget, self.generator)
        self.runner = ToolRunner(job)

    async def run(self) -> ev.Answer:
        await self._gather()
        try:
            ruling = await self.work()
        except ToolsUnsupported:
            self.job.model.info.tools = False
            ruling = await self.work()
        return await self._answer(ruling)

    async def _gather(self) -> None:
        wanted = await gather.wanted(self.job, self.toolbox)
        calls = [(tool, self.runner.announce(own_call(tool.spec.name, args), "module")) for tool, args in wanted]
        if calls:
            room = self.budget.room_for_results(self.next_ask())
            await self.runner.feed_back(await self.runner.run(calls), *room)

    async def work(self) -> Ruling:
        job = self.job
        for _ in range(job.module.max_steps):
            ask = self.next_ask()
            ruling = await self.ask(ask, job.module.max_retries)
            if ruling.kind == "ready":
                ruling = await self.ask(Ask("reply", "plain", ask.tools, closing=context.ANSWER_IN_PROSE), 1)
            if ruling.kind == "answer":
                return ruling
            if ruling.kind == "unusable":
                return await self._last_word(retries=0) if job.tools else ruling
            calls = self.runner.accept(ruling.calls)
            if not calls and ask.must_call:  # It only repeats itself, with a required step still to take.
                ruling = await self.ask(self._retry(ask, ruling), 0)
                calls = self.runner.accept(ruling.calls if ruling.kind == "calls" else [])
            if not calls:
                break
            done = await self.runner.run(calls)
            await self.runner.feed_back(done, *self.budget.room_for_results(ask))
        return await self._last_word(job.module.max_retries)

    def next_ask(self) -> Ask:
        job = self.job
        required = self.required_tool()
        if job.model.info.tools or not job.tools:
            return Ask("reply", "native" if job.model.info.tools else "plain", job.specs, must_call=required)
        offered = (job.tools[required].spec,) if required else (*job.specs, ANSWER)
        return Ask("choose", "plain", (*job.specs, ANSWER), call_schema(offered), must_call=required)

    def required_tool(self) -> str:
        """The first of the module's `steps` that is still to be taken. A step that fails lifts the rest."""
        waiting = self.job.steps
        for result in self.job.turn.results:
            if waiting and result.name == waiting[0]:
                waiting = waiting[1:] if result.ok else []
        return waiting[0] if waiting else ""

    async def _last_word(self, retries: int) -> Ruling:
        style: context.Style = "native" if self.job.model.info.tools else "plain"
        return await self.ask(Ask("final", style, closing=context.ANSWER_NOW), retries)

    async def ask(self, ask: Ask, retries: int) -> Ruling:
        """A reply of no use is asked for again under a schema. Neither it nor an error enters the prompt."""
        while True:
            reply = await self._generate(ask)
            ruling = judge(self.job, ask, reply)
            if ruling.kind != "unusable":
                outcome = "internal" if ruling.kind == "ready" else ruling.kind
                preamble = ruling.text if ruling.kind == "calls" and ask.is_shown else ""
                self.generator.record(reply, outcome, preamble=preamble)
                return ruling
            self.generator.record(reply, "unusable", ruling.reason)
            for call in ruling.calls:
                self.runner.announce(call, rejection=call.reason if call.verdict == "rejected" else ruling.reason)
            if ask.attempt >= retries:
                return ruling
            ask = self._retry(ask, ruling)

    def _retry(self, ask: Ask, ruling: Ruling) -> Ask:
        tools = tuple(spec for spec in ask.tools if spec.name != ANSWER.name)
        meant = {ask.must_call} if ask.must_call else {call.name for call in ruling.calls}
        offered = [spec for spec in tools if spec.name in meant] or [*tools, ANSWER_WITH_TEXT]
        return replace(
            ask,
            purpose="final" if ask.purpose == "final" else "retry",
            style="plain",
            tools=(*tools, ANSWER_WITH_TEXT),
            schema=call_schema(offered),
            closing=ask.closing if ask.purpose == "final" else "",
            attempt=ask.attempt + 1,
        )

    async def _generate(self, ask: Ask) -> Reply:
        shrinks = 0
        while True:
            counted = await self.compactor.fit(ask)
            self.job.report("thinking")
            try:
                return await self.generator.generate(ask, counted)
            except ContextOverflow:
                if shrinks == MOST_SHRINKS:
                    raise
                shrinks += 1
                self.budget.shrink(counted)

    async def _answer(self, ruling: Ruling) -> ev.Answer:
        job = self.job
        if ruling.kind != "answer":
            self.generator.keep_partial("interrupted")
            reason = ruling.reason or "It wrote no answer."
            raise LessyError(f"{job.model.name} gave no usable reply. {reason} Try again, or try another model.")
        answer = ev.Answer(job.module.name, ruling.text, ruling.thinking, secret=job.secret)
        answer.incomplete = "length" if ruling.cut_off else None
        read = [*job.turn.results, *job.reference]
        answer.sources = list(dict.fromkeys(source for result in read for source in result.sources))
        answer.unverified_urls = [url for url in find_urls(answer.text) if not self.runner.url_is_known(url)]
        try:
            results = [result.text for result in job.turn.results]
            answer.unverified_quotes = await self.toolbox.unverified_quotes(job.module, answer.text, results)
        finally:
            job.session.store(answer)  # Also if the check is stopped.
        return answer
