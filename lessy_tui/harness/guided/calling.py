"""A guided model's tool calls: which tools a request is for, and one call at a time under a schema."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from lessy_tui.harness import context
from lessy_tui.harness.backend import ToolSpec
from lessy_tui.harness.constraint import ANSWER, call_schema
from lessy_tui.harness.guided import fitting
from lessy_tui.harness.guided.names import Subject
from lessy_tui.harness.guided.research import Research, main_argument
from lessy_tui.harness.job import Ask
from lessy_tui.harness.judge import Ruling
from lessy_tui.harness.tool import Tool
from lessy_tui.harness.tool_runner import Ran

AskModel = Callable[[Ask, int], Awaitable[Ruling]]
MOST_ACTS = 3
LONGEST_CALL = 300  # Tokens.


class Calling:
    def __init__(self, research: Research, ask: AskModel) -> None:
        self.job, self.research, self._ask = research.job, research, ask
        self.table = ""  # What the user may see of the last result, if that was secret.

    def fitting_tools(self) -> tuple[list[Tool], bool]:
        """The tools that the request plainly wants, and True. Or else those that the module is about."""
        job = self.job
        acts = [tool for tool in job.tools.values() if tool.role == "act"]
        scores = {tool.spec.name: fitting.fit(tool.spec, job.request[:2000]) for tool in acts}
        best = max(scores.values(), default=0)
        if len(acts) < len(job.tools) and (
            ordered := [tool for tool in acts if fitting.is_ordered(tool.spec, job.request)]
        ):
            return ordered, True
        if best >= fitting.FITS and (len(acts) == len(job.tools) or not self.research.question.wants_lookup):
            return [tool for tool in acts if scores[tool.spec.name] >= max(fitting.FITS, best * 0.6)], True
        named = [tool for tool in acts if tool.spec.name in job.module.system_prompt + job.module.query]
        return named if len(acts) == len(job.tools) or len(named) == len(acts) else [], False

    async def act(self, tools: Sequence[Tool], forced: bool) -> bool:
        """Whether a tool ran. A typed request gets one call; a module's query may spell out a few."""
        job, research, ran = self.job, self.research, False
        is_query = job.turn.user.kind == "query"
        plain_call = fitting.opening_move if is_query else fitting.spelled_out
        for _ in range(MOST_ACTS if is_query else 1):
            plain = [(tool.spec.name, args) for tool in tools if (args := plain_call(tool.spec, job.request))]
            specs = [fitting.unused(tool.spec, [each.call for each in job.turn.exchanges]) for tool in tools]
            done = await research.call(plain[:1]) if plain else await self._by_model(specs, forced, context.COPY_VALUES)
            for each in done:
                research.runner.store(each, await research.excerpt(each, research.room))
                self.table, ran = each.output.public, True
            if plain or not done or done[-1].output.secret:  # Once cards are dealt it is the player's turn.
                break
            forced = False
        return ran

    async def look_for_something(self, tool: Tool) -> None:
        """A module's orders are no query, so the model says what to look for, and nothing else."""
        spec, name = tool.spec, main_argument(tool)
        if name in (properties := spec.parameters.get("properties", {})):
            only = {"type": "object", "properties": {name: properties[name]}, "required": [name]}
            spec = ToolSpec(spec.name, spec.description, only)
        self.research.question = replace(self.research.question, subject=Subject())
        await self.research.follow(await self._by_model([spec], True, context.CHOOSE_VALUES))
        if self.job.turn.user.input and not any(result.sources for result in self.job.turn.results):
            await self.research.find(tool)  # It named nothing that exists, and the user's words may.

    async def _by_model(self, specs: Sequence[ToolSpec], forced: bool, advice: str) -> list[Ran]:
        job, runner = self.job, self.research.runner
        if not specs:
            return []
        offered = (*specs, *([] if forced else [ANSWER]))
        closing = context.choose_call(offered, advice)
        ruling = await self._ask(
            Ask("choose", "lean", offered, call_schema(offered), closing, max_tokens=LONGEST_CALL), 0
        )
        if ruling.kind != "calls":
            return []
        call = ruling.calls[0]
        told = " ".join([job.turn.user.text, *(result.seen for result in job.turn.results)])
        kept = fitting.grounded(job.tools[call.name].spec, call.arguments, told)
        if dropped := ", ".join(name for name in call.arguments if name not in kept):
            call = replace(
                call, arguments=kept, verdict="repaired", reason=f"dropped {dropped}, which nobody asked for"
            )
        accepted = runner.accept([call])
        return await runner.run(accepted) if accepted else []
