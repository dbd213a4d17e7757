"""Looks a question up: searches in the user's own words, reads the likeliest pages, and keeps little of them."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from lessy_tui.harness.guided.question import Question, names_in, stems
from lessy_tui.harness.guided.sifting import Sentence, Sifted, sift, without_lookalikes
from lessy_tui.harness.job import Job
from lessy_tui.harness.passages import GAP
from lessy_tui.harness.tool import Lead, Tool
from lessy_tui.harness.tool_runner import Ran, ToolRunner, own_call
from lessy_tui.harness.words import terms

PAGES_AT_ONCE = 3
MOST_EVIDENCE = 900  # Tokens, where the question is not for one fact.
SHORT_PAGE = 220  # Tokens.
MOST_SIFTED = 50_000  # Tokens of one page.


def main_argument(tool: Tool) -> str:
    return "query" if tool.role == "search" else "name"


class Research:
    def __init__(self, job: Job, runner: ToolRunner, question: Question, room: int) -> None:
        self.job, self.runner, self.question = job, runner, question
        self.room = min(room, MOST_EVIDENCE)
        self.is_sure = False
        self.conclusion = ""  # The sentence that is likeliest to answer.
        self.sifts = question.is_narrow and job.module.select_passages

    async def call(self, calls: Sequence[tuple[str, dict[str, Any]]]) -> list[Ran]:
        made = [(exchange.call.name, exchange.call.arguments) for exchange in self.job.turn.exchanges]
        accepted = self.runner.accept([own_call(*call) for call in calls if call not in made], "guidance")
        return await self.runner.run(accepted) if accepted else []

    async def read(self, readers: Sequence[Tool], urls: Sequence[str]) -> None:
        """With the first reader that can."""
        for tool in readers:
            pages = await self.call([(tool.spec.name, {"url": url}) for url in urls[:PAGES_AT_ONCE]])
            await self._keep(pages)
            if not all(page.failure for page in pages):
                return

    async def find(self, tool: Tool) -> bool:
        """Whether anything about the subject was found."""
        question = self.question
        searches_web = tool.role == "search" and tool.untrusted
        words = question.query if searches_web and question.query else " ".join(question.text.split())[:300]
        return await self.follow(await self.call([(tool.spec.name, {main_argument(tool): words})]))

    async def follow(self, found: Sequence[Ran]) -> bool:
        """Store what a search gave, and read on from it."""
        leads = [lead for ran in found for lead in ran.output.leads if lead.tool in self.job.tools]
        if not leads:
            for ran in found:
                if self.job.tools[ran.call.name].role == "search" and not (ran.output.leads or ran.output.sources):
                    self.runner.store(ran, "")  # It found nothing, and saying so is no evidence.
                    return False
            return await self._keep(found, only_about=True)
        for ran in found:
            self.runner.store(ran, "")
        question = self.question
        pages = await self._open(leads, question, PAGES_AT_ONCE)
        usable = self._usable(pages, only_about=True)
        if not usable or (self.sifts and not (await self._sift(usable, question)).is_sure):
            # The question's other words may have crowded the subject's own page out of the results.
            leads += await self._search(question.name) if question.name else []
            pages += await self._open(leads, question, PAGES_AT_ONCE)
        return await self._keep(pages, only_about=True)

    async def _search(self, query: str) -> list[Lead]:
        searcher = self._searcher()
        searches = await self.call([(searcher.spec.name, {"query": query})] if searcher else [])
        for search in searches:
            self.runner.store(search, "")
        return [lead for search in searches for lead in search.output.leads if lead.tool in self.job.tools]

    async def _open(self, leads: list[Lead], question: Question, most: int) -> list[Ran]:
        """The likeliest of the leads that are still unread."""
        read = [exchange.call.arguments for exchange in self.job.turn.exchanges]
        unread = {str(lead.arguments): lead for lead in _likeliest(leads, question) if lead.arguments not in read}
        return await self.call([(lead.tool, lead.arguments) for lead in list(unread.values())[:most]])

    def _usable(self, pages: Sequence[Ran], only_about: bool) -> list[Ran]:
        return [
            page for page in pages if not page.failure and (not only_about or self.question.is_about(page.output.text))
        ]

    async def _keep(self, pages: Sequence[Ran], only_about: bool = False) -> bool:
        """Store `pages`, each with the part that the model is to see. Whether there is any."""
        question = self.question
        usable = self._usable(pages, only_about)
        shown: dict[int, str] = {}
        second: list[Ran] = []
        if self.sifts:
            sifted = await self._sift(usable, question)
            self.conclusion = sifted.sentences[0].text if sifted.sentences else ""
            if hop := self._hop(sifted):
                second, onward = await self._second_hop(hop[0])
                leads_on = onward.sentences and (hop[1].covered or onward.sentences[0].covered)
                if onward.is_sure or (leads_on and question.wants != "person"):
                    sifted = Sifted([hop[1]], onward.is_sure)
                    self.conclusion = onward.sentences[0].text
                    shown |= _shown(second, onward)
            self.is_sure = sifted.is_sure
            shown |= _shown(usable, sifted)
            if usable and not (sifted.is_sure or sifted.is_absent or second):
                # No sentence has the question's words. Sifting by the kind of answer is all that is left, if that.
                first = usable[sifted.sentences[0].page if sifted.sentences else 0]
                if not question.wants or self.job.model.counter.count(first.output.text) <= SHORT_PAGE:
                    excerpt = without_lookalikes(await self.excerpt(first, min(self.room, SHORT_PAGE)), question)
                    kept = [each.text for each in sifted.sentences if each.text not in excerpt]
                    shown = {first.call.seq: "\n".join([excerpt, *kept])}
        else:
            usable = usable[:2] if only_about else usable
            shown |= {page.call.seq: await self.excerpt(page, self.room // len(usable)) for page in usable}
        for page in [*pages, *second]:
            self.runner.store(page, shown.get(page.call.seq, ""))
        return any(shown.values())

    async def _sift(self, pages: Sequence[Ran], question: Question) -> Sifted:
        texts = [await self.excerpt(page, MOST_SIFTED) for page in pages]
        return await asyncio.to_thread(sift, texts, question)

    def _hop(self, sifted: Sifted) -> tuple[Question, Sentence] | None:
        """Where the question only describes someone, and a page names them: the rest of the question, about them."""
        question = self.question
        if not question.is_indirect or self._searcher() is None:
            return None
        if any(question.asked <= sentence.covered for sentence in sifted.sentences):
            return None
        for sentence in sifted.links:
            for name in names_in(sentence.text, lambda word: self.job.model.counter.count(f" {word}") > 1):
                named = frozenset(terms(name))
                if not named & question.names and (sentence.covered or " " in name):
                    left = question.asked - sentence.covered
                    query = " ".join([name, *(word for word in question.query.split() if stems(word) & left)])
                    return replace(question, subject=named, names=named, asked=left, query=query), sentence
        return None

    def _searcher(self) -> Tool | None:
        return next((tool for tool in self.job.tools.values() if tool.role == "search" and tool.untrusted), None)

    async def _second_hop(self, question: Question) -> tuple[list[Ran], Sifted]:
        leads = [lead for lead in await self._search(question.query) if question.is_about(lead.title)]
        pages = await self._open(leads, question, 2)
        return pages, await self._sift(pages, question)

    async def excerpt(self, ran: Ran, room: int) -> str:
        if ran.failure or self.job.model.counter.count(ran.output.text) <= room:
            return ran.output.text
        return (await self.runner.select(ran.output, room)).text.replace(f"\n{GAP}", "")


def _likeliest(leads: list[Lead], question: Question) -> list[Lead]:
    """Those that have the subject's name, the more of it the sooner. The engine's order settles ties."""
    named = [lead for lead in leads if question.is_about(f"{lead.title} {lead.snippet}")] or leads

    def promise(lead: Lead) -> tuple[int, bool]:
        is_its_own_page = set(terms(re.split(r" [-–—|:] ", lead.title)[0])) == question.names
        return question.naming(lead.title) + question.naming(f"{lead.title} {lead.snippet}"), is_its_own_page

    return sorted(named, key=promise, reverse=True)


def _shown(pages: Sequence[Ran], sifted: Sifted) -> dict[int, str]:
    return {
        page.call.seq: sifted.of_page(number, page.output.text.partition("\n")[0]) for number, page in enumerate(pages)
    }
