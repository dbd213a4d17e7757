"""The research strategy. The model leads; if it is about to answer from memory, Lessy looks the question up."""

import asyncio
from typing import Any

from lessy_tui.core.ask import Ask, Decision
from lessy_tui.core.loop import Loop
from lessy_tui.core.run import Run
from lessy_tui.core.tool import Effect, Tool
from lessy_tui.features.research.triage import Triage, first_query, schema_of, triage
from lessy_tui.links import find_urls, without_urls
from lessy_tui.retrieval.evidence import how_many

NEXT_SEARCH = (
    'My question was: "{}"\n'
    '(Do not answer yet. As JSON, give in "search" the one name or thing that must be looked up next to answer it.)'
)
ANSWER = "Now answer my question from the passages above, in its language, citing them like [1]:\n{}"
NOTHING_READ = "Nothing could be read for this. Say so, and answer only what you are sure of."
ABOVE = "the one above"
LONGEST_REPEATED = 400  # Characters of a request that are said again after the evidence.
MOST_ADDRESSES = 3
FOLLOW_UPS = 1
LEADS_ITSELF = 7_000_000_000  # Parameters. A smaller model tends to stop after one search.
NEED_NO_STEPS = ("chat", "rework", "offline")
NEED_NO_SOURCE = ("chat", "rework", "creative", "problem", "personal")


class Research:
    def __init__(self, loop: Loop) -> None:
        self.loop, self.run = loop, loop.run
        self.from_memory = False
        tools = self.run.tools.values()
        self.searchers = [tool for tool in tools if tool.role == "search"]
        self.addresses = find_urls(self.run.turn.user.own_words)[:MOST_ADDRESSES]
        readers = sorted((tool for tool in tools if tool.role == "read"), key=lambda tool: not _takes(tool, "find"))
        self.reader = readers[0] if readers and self.addresses else None

    @property
    def applies(self) -> bool:
        run = self.run
        if run.turn.user.kind == "continue" or run.module.guidance is False:
            return False
        if run.required_tool:
            return run.turn.user.kind == "typed" or bool(self.searchers and run.turn.user.input)
        return bool(self.searchers or self.reader) and not _has_read(run)

    async def lead(self) -> Decision:
        run, loop = self.run, self.loop
        if run.turn.user.kind == "query" and run.required_tool:
            return await self._lead_step()
        first = Decision("ready") if run.guided or not run.model.info.tools else await self._first_move()
        if first.kind == "calls":
            return await self._follow(first)
        found = await self._triage(first)
        if found.tool is None and run.required_tool and not self._waives_steps(found):
            found = Triage(found.kind, self._required_lookup())
        if found.tool and await self._look_up(found.kind, found.tool):
            return await self._answer()
        run.steps_waived = self._waives_steps(found)
        self.from_memory = bool(self.searchers or self.reader) and found.kind not in NEED_NO_SOURCE
        if first.kind == "answer" and not run.required_tool and not run.module.output:
            return first
        has_other_tools = any(tool.role in ("act", "lookup") for tool in run.tools.values())
        if run.guided and not run.required_tool and (found.kind in NEED_NO_STEPS or not has_other_tools):
            return await loop.final()
        return await loop.steps()

    async def _first_move(self) -> Decision:
        held = bool(self.run.required_tool or self.run.module.output)
        return await self.loop.choose(Ask(stop_at_prose=True, held=held))

    async def _triage(self, first: Decision) -> Triage:
        try:
            return await triage(self.loop, self.searchers, self.reader)
        except asyncio.CancelledError:
            if first.kind == "answer":  # It is on the screen, and whole.
                self.run.store(self.run.answer(first.text, first.thinking, "stopped"))
            raise

    def _waives_steps(self, found: Triage) -> bool:
        required = self.run.tools.get(self.run.required_tool)
        if required and required.role == "act":
            return found.kind == "chat"
        return found.kind in NEED_NO_STEPS or bool(required and found.kind == "personal" and _sends(required))

    def _required_lookup(self) -> Tool | None:
        required = self.run.tools[self.run.required_tool]
        return required if required.role == "search" else None

    async def _lead_step(self) -> Decision:
        """A pipeline's step has been told to look things up, so there is nothing to decide."""
        tool = self._required_lookup()
        if tool and _sends(tool) and self._needs_leading and await self._look_up("facts", tool):
            return await self._answer()
        return await self.loop.steps()

    @property
    def _needs_leading(self) -> bool:
        return self.run.guided or 0 < self.run.model.info.parameters < LEADS_ITSELF

    async def _follow(self, first: Decision) -> Decision:
        """The model has made the first move itself."""
        run, loop = self.run, self.loop
        calls = loop.tools.accept(first.calls)
        if calls:
            await loop.tools.run_calls(calls)
        searched = next((tool for tool, _ in calls if tool.role == "search" and _sends(tool)), None)
        if searched and self._needs_leading and _has_read(run):
            await self._search_again(searched)
            return await self._answer()
        return await loop.steps()

    async def _look_up(self, kind: str, tool: Tool) -> bool:
        """Whether a call was made."""
        if tool.role == "read":
            narrow = kind == "page_question" and _takes(tool, "find")
            find = {"find": " ".join(without_urls(self.run.request).split())[:LONGEST_REPEATED]} if narrow else {}
            await self.loop.call(*((tool, {"url": url, **find}) for url in self.addresses))
            return True
        if not (query := await first_query(self.loop, tool)):
            return False
        (result,) = await self.loop.call((tool, _arguments(tool, query, how_many(self.run.model.window))))
        if result.ok:
            await self._search_again(tool)
        return True

    async def _search_again(self, tool: Tool) -> None:
        """The answer often stands on a page that only the first pages name."""
        for _ in range(min(FOLLOW_UPS, self.run.module.max_steps - len(self.run.turn.rounds))):
            reply = await self.loop.decide(NEXT_SEARCH.format(self._question), schema_of(search={"type": "string"}), 48)
            query = reply["search"].strip() if reply else ""
            if not query or any(each.call.arguments.get("query") == query for each in self.run.turn.exchanges):
                return
            await self.loop.call((tool, _arguments(tool, query, how_many(self.run.model.window) - 1)))

    @property
    def _question(self) -> str:
        user = self.run.turn.user
        words = user.own_words if user.kind == "typed" else user.text
        return words if 0 < len(words) <= LONGEST_REPEATED else ABOVE

    async def _answer(self) -> Decision:
        run = self.run
        self.from_memory = not _has_read(run)
        closing = NOTHING_READ if self.from_memory else ANSWER.format(self._question)
        if run.required_tool or not self._needs_leading:  # A capable model may want to read on.
            return await self.loop.steps(Ask(closing=closing))
        return await self.loop.final(closing)


def _arguments(tool: Tool, query: str, passages: int) -> dict[str, Any]:
    return {"query": query, "max_results": passages} if _takes(tool, "max_results") else {"query": query}


def _has_read(run: Run) -> bool:
    return bool(run.reference) or any(result.sources for result in run.turn.results)


def _sends(tool: Tool) -> bool:
    return Effect.SENDS in tool.effects


def _takes(tool: Tool, argument: str) -> bool:
    return argument in tool.spec.parameters.get("properties", {})
