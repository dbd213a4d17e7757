"""Servers that speak OpenAI's dialect: vLLM, llama.cpp and LM Studio."""

import dataclasses
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from typing import Any
from urllib.parse import urlencode

from msgspec import Struct

from lessy_tui.backends.connection import LOAD_SECONDS, SLOWEST_BYTES_PER_SECOND, Connection
from lessy_tui.backends.lm_studio import LmStudio
from lessy_tui.backends.model_names import parameters_in_name
from lessy_tui.backends.ollama_models import same_model
from lessy_tui.backends.openai_format import request_json, without_idle_tools, without_thinking_budget
from lessy_tui.backends.openai_stream import StreamReader
from lessy_tui.backends.server import ListedModel, ModelMissing, Placement, Progress, RequestRejected, ServerDown
from lessy_tui.backends.vocabulary import Vocabulary
from lessy_tui.core.backend import BackendError, Chunk, ContextOverflow, ModelInfo, Request
from lessy_tui.settings.address import address_of, authorization
from lessy_tui.settings.config import BackendConfig

_Simplification = Callable[[dict[str, Any]], dict[str, Any]]
# What a request can do without, though more slowly, in the order in which it is given up.
_SIMPLIFICATIONS: tuple[_Simplification, ...] = (without_thinking_budget, without_idle_tools)


class _Meta(Struct):
    n_params: int = 0
    size: int = 0


class _Entry(Struct):
    id: str
    aliases: list[str] | None = None
    max_model_len: int | None = None  # vLLM
    context_length: int | None = None
    meta: _Meta | None = None  # llama.cpp

    def is_named(self, model: str) -> bool:
        return any(same_model(name, model) for name in (self.id, *(self.aliases or ())))


class _Listing(Struct):
    data: list[_Entry]


class _Embedding(Struct):
    embedding: list[float]
    index: int = 0


class _Embeddings(Struct):
    data: list[_Embedding]


class _Score(Struct):
    index: int
    relevance_score: float


class _Scores(Struct):
    results: list[_Score]


