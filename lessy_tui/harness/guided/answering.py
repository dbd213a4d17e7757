"""A guided model's answer: asked for with the evidence alone, and checked against it."""

import asyncio
import re
from collections.abc import Sequence

from lessy_tui.harness import context
from lessy_tui.harness.backend import BackendError
from lessy_tui.harness.events import Answer, Notice
from lessy_tui.harness.guided import grounding
from lessy_tui.harness.guided.calling import AskModel
from lessy_tui.harness.guided.question import stems
from lessy_tui.harness.guided.research import Research
from lessy_tui.harness.guided.sifting import best_quotation
from lessy_tui.harness.job import Ask
from lessy_tui.harness.judge import Ruling
from lessy_tui.harness.links import find_urls
from lessy_tui.harness.quotes import occurs

LONGEST_REMARK = 40  # Tokens.


class Answering:
    def __init__(self, research: Research, ask: AskModel) -> None:
        self.job, self.research, self._ask = research.job, research, ask

    async def answer(self, rules: Sequence[str], looked: bool) -> Ruling:
        """`looked` is whether a source was consulted."""
        lead_in = self._lead_in() if looked and self.research.question.is_inquiry else ""
        has_sifted = self.research.sifts and lead_in not in ("", context.COULD_NOT_LOOK)
        is_checked = has_sifted or lead_in == context.NOTHING_FOUND
        quotation = None if is_checked else self._quotation()
        lead_in = context.QUOTE_THIS.format(*quotation) if quotation else lead_in
        closing = "\n".join(filter(None, [lead_in, *rules]))
        ruling = await self._ask(Ask("final", "lean", closing=closing, held=is_checked), self.job.module.max_retries)
        if quotation and ruling.kind == "answer" and not all(occurs(part, ruling.text) for part in quotation):
            ruling.text += context.QUOTATION.format(*quotation)
        return self._checked(ruling, " ".join(rules)) if is_checked and ruling.kind == "answer" else ruling

    async def table_talk(self, table: str) -> Ruling:
        """Small models misreport cards, so the tool's own words stand, and the model only adds a remark."""
        ask = Ask("final", "lean", closing=context.REMARK, held=True, max_tokens=LONGEST_REMARK)
        try:
            ruling = await self._ask(ask, 0)
        except (asyncio.CancelledError, BackendError):  # The cards are dealt, so the player must see them.
            self.job.session.store(Answer(self.job.module.name, table))
            raise
        sentences = re.findall(r"[^.!?\n]+[.!?]", ruling.text)
        remark = next((text for text in reversed(sentences) if not re.search(r'[\d♠♥♦♣"]|(?i:hidden)', text)), "")
        echoes = stems(remark) <= stems(f"{self.job.request} {table}")
        return Ruling("answer", f"{table}\n\n{'' if echoes else remark.strip()}".strip())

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
