"""Runs a step's tool calls, and cuts their results to the budget."""

import asyncio
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from lessy_tui.errors import LessyError
from lessy_tui.harness import context, passages
from lessy_tui.harness import events as ev
from lessy_tui.harness.approvals import is_private_source
from lessy_tui.harness.budget import SMALLEST_RESULT
from lessy_tui.harness.job import Job
from lessy_tui.harness.links import find_urls, url_key
from lessy_tui.harness.tool import Approval, Tool, ToolContext, ToolError, ToolOutput
from lessy_tui.harness.tool_calls import ReadCall
from lessy_tui.text import well_formed

By = Literal["model", "module", "guidance"]
MOST_CALLS_AT_ONCE = 16
CUT_IN_A_THREAD = 50_000  # Characters.


@dataclass
class Ran:
    call: ev.ToolCall
    output: ToolOutput
    seconds: float
    untrusted: bool
    failure: str = ""  # For the user. The model reads `output.text`.


def own_call(name: str, arguments: dict[str, Any]) -> ReadCall:
    return ReadCall(name, arguments, json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False), "ok", "")


class ToolRunner:
    def __init__(self, job: Job) -> None:
        self.job = job

    def announce(self, call: ReadCall, by: By = "model", rejection: str = "") -> ev.ToolCall:
        verdict = "rejected" if rejection else call.verdict
        event = ev.ToolCall(
            self.job.module.name, call.name, call.arguments, call.raw, verdict, rejection or call.reason
        )
        event.by, event.secret = by, self.job.secret
        return self.job.session.store(event)

    def accept(self, calls: Sequence[ReadCall], by: By = "model") -> list[tuple[Tool, ev.ToolCall]]:
        """Store each call with its verdict, and return those that are to run."""
        accepted: list[tuple[Tool, ev.ToolCall]] = []
        for call in calls:
            rejection = self._objection(call, len(accepted))
            event = self.announce(call, by, rejection)
            if not rejection:
                accepted.append((self.job.tools[call.name], event))
        return accepted

    def _objection(self, call: ReadCall, accepted: int) -> str:
        tools = self.job.tools
        if call.name not in tools:
            return f"{call.name} is not among the allowed_tools of {self.job.module.name}."
        if accepted >= MOST_CALLS_AT_ONCE:
            return f"One reply may make {MOST_CALLS_AT_ONCE} calls."
        repeatable = tools[call.name].repeatable
        if (repeatable(call.arguments) if callable(repeatable) else repeatable) or not self.job.module.stop_repeats:
            return ""
        failures = 0
        for earlier in reversed(self.job.turn.exchanges):
            if (earlier.call.name, earlier.call.arguments) == (call.name, call.arguments):
                failures += 1
                if not earlier.result or earlier.result.ok or failures > 1:  # A failure may pass, once.
                    return f"It repeats call #{earlier.call.seq}."
            elif earlier.call.name in tools and not tools[earlier.call.name].read_only:
                break  # Something has changed since, so the answer may have too.
        return ""

    async def run(self, calls: Sequence[tuple[Tool, ev.ToolCall]]) -> list[Ran]:
        self.job.report(", ".join(dict.fromkeys(call.name for _, call in calls)))
        state = dict(self.job.session.history.state)
        done: list[Ran] = []

        async def run_one(tool: Tool, call: ev.ToolCall) -> Ran:
            ran = await self._run(tool, call, dict(state), any(each.untrusted for each in done))
            done.append(ran)
            state.update(ran.output.state)
            return ran

        try:
            if self.job.module.parallel_calls and all(tool.read_only for tool, _ in calls):
                return list(await asyncio.gather(*(run_one(*each) for each in calls)))
            return [await run_one(*each) for each in calls]
        except asyncio.CancelledError:
            for ran in done:  # These have taken effect.
                self.store(ran, ran.output.text)
            raise

    async def _run(self, tool: Tool, call: ev.ToolCall, state: dict[str, Any], untrusted: bool) -> Ran:
        job, began = self.job, time.monotonic()
        try:
            if call.name in job.already_written:
                question = f"{call.name} already ran in the branch that you left. Run it again?"
                if not await job.approvals.check(Approval("repeat", question, call.raw)):
                    raise ToolError(f"{call.name} was not run again.", "This was already done.")
            output = await tool.run(self._context(call, state, untrusted), call.arguments)
            output.text = well_formed(output.text)
            return Ran(call, output, time.monotonic() - began, tool.untrusted)
        except Exception as error:  # Whatever a tool does, the turn goes on.
            failure = str(error) if isinstance(error, LessyError) else f"{type(error).__name__}: {error}"
            brief = error.brief if isinstance(error, ToolError) else ""
            output = ToolOutput(brief or context.TOOL_FAILED.format(call.name))
            return Ran(call, output, time.monotonic() - began, False, well_formed(failure) or output.text)

    def _context(self, call: ev.ToolCall, state: dict[str, Any], untrusted: bool) -> ToolContext:
        job = self.job
        source = call.arguments["source"] if call.by == "module" and call.name == "read_source" else None
        return ToolContext(
            config=job.config.model_copy(update={"num_ctx": job.model.window}),
            module=job.module,
            approve=job.approvals.check,
            url_is_known=self.url_is_known,
            request=job.request,
            seed=job.session.seed,
            state=state,
            events=job.session.log.events,
            untrusted=untrusted or any(result.untrusted for result in [*job.reference, *job.turn.results]),
            allow_private=source is not None and is_private_source(source, job.config),
        )

    def url_is_known(self, url: str) -> bool:
        module = self.job.module
        own = find_urls("\n".join([module.system_prompt, module.query, *module.sources]))
        return url_key(url) in map(url_key, own) or self.job.session.history.supplied(url)

    async def feed_back(self, done: Sequence[Ran], whole: int, share: int) -> None:
        """Store the results. Together they pass whole up to `whole` tokens, and are otherwise cut to `share`."""
        count = self.job.model.counter.count
        sizes = {ran.call.seq: count(ran.output.text) for ran in done}
        limits = dict(sizes)
        if sum(sizes.values()) > whole:
            for place, seq in enumerate(
                sorted(sizes, key=sizes.__getitem__)
            ):  # What small ones leave goes to the rest.
                limits[seq] = min(sizes[seq], max(SMALLEST_RESULT, share // (len(sizes) - place)))
                share -= limits[seq]
        for ran in done:
            shown = ran.output.text
            if limits[ran.call.seq] < sizes[ran.call.seq]:
                shown = await self._cut(ran.output, limits[ran.call.seq])
            self.store(ran, shown, remind=ran is done[-1] and ran.call.by == "model" and self.job.module.remind)

    async def _cut(self, output: ToolOutput, limit: int) -> str:
        chosen = await self.select(
            output, max(limit // 2, limit - self.job.model.counter.count(context.CUT + output.more))
        )
        note = context.CUT.format(kept=chosen.kept, total=chosen.total, more=output.more).replace(" ]", "]")
        return f"{chosen.text}\n{note}"

    async def select(self, output: ToolOutput, limit: int) -> passages.Selection:
        query = (output.focus or self.job.request) if self.job.module.select_passages else "*"
        arguments = output.text, query, limit, self.job.model.counter.count, output.part
        if len(output.text) > CUT_IN_A_THREAD:
            return await asyncio.to_thread(passages.select, *arguments)
        return passages.select(*arguments)

    def store(self, ran: Ran, shown: str, remind: bool = False) -> None:
        job, output = self.job, ran.output
        text = ran.failure or output.text
        result = ev.ToolResult(
            module=job.module.name,
            call=ran.call.seq,
            name=ran.call.name,
            ok=not ran.failure,
            text=text,
            shown=None if shown == text else shown,
            reminder=context.reminder(job.turn.user) if remind else "",
            tokens=job.model.counter.count(shown),
            seconds=ran.seconds,
            sources=output.sources if shown else [],
            state=output.state,
            untrusted=ran.untrusted,
            secret=output.secret or (job.secret and not ran.untrusted),
        )
        job.session.store(result)
        if output.notice:
            job.session.store(ev.Notice(output.notice))
        if ran.failure:
            job.session.record_failure(f"tool call #{ran.call.seq}: {ran.call.name}", ran.call.raw, ran.failure)
