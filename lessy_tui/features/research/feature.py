"""Plugs in the research strategy, the review of earlier sources, and the check of what an answer rests on."""

from typing import TYPE_CHECKING, Any

from lessy_tui.core import events as ev
from lessy_tui.core.ask import Decision
from lessy_tui.core.feature import Feature
from lessy_tui.core.loop import Loop, loop_of
from lessy_tui.core.run import Run
from lessy_tui.core.tool import Effect, Tool
from lessy_tui.links import find_urls
from lessy_tui.settings.config import Config

if TYPE_CHECKING:
    from lessy_tui.features.research.strategy import Research


class ResearchFeature(Feature):
    order = 60

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._turns: dict[Run, Research] = {}

    async def gather(self, run: Run) -> list[tuple[Tool, dict[str, Any]]]:
        if not run.module.review_sources or run.turn.user.kind == "continue":
            return []
        from lessy_tui.features.research.review import earlier_sources

        return [(earlier_sources(run), {})]

    def _research(self, loop: Loop) -> Research:
        from lessy_tui.features.research.strategy import Research

        if loop.run not in self._turns:
            self._turns[loop.run] = Research(loop)
        return self._turns[loop.run]

    async def strategy(self, loop: Loop) -> Decision | None:
        return await self._research(loop).lead()

    async def before_tool(self, run: Run, tool: Tool, call: ev.ToolCall) -> None:
        if call.by == "model" and (loop := loop_of(run)):
            await self._research(loop).check_call(tool)

    async def after_turn(self, run: Run) -> None:
        self._turns.pop(run, None)

    async def check_answer(self, run: Run, answer: ev.Answer) -> None:
        answer.unverified_urls = [url for url in find_urls(answer.shown) if not run.url_is_known(url)]
        if answer.sources or "[" in answer.shown:
            from lessy_tui.features.research import support

            answer.sources = support.cited_sources(run, answer)
            if _read_the_web(run):
                answer.unverified_terms = support.unverified_terms(run, answer)
                if not (answer.unverified_terms or run.module.output) and (added := support.missing_citations(answer)):
                    answer.public = answer.shown.rstrip() + added
        answer.from_memory = run in self._turns and self._turns[run].from_memory and not answer.sources


def _read_the_web(run: Run) -> bool:
    """A story may well go beyond the book that it draws on, so only an answer from the web is held to its sources."""
    senders = {name for name, tool in run.tools.items() if Effect.SENDS in tool.effects}
    return run.module.review_sources or any(result.sources and result.name in senders for result in run.turn.results)
