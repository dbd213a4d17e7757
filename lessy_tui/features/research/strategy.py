"""The research strategy: decide whether to look a question up, search, search for what is still missing, answer.

A capable model leads, and is asked to decide only when it is about to answer from memory. A small one makes no call
before it has decided.
"""

import asyncio
from typing import Any

from lessy_tui.core.ask import Ask, Decision
from lessy_tui.core.loop import Loop
from lessy_tui.core.run import Run
from lessy_tui.core.tool import Tool, ToolError
from lessy_tui.features.research.consent import objection
from lessy_tui.features.research.support import names_not_read
from lessy_tui.features.research.triage import Triage, first_query, language_of, search_words, sends, triage
from lessy_tui.links import find_urls, without_urls
from lessy_tui.retrieval.evidence import how_many
from lessy_tui.sentences import has_question_mark

NEXT_SEARCH = (
    'My question was: "{}"\n'
    '(Do not answer yet. As JSON, give in "search" a short query for the fact that is still missing. '
    "Use the names that you have just learnt.)"
)
ANSWER = "Answer from the passages above, in {language}, citing them like [1]. Be brief.\nQuestion: {question}"
# Asked to cite a brief answer, a small model mostly does not, or gives the wrong number. So Lessy finds the sources.
SMALL_ANSWER = (
    "Answer from the passages above in one full sentence, in {language}. "
    "Write names, places and dates in full, as the passages do.\nQuestion: {question}"
)
WORK_FROM = "Now reply from what you read above, in {language}, citing it like [1].\nRequest: {question}"
# Said only when there is a reason to: invited to, a small model gives up on half the questions that it could answer.
NOT_MENTIONED = "\nNo passage mentions {}. If the passages do not give the answer, say that you found nothing."
NOTHING_READ = "Nothing could be read for this. Say so, and answer only what you are sure of."
NO_LOOKUP = "(Reply with no web lookup.)"
NO_TOOLS = "(Reply directly, with no tool.)"
NOT_TO_BE_SENT = "The model had decided that this message is not to be looked up."
ABOVE = "the one above"

LONGEST_REPEATED = 400  # Characters of a request that are said again after the evidence.
MOST_ADDRESSES = 3
STEADY = {"temperature": 0.1}
OBJECTIONS = ("banned", "private")
NEED_NO_STEPS = ("greeting", "editing", "personal", *OBJECTIONS)
WANT_A_SOURCE = ("knowledge", "reading", *OBJECTIONS)


