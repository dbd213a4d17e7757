"""Requests and streamed replies in OpenAI's dialect."""

import json
import time
from typing import Any

import msgspec
from msgspec import Struct

from lessy_tui.backends.connection import Connection
from lessy_tui.core.backend import Chunk, End, Message, Request

_OLLAMA_ONLY = {"num_ctx", "num_predict", "num_keep", "num_batch", "num_gpu", "main_gpu", "use_mmap", "num_thread"}
_IMAGE_TYPES = {"/9j/": "jpeg", "R0lG": "gif", "UklG": "webp"}  # By the first bytes, in base64.


def request_json(request: Request, flavour: str) -> dict[str, Any]:
    body = {name: value for name, value in request.options.items() if name not in _OLLAMA_ONLY}
    if flavour == "vllm" and "repeat_penalty" in body:
        body["repetition_penalty"] = body.pop("repeat_penalty")
    body |= {"model": request.model, "stream": True, "stream_options": {"include_usage": True}}
    limits = [
        limit
        for limit in (request.max_tokens, request.options.get("num_predict"))
        if isinstance(limit, int) and limit > 0
    ]
    if limits:
        body["max_tokens"] = min(limits)
    if isinstance(request.think, str):
        body["reasoning_effort"] = "high" if request.think == "max" else request.think
    if request.think is not None and flavour:
        body["chat_template_kwargs"] = {"enable_thinking": bool(request.think)}
    if request.schema is not None:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": request.schema}}
    if request.tools:
        body["tools"] = [{"type": "function", "function": msgspec.structs.asdict(spec)} for spec in request.tools]
        if not request.may_call:
            body["tool_choice"] = "none"
    if request.quick and flavour == "llama.cpp":
        body["thinking_budget_tokens"] = 0
    body["messages"] = [_message_json(message, flavour) for message in request.messages]
    return body


def _message_json(message: Message, flavour: str) -> dict[str, Any]:
    result: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.images:
        urls = [f"data:image/{_IMAGE_TYPES.get(image[:4], 'png')};base64,{image}" for image in message.images]
        images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
        result["content"] = [*images, {"type": "text", "text": message.content}]
    if message.thinking and flavour:
        result["reasoning" if flavour == "vllm" else "reasoning_content"] = message.thinking
    if message.calls:
        result["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)},
            }
            for call in message.calls
        ]
    if message.role == "tool":
        result["tool_call_id"] = message.call_id
    return result


class _Function(Struct):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class _CallPart(Struct):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None


class _Delta(Struct):
    content: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[_CallPart] | None = None


class _Choice(Struct):
    delta: _Delta | None = None
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Line(Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None


class ReplyReader:
    """Passes text on as it comes, and gathers tool calls and counts for the last chunk."""

    def __init__(self, connection: Connection, model: str) -> None:
        self._connection = connection
        self._model = model
        self._calls: dict[int, dict[str, str]] = {}
        self._usage = _Usage()
        self._reason = ""
        self._began = 0.0

    def read_line(self, data: bytes) -> Chunk | None:
        if data.startswith((b":", b"event:", b"id:", b"retry:")):
            return None
        data = data.removeprefix(b"data:").strip()
        if data == b"[DONE]":
            return None
        line = self._connection.decode(_Line, data, self._model)
        self._usage = line.usage or self._usage
        if not line.choices:
            return None
        self._reason = line.choices[0].finish_reason or self._reason
        delta = line.choices[0].delta or _Delta()
        chunk = Chunk(delta.content or "", delta.reasoning or delta.reasoning_content or "")
        if not (chunk.text or chunk.thinking or delta.tool_calls):
            return None  # Such as the opening delta, which comes before the prompt has been read.
        self._began = self._began or time.monotonic()
        for part in delta.tool_calls or ():
            self._add(part)
        return chunk

    def _add(self, part: _CallPart) -> None:
        function = part.function or _Function()
        unnumbered = len(self._calls) - (not function.name)
        call = self._calls.setdefault(unnumbered if part.index is None else part.index, {"name": "", "arguments": ""})
        call["name"] = call["name"] or function.name or ""
        arguments = function.arguments
        call["arguments"] += json.dumps(arguments) if isinstance(arguments, dict) else arguments or ""

    def finish(self) -> Chunk | None:
        """None if the stream just ended."""
        if not self._reason:
            return None
        end = End(
            "length" if self._reason == "length" else "stop",
            self._usage.prompt_tokens or 0,
            self._usage.completion_tokens or 0,
            time.monotonic() - self._began if self._began else 0.0,
        )
        return Chunk(calls=[{"function": call} for call in self._calls.values()], end=end)
