"""Counts a prompt before it is sent, and makes it fit."""

from dataclasses import replace

from lessy_tui.calls.schemas import call_schema
from lessy_tui.core import events as ev
from lessy_tui.core.ask import Ask, Prompt
from lessy_tui.core.backend import Message, Request
from lessy_tui.core.run import Run
from lessy_tui.errors import LessyError
from lessy_tui.prompt import assembly
from lessy_tui.prompt.context import Context, context_for
from lessy_tui.retrieval import passages

SMALLEST_RESULT = 48
ROUND_ALLOWANCE = 40  # For the reminder and the template's marks around a result.


class Budget:
    def __init__(self, run: Run) -> None:
        self.run = run
        self._squeezed: dict[int, str] = {}
        self._steps_dropped = 0
        self.limit = run.model.window - self.reserve

    @property
    def reserve(self) -> int:
        """Room for the reply and its thinking."""
        module, model = self.run.module, self.run.model
        if module.reply_tokens:
            return min(module.reply_tokens, model.window * 3 // 4)
        return min(model.window // 3, 8192) if self.thinks else min(model.window // 4, 4096)

    @property
    def thinks(self) -> bool:
        return self.run.model.info.thinking and self.run.module.think is not False

    def context(self, compaction: ev.Compaction | None = None) -> Context:
        context = context_for(self.run, compaction or self.run.history.compaction(self.run.module.name))
        context.squeezed, context.steps_dropped = self._squeezed, self._steps_dropped
        return context

    def count(self, ask: Ask, context: Context | None = None) -> Prompt:
        run, counter = self.run, self.run.model.counter
        closing = assembly.closing_for(ask, has_tools=bool(run.tools) and not ask.messages)
        if ask.messages:
            *earlier, last = ask.messages
            last = Message(last.role, "\n\n".join(filter(None, [last.content, closing])))
            request = self._request(ask, [*earlier, last])
            return Prompt(request, ev.Usage(history=counter.request(request)), [])
        context = context or self.context()
        assembled = assembly.assemble(context, run.model.info.tools, run.specs, closing)
        request = self._request(ask, assembled.messages)
        usage = ev.Usage(tools=counter.tools(request.tools))
        for part, text in assembled.parts:
            if part != "history":
                setattr(usage, part, getattr(usage, part) + counter.count(text))
        usage.history = max(0, counter.request(request) - usage.total)
        return Prompt(request, usage, self._cuts(context))

    def _request(self, ask: Ask, messages: list[Message]) -> Request:
        """Every request of a turn has the same tools and `think`, since servers write both at the prompt's start."""
        run = self.run
        options = {"seed": run.seed, **run.config.options, **run.module.options, **ask.options}
        if ask.attempt > 1:  # The same constrained request would fail the same way again.
            options |= {"seed": run.seed + ask.attempt, "temperature": max(0.4, options.get("temperature") or 0)}
        if not run.model.info.vision:  # An earlier turn may have shown an image to another model.
            for message in messages:
                message.images = []
        schema = call_schema(ask.choices) if ask.choices else ask.schema
        return Request(
            run.model.name,
            messages,
            run.model.window,
            tools=list(run.specs) if run.model.info.tools and not (ask.messages or ask.without_tools) else [],
            schema=schema,
            may_call=schema is None and ask.purpose == "reply",
            quick=ask.purpose == "decide",
            think=run.module.think if ask.think is None else ask.think,
            options=options,
            max_tokens=ask.max_tokens or run.module.reply_tokens or (self.reserve if run.guided else None),
        )

    def _cuts(self, context: Context) -> list[str]:
        count = self.run.model.counter.count
        cuts = []
        if compaction := self.run.history.compaction(context.module.name):
            if compaction.turns_before:
                cuts.append(f"The window was full: turns before #{compaction.turns_before} are only summarized.")
            if compaction.results_before:
                cuts.append(f"The window was full: tool results before #{compaction.results_before} are left out.")
        if self._steps_dropped:
            cuts.append(f"The turn outgrew the window: its first {self._steps_dropped} tool steps are left out.")
        for result in {each.seq: each for each in [*context.reference, *context.turn.results]}.values():
            if result.seq in self._squeezed:
                kept = count(self._squeezed[result.seq])
                cuts.append(f"The turn outgrew the window: result #{result.seq} was cut again, to {kept:,} tokens.")
            elif result.ok and result.shown is not None:
                sizes = f"{result.tokens:,} of about {count(result.text):,} tokens"
                cuts.append(f"Result #{result.seq} ({result.name}) shows {sizes}: the part that bears on the request.")
        return cuts

    def floor(self, ask: Ask) -> int:
        """The size of the prompt with every earlier turn gone."""
        now = self.run.turn.seq
        last = self.run.history.compaction(self.run.module.name)
        emptied = ev.Compaction(self.run.module.name, now, now, last.summary if last and last.edited else "")
        emptied.seq = now
        return self.count(ask, self.context(emptied)).usage.total

    def room_for_results(self) -> tuple[int, int]:
        """The most that passes whole, and the size to cut anything larger to."""
        free = self.limit - self.count(Ask()).usage.total - ROUND_ALLOWANCE
        share = max(SMALLEST_RESULT, int((self.limit - self.floor(Ask())) * self.run.module.result_share))
        return max(free, share), share

    def squeeze(self, ask: Ask) -> None:
        """Cut the open turn's own thinking and results until it fits, or refuse the message."""
        run, count = self.run, self.run.model.counter.count
        for step in run.turn.rounds:
            self._squeezed[step.exchanges[0].call.seq] = ""
        results = [result for result in [*run.reference, *run.turn.results] if result.seen]
        size = max((count(self._squeezed.get(result.seq, result.seen)) for result in results), default=0)
        while (over := self.count(ask).usage.total - self.limit) > 0:
            if size <= SMALLEST_RESULT and self._steps_dropped < len(run.turn.rounds) - 1:
                self._steps_dropped += 1
                continue
            if size <= SMALLEST_RESULT // 4:
                raise self.refusal(over)
            size = size * 2 // 3
            for result in results:
                if count(result.seen) > size:
                    self._squeezed[result.seq] = passages.select(result.seen, run.request, size, count).text

    def refusal(self, over: int) -> LessyError:
        run, user = self.run, self.run.turn.user
        size = sum(map(run.model.counter.count, [user.text, *(file.text for file in user.attachments)]))
        window = f"the {run.model.window:,}-token window of {run.model.name}"
        if size <= over or run.turn.rounds:
            return LessyError(
                f"The persona, manual, tools, pins and tool calls of {run.module.name} are {over:,} "
                f"tokens over {window}. Shorten them, unpin messages, or raise num_ctx."
            )
        return LessyError(
            f"The message is about {size:,} tokens, and {window} has room for {size - over:,} beside the manual and "
            "the reply. Shorten it, raise num_ctx, or put the text in the library or in a module's `sources`."
        )

    def shrink(self, refused: Prompt) -> None:
        """The server counted more than Lessy did."""
        self.limit = min(self.limit, refused.usage.total) * 3 // 4

    def past_turn_cost(self, context: Context, index: int, with_results: bool) -> int:
        prompt = assembly.Assembled(self.run.model.info.tools)
        turn, visibility = context.past[index]
        shown = context if with_results else replace(context, results_before=context.turn.seq)
        assembly.add_past_turn(prompt, shown, turn, visibility)
        return sum(map(self.run.model.counter.message, prompt.messages))
