"""A guided model's answer: asked for with the evidence alone, and checked against it."""

import asyncio
import re
from collections.abc import Sequence

from lessy_tui.harness import context
from lessy_tui.harness.backend import BackendError
from lessy_tui.harness.events import Answer, Notice
from lessy_tui.harness.guided import cues, grounding
from lessy_tui.harness.guided.calling import AskModel
from lessy_tui.harness.guided.names import stems
from lessy_tui.harness.guided.refrains import Refrain
from lessy_tui.harness.guided.research import Research
from lessy_tui.harness.guided.scoring import new_names
from lessy_tui.harness.guided.sifting import PLAUSIBLE, STRONG, SURE
from lessy_tui.harness.job import Ask
from lessy_tui.harness.judge import Ruling
from lessy_tui.harness.links import find_urls
from lessy_tui.harness.quotes import occurs
from lessy_tui.harness.sentences import sentences
from lessy_tui.harness.words import rank

LONGEST_REMARK = 40  # Tokens.
EARLIER_TABLES = 20
_REPORTS_PLAY = re.compile(r'(?i)[\d♠♥♦♣"•]|\b(?:hidden|dealt|drew|bust\w*|w[io]ns?|los[et]s?|push|tie|blackjack)\b')


class Answering:
    def __init__(self, research: Research, ask: AskModel) -> None:
        self.job, self.research, self._ask = research.job, research, ask

    async def answer(self, rules: Sequence[str], looked: bool, refrains: Sequence[Refrain]) -> Ruling:
        """`looked` is whether a source was consulted."""
        lead_in = self._lead_in() if looked else ""
        has_sifted = self.research.sifts and lead_in in (context.FROM_TEXT, context.FROM_TEXT_IF_THERE)
        is_checked = has_sifted or lead_in == context.NOTHING_FOUND
        quotation = None if is_checked else self._quotation()
        lead_in = context.QUOTE_THIS.format(*quotation) if quotation else lead_in
        closing = "\n".join(filter(None, [lead_in, *rules]))
        told = "" if looked else self._told(rules)
        is_held = bool(is_checked or told or any(each.opens for each in refrains))
        ask = Ask("final", "lean", closing=closing, held=is_held)
        ruling = await self._ask(ask, self.job.module.max_retries)
        if ruling.kind != "answer":
            return ruling
        if quotation and not all(occurs(part, ruling.text) for part in quotation):
            ruling.text += context.QUOTATION.format(*quotation)
        ruling = self._checked(ruling, " ".join(rules)) if is_checked else ruling
        if told and not grounding.adds_to(self.job.request.replace(told[:-1], ""), ruling.text, told, "name"):
            self.job.session.store(Notice("Lessy set the model's reply aside, since it left out what you said."))
            ruling = Ruling("answer", context.TOLD.format(told))
        for refrain in refrains:
            ruling.text = refrain.kept_in(ruling.text)
        return ruling

    async def table_talk(self, table: str) -> Ruling:
        """Small models misreport cards, so the tool's own words stand, and the model only adds a remark."""
        ask = Ask("final", "lean", closing=context.REMARK, held=True, max_tokens=LONGEST_REMARK)
        try:
            ruling = await self._ask(ask, 0)
        except (asyncio.CancelledError, BackendError):  # The cards are dealt, so the player must see them.
            self.job.session.store(Answer(self.job.module.name, table))
            raise
        history = self.job.session.history
        earlier = [turn.answer.text for turn, _ in history.visible(self.job.turn.user) if turn.answer]
        seen = stems(" ".join([self.job.request, table, *earlier[-EARLIER_TABLES:]]))
        remarks = [text for text in sentences(ruling.text) if _is_banter(text, seen)]
        return Ruling("answer", "\n\n".join([table, *remarks[-1:]]))

    def _told(self, rules: Sequence[str]) -> str:
        """The user's own words, where they give the name that is asked for."""
        question = self.research.question
        if question.stated or not question.is_answered:
            return question.stated
        asks_for_a_name = question.wants in ("person", "name") or cues.OWN_AFFAIR.search(question.asking)
        lines = [line for line in rules if question.matter <= stems(line) and not cues.EVERY_TIME.search(line)]
        return lines[-1] if asks_for_a_name and lines and new_names(lines[-1], question) else ""

    def _quotation(self) -> tuple[str, str] | None:
        """Small models make quotations up, so when one is asked for, Lessy picks it from what the library gave."""
        if not re.search(r"(?i)\bquot", self.job.turn.user.text + self.job.module.system_prompt):
            return None
        for exchange in self.job.turn.exchanges:
            if exchange.result and exchange.result.seen and exchange.call.name == "local_document_search":
                return _best_quotation(exchange.result.text, exchange.call.arguments["query"])
        return None

    def _lead_in(self) -> str:
        results = self.job.turn.results
        has_evidence = any(result.ok and result.seen for result in results)
        if not self.research.question.is_inquiry:
            return context.WORK_FROM_TEXT if has_evidence else ""  # Or an order to read is met with "I cannot".
        if has_evidence:
            is_unsure = self.research.sifts and not self.research.sifted.is_sure
            return context.FROM_TEXT_IF_THERE if is_unsure else context.FROM_TEXT
        could_not_search = not any(result.ok for result in results) and not find_urls(self.job.request)
        return context.COULD_NOT_LOOK if could_not_search else context.NOTHING_FOUND

    def _checked(self, ruling: Ruling, rules: str) -> Ruling:
        """An answer that its sources do not bear out gives way to their own words, or to saying that there are none."""
        job, sifted, question, reply = self.job, self.research.sifted, self.research.question, ruling.text
        evidence = "\n".join(result.seen for result in job.turn.results if result.ok)
        asked = f"{job.request} {question.subject.name}"
        made_up = grounding.invented(
            reply, evidence, " ".join([asked, rules, context.PERSONA, job.module.system_prompt])
        )
        declines = grounding.declines(reply) and not grounding.declines(evidence)
        used = [each for each in sifted.best if grounding.adds_to(asked, reply, each.text, question.wants)]
        used = [each for each in used if each.fit > 0.5 and not declines]
        # With none of the question's words, a count needs what it counts, unless a count is surely what is wanted.
        is_lenient = sifted.is_in_its_words or (sifted.is_sure and question.wants in ("year", "number"))
        is_borne_out = any(
            each.score >= PLAUSIBLE
            and (is_lenient or not grounding.relabels(reply, each.text))
            and (sifted.is_sure or question.counted <= each.covered)
            for each in used
        )
        closest = used or [each for each in sifted.best if each.score >= SURE]
        if not made_up and (is_borne_out or self.research.shows_a_passage or (declines and not closest)):
            return ruling
        if made_up:
            fault = f"no source has {', '.join(made_up[:3])}"
        else:
            fault = "it left out what the source says" if closest and not used else "no source says so"
        job.session.store(Notice(f"Lessy set the model's reply aside, since {fault}."))
        # A model that declines, or has a figure of its own, is a sign that a match by meaning is only near.
        is_undisputed = sifted.is_sure and sifted.score >= STRONG and not (declines or re.search(r"\d", reply))
        if (sifted.is_in_its_words or is_undisputed) and not self.research.shows_a_passage:
            return Ruling("answer", context.QUOTED.format(sifted.best[0].text))
        return Ruling("answer", context.CLOSEST.format(closest[0].text) if closest else context.NOT_FOUND)


def _is_banter(sentence: str, seen: set[str]) -> bool:
    """A whole sentence that neither reports the game nor is mostly words that are already in view."""
    own = stems(sentence)
    return sentence[-1] in ".!?" and not _REPORTS_PLAY.search(sentence) and 2 * len(own - seen) > len(own)


def _best_quotation(passages: str, query: str) -> tuple[str, str] | None:
    """A whole sentence that can stand alone, from the library's passages, and its citation."""
    found = [
        (sentence, citation)
        for citation, text in re.findall(r"(?ms)^## ([^\n]+) \(id \d+\)\n(.*?)(?=^## |\Z)", passages)
        for sentence in sentences(text)
        if 8 <= len(sentence.split()) <= 40 and re.fullmatch(r'[A-Z][^"“”]*[.!?]', sentence)
    ]
    ranked = rank([sentence for sentence, _ in found], query)
    return found[ranked[0][0] if ranked else 0] if found else None
