"""Streamed replies in OpenAI's dialect."""

import json
import time
from dataclasses import dataclass
from typing import Any

from msgspec import Struct, field

from lessy_tui.backends.connection import Connection
from lessy_tui.core.backend import Chunk, End, UnusableReply

RUNAWAY_CALLS = 32  # Twice what one reply may run. Calls are passed on only at the end, so nothing else sees a loop.


class _Function(Struct):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class _CallPart(Struct):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None


class _Block(Struct):
    """Some servers send content as a list of these."""

    type: str = "text"
    text: str | None = None
    thinking: str | list[_Block] | None = None
    refusal: str | None = None


class _Delta(Struct):
    content: str | list[_Block] | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[_CallPart] | None = None
    function_call: _Function | None = None  # The form before `tool_calls`.


class _Choice(Struct):
    delta: _Delta | None = None
    message: _Delta | None = None  # From a server that sends its reply whole.
    finish_reason: str | None = None


class _Details(Struct):
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt: _Details | None = field(name="prompt_tokens_details", default=None)
    completion: _Details | None = field(name="completion_tokens_details", default=None)


class _Timings(Struct):
    """llama.cpp's."""

    cache_n: int | None = None


class _Line(Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    timings: _Timings | None = None


@dataclass
class _Call:
    index: int | None
    id: str | None
    name: str = ""
    arguments: str = ""

    @property
    def is_whole(self) -> bool:
        try:
            json.loads(self.arguments)
        except ValueError, RecursionError:
            return False
        return True


class StreamReader:
    """Passes text on as it comes, and gathers tool calls and counts for the last chunk."""

    def __init__(self, connection: Connection, model: str) -> None:
        self._connection = connection
        self._model = model
        self._calls: list[_Call] = []
        self._usage = _Usage()
        self._timings = _Timings()
        self._reason = ""
        self._began = 0.0

    def read_line(self, data: bytes) -> Chunk | None:
        if data.startswith((b":", b"event:", b"id:", b"retry:")):
            return None
        data = data.removeprefix(b"data:").strip()
        if data == b"[DONE]":
            self._reason = self._reason or "stop"
            return None
        if not data:
            return None
        line = self._connection.decode(_Line, data, self._model)
        self._usage = line.usage or self._usage
        self._timings = line.timings or self._timings
        if not line.choices:
            return None
        choice = line.choices[0]
        self._reason = choice.finish_reason or self._reason
        whole = None if self._began else choice.message  # After deltas, it would say everything again.
        return self._read_delta(choice.delta or whole or _Delta())

    def _read_delta(self, delta: _Delta) -> Chunk | None:
        text, thinking = _split(delta.content)
        chunk = Chunk(text + (delta.refusal or ""), delta.reasoning or delta.reasoning_content or thinking)
        parts = delta.tool_calls or ([_CallPart(function=delta.function_call)] if delta.function_call else [])
        if not (chunk.text or chunk.thinking or parts):
            return None  # Such as the opening delta, which comes before the prompt has been read.
        self._began = self._began or time.monotonic()
        for part in parts:
            self._add(part)
        return chunk

    def _add(self, part: _CallPart) -> None:
        function = part.function or _Function()
        arguments = function.arguments
        text = json.dumps(arguments) if isinstance(arguments, dict) else arguments or ""
        call = self._continued(part, function.name, text)
        if call is None:
            if len(self._calls) == RUNAWAY_CALLS:
                raise UnusableReply("It kept making tool calls in one reply.")
            call = _Call(part.index, part.id)
            self._calls.append(call)
        call.name = call.name or function.name or ""
        call.arguments += text

    def _continued(self, part: _CallPart, name: str | None, text: str) -> _Call | None:
        """The call that `part` adds to. Servers repeat, reuse and omit both indexes and ids."""
        candidates = [call for call in self._calls if part.index is None or call.index == part.index]
        if not candidates:
            return None
        known = [call for call in candidates if part.id and call.id == part.id]
        call = (known or candidates)[-1]
        if not (name and call.name):
            return call
        if name != call.name or (text.strip() and call.is_whole):
            return None
        has_new_id = part.id and not known
        return None if has_new_id and (call.is_whole or not call.arguments) and call.id else call

    def finish(self) -> Chunk | None:
        """None if the stream just ended."""
        if not self._reason:
            return None
        usage = self._usage
        cached = (usage.prompt or _Details()).cached_tokens
        end = End(
            reason="length" if self._reason in ("length", "model_length", "max_tokens") else "stop",
            prompt_tokens=usage.prompt_tokens or 0,
            completion_tokens=usage.completion_tokens or 0,
            generation_seconds=time.monotonic() - self._began if self._began else 0.0,
            cached_tokens=self._timings.cache_n if cached is None else cached,
            reasoning_tokens=(usage.completion or _Details()).reasoning_tokens or 0,
        )
        calls = [{"function": {"name": call.name, "arguments": call.arguments}} for call in self._calls]
        return Chunk(calls=calls, end=end)


def _split(content: str | list[_Block] | None) -> tuple[str, str]:
    """The text and the thinking."""
    if not isinstance(content, list):
        return content or "", ""
    text = thinking = ""
    for block in content:
        if block.type.startswith(("thinking", "reasoning")):
            thinking += "".join(_split(block.thinking or block.text))
        else:
            text += block.text or block.refusal or ""
    return text, thinking
