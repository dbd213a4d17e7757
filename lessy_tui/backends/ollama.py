"""Chat with Ollama. Its Python client cannot send `truncate` or `shift`, and is slow to import, so this is httpx."""

import asyncio
import re
import time
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct, field

from lessy_tui.backends.connection import LOAD_SECONDS, Connection
from lessy_tui.backends.grammars import for_grammar
from lessy_tui.backends.model_names import parameters_in_name
from lessy_tui.backends.ollama_format import message_json, restore_names, tool_json
from lessy_tui.backends.ollama_models import OllamaModels, same_model
from lessy_tui.backends.server import THINKING_ALLOWANCE
from lessy_tui.backends.vocabulary import Vocabulary
from lessy_tui.core.backend import BackendError, Chunk, End, ModelInfo, Request
from lessy_tui.settings.address import address_of, authorization
from lessy_tui.settings.config import BackendConfig

SMALLEST_DEFAULT_WINDOW = 4096
# `think` can change the prompt's first tokens, so switching it off and on again has the prompt read twice. A GPU reads
# about 25 tokens in the time that it writes one, so that costs less than 300 tokens of thinking up to this length.
CHEAP_TO_READ_AGAIN = 15_000  # Characters.
FIX_WHEN_DOWN = (
    "Start Ollama with `ollama serve` (if Lessy started it, restart Lessy), "
    "or check OLLAMA_HOST and backend.url in config.yaml."
)


class _Said(Struct):
    content: str | None = None
    thinking: str | None = None
    tool_calls: list[Any] | None = None


class _Line(Struct):
    message: _Said | None = None
    done: bool = False
    done_reason: str | None = None
    prompt_eval_count: int | None = None
    prompt_eval_cached_count: int | None = None
    eval_count: int | None = None
    eval_duration: float | None = None

    def end(self) -> End:
        return End(
            reason="length" if self.done_reason == "length" else "stop",
            prompt_tokens=self.prompt_eval_count or 0,
            completion_tokens=self.eval_count or 0,
            generation_seconds=(self.eval_duration or 0) / 1e9,
            cached_tokens=self.prompt_eval_cached_count,
        )


class _Rendering(Struct):
    debug: dict[str, Any] = field(name="_debug_info", default_factory=dict)


class _Card(Struct):
    capabilities: list[str] | None = None
    parameters: str = ""
    details: dict[str, Any] | None = None
    model_info: dict[str, Any] | None = None

    @property
    def family(self) -> str:
        return str((self.model_info or {}).get("general.architecture", ""))

    def number(self, key: str) -> int:
        value = (self.model_info or {}).get(key)
        return value if isinstance(value, int) else 0

    def can(self, capability: str) -> bool:
        return capability in (self.capabilities or ())


class _Tags(Struct):
    models: list[dict[str, Any]] | None = None


class _Tokenizer(Struct):
    kind: str = field(name="tokenizer.ggml.model")
    tokens: list[str] = field(name="tokenizer.ggml.tokens")
    splitter: str = field(name="tokenizer.ggml.pre", default="default")


class _VerboseCard(Struct):
    model_info: _Tokenizer


