"""One call to the model: stored before it goes out, streamed to whoever listens, and kept if it is cut off."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Any, Literal

from lessy_tui.core import events as ev
from lessy_tui.core import repetition
from lessy_tui.core.ask import Ask, Prompt, Reader, Reply
from lessy_tui.core.backend import BackendError, Chunk, End, UnusableReply
from lessy_tui.core.log import StorageError
from lessy_tui.core.run import OutputFilter, Run

SAVE_EVERY = 0.4  # Seconds. The most of a reply that a kill can cost.
LONGEST_REPLY = 4_000_000  # Characters.
CHECK_EVERY = 256  # Characters.
PROSE_GRACE = 0.05  # Seconds. A reply that is whole this soon after its first word need not be written twice.


class Generator:
    def __init__(self, run: Run, reader: Reader) -> None:
        self.run = run
        self._reader = reader
        self._on_screen: Reply | None = None  # The last reply that showed prose, until it is settled.
        self._next_save: asyncio.TimerHandle | None = None

    async def generate(self, ask: Ask, prompt: Prompt) -> Reply:
        model = self.run.model
        body = model.backend.body(prompt.request)
        reply = self._announce(ask, prompt, json.dumps(body, ensure_ascii=False))
        try:
            async with aclosing(model.backend.stream(body)) as stream:
                await self._read(ask, reply, stream, body)
            if reply.end is None and not reply.broken_off:
                reply.problem = "The stream ended before the reply did."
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
            model.counter.learn(prompt.request, reply.end.prompt_tokens)
        return reply

    def _announce(self, ask: Ask, prompt: Prompt, sent: str) -> Reply:
        run, model = self.run, self.run.model
        request = ev.ModelRequest(
            module=run.module.name,
            model=model.name,
            purpose=ask.purpose,
            body=run.recorder.log.put_text(sent),
            window=model.window,
            usage=prompt.usage,
            cuts=prompt.cuts,
            backend=model.backend.kind,
            url=model.backend.url,
            digest=model.info.digest,
            options=prompt.request.options,
            secret=run.secret,
        )
        return Reply(run.store(request), sent, time.monotonic())

    async def _read(self, ask: Ask, reply: Reply, stream: AsyncGenerator[Chunk], body: dict[str, Any]) -> None:
        gate, filters = self._reader.gate(), self.run.output_filters()
        shows = ask.is_shown and not self.run.turn.user.depth
        thinking_parts: list[str] = []
        prose_since, checked = 0.0, 0
        async for chunk in stream:
            if not reply.chunks:
                reply.first_token_seconds = time.monotonic() - reply.began
                self.run.recorder.in_background(self._render(body, reply.request.seq))
            self._take(reply, chunk)
            prose, inline_thinking = gate.feed(chunk.text) if not (ask.choices or ask.schema) else ("", "")
            thinking = chunk.thinking + inline_thinking
            reply.prose.append(prose)
            if thinking.strip():
                thinking_parts.append(thinking)
            # After thinking, breaking off would only have the model think it all again.
            if ask.stop_at_prose and not thinking_parts:
                prose_since = prose_since or (time.monotonic() if prose.strip() else 0.0)
                if prose_since and time.monotonic() - prose_since > PROSE_GRACE and not (reply.end or reply.calls):
                    reply.broken_off = "prose"
                if prose_since and shows:  # Should the server fail now, these words are all that there is.
                    self._on_screen = None if reply.broken_off else reply
            elif shows:
                self._show(reply, prose, thinking, filters)
            if reply.characters - checked >= CHECK_EVERY and not reply.end:
                checked = reply.characters
                reply.broken_off = reply.broken_off or self._reason_to_stop(ask, reply, thinking_parts)
            if reply.broken_off:
                return
        if reply.shown and reply.end:
            rest = ""
            for each in filters:
                rest = each.feed(rest) + each.flush(cut_off=reply.end.reason == "length")
            self._show(reply, rest, "", [])

    def _take(self, reply: Reply, chunk: Chunk) -> None:
        reply.chunks += 1
        reply.characters += len(chunk.text) + len(chunk.thinking)
        reply.pieces.append(chunk.text)
        reply.thoughts.append(chunk.thinking)
        reply.calls += chunk.calls
        reply.end = chunk.end or reply.end
        if reply.characters > LONGEST_REPLY:
            raise BackendError(f"The server sent over {LONGEST_REPLY:,} characters in one reply, so it was stopped.")

    def _reason_to_stop(self, ask: Ask, reply: Reply, thinking: list[str]) -> Literal["repeating", "thinking"] | None:
        module = self.run.module
        recent = slice(-repetition.TAIL // 2, None)
        # A server sends about a token a chunk. A model that goes on thinking when told not to is left to finish.
        if thinking and ask.think is not False and not any(reply.prose):
            if len(thinking) > module.think_tokens or repetition.is_repeating(_tail(thinking[recent])):
                return "thinking"
        elif module.stop_repeats and repetition.is_repeating(_tail(reply.pieces[recent])):
            return "repeating"
        return None

    def _show(self, reply: Reply, text: str, thinking: str, filters: list[OutputFilter]) -> None:
        if text:
            self._on_screen, reply.shown = reply, True
        for each in filters:
            text = each.feed(text)
        if text or thinking:
            self.run.recorder.signal(ev.Delta(self.run.module.name, text, thinking, reply.request.secret))
        if self._next_save is None:
            self._next_save = asyncio.get_running_loop().call_later(SAVE_EVERY, self._save)

    def _partial(self, why: ev.Incomplete) -> ev.Answer | None:
        reply = self._on_screen
        return self.run.answer("".join(reply.prose), reply.thinking, why) if reply else None

    def _save(self) -> None:
        self._next_save = None
        if partial := self._partial("interrupted"):
            with suppress(StorageError):  # The next event meets the same fault and reports it.
                self.run.recorder.log.save_partial(partial)

    def keep_partial(self, why: ev.Incomplete) -> None:
        if partial := self._partial(why):
            self._on_screen = None
            self.run.store(partial)

    async def _render(self, body: dict[str, Any], request: int) -> None:
        """Starts after the first token, so that it delays nothing."""
        if rendered := await self.run.model.backend.render(body):
            with suppress(StorageError):
                self.run.store(ev.Rendered(request, self.run.recorder.log.put_text(rendered)))

    def record(self, reply: Reply, outcome: ev.Outcome, reason: str = "", preamble: str = "") -> None:
        run, end, seconds = self.run, reply.end or End(), time.monotonic() - reply.began
        writing = end.generation_seconds or seconds - reply.first_token_seconds
        call = ev.ModelCall(
            module=run.module.name,
            request=reply.request.seq,
            outcome=outcome,
            prompt_tokens=end.prompt_tokens,
            cached_tokens=end.cached_tokens,
            completion_tokens=end.completion_tokens,
            content=reply.content,
            raw_calls=reply.calls,
            thinking=reply.thinking,
            preamble=run.public(preamble),
            reason=reason,
            seconds=seconds,
            first_token_seconds=reply.first_token_seconds,
            tokens_per_second=end.completion_tokens / writing if writing > 0 else 0.0,
            secret=run.secret,
        )
        run.store(call)
        if outcome in ("answer", "calls"):
            self._on_screen = None
        if outcome in ("unusable", "failed"):
            received = "\n".join(filter(None, [reply.content, *map(json.dumps, reply.calls)]))
            run.recorder.record_failure(f"call #{reply.request.seq}: {reason}", reply.sent, received)


def _tail(pieces: list[str]) -> str:
    return "".join(pieces)[-repetition.TAIL :]
