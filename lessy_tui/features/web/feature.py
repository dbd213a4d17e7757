"""Plugs in the web's tools, and reads a module's `sources`."""

import os
import time
from typing import Any

from lessy_tui.core.feature import Feature
from lessy_tui.core.run import Run
from lessy_tui.core.tool import Tool
from lessy_tui.links import is_url

PAGE_KEEPS = 3600  # Seconds.


class Web(Feature):
    order = 40
    tools = {"web_search": "search", "web_fetch": "fetch", "read_rss_feed": "feeds"}
    approval_kinds = ("search", "url")

    async def gather(self, run: Run) -> list[tuple[Tool, dict[str, Any]]]:
        calls: list[tuple[Tool, dict[str, Any]]] = []
        # A source that had to be cut is cut anew for each question.
        if stale := [place for place, last in run.sources.items() if not last or _has_changed(place, last.at)]:
            from lessy_tui.features.web.sources import read_source

            calls += [(read_source, {"source": place}) for place in stale]
        if run.module.enable_searxng and run.turn.user.kind != "continue":
            from lessy_tui.retrieval.queries import query_in

            calls.append((self.built_in("web_search"), {"query": query_in(run.request)}))
        return calls


def _has_changed(place: str, read_at: float) -> bool:
    if is_url(place):
        return time.time() - read_at > PAGE_KEEPS
    return not os.path.exists(place) or os.path.getmtime(place) > read_at
