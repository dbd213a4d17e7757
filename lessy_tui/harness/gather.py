"""What a module has read for it before the model is called."""

from pathlib import Path
from typing import Any

from lessy_tui.harness.approvals import is_url
from lessy_tui.harness.backend import ToolSpec
from lessy_tui.harness.history import History
from lessy_tui.harness.job import Job
from lessy_tui.harness.queries import search_query
from lessy_tui.harness.tool import Tool, Toolbox, ToolContext, ToolError, ToolOutput

LIBRARY_QUERY = 1000  # Characters.


async def wanted(job: Job, toolbox: Toolbox, folder: Path) -> list[tuple[Tool, dict[str, Any]]]:
    """`folder` is the module file's, which relative `sources` start from."""
    module, history = job.module, job.session.history
    calls: list[tuple[Tool, dict[str, Any]]] = []
    for written in module.sources:
        source = written if is_url(written) else str(folder / Path(written).expanduser())
        last = history.sources.get(module.name, {}).get(source)
        if not (last and last.ok and last.shown is None):  # One that was cut is cut anew for each question.
            calls.append((toolbox.source_reader(), {"source": source}))
    if job.turn.user.kind == "continue":
        return calls
    if module.enable_searxng:
        tools, _ = await toolbox.resolve(["web_search"])
        calls += [(tool, {"query": search_query(job.request)}) for tool in tools]
    if module.enable_chroma:
        tools, _ = await toolbox.resolve(["local_document_search"])
        calls += [(tool, {"query": _library_query(job)}) for tool in tools]
    if module.review_sources:
        calls.append((_earlier_sources(job, history), {}))
    return calls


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
