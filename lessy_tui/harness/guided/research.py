"""Looks a question up: searches in the user's own words, reads the likeliest pages, and keeps a few passages."""

import re
from collections.abc import Sequence
from typing import Any

from lessy_tui.harness.guided.question import Question, names_in, stems
from lessy_tui.harness.job import Job
from lessy_tui.harness.passages import GAP
from lessy_tui.harness.tool import Lead, Tool
from lessy_tui.harness.tool_runner import Ran, ToolRunner, own_call
from lessy_tui.harness.words import terms

PAGES_AT_ONCE = 3
NARROW, BROAD, BRIDGE = 330, 1000, 60  # Tokens of evidence: for one fact, for anything else, for a first hop.
_SENTENCE = re.compile(r"(?<=[.!?])\s+(?=[A-Z“\"])|\n")


class Research:
    def __init__(self, job: Job, runner: ToolRunner, question: Question, room: int) -> None:
        self.job, self.runner, self.question = job, runner, question
        self.room = min(room, NARROW if question.is_narrow else BROAD)
        self._read: set[str] = set()

    async def call(self, calls: Sequence[tuple[str, dict[str, Any]]]) -> list[Ran]:
        self._read |= {str(arguments) for _, arguments in calls}
        accepted = self.runner.accept([own_call(name, arguments) for name, arguments in calls], "guidance")
        return await self.runner.run(accepted) if accepted else []

    async def read(self, tool: Tool, urls: Sequence[str]) -> None:
        pages = await self.call([(tool.spec.name, {"url": url}) for url in urls[:PAGES_AT_ONCE]])
        for page in pages:
            self.runner.store(page, await self.excerpt(page, self.room // len(pages)))

    async def find(self, tool: Tool) -> bool:
        """Whether anything about the subject was found."""
        question = self.question
        searches_web = tool.role == "search" and tool.untrusted
        words = question.query if searches_web and question.query else " ".join(question.text.split())[:300]
        argument = "query" if tool.role == "search" else "name"
        return await self.follow(await self.call([(tool.spec.name, {argument: words})]))

    async def follow(self, found: Sequence[Ran]) -> bool:
        """Store what a search gave, and read on from it."""
        for ran in found:
            leads = [lead for lead in ran.output.leads if lead.tool in self.job.tools]
            if not leads:
                useful = not ran.failure and self.question.is_about(ran.output.text)
                self.runner.store(ran, await self.excerpt(ran, self.room) if useful else "")
                return useful
            self.runner.store(ran, "")
            return await self._read_leads(ran.call.name, leads)
        return False

    async def _read_leads(self, searcher: str, leads: list[Lead]) -> bool:
        question = self.question
        likely = [lead for lead in leads if question.is_about(f"{lead.title} {lead.snippet}")] or leads
        likely.sort(key=lambda lead: -question.naming(lead.title) - question.naming(f"{lead.title} {lead.snippet}"))
        for start in range(0, min(len(likely), 2 * PAGES_AT_ONCE), PAGES_AT_ONCE):
            pages = await self.call([(lead.tool, lead.arguments) for lead in likely[start : start + PAGES_AT_ONCE]])
            usable = [page for page in pages if not page.failure and question.is_about(page.output.text)]
            excerpts = {page.call.seq: await self.excerpt(page, self.room) for page in usable}
            best = max(usable, key=lambda page: self._promise(page, excerpts[page.call.seq]), default=None)
            bridge = self._bridge(excerpts[best.call.seq]) if best else None
            for page in pages:
                if page is not best:
                    self.runner.store(page, page.output.text if page.failure and not best else "")
            if best:
                await self._keep(best, excerpts[best.call.seq], bridge, searcher)
                return True
        return False

    def _promise(self, page: Ran, excerpt: str) -> tuple[int, int]:
        """A page that has the subject's whole name in its title beats a lookalike that has more of the other words."""
        question = self.question
        title, sentences = page.output.text.partition("\n")[0], _SENTENCE.split(excerpt)
        together = max(len(question.asked & stems(sentence)) for sentence in sentences)
        return question.naming(excerpt), 2 * together + len(question.asked & stems(excerpt)) + question.naming(title)

    def _bridge(self, excerpt: str) -> tuple[str, str] | None:
        """The sentence that names the one whom the question only describes, and that name."""
        question = self.question
        if not question.is_indirect or question.asked <= stems(excerpt):
            return None
        best: tuple[int, str, str] = (0, "", "")
        for sentence in _SENTENCE.split(excerpt)[1:]:
            matched = len(question.asked & stems(sentence))
            for name in names_in(sentence, lambda word: self.job.model.counter.count(f" {word}") > 1):
                if matched > best[0] and " " in name and not question.names.intersection(terms(name)):
                    best = matched, sentence, name
        return (best[1], best[2]) if best[0] else None

    async def _keep(self, page: Ran, excerpt: str, bridge: tuple[str, str] | None, searcher: str) -> None:
        if bridge is None or re.match(r"\W*(?:who|whom)\b", self.question.text, re.IGNORECASE):
            self.runner.store(page, excerpt)
            return
        sentence, name = bridge
        left = self.question.asked - stems(sentence)
        wanted = " ".join(word for word in self.question.query.split() if stems(word) & left)
        second = None
        for search in await self.call([(searcher, {"query": f"{name} {wanted}"})]):
            self.runner.store(search, "")
            leads = [
                lead for lead in search.output.leads if name in lead.title and str(lead.arguments) not in self._read
            ]
            for second in await self.call([(lead.tool, lead.arguments) for lead in leads[:1]]):
                second.output.focus = f"{name} {wanted}"
        title = excerpt.partition("\n")[0]
        self.runner.store(page, f"{title}\n{sentence}" if second and not second.failure else excerpt)
        if second:
            self.runner.store(second, "" if second.failure else await self.excerpt(second, self.room - BRIDGE))

    async def excerpt(self, ran: Ran, room: int) -> str:
        if ran.failure or self.job.model.counter.count(ran.output.text) <= room:
            return ran.output.text
        return (await self.runner.select(ran.output, room)).text.replace(f"\n{GAP}", "")
