"""Runs the tool calls of one step, each once it is approved, and stores their results."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from msgspec.structs import replace

from lessy_tui.core import events as ev
from lessy_tui.core.approvals import approval_for
from lessy_tui.core.ask import Prompter, ReadCall
from lessy_tui.core.run import Run
from lessy_tui.core.tool import Approval, Effect, Tool, ToolContext, ToolError, ToolOutput
from lessy_tui.errors import LessyError
from lessy_tui.text import one_line, well_formed

MOST_CALLS_AT_ONCE = 16
LONGEST_KEPT_PASSAGE = 4000  # Characters.


@dataclass
class _Finished:
    call: ev.ToolCall
    output: ToolOutput
    seconds: float
    untrusted: bool
    failure: str = ""  # For the user. The model reads `output.text`.


class ToolRunner:
    def __init__(self, run: Run, prompter: Prompter) -> None:
        self.run = run
        self._prompter = prompter

    def announce(self, call: ReadCall, by: ev.Caller = "model", rejection: str = "") -> ev.ToolCall:
        run = self.run
        verdict = "rejected" if rejection else call.verdict
        reason = rejection or call.reason
        return run.store(
            ev.ToolCall(run.module.name, call.name, call.arguments, call.raw, verdict, reason, by, run.secret)
        )

    def accept(self, calls: Sequence[ReadCall]) -> list[tuple[Tool, ev.ToolCall]]:
        """Store each call with its verdict, and return those that are to run."""
        accepted: list[tuple[Tool, ev.ToolCall]] = []
        for call in calls:
            rejection = self._objection(call, len(accepted))
            event = self.announce(call, rejection=rejection)
            if not rejection:
                accepted.append((self.run.tools[call.name], event))
        return accepted

    def _objection(self, call: ReadCall, accepted: int) -> str:
        tools = self.run.tools
        if call.name not in tools:
            return f"{call.name} is not among the allowed_tools of {self.run.module.name}."
        if call.name in self.run.ruled_out:
            return self.run.ruled_out[call.name]
        if accepted >= MOST_CALLS_AT_ONCE:
            return f"One reply may make {MOST_CALLS_AT_ONCE} calls."
        repeatable = tools[call.name].repeatable
        if callable(repeatable):
            repeatable = repeatable(call.arguments)
        if repeatable or not self.run.module.stop_repeats:
            return ""
        failures = 0
        for earlier in reversed(self.run.turn.exchanges):
            if (earlier.call.name, earlier.call.arguments) == (call.name, call.arguments):
                failures += 1
                if not earlier.result or earlier.result.ok or failures > 1:  # A failure may pass, once.
                    return f"It repeats call #{earlier.call.seq}."
            elif earlier.call.name in tools and not tools[earlier.call.name].read_only:
                break  # Something has changed since, so the answer may have too.
        return ""

    async def run_calls(self, calls: Sequence[tuple[Tool, ev.ToolCall]]) -> list[ev.ToolResult]:
        run = self.run
        run.report(", ".join(dict.fromkeys(call.name for _, call in calls)))
        state = dict(run.history.state)
        untrusted = self._prompter.holds_outside_text()
        done: list[_Finished] = []

        async def run_one(tool: Tool, call: ev.ToolCall) -> None:
            context = self._context(call, dict(state), untrusted or any(each.untrusted for each in done))
            finished = await self._run(tool, call, context)
            done.append(finished)
            state.update(finished.output.state)

        try:
            if run.module.parallel_calls and all(tool.read_only for tool, _ in calls):
                await asyncio.gather(*(run_one(*each) for each in calls))
            else:
                for each in calls:
                    await run_one(*each)
            done.sort(key=lambda finished: finished.call.seq)
            texts = [self._written(each.output) for each in done]
            shown = await self._prompter.fit_results([each.output for each in done], texts)
        except asyncio.CancelledError:
            for finished in done:  # These have taken effect.
                text = self._written(finished.output)
                self._store(finished, text, text)
            raise
        return [
            self._store(finished, text, seen, remind=finished is done[-1])
            for finished, text, seen in zip(done, texts, shown, strict=True)
        ]

    async def _run(self, tool: Tool, call: ev.ToolCall, context: ToolContext) -> _Finished:
        run, began = self.run, time.monotonic()
        try:
            await self._require_approval(tool, call, context)
            began = time.monotonic()
            for feature in run.hooks:
                await feature.before_tool(run, tool, call)
            output = await tool.run(context, call.arguments)
            for feature in run.hooks:
                await feature.after_tool(run, tool, call, output)
            untrusted = Effect.OUTSIDE_TEXT in tool.effects if output.outside_text is None else output.outside_text
            return _Finished(call, output, time.monotonic() - began, untrusted)
        except Exception as error:  # Whatever a tool does, the turn goes on.
            failure = str(error) if isinstance(error, LessyError) else f"{type(error).__name__}: {error}"
            brief = error.brief if isinstance(error, ToolError) else ""
            output = ToolOutput(self._prompter.failure(call.name, brief or one_line(failure, 300)))
            return _Finished(call, output, time.monotonic() - began, False, well_formed(failure) or output.text)

    async def _require_approval(self, tool: Tool, call: ev.ToolCall, context: ToolContext) -> None:
        approvals = [await approval_for(tool, context, call.arguments)]
        if call.name in self.run.already_written:
            question = f"{call.name} already ran in the branch that you left. Run it again?"
            refusal = f"{call.name} was not run again."
            approvals.insert(0, Approval("repeat", question, call.raw, refusal=refusal, brief="It was already done."))
        for approval in filter(None, approvals):
            if not await self.run.approve(approval):
                refusal = approval.refusal or f"{call.name} was not run, since it was not approved."
                raise ToolError(refusal, approval.brief or "The user did not approve it.")

    def _context(self, call: ev.ToolCall, state: dict[str, Any], untrusted: bool) -> ToolContext:
        run = self.run
        return ToolContext(
            config=run.config.model_copy(update={"num_ctx": run.model.window}),
            module=run.module,
            url_is_known=run.url_is_known,
            request=run.request,
            seed=run.recorder.seed,
            state=state,
            events=run.recorder.log.events,
            run=run.turn.seq,
            untrusted=untrusted,
            progress=lambda text: run.recorder.signal(ev.Progress(call.seq, text)),
            public=run.public,
            delegate=partial(run.delegate, run) if run.delegate else None,
        )

    def _written(self, output: ToolOutput) -> str:
        sources = [*output.sources, *(passage.source for passage in output.passages)]
        return well_formed(output.written({source.ref: self.run.history.number(source) for source in sources}))

    def _sources(self, output: ToolOutput) -> list[ev.Source]:
        sources = {source.ref: source for source in output.sources}
        for passage in output.passages:
            earlier = sources.get(passage.source.ref, passage.source).passage
            text = f"{earlier}\n\n{passage.text}".strip()[:LONGEST_KEPT_PASSAGE]
            sources[passage.source.ref] = replace(passage.source, passage=well_formed(text))
        return [replace(source, number=self.run.history.number(source)) for source in sources.values()]

    def _store(self, finished: _Finished, written: str, shown: str, remind: bool = False) -> ev.ToolResult:
        run, call, output = self.run, finished.call, finished.output
        text = finished.failure or written
        result = ev.ToolResult(
            module=run.module.name,
            call=call.seq,
            name=call.name,
            ok=not finished.failure,
            text=text,
            shown=None if shown == text else shown,
            reminder=self._prompter.reminder() if remind and call.by == "model" and run.module.remind else "",
            tokens=run.model.counter.count(shown),
            seconds=finished.seconds,
            sources=self._sources(output),
            state=output.state,
            untrusted=finished.untrusted,
            secret=output.secret or (run.secret and not finished.untrusted and not output.public),
            reference=output.reference,
            echo=output.echo,
        )
        run.store(result)
        if output.notice:
            run.store(ev.Notice(run.public(output.notice)))
        if finished.failure:
            run.recorder.record_failure(f"tool call #{call.seq}: {call.name}", call.raw, finished.failure)
        return result