class Ollama(OllamaModels):
    kind = "ollama"

    def __init__(self, settings: BackendConfig) -> None:
        super().__init__(Connection(address_of(settings), authorization(settings), FIX_WHEN_DOWN, "/api/version"))
        self._cards: dict[str, _Card] = {}
        self._renders = True

    async def version(self) -> str:
        return str((await self.connection.ask(dict[str, Any], "/api/version")).get("version", ""))

    async def describe(self, model: str) -> ModelInfo:
        card = self._cards[model] = await self.connection.ask(_Card, "/api/show", {"model": model})
        window = card.number(f"{card.family}.context_length")
        if card.can("embedding") and not card.can("completion"):
            # Embedding requests name no window, so they get the model's own setting, or the server's.
            own = re.search(r"^num_ctx\s+(\d+)", card.parameters, re.MULTILINE)
            window = min(window, int(own[1]) if own else SMALLEST_DEFAULT_WINDOW)
        return ModelInfo(
            name=model,
            window=window,
            digest=await self._digest(model),
            parameters=card.number("general.parameter_count") or parameters_in_name(model),
            tools=card.capabilities is None or card.can("tools"),
            thinking=card.can("thinking"),
            vision=card.can("vision"),
        )

    async def _digest(self, model: str) -> str:
        with suppress(BackendError):
            for entry in (await self.connection.ask(_Tags, "/api/tags")).models or []:
                if same_model(str(entry.get("name")), model):
                    return str(entry.get("digest", ""))
        return ""

    def body(self, request: Request) -> dict[str, Any]:
        think = self._think(request)
        options = request.options | {"num_ctx": request.window}
        if (limit := request.max_tokens) is not None:
            if request.quick and think is not False and self._cards.get(request.model, _Card()).can("thinking"):
                limit += THINKING_ALLOWANCE
            own = options.get("num_predict")
            options["num_predict"] = own if isinstance(own, int) and 0 < own < limit else limit
        body: dict[str, Any] = {
            "model": request.model,
            "stream": True,
            "truncate": False,
            "shift": False,
            "options": options,
        }
        gemma = self._is_gemma(request.model)
        if think is not None:
            body["think"] = think
        if request.schema is not None:
            is_gguf = (self._cards.get(request.model, _Card()).details or {}).get("format") == "gguf"
            body["format"] = for_grammar(request.schema, may_be_xgrammar=not is_gguf)
        if request.tools:
            body["tools"] = [tool_json(spec, gemma) for spec in request.tools]
        body["messages"] = [message_json(message, gemma) for message in request.messages]
        return body

    def _is_gemma(self, model: str) -> bool:
        return "gemma4" in model.lower() or self._cards.get(model, _Card()).family.startswith("gemma4")

    def _think(self, request: Request) -> bool | str | None:
        card = self._cards.get(request.model)
        if card and not card.can("thinking"):
            return None
        think = False if request.quick and _length(request) <= CHEAP_TO_READ_AGAIN else request.think
        if card and card.family in ("gptoss", "gpt-oss") and isinstance(think, bool):
            return "medium" if think else "low"  # It takes levels only.
        return think

    def stream(self, body: dict[str, Any]) -> AsyncGenerator[Chunk]:
        model = body["model"]
        gemma = self._is_gemma(model)

        drops_thoughts = gemma and body.get("think") is False  # Its parser counts them all the same.
        first_said = 0.0

        def read_line(data: bytes) -> Chunk:
            nonlocal first_said
            line = self.connection.decode(_Line, data, model)
            said = line.message or _Said()
            calls = [restore_names(call, body) if gemma else call for call in said.tool_calls or ()]
            chunk = Chunk(said.content or "", said.thinking or "", calls)
            if chunk.text and not first_said:
                first_said = time.monotonic()
            if line.done:
                chunk.end = line.end()
                if drops_thoughts and first_said:
                    chunk.end.reasoning_tokens = _written_before(chunk.end, time.monotonic() - first_said)
            return chunk

        return self.connection.generate("/api/chat", body, read_line)

    async def render(self, body: dict[str, Any]) -> str | None:
        if not self._renders:
            return None
        # A server too old to know the flag generates instead: one token, this one time.
        options = body.get("options", {}) | {"num_predict": 1}
        asking = body | {"stream": False, "_debug_render_only": True, "options": options}
        try:
            rendering = await self.connection.ask(_Rendering, "/api/chat", asking, LOAD_SECONDS)
        except BackendError:
            return None
        prompt = rendering.debug.get("rendered_template")
        self._renders = isinstance(prompt, str)
        return prompt if self._renders else None

    async def load(self, request: Request) -> None:
        empty = Request(request.model, [], request.window, options=request.options)
        await self.connection.fetch("/api/chat", self.body(empty) | {"stream": False}, LOAD_SECONDS)

    async def rerank(self, model: str, query: str, texts: list[str]) -> list[float]:
        raise BackendError("Ollama cannot rerank. Point rerank_backend at llama.cpp or vLLM, or unset rerank_model.")

    async def vocabulary(self, model: str) -> Vocabulary | None:
        data = await self.connection.fetch("/api/show", {"model": model, "verbose": True})
        try:
            tokenizer = msgspec.json.decode(data, type=_VerboseCard).model_info
        except msgspec.DecodeError:
            return None
        return await asyncio.to_thread(Vocabulary.from_gguf, tokenizer.kind, tokenizer.tokens, tokenizer.splitter)

    async def count_tokens(self, model: str, text: str) -> int | None:
        return None  # Ollama has no route for it.


def _length(request: Request) -> int:
    """Of the prompt, roughly, in characters."""
    said = sum(len(message.content) + len(message.thinking) for message in request.messages)
    return said + len(msgspec.json.encode(request.tools))


def _written_before(end: End, last_seconds: float) -> int:
    """How many tokens came before the reply's `last_seconds`. Thoughts come first, and a swallowed call comes last."""
    share = last_seconds / end.generation_seconds if end.generation_seconds else 0
    return round(end.completion_tokens * max(0, 1 - share))
