"""A guided turn. Lessy takes the steps that follow from the request, and asks the model one small thing at a time."""

import re
from dataclasses import replace

from lessy_tui.harness import context
from lessy_tui.harness.constraint import ANSWER, call_schema
from lessy_tui.harness.events import Notice
from lessy_tui.harness.guided import fitting, grounding
from lessy_tui.harness.guided.question import Question, read_question, stems
from lessy_tui.harness.guided.research import Research
from lessy_tui.harness.guided.sifting import best_quotation
from lessy_tui.harness.job import Ask
from lessy_tui.harness.judge import Ruling
from lessy_tui.harness.links import find_urls
from lessy_tui.harness.quotes import occurs
from lessy_tui.harness.standing import standing_lines
from lessy_tui.harness.tool import Tool
from lessy_tui.harness.tool_runner import Ran
from lessy_tui.harness.turn import TurnLoop

MOST_ACTS = 3
LONGEST_CALL = 300  # Tokens.
LONGEST_REMARK = 40
MOST_RULES = 4
_REFERS_BACK = re.compile(r"\b(?:it|its|they|their|he|his|she|her|there)\b", re.IGNORECASE)


class GuidedLoop(TurnLoop):
    _table = ""

    def next_ask(self) -> Ask:
        return Ask("final", "lean")

    async def work(self) -> Ruling:
        job = self.job
        await job.model.counter.prepare(job.model.backend, job.model.name)
        rules = self._rules()
        question, urls = self._read_request(" ".join(rules))
        if job.turn.user.kind == "query" and not job.turn.user.part:  # A module's orders, not a question.
            question = replace(question, is_narrow=False, is_inquiry=False)
        self.research = Research(job, self.runner, question, self.budget.room_for_results(self.next_ask())[1])
        looked = job.turn.user.kind != "continue" and await self._take_steps(urls)
        if self._table:
            return await self._table_talk()
        lead_in = self._lead_in() if looked and question.is_inquiry else ""
        is_checked = lead_in == context.NOTHING_FOUND or (
            self.research.sifts and lead_in not in ("", context.COULD_NOT_LOOK)
        )
        quotation = None if is_checked else self._quotation()
        lead_in = context.QUOTE_THIS.format(*quotation) if quotation else lead_in
        closing = "\n".join(filter(None, [context.rules_in_force(rules), lead_in]))
        ruling = await self.ask(Ask("final", "lean", closing=closing, held=is_checked), job.module.max_retries)
        if quotation and ruling.kind == "answer" and not all(occurs(part, ruling.text) for part in quotation):
            ruling.text += context.QUOTATION.format(*quotation)
        return self._checked(ruling, " ".join(rules)) if is_checked and ruling.kind == "answer" else ruling

    async def _table_talk(self) -> Ruling:
        """Small models misreport cards, so the tool's own words stand, and the model only adds a remark."""
        ruling = await self.ask(Ask("final", "lean", closing=context.REMARK, held=True, max_tokens=LONGEST_REMARK), 0)
        sentences = re.findall(r"[^.!?\n]+[.!?]", ruling.text)
        remark = next((text for text in reversed(sentences) if not re.search(r"[\d♠♥♦♣]|(?i:hidden)", text)), "")
        echoes = stems(remark) <= stems(self.job.request)
        return Ruling("answer", f"{self._table}\n\n{'' if echoes else remark.strip()}".strip())

    def _read_request(self, rules: str) -> tuple[Question, list[str]]:
        """The question and the addresses to read. "When was it built?" takes them from the lookup before it."""
        job, count = self.job, self.job.model.counter.count
        question, urls = read_question(job.request, count, rules), find_urls(job.turn.user.text)
        if urls or question.name or not question.is_narrow or not _REFERS_BACK.search(question.text):
            return question, urls
        for turn, sight in list(job.session.history.visible(job.turn.user))[:-4:-1]:
            if sight != "scratch" or not any(result.sources for result in turn.results):
                break
            name, urls = read_question(turn.user.text, count).name, find_urls(turn.user.text)
            if name or urls:
                return read_question(f"It is {name}. {job.request}" if name else job.request, count), urls
        return question, []

    def _quotation(self) -> tuple[str, str] | None:
        """Small models make quotations up, so when one is asked for, Lessy picks it from what the library gave."""
        if not re.search(r"(?i)\bquot", self.job.turn.user.text + self.job.module.system_prompt):
            return None
        for exchange in self.job.turn.exchanges:
            if exchange.result and exchange.result.seen and exchange.call.name == "local_document_search":
                return best_quotation(exchange.result.text, exchange.call.arguments["query"])
        return None

    def _lead_in(self) -> str:
        results = self.job.turn.results
        if any(result.ok and result.seen for result in results):
            return (
                context.FROM_TEXT_IF_THERE if self.research.sifts and not self.research.is_sure else context.FROM_TEXT
            )
        could_not_search = not any(result.ok for result in results) and not find_urls(self.job.request)
        return context.COULD_NOT_LOOK if could_not_search else context.NOTHING_FOUND

    def _checked(self, ruling: Ruling, rules: str) -> Ruling:
        """An answer that its sources do not bear out gives way to their own words, or to saying that there are none."""
        job, research = self.job, self.research
        evidence = "\n".join(result.seen for result in job.turn.results if result.ok)
        given = " ".join([job.request, evidence, rules, context.PERSONA, job.module.system_prompt])
        takes_from_it = grounding.adds_to(job.request, ruling.text, evidence, research.question.wants)
        made_up = grounding.invented(ruling.text, given)
        # Where no sentence is sure to answer, a reply that has some of the evidence is better than none.
        if made_up and (research.is_sure or not (evidence.strip() and takes_from_it and research.question.wants)):
            fault = f"no source has {', '.join(made_up[:3])}"
        elif research.is_sure and not takes_from_it:
            fault = "it left out what the source says"
        elif not evidence.strip() and not grounding.declines(ruling.text):
            fault = "no source was found for it"
        else:
            return ruling
        job.session.store(Notice(f"Lessy set the model's reply aside, since {fault}."))
        return Ruling("answer", context.QUOTED.format(research.conclusion) if research.is_sure else context.NOT_FOUND)

    def _rules(self) -> list[str]:
        """The user's standing orders that bear on this request. A small model forgets those that are far back."""
        job, asked = self.job, stems(self.job.request[:2000])
        typed = [turn.user.text for turn, _ in job.session.history.visible(job.turn.user) if turn.user.kind == "typed"]
        lines = dict.fromkeys(line for text in typed for line in standing_lines(text))
        general = re.compile(r"\b(?:always|never|every|each|from now on)\b", re.IGNORECASE)
        return [line for line in lines if stems(line) & asked or general.search(line)][-MOST_RULES:]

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
        if await self._act(*self._fitting_tools()):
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
            await self._act([tool], forced=True)
        else:
            self.research.question = replace(self.research.question, subject=frozenset(), is_indirect=False)
            await self.research.follow(await self._model_call([tool], forced=True))

    def _fitting_tools(self) -> tuple[list[Tool], bool]:
        """The tools that the request plainly wants, or else those that the module is about."""
        job = self.job
        acts = [tool for tool in job.tools.values() if tool.role == "act"]
        scores = {tool.spec.name: fitting.fit(tool.spec, job.request[:2000]) for tool in acts}
        best = max(scores.values(), default=0)
        if best >= fitting.FITS and (len(acts) == len(job.tools) or not self.research.question.wants_lookup):
            return [tool for tool in acts if scores[tool.spec.name] >= max(fitting.FITS, best * 0.6)], True
        manual = job.module.system_prompt + job.module.query
        named = [tool for tool in acts if tool.spec.name in manual]
        return named if len(acts) == len(job.tools) or len(named) == len(acts) else [], False

    async def _act(self, tools: list[Tool], forced: bool) -> bool:
        """Whether a tool ran. A typed request gets one call; a module's query may spell out a few."""
        job, ran = self.job, False
        plain_call = fitting.opening_move if job.turn.user.kind == "query" else fitting.spelled_out
        for _ in range(MOST_ACTS if job.turn.user.kind == "query" else 1):
            spelled = [(tool.spec.name, args) for tool in tools if (args := plain_call(tool.spec, job.request))]
            done = await self.research.call(spelled[:1]) if spelled else await self._model_call(tools, forced)
            for each in done:
                self.runner.store(each, await self.research.excerpt(each, self.research.room))
                self._table = each.output.public
            ran = ran or bool(done)
            if spelled or not done or done[-1].output.secret:  # Once cards are dealt it is the player's turn.
                break
            forced = False
        return ran

    async def _model_call(self, tools: list[Tool], forced: bool) -> list[Ran]:
        """The model fills in one call under a schema. A call that this turn has already made is not made again."""
        job = self.job
        if not tools:
            return []
        made = [exchange.call for exchange in job.turn.exchanges]
        specs = (*(fitting.unused(tool.spec, made) for tool in tools), *([] if forced else [ANSWER]))
        copies = job.turn.user.kind == "typed" or tools[0].role == "act"
        ask = Ask(
            "choose", "lean", specs, call_schema(specs), context.choose_call(specs, copies), max_tokens=LONGEST_CALL
        )
        ruling = await self.ask(ask, retries=0)
        told = " ".join([job.turn.user.text, *(result.seen for result in job.turn.results)])
        calls = []
        for call in ruling.calls[:1] if ruling.kind == "calls" else ():
            kept = fitting.grounded(job.tools[call.name].spec, call.arguments, told)
            dropped = ", ".join(name for name in call.arguments if name not in kept)
            repair = {"arguments": kept, "verdict": "repaired", "reason": f"dropped {dropped}, which nobody asked for"}
            calls.append(replace(call, **repair) if dropped else call)
        accepted = self.runner.accept(calls)
        return await self.runner.run(accepted) if accepted else []


def _takes_words(tool: Tool) -> bool:
    return ("query" if tool.role == "search" else "name") in tool.spec.parameters.get("properties", {})
