"""Counts a prompt before it is sent, and makes it fit."""

from dataclasses import dataclass, replace

from lessy_tui.errors import LessyError
from lessy_tui.harness import context, passages
from lessy_tui.harness import events as ev
from lessy_tui.harness.backend import Request
from lessy_tui.harness.context import Scene
from lessy_tui.harness.facts import load_facts
from lessy_tui.harness.job import Ask, Job
from lessy_tui.harness.scene import scene_for

SMALLEST_RESULT = 48
ROUND_ALLOWANCE = 40  # For the reminder and the template's marks around a result.


@dataclass
class Counted:
    request: Request
    usage: ev.Usage
    cuts: list[str]


class Budget:
    def __init__(self, job: Job) -> None:
        self.job = job
        self._facts = load_facts(job.module)
        self._squeezed: dict[int, str] = {}
        self._steps_dropped = 0
        self.limit = job.model.window - self.reserve

    @property
    def reserve(self) -> int:
        """Room for the reply and its thinking."""
        module, model = self.job.module, self.job.model
        if module.reply_tokens:
            return min(module.reply_tokens, model.window * 3 // 4)
        thinks = model.info.thinking and module.think is not False
        return min(model.window // 3, 8192) if thinks else min(model.window // 4, 4096)

    def scene(self, compaction: ev.Compaction | None = None) -> Scene:
        scene = scene_for(
            self.job, self._facts, compaction or self.job.session.history.compaction(self.job.module.name)
        )
        scene.squeezed, scene.steps_dropped = self._squeezed, self._steps_dropped
        return scene

    def count(self, ask: Ask, scene: Scene | None = None) -> Counted:
        scene = scene or self.scene()
        counter = self.job.model.counter
        prompt = context.assemble(scene, ask.style, ask.tools, ask.closing)
        request = self._request(ask, prompt)
        usage = ev.Usage(tools=counter.tools(request.tools))
        for section, text in prompt.parts:
            if section != "history":
                setattr(usage, section, getattr(usage, section) + counter.count(text))
        usage.history = max(0, counter.request(request) - usage.total)
        return Counted(request, usage, self._cuts(scene))

    def _request(self, ask: Ask, prompt: context.Prompt) -> Request:
        job = self.job
        options = {"seed": job.seed, **job.config.options, **job.module.options}
        if ask.attempt > 1:  # The same constrained request would fail the same way again.
            options |= {"seed": job.seed + ask.attempt, "temperature": max(0.4, options.get("temperature") or 0)}
        if not job.model.info.vision:  # An earlier turn may have shown an image to another model.
            for message in prompt.messages:
                message.images = []
        in_passing = ask.schema is not None or (ask.purpose == "summary" and job.model.info.thinking)
        return Request(
            job.model.name,
            prompt.messages,
            job.model.window,
            tools=list(ask.tools) if ask.style == "native" else [],
            schema=ask.schema,
            think=False if in_passing else job.module.think,  # Servers apply no grammar while a model may think.
            options=options,
            max_tokens=ask.max_tokens or job.module.reply_tokens or (self.reserve if job.guided else None),
        )

    def _cuts(self, scene: Scene) -> list[str]:
        count = self.job.model.counter.count
        cuts = []
        if compaction := self.job.session.history.compaction(scene.module.name):
            if compaction.turns_before:
                cuts.append(f"The window was full: turns before #{compaction.turns_before} are only summarized.")
            if compaction.results_before:
                cuts.append(f"The window was full: tool results before #{compaction.results_before} are left out.")
        if self._steps_dropped:
            cuts.append(f"The turn outgrew the window: its first {self._steps_dropped} tool steps are left out.")
        for result in {each.seq: each for each in [*scene.reference, *scene.turn.results]}.values():
            if result.seq in self._squeezed:
                kept = count(self._squeezed[result.seq])
                cuts.append(f"The turn outgrew the window: result #{result.seq} was cut again, to {kept:,} tokens.")
            elif result.ok and result.shown is not None:
                sizes = f"{result.tokens:,} of about {count(result.text):,} tokens"
                cuts.append(f"Result #{result.seq} ({result.name}) shows {sizes}: the part that bears on the request.")
        return cuts

    def floor(self, ask: Ask) -> int:
        """The size of the prompt with every earlier turn gone."""
        now = self.job.turn.seq
        last = self.job.session.history.compaction(self.job.module.name)
        emptied = ev.Compaction(self.job.module.name, now, now, last.summary if last and last.edited else "")
        emptied.seq = now
        return self.count(ask, self.scene(emptied)).usage.total

    def room_for_results(self, ask: Ask) -> tuple[int, int]:
        """The most that passes whole, and the size to cut anything larger to."""
        free = self.limit - self.count(ask).usage.total - ROUND_ALLOWANCE
        share = max(SMALLEST_RESULT, int((self.limit - self.floor(ask)) * self.job.module.result_share))
        return max(free, share), share

    def squeeze(self, ask: Ask) -> None:
        """Cut the open turn's own thinking and results until it fits, or refuse the message."""
        job, count = self.job, self.job.model.counter.count
        for step in job.turn.rounds:
            self._squeezed[step.exchanges[0].call.seq] = ""
        results = [result for result in [*job.reference, *job.turn.results] if result.seen]
        size = max((count(self._squeezed.get(result.seq, result.seen)) for result in results), default=0)
        while (over := self.count(ask).usage.total - self.limit) > 0:
            if size <= SMALLEST_RESULT and self._steps_dropped < len(job.turn.rounds) - 1:
                self._steps_dropped += 1
                continue
            if size <= SMALLEST_RESULT // 4:
                raise self.refusal(over)
            size = size * 2 // 3
            for result in results:
                if count(result.seen) > size:
                    self._squeezed[result.seq] = passages.select(result.seen, job.request, size, count).text

    def refusal(self, over: int) -> LessyError:
        job, user = self.job, self.job.turn.user
        size = sum(map(job.model.counter.count, [user.text, *(file.text for file in user.attachments)]))
        window = f"the {job.model.window:,}-token window of {job.model.name}"
        if size <= over or job.turn.rounds:
            return LessyError(
                f"The persona, manual, tools, pins and tool calls of {job.module.name} are {over:,} "
                f"tokens over {window}. Shorten them, unpin messages, or raise num_ctx."
            )
        return LessyError(
            f"The message is about {size:,} tokens, and {window} has room for {size - over:,} beside the manual and "
            "the reply. Shorten it, raise num_ctx, or put the text in the library or in a module's `sources`."
        )

    def shrink(self, refused: Counted) -> None:
        """The server counted more than Lessy did."""
        self.limit = min(self.limit, refused.usage.total) * 3 // 4

    def past_turn_cost(self, scene: Scene, index: int, ask: Ask, with_results: bool) -> int:
        prompt = context.Prompt()
        turn, sight = scene.past[index]
        shown = scene if with_results else replace(scene, results_before=scene.turn.seq)
        context.add_past_turn(prompt, shown, turn, sight, ask.style)
        return sum(map(self.job.model.counter.message, prompt.messages))