class OpenAICompatible:
    kind = "openai"

    def __init__(self, settings: BackendConfig) -> None:
        address = address_of(settings)
        self.url = address.url
        # People give the address with or without /v1. The routes that are a server's own lie beside it.
        root, v1, rest = address.path.removesuffix("/chat/completions").rpartition("/v1")
        root, self._api = (root, v1 + rest) if v1 else (rest, "/v1")
        fix = "Start the server, or check backend.url in config.yaml."
        self.connection = Connection(dataclasses.replace(address, path=root), authorization(settings), fix, None)
        self._flavour = ""
        self._lm_studio = LmStudio(self.connection)
        self._windows: dict[str, int] = {}  # What each model's last request was fitted to.
        self._simplifications: set[_Simplification] = set()  # Those that this server has turned out to need.

    async def close(self) -> None:
        await self.connection.close()

    async def _optional(self, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        """The reply of a route that only some servers have."""
        try:
            return await self.connection.ask(dict[str, Any], path, body)
        except ServerDown:
            raise
        except BackendError:
            return {}

    async def version(self) -> str:
        await self._entries()
        return str(
            (await self._optional("/props")).get("build_info") or (await self._optional("/version")).get("version", "")
        )

    async def _entries(self) -> list[_Entry]:
        return (await self.connection.ask(_Listing, f"{self._api}/models")).data

    async def models(self) -> list[ListedModel]:
        return [
            ListedModel(entry.id, (entry.meta or _Meta()).size, chat="embed" not in entry.id.lower())
            for entry in await self._entries()
        ]

    async def describe(self, model: str) -> ModelInfo:
        entries = await self._entries()
        entry = next((entry for entry in entries if entry.is_named(model)), None)
        if entry is None and len(entries) == 1 and entries[0].meta:
            entry = entries[0]  # llama.cpp serves its one model under any name.
        if entry is None:
            names = ", ".join(entry.id for entry in entries[:10]) or "none"
            raise ModelMissing(
                f"The server at {self.url} does not have {model}. Set `model` to one that it has: {names}."
            )
        # Nothing says which models think or see, so the server is left to refuse.
        info = ModelInfo(model, entry.max_model_len or entry.context_length or 0, thinking=True, vision=True)
        if entry.meta:
            info.parameters, info.digest = entry.meta.n_params, f"{entry.meta.n_params}-{entry.meta.size}"
        info.parameters = info.parameters or parameters_in_name(model)
        if entry.max_model_len:
            self._flavour = "vllm"
        elif not await self._describe_llama_cpp(info):
            info.window = await self._lm_studio.window(model) or info.window
        return info

    async def _describe_llama_cpp(self, info: ModelInfo) -> bool:
        props = await self._optional("/props")
        if props.get("role") == "router":
            props = await self._optional(f"/props?{urlencode({'model': info.name})}")
        match props:
            case {"default_generation_settings": {"n_ctx": int(window)}}:
                self._flavour, info.window = "llama.cpp", window
                info.vision = bool((props.get("modalities") or {}).get("vision", True))
                # A template with no place for tools would drop them in silence.
                info.tools = bool((props.get("chat_template_caps") or {}).get("supports_tools", True))
                return True
        return False

    def body(self, request: Request) -> dict[str, Any]:
        self._windows[request.model] = request.window
        body = request_json(request, self._flavour)
        for simplify in self._simplifications:
            body = simplify(body)
        return body

    async def stream(self, body: dict[str, Any]) -> AsyncGenerator[Chunk]:
        """A rejected request is sent again without what it can spare, and later ones are then built that way."""
        if window := self._windows.get(body["model"]):
            await self._lm_studio.load(body["model"], window)
        tried: list[_Simplification] = []
        began = False
        while True:
            try:
                async with aclosing(self._stream(body)) as chunks:
                    async for chunk in chunks:
                        if not began:
                            began = True
                            self._simplifications.update(tried)
                        yield chunk
                return
            except RequestRejected:
                simplify = next((each for each in _SIMPLIFICATIONS if each(body) != body), None)
                if began or simplify is None:
                    raise
                tried.append(simplify)
                body = simplify(body)

    async def _stream(self, body: dict[str, Any]) -> AsyncGenerator[Chunk]:
        reader = StreamReader(self.connection, body["model"])
        async with aclosing(
            self.connection.generate(f"{self._api}/chat/completions", body, reader.read_line)
        ) as chunks:
            async for chunk in chunks:
                yield chunk
        if last := reader.finish():
            yield last

    async def render(self, body: dict[str, Any]) -> str | None:
        try:
            if self._flavour == "llama.cpp":
                reply = await self._optional("/apply-template", body)
            elif self._flavour == "vllm":
                keys = ("model", "messages", "tools", "chat_template_kwargs")
                counted = await self._optional("/tokenize", {key: body[key] for key in keys if key in body})
                reply = await self._optional("/detokenize", {"model": body["model"], "tokens": counted.get("tokens")})
            else:
                return None
        except BackendError:
            return None
        prompt = reply.get("prompt")
        return prompt if isinstance(prompt, str) else None

    async def load(self, request: Request) -> None:
        await self._lm_studio.load(request.model, request.window)  # The others load their models themselves.

    async def placement(self, model: str) -> Placement | None:
        return None

    def pull(self, model: str) -> AsyncIterator[Progress]:
        raise BackendError(f"Only Ollama can pull models. Load {model} on the server at {self.url} with its own tools.")

    async def embed(self, model: str, texts: list[str], truncate: bool = True) -> list[list[float]]:
        if not texts:
            return []
        seconds = LOAD_SECONDS + sum(map(len, texts)) / SLOWEST_BYTES_PER_SECOND
        body = {"model": model, "input": texts}
        try:
            reply = await self.connection.ask(_Embeddings, f"{self._api}/embeddings", body, seconds)
        except ContextOverflow:
            # The dialect has no way to ask for a cut, so find the long texts and shorten them here.
            if not truncate or max(map(len, texts)) < 2:
                raise
            shorter = texts if len(texts) > 1 else [texts[0][: len(texts[0]) * 2 // 3]]
            return [(await self.embed(model, [text]))[0] for text in shorter]
        if len(reply.data) != len(texts):
            raise BackendError(f"{model} gave {len(reply.data)} embeddings for {len(texts)} texts.")
        return [item.embedding for item in sorted(reply.data, key=lambda item: item.index)]

    async def rerank(self, model: str, query: str, texts: list[str]) -> list[float]:
        body = {"model": model, "query": query, "documents": texts, "top_n": len(texts)}
        reply = await self.connection.ask(_Scores, f"{self._api}/rerank", body, LOAD_SECONDS)
        scores = {each.index: each.relevance_score for each in reply.results}
        return [scores.get(index, float("-inf")) for index in range(len(texts))]

    async def vocabulary(self, model: str) -> Vocabulary | None:
        return None

    async def count_tokens(self, model: str, text: str) -> int | None:
        if self._flavour == "llama.cpp":
            reply = await self._optional("/tokenize", {"model": model, "content": text, "add_special": False})
        else:
            reply = await self._optional("/tokenize", {"model": model, "prompt": text, "add_special_tokens": False})
        tokens = reply.get("tokens")
        return len(tokens) if isinstance(tokens, list) else None
