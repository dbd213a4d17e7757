"""Plugs in the library's tools, its search before a turn, and its check of quotations."""

from typing import Any

from lessy_tui.core import events as ev
from lessy_tui.core.feature import Feature
from lessy_tui.core.loop import loop_of
from lessy_tui.core.run import Run
from lessy_tui.core.tool import Tool

LONGEST_QUERY = 1000  # Characters.
EMPTY = "The library is empty, so nothing was looked up. Add books with `lessy library add`."


class Library(Feature):
    order = 45
    tools = {"local_document_search": "tools", "local_document_sources": "tools", "local_document_get": "tools"}

    async def gather(self, run: Run) -> list[tuple[Tool, dict[str, Any]]]:
        if not run.module.enable_chroma or run.turn.user.kind == "continue":
            return []
        from lessy_tui.features.library.shelf import has_books

        if not await has_books(run.module.collection):  # A new user's first turn is no failure.
            if run.turn.seq in run.history.runs:
                run.store(ev.Notice(EMPTY))
            return []
        return [(self.built_in("local_document_search"), {"query": _query(run)})]

    async def check_answer(self, run: Run, answer: ev.Answer) -> None:
        if run.module.enable_chroma or self.tools.keys() & run.module.allowed_tools:
            from lessy_tui.features.library.tools import unverified_quotes

            results = [result.text for result in run.turn.results]
            answer.unverified_quotes = await unverified_quotes(run.module, answer.shown, results, loop_of(run))


def _query(run: Run) -> str:
    """A step that was given no input works on the answer before it."""
    user = run.turn.user
    if user.kind == "query" and not user.input:
        return (run.history.last_answer(user) or user.text)[:LONGEST_QUERY]
    return run.request[-LONGEST_QUERY:]
