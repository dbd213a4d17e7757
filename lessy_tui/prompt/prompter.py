"""Gives the loop each prompt, and each tool result, at a size that fits."""

import asyncio
from collections.abc import Sequence

from lessy_tui.core.ask import Ask, Prompt
from lessy_tui.core.generation import Generator
from lessy_tui.core.run import Run
from lessy_tui.core.tool import ToolOutput
from lessy_tui.prompt import assembly
from lessy_tui.prompt.budget import SMALLEST_RESULT, Budget
from lessy_tui.prompt.compaction import Compactor
from lessy_tui.retrieval import passages

CUT_IN_A_THREAD = 50_000  # Characters.


class BudgetedPrompter:
    def __init__(self, run: Run, generator: Generator) -> None:
        self.run = run
        self.budget = Budget(run)
        self.compactor = Compactor(self.budget, generator)

    async def fit(self, ask: Ask) -> Prompt:
        run, budget = self.run, self.budget
        prompt = budget.count(ask)
        if await run.model.counter.refine(prompt.request):
            prompt = budget.count(ask)
        if prompt.usage.total <= budget.limit or ask.messages:
            return prompt
        if ask.is_aside and prompt.usage.total + (ask.max_tokens or budget.reserve) <= run.model.window:
            return prompt  # Its short reply needs less room than is kept for an answer.
        floor = budget.floor(ask)
        if floor > budget.limit and not (run.turn.results or run.reference):
            raise budget.refusal(floor - budget.limit)  # Before anything is dropped for its sake.
        await self.compactor.compact(prompt.usage.total, max(0, budget.limit - floor))
        if budget.count(ask).usage.total > budget.limit:
            budget.squeeze(ask)
        return budget.count(ask)

    def shrink(self, refused: Prompt) -> None:
        self.budget.shrink(refused)

    async def fit_results(self, outputs: Sequence[ToolOutput], texts: Sequence[str]) -> list[str]:
        whole, share = self.budget.room_for_results()
        sizes = [self.run.model.counter.count(text) for text in texts]
        shown = list(texts)
        if sum(sizes) <= whole:
            return shown
        smallest_first = sorted(range(len(sizes)), key=sizes.__getitem__)  # What small ones leave goes to the rest.
        for place, index in enumerate(smallest_first):
            limit = min(sizes[index], max(SMALLEST_RESULT, share // (len(sizes) - place)))
            share -= limit
            if limit < sizes[index]:
                shown[index] = await self._cut(outputs[index], texts[index], limit)
        return shown

    async def _cut(self, output: ToolOutput, text: str, limit: int) -> str:
        count = self.run.model.counter.count
        if output.cut:
            return output.cut(lambda shorter: count(shorter) <= limit)
        limit = max(limit // 2, limit - count(assembly.CUT + output.more))
        query = (output.focus or self.run.request) if self.run.module.select_passages else ""
        if len(text) > CUT_IN_A_THREAD:
            chosen = await asyncio.to_thread(passages.select, text, query, limit, count, output.part)
        else:
            chosen = passages.select(text, query, limit, count, output.part)
        note = assembly.CUT.format(kept=chosen.kept, total=chosen.total, more=output.more).replace(" ]", "]")
        return f"{chosen.text}\n{note}"

    def reminder(self) -> str:
        return assembly.reminder(self.run.turn.user)

    def failure(self, tool: str, why: str) -> str:
        return assembly.TOOL_FAILED.format(tool, why)

    def holds_outside_text(self) -> bool:
        """An answer or a summary that was written from outside text may repeat it, and so counts as well."""
        run, context = self.run, self.budget.context()
        compaction = run.history.compaction(run.module.name)
        pinned = (run.history.runs.get(event.run or event.seq) for event in context.pinned)
        turns = [run.turn, *(turn for turn, _ in context.past), *filter(None, pinned)]
        return (
            any(turn.has_outside_text for turn in turns)
            or any(each.untrusted for each in context.sections)
            or bool(context.reference)
            or bool(compaction and compaction.untrusted)
        )
