"""A guided turn. Lessy takes the steps that follow from the request, and asks the model one small thing at a time."""

import re
from dataclasses import replace

from lessy_tui.harness.guided import cues, fitting
from lessy_tui.harness.guided.answering import Answering
from lessy_tui.harness.guided.calling import Calling
from lessy_tui.harness.guided.names import stems
from lessy_tui.harness.guided.question import Question, rare_by, read_question
from lessy_tui.harness.guided.refrains import refrains
from lessy_tui.harness.guided.research import Research, main_argument
from lessy_tui.harness.job import Ask
from lessy_tui.harness.judge import Ruling
from lessy_tui.harness.links import find_urls
from lessy_tui.harness.standing import SHORT_MESSAGE, standing_lines
from lessy_tui.harness.tool import Tool
from lessy_tui.harness.turn import TurnLoop

MOST_RULES = 4


class GuidedLoop(TurnLoop):
    def next_ask(self) -> Ask:
        return Ask("final", "lean")

    async def work(self) -> Ruling:
        job = self.job
        await job.model.counter.prepare(job.model.backend, job.model.name)
        typed = [turn.user.text for turn, _ in job.session.history.visible(job.turn.user) if turn.user.kind == "typed"]
        rules = self._rules(typed)
        question, urls = self._read_request(" ".join(rules))
        if job.turn.user.kind == "query" and not job.turn.user.part:  # A module's orders, not a question.
            question = replace(question, is_narrow=False, is_inquiry=False)
        self.research = Research(job, self.runner, question, self.budget.room_for_results(self.next_ask())[1])
        self.calling = Calling(self.research, self.ask)
        looked = job.turn.user.kind != "continue" and await self._take_steps(urls)
        answering = Answering(self.research, self.ask)
        if self.calling.table:
            return await answering.table_talk(self.calling.table)
        is_a_reply = job.turn.user.kind == "typed" and not job.turn.user.part
        orders = [text for text in [*typed, job.request] if is_a_reply and len(text) <= SHORT_MESSAGE]
        return await answering.answer(rules, looked, refrains(orders))

    def _rules(self, typed: list[str]) -> list[str]:
        """The user's standing orders, and what they said on this matter. A small model forgets what is far back."""
        job, asked = self.job, stems(self.job.request[:2000])
        question = read_question(job.request, rare_by(job.model.counter.count))
        matter = question.matter if question.is_inquiry else frozenset()
        found = []
        for text in typed:
            if lines := standing_lines(text):
                found += [line for line in lines if stems(line) & asked or cues.EVERY_TIME.search(line)]
            elif len(text) <= SHORT_MESSAGE and 2 * len(stems(text) & matter) > len(matter) and _tells(text):
                found.append(text)
        return list(dict.fromkeys(found))[-MOST_RULES:]

    def _read_request(self, rules: str) -> tuple[Question, list[str]]:
        """The question and the addresses to read. "When was it built?" takes them from the lookup before it."""
        job, is_rare = self.job, rare_by(self.job.model.counter.count)
        question, urls = read_question(job.request, is_rare, rules), find_urls(job.turn.user.text)
        if urls or question.subject.name:
            return question, urls
        refers_back = cues.REFERS_BACK.search(question.text)
        if job.turn.user.part:  # A small model drops the subject as it splits a question.
            whole = read_question(job.session.history.steps[-1].input, is_rare)
            if whole.subject.name and (whole.is_narrow or refers_back):
                return read_question(f"It is {whole.subject.name}. {job.request}", is_rare), urls
        if not (question.is_narrow and refers_back):
            return question, urls
        for turn, sight in list(job.session.history.visible(job.turn.user))[:-4:-1]:
            if sight != "scratch" or not any(result.sources for result in turn.results):
                break
            name, urls = read_question(turn.user.text, is_rare).subject.name, find_urls(turn.user.text)
            if name or urls:
                return read_question(f"It is {name}. {job.request}" if name else job.request, is_rare), urls
        return question, []

    async def _take_steps(self, urls: list[str]) -> bool:
        """Whether a source was consulted."""
        job, question = self.job, self.research.question
        if planned := self._planned():
            for tool in planned:
                if not any(exchange.call.name == tool.spec.name for exchange in job.turn.exchanges):
                    await self._take_planned(tool, urls)
            return any(tool.role != "act" for tool in planned)
        readers = [tool for tool in job.tools.values() if tool.role == "read"]
        if urls and readers:
            await self.research.read(sorted(readers, key=lambda tool: -fitting.mentions(tool.spec, job.request)), urls)
            return True
        if await self.calling.act(*self.calling.fitting_tools()):
            return False
        finders = [tool for tool in job.tools.values() if tool.role in ("search", "lookup") and _takes_words(tool)]
        finders.sort(key=lambda tool: -fitting.mentions(tool.spec, job.request))
        own_shelf = not any(tool.untrusted for tool in finders)  # The module exists to consult these.
        if not finders or not (question.wants_lookup or (own_shelf and question.is_inquiry)):
            return bool(job.turn.gathered)
        for tool in finders:
            if await self.research.find(tool):
                break
        return True

    def _planned(self) -> list[Tool]:
        """The module's `steps`, or else the first tool that the request itself names."""
        job = self.job
        named = [name for name in re.findall(r"\w*[_\d]\w*", job.turn.user.text) if name in job.tools]
        return [job.tools[name] for name in job.steps or named[:1]]

    async def _take_planned(self, tool: Tool, urls: list[str]) -> None:
        user = self.job.turn.user
        if tool.role == "read":
            await self.research.read([tool], urls or find_urls(self.job.module.system_prompt))
        elif tool.role == "search" and (user.kind == "typed" or user.input):
            await self.research.find(tool)
        elif tool.role == "act":
            await self.calling.act([tool], forced=True)
        else:
            await self.calling.look_for_something(tool)


def _tells(message: str) -> bool:
    opening = re.split(r"[,.;] ", message)[0]  # "The code is 4471, I'll need it later."
    is_a_request = "?" in message or cues.ASKS.search(opening) or cues.OWN_WORK.search(opening)
    return bool(cues.TELLS.search(opening)) and not is_a_request


def _takes_words(tool: Tool) -> bool:
    return main_argument(tool) in tool.spec.parameters.get("properties", {})