class Research:
    def __init__(self, loop: Loop) -> None:
        run = loop.run
        self.loop, self.run = loop, run
        self.from_memory = False
        self._objections: dict[str, str] = {}  # By the role of the tool.
        self._asking = asyncio.Lock()
        self.searchers = [tool for tool in run.tools.values() if tool.role == "search"]
        self.addresses = find_urls(run.turn.user.own_words)[:MOST_ADDRESSES]
        readers = [tool for tool in run.tools.values() if tool.role == "read"]
        readers.sort(key=lambda tool: not _takes(tool, "find"))
        self.reader = readers[0] if readers and self.addresses else None
        self.is_small = run.guided or run.model.info.needs_checking

    async def lead(self) -> Decision | None:
        """None where there is nothing to decide."""
        run = self.run
        if run.turn.user.kind == "continue" or run.module.guidance is False or run.wants_no_lookup:
            return None
        if run.turn.user.kind == "query" and run.required_tool:
            return await self._pipeline_step()
        if not run.required_tool and (_has_read(run) or not (self.searchers or self.reader)):
            return None
        first = await self._first_move()
        if first.kind == "calls":
            return await self._go_on_from(first)
        try:
            found = await self._decide()
        except asyncio.CancelledError:
            if first.kind == "answer":  # It is on the screen, and whole.
                run.store(run.answer(first.text, first.thinking, "stopped"))
            raise
        if found.tool and await self._look_up(found.kind, found.tool):
            return await self._answer(found.kind)
        return await self._without_lookup(found.kind, first)

    async def check_call(self, tool: Tool) -> None:
        """However the turn is led, a small model's own search or fetch waits until it has said that it may be sent."""
        run = self.run
        is_checked = self.is_small and run.module.guidance is not False and run.turn.user.kind == "typed"
        if is_checked and tool.role in ("search", "read") and await self._objection(tool):
            raise ToolError(NOT_TO_BE_SENT)

    async def _objection(self, tool: Tool) -> str:
        if not sends(tool):
            return ""
        async with self._asking:  # Calls can run side by side.
            if tool.role not in self._objections:
                self._objections[tool.role] = await objection(self.loop, tool)
        return self._objections[tool.role]

    async def _first_move(self) -> Decision:
        run = self.run
        held = bool(run.required_tool or run.module.output)
        # Any other reply most likely stands, so it streams at once and the decision follows it.
        likely_a_lookup = bool(self.reader) or has_question_mark(run.request)
        must_decide = self.is_small and any(map(sends, run.tools.values()))
        if must_decide and (held or likely_a_lookup or run.guided):
            return Decision("ready")
        closing = ""
        if must_decide:  # Or it starts a search even for a limerick.
            closing = NO_TOOLS if all(map(sends, run.tools.values())) else NO_LOOKUP
        first = await self.loop.choose(Ask(closing=closing, stop_at_prose=held or likely_a_lookup, held=held))
        return Decision("ready") if must_decide and first.kind == "calls" else first

    async def _decide(self) -> Triage:
        found = await triage(self.loop, self.searchers, self.reader)
        required = self.run.tools.get(self.run.required_tool)
        if not found.tool and required and required.role == "search" and found.kind not in NEED_NO_STEPS:
            found = Triage(found.kind, required)
        if found.tool and (reason := await self._objection(found.tool)):
            return Triage(reason)
        return found

    async def _without_lookup(self, kind: str, first: Decision) -> Decision:
        run, loop = self.run, self.loop
        self.from_memory = bool(self.searchers or self.reader) and kind in WANT_A_SOURCE
        if required := run.tools.get(run.required_tool):
            is_only_a_greeting = kind == "greeting" and not self.is_small  # A small model takes many a move for one.
            run.steps_waived = is_only_a_greeting if required.role == "act" else kind in NEED_NO_STEPS
        if run.required_tool:
            return await self._go_on_from(await loop.ask(loop.reader.choose(Ask(must_call=run.required_tool))))
        if first.kind == "answer" and not run.module.output:
            return first
        senders = [name for name, tool in run.tools.items() if sends(tool) and tool.role != "act"]
        if not (senders and kind and (self.is_small or kind in ("personal", *OBJECTIONS))):
            return await loop.steps()
        if len(senders) == len(run.tools):
            return await loop.final(NO_TOOLS)
        run.ruled_out = dict.fromkeys(senders, NOT_TO_BE_SENT)
        return await loop.steps(Ask(closing=NO_LOOKUP))

    async def _pipeline_step(self) -> Decision | None:
        """The step has been told to look things up, so that is settled."""
        tool = self.run.tools[self.run.required_tool]
        leads = self.is_small and tool.role == "search" and sends(tool) and self.run.turn.user.input
        return await self._answer("step") if leads and await self._look_up("step", tool) else None

    async def _go_on_from(self, decision: Decision) -> Decision:
        if calls := self.loop.tools.accept(decision.calls if decision.kind == "calls" else []):
            await self.loop.tools.run_calls(calls)
        return await self.loop.steps()

    async def _look_up(self, kind: str, tool: Tool) -> bool:
        """Whether a call was made."""
        run, loop = self.run, self.loop
        if tool.role == "read":
            narrow = kind == "knowledge" and _takes(tool, "find")
            find = {"find": " ".join(without_urls(run.request).split())[:LONGEST_REPEATED]} if narrow else {}
            await loop.call(*((tool, {"url": url, **find}) for url in self.addresses))
            return True
        if not (query := await first_query(loop, tool)):
            return False
        passages = how_many(run.model.window)
        (result,) = await loop.call((tool, _arguments(tool, query, passages)))
        # The answer often stands on a page that only the first pages name.
        if result.ok and run.module.max_steps > 1:
            following = await search_words(loop, NEXT_SEARCH.format(self._question))
            if following not in ("", query):
                await loop.call((tool, _arguments(tool, following, passages - 1)))
        return True

    @property
    def _question(self) -> str:
        user = self.run.turn.user
        words = " ".join(without_urls(user.own_words if user.kind == "typed" else user.text).split())
        return words if 0 < len(words) <= LONGEST_REPEATED else ABOVE

    async def _language(self) -> str:
        """Unless the language is named, a small model answers in that of Lessy's instruction."""
        user = self.run.turn.user
        named = await language_of(self.loop, user.own_words) if self.is_small and user.kind == "typed" else ""
        return named or "the language of my message"

    async def _how_to_answer(self, kind: str) -> str:
        run = self.run
        wording = SMALL_ANSWER if self.is_small else ANSWER
        if kind != "knowledge" or run.module.steps:  # Such a module says in its manual how long an answer is to be.
            wording = WORK_FROM
        closing = wording.format(language=await self._language(), question=self._question)
        if missing := names_not_read(run, self._question):
            closing += NOT_MENTIONED.format(" or ".join(f'"{name}"' for name in missing))
        return closing

    async def _answer(self, kind: str) -> Decision:
        run = self.run
        self.from_memory = not _has_read(run)
        closing = NOTHING_READ if self.from_memory else await self._how_to_answer(kind)
        options = {name: value for name, value in STEADY.items() if name not in run.config.options | run.module.options}
        if run.required_tool or not self.is_small:  # A capable model may want to read on.
            return await self.loop.steps(Ask(closing=closing))
        return await self.loop.ask(Ask("final", closing, schema=run.module.output, options=options))


def _arguments(tool: Tool, query: str, passages: int) -> dict[str, Any]:
    return {"query": query, "max_results": passages} if _takes(tool, "max_results") else {"query": query}


def _has_read(run: Run) -> bool:
    return bool(run.reference) or any(result.sources for result in run.turn.results)


def _takes(tool: Tool, argument: str) -> bool:
    return argument in tool.spec.parameters.get("properties", {})
