"""Plugs in the research strategy, the review of earlier sources, and the check of what an answer rests on."""

from typing import Any
from weakref import WeakSet

from lessy_tui.core import events as ev
from lessy_tui.core.ask import Decision
from lessy_tui.core.feature import Feature
from lessy_tui.core.loop import Loop
from lessy_tui.core.run import Run
from lessy_tui.core.tool import Effect, Tool
from lessy_tui.links import find_urls
from lessy_tui.settings.config import Config


class ResearchFeature(Feature):
    order = 60

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._from_memory: WeakSet[Run] = WeakSet()

    async def gather(self, run: Run) -> list[tuple[Tool, dict[str, Any]]]:
        if not run.module.review_sources or run.turn.user.kind == "continue":
            return []
        from lessy_tui.features.research.review import earlier_sources

        return [(earlier_sources(run), {})]

    async def strategy(self, loop: Loop) -> Decision | None:
        from lessy_tui.features.research.strategy import Research

        research = Research(loop)
        decision = await research.lead()
        if research.from_memory:
            self._from_memory.add(loop.run)
        return decision

    async def check_answer(self, run: Run, answer: ev.Answer) -> None:
        answer.unverified_urls = [url for url in find_urls(answer.shown) if not run.url_is_known(url)]
        if answer.sources or "[" in answer.shown:
            from lessy_tui.features.research import support

            answer.sources = support.cited_sources(run, answer)
            if _read_the_web(run):
                answer.unverified_terms = support.unverified_terms(run, answer)
                if not (answer.unverified_terms or run.module.output) and (added := support.missing_citations(answer)):
                    answer.public = answer.shown.rstrip() + added
        answer.from_memory = run in self._from_memory and not answer.sources


def _read_the_web(run: Run) -> bool:
    """A story may well go beyond the book that it draws on, so only an answer from the web is held to its sources."""
    senders = {name for name, tool in run.tools.items() if Effect.SENDS in tool.effects}
    return run.module.review_sources or any(result.sources and result.name in senders for result in run.turn.results)
