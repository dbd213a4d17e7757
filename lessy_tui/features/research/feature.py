"""Plugs in the review of earlier sources, and the check of what an answer rests on."""

from typing import Any

from lessy_tui.core import events as ev
from lessy_tui.core.feature import Feature
from lessy_tui.core.run import Run
from lessy_tui.core.tool import Tool
from lessy_tui.links import find_urls


class Research(Feature):
    order = 60

    async def gather(self, run: Run) -> list[tuple[Tool, dict[str, Any]]]:
        if not run.module.review_sources or run.turn.user.kind == "continue":
            return []
        from lessy_tui.features.research.review import earlier_sources

        return [(earlier_sources(run), {})]

    async def check_answer(self, run: Run, answer: ev.Answer) -> None:
        answer.unverified_urls = [url for url in find_urls(answer.shown) if not run.url_is_known(url)]
