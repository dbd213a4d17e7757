"""Looks a question up: searches in the user's own words, reads the likeliest pages, and keeps little of them."""

import re
from collections.abc import Sequence
from typing import Any

from lessy_tui.harness.guided import cues
from lessy_tui.harness.guided.detours import detour_of
from lessy_tui.harness.guided.meaning import Meaning
from lessy_tui.harness.guided.names import stems
from lessy_tui.harness.guided.question import Question
from lessy_tui.harness.guided.scoring import Candidate
from lessy_tui.harness.guided.sifting import STRONG, Sifted, shown, sift
from lessy_tui.harness.guided.statements import title_of
from lessy_tui.harness.job import Job
from lessy_tui.harness.passages import GAP
from lessy_tui.harness.tool import Lead, Tool
from lessy_tui.harness.tool_runner import Ran, ToolRunner, own_call
from lessy_tui.harness.words import terms

PAGES_AT_ONCE = 3
MOST_EVIDENCE = 900  # Tokens, where the question is not for one fact.
MOST_SIFTED = 50_000  # Tokens of one page.


def main_argument(tool: Tool) -> str:
    return "query" if tool.role == "search" else "name"


class Research:
    def __init__(self, job: Job, runner: ToolRunner, question: Question, room: int) -> None:
        self.job, self.runner, self.question = job, runner, question
        self.room = min(room, MOST_EVIDENCE)
        self.sifted = Sifted()
        self.shows_a_passage = False  # The answer may be anywhere in it.
        self._meaning = Meaning(job.model.backend, job.config.embedding_model)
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
                break
        # An item of a feed or an index may leave the rest to its own page.
        if (listed := self.sifted).link and not listed.is_sure and (page_reader := _for_pages(readers)):
            await self._keep(await self.call([(page_reader.spec.name, {"url": listed.link})]))
            self.sifted = max(listed, self.sifted, key=lambda sifted: sifted.score)

    async def find(self, tool: Tool) -> bool:
        """Whether anything about the subject was found."""
        question = self.question
        searches_web = tool.role == "search" and tool.untrusted
        typed = " ".join(cues.OWN_SHELF.sub(" ", question.text).split())[:300] or question.text
        words = question.query if searches_web and question.query else typed
        return await self.follow(await self.call([(tool.spec.name, {main_argument(tool): words})]))

    async def follow(self, found: Sequence[Ran]) -> bool:
        """Store what a search gave, and read on from it."""
        leads = [lead for ran in found for lead in ran.output.leads if lead.tool in self.job.tools]
        if not leads:
            for ran in found:
                if self.job.tools[ran.call.name].role == "search" and not (ran.output.leads or ran.output.sources):
                    self.runner.store(ran, "")  # It found nothing, and saying so is no evidence.
                    return False
            # A module's orders want whatever is nearest, whether or not it has the names that the user made up.
            return await self._keep(found, only_about=self.question.is_inquiry)
        for ran in found:
            self._store_leads(ran)
        question = self.question
        pages = await self._open(leads, question, PAGES_AT_ONCE)
        usable = self._usable(pages, only_about=True)
        if not usable or (self.sifts and (await self._sift(usable, question)).score < STRONG):
            # The question's other words may have crowded the subject's own page out of the results.
            leads += await self._search(question.subject.name) if question.subject.name else []
            pages += await self._open(leads, question, PAGES_AT_ONCE)
        return await self._keep(pages, only_about=True)

    async def _search(self, query: str) -> list[Lead]:
        searchers = [name for name, tool in self.job.tools.items() if tool.role == "search" and tool.untrusted]
        searches = await self.call([(name, {"query": query}) for name in searchers[:1]])
        for search in searches:
            self._store_leads(search)
        return [lead for search in searches for lead in search.output.leads if lead.tool in self.job.tools]

    def _store_leads(self, search: Ran) -> None:
        """A search lists only its first hits. The rest go on record too, or they would pass for composed addresses."""
        for lead in search.output.leads:
            if (url := lead.arguments.get("url", "")) not in search.output.text:
                search.output.text += f"\n- {lead.title} <{url}>"
        self.runner.store(search, "")

    async def _open(self, leads: list[Lead], question: Question, most: int) -> list[Ran]:
        """The likeliest of the leads that are still unread."""
        read = [exchange.call.arguments for exchange in self.job.turn.exchanges]
        unread = {str(lead.arguments): lead for lead in _likeliest(leads, question) if lead.arguments not in read}
        return await self.call([(lead.tool, lead.arguments) for lead in list(unread.values())[:most]])

    def _usable(self, pages: Sequence[Ran], only_about: bool) -> list[Ran]:
        return [
            page
            for page in pages
            if not page.failure and (not only_about or self.question.subject.is_in(page.output.text))
        ]

    async def _keep(self, pages: Sequence[Ran], only_about: bool = False) -> bool:
        """Store `pages`, each with the part that the model is to see. Whether there is any."""
        usable = self._usable(pages, only_about)
        more: list[Ran] = []
        if self.sifts:
            parts, more = await self._settle(usable)
        else:
            usable = usable[:2] if only_about else usable
            parts = {page.call.seq: await self.excerpt(page, self.room // len(usable)) for page in usable}
        for page in [*pages, *more]:
            self.runner.store(page, parts.get(page.call.seq, ""))
        return any(parts.values())

    async def _settle(self, pages: list[Ran]) -> tuple[dict[int, str], list[Ran]]:
        """What to show of each page, by its call, and the further pages that it took."""
        self.sifted = sifted = await self._sift(pages, self.question)
        parts, opened = _shown(pages, sifted.best, self.question), list[Ran]()
        if pages and pages[0].output.text.startswith("## ") and not (sifted.is_plain or self.question.wants):
            # What happens in a book is seldom in one sentence, and the library's own ranking knows best.
            self.shows_a_passage, seq = True, pages[0].call.seq
            first = pages[0].output.text.partition("\n\n## ")[0]
            return {seq: f"{first}\n\n{parts[seq]}".strip()}, opened
        if sifted.is_plain or not (detour := detour_of(self.question)):
            return parts, opened
        for link in (await self._sift(pages, detour.first)).best[:2]:
            if not (onward := detour.onward(link)):
                break
            leads = [
                lead
                for lead in await self._search(onward.query)
                if onward.subject.is_in(f"{lead.title} {lead.snippet}")
            ]
            opened += await self._open(leads, onward, PAGES_AT_ONCE)
            about = [page for page in [*pages, *opened] if not page.failure and onward.subject.is_in(page.output.text)]
            further = await self._sift(about, onward, but=link.statement.text)
            is_only_the_link = not sifted.best or sifted.best[0].statement.text == link.statement.text
            is_better = further.is_sure and further.score > sifted.score
            if is_better or (is_only_the_link and (further.is_sure or self.question.wants in ("name", "year"))):
                parts = _shown(pages, [link], self.question)
                for seq, text in _shown(about, further.best, onward).items():
                    parts[seq] = f"{parts.get(seq, '')}\n{text}".strip()
                self.question, self.sifted = onward, further
                break
        return parts, opened

    async def _sift(self, pages: Sequence[Ran], question: Question, but: str = "") -> Sifted:
        texts = [await self.excerpt(page, MOST_SIFTED) for page in pages]
        return await sift([text.replace(but, "") for text in texts], question, self._meaning)

    async def excerpt(self, ran: Ran, room: int) -> str:
        if ran.failure or self.job.model.counter.count(ran.output.text) <= room:
            return ran.output.text
        return (await self.runner.select(ran.output, room)).text.replace(f"\n{GAP}", "")


def _for_pages(readers: Sequence[Tool]) -> Tool | None:
    return next((tool for tool in readers if "page" in tool.spec.description), None)


def _likeliest(leads: list[Lead], question: Question) -> list[Lead]:
    """Those that have the subject's name, the more of it the sooner. The engine's order settles ties."""
    named = [lead for lead in leads if question.subject.is_in(f"{lead.title} {lead.snippet}")] or leads

    def promise(lead: Lead) -> tuple[int, bool, bool]:
        is_its_own_page = set(terms(re.split(r" [-–—|(]|[:,] ", lead.title)[0])) == question.subject.terms
        text, naming = f"{lead.title} {lead.snippet}", question.subject.naming
        return naming(lead.title) + naming(text), is_its_own_page, question.asked <= stems(text)

    return sorted(named, key=promise, reverse=True)


def _shown(pages: Sequence[Ran], best: Sequence[Candidate], question: Question) -> dict[int, str]:
    return {
        page.call.seq: shown(
            [each for each in best if each.statement.page == number], title_of(page.output.text), question
        )
        for number, page in enumerate(pages)
    }
