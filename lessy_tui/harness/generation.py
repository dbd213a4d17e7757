"""One call to the model: stored before it goes out, streamed to whoever listens, and kept if it is cut off."""

import asyncio
import json
import time
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from lessy_tui.harness import events as ev
from lessy_tui.harness.backend import BackendError, Chunk, End, UnusableReply
from lessy_tui.harness.budget import Counted
from lessy_tui.harness.cards import CardGate
from lessy_tui.harness.job import Ask, Job
from lessy_tui.harness.log import StorageError
from lessy_tui.harness.tool_calls import ReplyGate

SAVE_EVERY = 0.4  # Seconds. The most of a reply that a kill can cost.
LONGEST_REPLY = 4_000_000  # Characters.

Outcome = Literal["answer", "calls", "internal", "unusable", "stopped", "failed"]


@dataclass
class Reply:
    request: ev.ModelRequest
    sent: str
    began: float = field(default_factory=time.monotonic)
    first_token_seconds: float = 0.0
    pieces: list[str] = field(default_factory=list)
    thoughts: list[str] = field(default_factory=list)
    prose: list[str] = field(default_factory=list)  # The pieces that were shown.
    calls: list[Any] = field(default_factory=list)
    chunks: int = 0
    characters: int = 0
    end: End | None = None
    problem: str = ""

    @property
    def content(self) -> str:
        return "".join(self.pieces)

    @property
    def thinking(self) -> str:
        return "".join(self.thoughts)


class Generator:
    def __init__(self, job: Job) -> None:
        self.job = job
        self._on_screen: Reply | None = None  # The last reply that showed prose, until it is settled.
        self._next_save: asyncio.TimerHandle | None = None

    async def generate(self, ask: Ask, counted: Counted) -> Reply:
        job, session = self.job, self.job.session
        body = job.model.backend.body(counted.request)
        reply = self._announce(ask, counted, json.dumps(body, ensure_ascii=False))
        calls_gate, cards_gate = ReplyGate(list(job.specs), recover=job.module.recover_calls), CardGate()
        try:
            async with aclosing(job.model.backend.stream(body)) as stream:
                async for chunk in stream:
                    if not reply.chunks:
                        reply.first_token_seconds = time.monotonic() - reply.began
                        session.in_background(self._render(body, reply.request.seq))
                    self._take(reply, chunk)
                    if ask.is_shown:
                        self._show(reply, *calls_gate.feed(chunk.text), chunk.thinking, cards_gate)
            if reply.end is None:
                reply.problem = "The stream ended before the reply did."
            elif ask.is_shown and (rest := cards_gate.flush(cut_off=reply.end.reason == "length")):
                session.signal(ev.Delta(job.module.name, rest))
        except UnusableReply as error:
            reply.problem = str(error)
        except BackendError as error:
            self.record(reply, "failed", str(error))
            self.keep_partial("interrupted")
            raise
        except asyncio.CancelledError:
            with suppress(StorageError):
                self.record(reply, "stopped")
                self.keep_partial("stopped")
            raise
        finally:
            if self._next_save:
                self._next_save.cancel()
                self._next_save = None
        if reply.end and reply.end.prompt_tokens:
            job.model.counter.learn(counted.request, reply.end.prompt_tokens)
        return reply

    def _announce(self, ask: Ask, counted: Counted, sent: str) -> Reply:
        job, model = self.job, self.job.model
        request = ev.ModelRequest(
            module=job.module.name,
            model=model.name,
            purpose=ask.purpose,
            body=job.session.log.put_text(sent),
            window=model.window,
            usage=counted.usage,
            cuts=counted.cuts,
            backend=model.backend.kind,
            url=model.backend.url,
            digest=model.info.digest,
            options=counted.request.options,
            secret=job.secret,
        )
        return Reply(job.session.store(request), sent)

    def _take(self, reply: Reply, chunk: Chunk) -> None:
        reply.chunks += 1
        reply.characters += len(chunk.text) + len(chunk.thinking)
        reply.pieces.append(chunk.text)
        reply.thoughts.append(chunk.thinking)
        reply.calls += chunk.calls
        reply.end = chunk.end or reply.end
        if reply.characters > LONGEST_REPLY:
            raise BackendError(f"The server sent over {LONGEST_REPLY:,} characters in one reply, so it was stopped.")

    def _show(self, reply: Reply, text: str, inline_thinking: str, thinking: str, cards: CardGate) -> None:
        reply.prose.append(text)
        if text:
            self._on_screen = reply
        delta = ev.Delta(self.job.module.name, cards.feed(text), thinking + inline_thinking, self.job.secret)
        if delta.text or delta.thinking:
            self.job.session.signal(delta)
        if self._next_save is None:
            self._next_save = asyncio.get_running_loop().call_later(SAVE_EVERY, self._save)

    def _partial(self, why: Literal["stopped", "interrupted"]) -> ev.Answer | None:
        if not self._on_screen:
            return None
        text = "".join(self._on_screen.prose)
        return ev.Answer(self.job.module.name, text, self._on_screen.thinking, incomplete=why, secret=self.job.secret)

    def _save(self) -> None:
        self._next_save = None
        if partial := self._partial("interrupted"):
            with suppress(StorageError):  # The next event meets the same fault and reports it.
                self.job.session.log.save_partial(partial)

    def keep_partial(self, why: Literal["stopped", "interrupted"]) -> None:
        if partial := self._partial(why):
            self._on_screen = None
            self.job.session.store(partial)

    async def _render(self, body: dict[str, Any], request: int) -> None:
        """Starts after the first token, so that it delays nothing."""
        if rendered := await self.job.model.backend.render(body):
            with suppress(StorageError):
                self.job.session.store(ev.Rendered(request, self.job.session.log.put_text(rendered)))

    def record(self, reply: Reply, outcome: Outcome, reason: str = "", preamble: str = "") -> None:
        end, seconds = reply.end or End(), time.monotonic() - reply.began
        writing = end.generation_seconds or seconds - reply.first_token_seconds
        call = ev.ModelCall(
            module=self.job.module.name,
            request=reply.request.seq,
            outcome=outcome,
            prompt_tokens=end.prompt_tokens,
            completion_tokens=end.completion_tokens,
            content=reply.content,
            raw_calls=reply.calls,
            thinking=reply.thinking,
            preamble=preamble,
            reason=reason,
            seconds=seconds,
            first_token_seconds=reply.first_token_seconds,
            tokens_per_second=end.completion_tokens / writing if writing > 0 else 0.0,
            secret=self.job.secret,
        )
        self.job.session.store(call)
        if outcome in ("answer", "calls"):
            self._on_screen = None
        if outcome in ("unusable", "failed"):
            received = "\n".join(filter(None, [reply.content, *map(json.dumps, reply.calls)]))
            self.job.session.record_failure(f"call #{reply.request.seq}: {reason}", reply.sent, received)
