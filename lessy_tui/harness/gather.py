"""What a module has read for it before the model is called."""

import os
import time
from typing import Any

from lessy_tui.harness.approvals import is_url
from lessy_tui.harness.backend import ToolSpec
from lessy_tui.harness.history import History
from lessy_tui.harness.job import Job
from lessy_tui.harness.queries import search_query
from lessy_tui.harness.tool import Tool, Toolbox, ToolContext, ToolError, ToolOutput

LIBRARY_QUERY = 1000  # Characters.
PAGE_KEEPS = 3600  # Seconds.


async def wanted(job: Job, toolbox: Toolbox) -> list[tuple[Tool, dict[str, Any]]]:
    module, history = job.module, job.session.history
    # A source that had to be cut is cut anew for each question.
    stale = [place for place, last in job.sources.items() if not last or _has_changed(place, last.at)]
    calls = [(toolbox.source_reader(), {"source": place}) for place in stale]
    if job.turn.user.kind == "continue":
        return calls
    if module.enable_searxng and (query := search_query(job.request)):
        tools, _ = await toolbox.resolve(["web_search"])
        calls += [(tool, {"query": query}) for tool in tools]
    if module.enable_chroma:
        tools, _ = await toolbox.resolve(["local_document_search"])
        calls += [(tool, {"query": _library_query(job)}) for tool in tools]
    if module.review_sources:
        calls.append((_earlier_sources(job, history), {}))
    return calls


def _has_changed(place: str, read_at: float) -> bool:
    if is_url(place):
        return time.time() - read_at > PAGE_KEEPS
    return not os.path.exists(place) or os.path.getmtime(place) > read_at


def _library_query(job: Job) -> str:
    """A step that was given no input works on the answer before it."""
    user = job.turn.user
    if user.kind == "query" and not user.input:
        return (_last_answer(job) or user.text)[:LIBRARY_QUERY]
    return job.request[-LIBRARY_QUERY:]


def _last_answer(job: Job) -> str:
    answers = [turn.public_answer for turn, _ in job.session.history.visible(job.turn.user)]
    return answers[-1] if answers else ""


def _earlier_sources(job: Job, history: History) -> Tool:
    """All that the earlier steps read, to be cut to the passages that bear on the last answer."""

    async def run(ctx: ToolContext, arguments: dict[str, Any]) -> ToolOutput:
        start = next((step.seq for step in reversed(history.steps) if step.index == 0 and step.status == "started"), 0)
        turns = history.visible(job.turn.user, start)
        results = {
            result.text: result
            for turn, _ in turns
            for result in turn.results
            if result.sources and result.name != "earlier_sources"
        }
        if not results:
            raise ToolError("No earlier step read a source.", "No sources were read.")
        sources = list(dict.fromkeys(source for result in results.values() for source in result.sources))
        return ToolOutput("\n\n".join(["Sources that were read:", *results]), sources, focus=_last_answer(job))

    return Tool(ToolSpec("earlier_sources", "", {}), run, untrusted=True)
