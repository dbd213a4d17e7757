"""Sends one answer, whole or as server-sent events, for as long as the caller stays."""

import asyncio
import json
import secrets
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

import msgspec
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from lessy_tui.api.result import Result
from lessy_tui.errors import LessyError, in_words
from lessy_tui.server.chat_request import ChatRequest
from lessy_tui.server.narration import Piece
from lessy_tui.server.refusal import Refusal

KEEP_ALIVE = 5  # Seconds between comments, so that no client gives up on a queue or a long prompt.
_STREAM_HEADERS = [(b"content-type", b"text/event-stream; charset=utf-8"), (b"cache-control", b"no-cache")]


class Completion:
    def __init__(self, request: ChatRequest, model: str, answer: AsyncGenerator[Piece | Result]) -> None:
        self._request, self._answer = request, answer
        self._head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": model}
        # The turn fills it at its own pace, so a caller that stops reading does not hold up the others.
        self._outbox: asyncio.Queue[Piece | Result | Refusal] = asyncio.Queue()

    async def send(self, scope: Scope, receive: Receive, send: Send, stopping: asyncio.Event) -> None:
        answering = asyncio.create_task(self._fill_outbox())
        sending = asyncio.create_task(self._stream(send) if self._request.stream else self._whole(scope, receive, send))
        leaving = asyncio.create_task(_until_gone(receive))
        stopper = asyncio.create_task(stopping.wait())
        stopper.add_done_callback(lambda _: answering.cancelling() or answering.cancel())
        answering.add_done_callback(self._explain_end)
        try:
            await asyncio.wait([sending, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            tasks = [answering, sending, leaving, stopper]
            for task in tasks:
                if not task.cancelling():
                    task.cancel()
            await asyncio.wait(tasks)
        for task in (answering, sending):
            if not task.cancelled():
                task.result()  # A fault of Lessy's own goes to the server's log.

    async def _fill_outbox(self) -> None:
        try:
            async with aclosing(self._answer) as answer:
                async for item in answer:
                    self._outbox.put_nowait(item)
        except (LessyError, OSError) as error:
            self._outbox.put_nowait(Refusal(502, "no_answer", in_words(error)))

    def _explain_end(self, answering: asyncio.Task[None]) -> None:
        if answering.cancelled():
            self._outbox.put_nowait(Refusal(503, "stopped", "Lessy was stopped before the answer was whole."))
        elif answering.exception():
            self._outbox.put_nowait(Refusal(500, "failed", "Lessy failed. `lessy serve` has printed the details."))

    async def _whole(self, scope: Scope, receive: Receive, send: Send) -> None:
        content = ""
        while isinstance(item := await self._outbox.get(), Piece):
            content += item.content
        if isinstance(item, Refusal):
            return await item.response()(scope, receive, send)
        choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": _reason(item)}
        body = {"object": "chat.completion", "choices": [choice], "usage": _usage(item), "lessy": _details(item)}
        return await JSONResponse(self._head | body)(scope, receive, send)

    async def _stream(self, send: Send) -> None:
        async def write(text: str) -> None:
            await send({"type": "http.response.body", "body": text.encode(), "more_body": True})

        await send({"type": "http.response.start", "status": 200, "headers": _STREAM_HEADERS})
        await write(self._chunk({"role": "assistant", "content": ""}))
        while isinstance(item := await self._next(), Piece):
            delta = {"content": item.content, "reasoning_content": item.reasoning}
            await write(self._chunk({key: text for key, text in delta.items() if text}) if any(item) else ":\n\n")
        if isinstance(item, Refusal):
            await write(_event(item.body()))
        else:
            await write(self._chunk({}, _reason(item), lessy=_details(item)))
            if self._request.with_usage:
                await write(self._chunk({}, choices=[], usage=_usage(item)))
            await write("data: [DONE]\n\n")
        await send({"type": "http.response.body", "body": b""})

    async def _next(self) -> Piece | Result | Refusal:
        """An empty Piece if nothing comes for a while."""
        try:
            async with asyncio.timeout(KEEP_ALIVE):
                return await self._outbox.get()
        except TimeoutError:
            return Piece()

    def _chunk(self, delta: dict[str, str], reason: str | None = None, **more: Any) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return _event(self._head | {"object": "chat.completion.chunk", "choices": [choice]} | more)


async def _until_gone(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        continue


def _event(value: dict[str, Any]) -> str:
    return f"data: {json.dumps(value)}\n\n"


def _reason(result: Result) -> str:
    return "length" if result.incomplete else "stop"


def _usage(result: Result) -> dict[str, int]:
    prompt, completion = result.prompt_tokens, result.completion_tokens
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}


def _details(result: Result) -> dict[str, Any]:
    return {"session": result.session, "sources": msgspec.to_builtins(result.sources), "warnings": result.warnings}
