import inspect
import json
import json.decoder

import pytest

from lessy_tui.backends.connect import connected
from lessy_tui.core.backend import BackendError, Call, ContextOverflow, Message, Request
from lessy_tui.prompt.tokens import TokenCounter
from lessy_tui.settings.config import BackendConfig
from tests.support.chats import WEATHER, asking, reply_to
from tests.support.real import llama_cpp

CITY = {
    "type": "object",
    "properties": {"city": {"enum": ["Oslo", "Lima"]}},
    "required": ["city"],
    "additionalProperties": False,
}
EXACT = {"temperature": 0, "seed": 1}


@pytest.fixture(scope="module")
def llama_chat(real_ollama):
    with llama_cpp(real_ollama, real_ollama.chat_model, "-c", "2048", "--jinja", "--api-key", "right") as url:
        yield url


@pytest.fixture(params=["ollama", "llama.cpp"])
def settings(request, real_ollama, monkeypatch):
    if request.param == "ollama":
        return BackendConfig(url=real_ollama.url)
    monkeypatch.setenv("LLAMA_KEY", "right")
    return BackendConfig(kind="openai", url=request.getfixturevalue("llama_chat"), api_key_env="LLAMA_KEY")


async def test_chat_schema_rendering_and_overflow(real_ollama, settings):
    model = real_ollama.chat_model
    async with connected(settings) as server:
        assert (await server.describe(model)).window == (8192 if settings.kind == "ollama" else 2048)
        question = asking("What is the capital of France?", model, options=EXACT, max_tokens=12)
        await server.load(question)
        reply = await reply_to(server, question)
        assert "Paris" in reply.text
        assert reply.end.prompt_tokens > 8
        assert (await server.render(server.body(question))).endswith("France?<|im_end|>\n<|im_start|>assistant\n")
        chosen = await reply_to(server, asking("Name a city.", model, schema=CITY, options=EXACT, max_tokens=40))
        assert json.loads(chosen.text)["city"] in ("Oslo", "Lima")
        with pytest.raises(ContextOverflow):
            await reply_to(server, asking("word " * 5000, model))


async def test_the_imported_template_shows_tools_calls_and_results(real_ollama):
    messages = [
        Message("user", "Is it raining?"),
        Message("assistant", calls=[Call("c1", "weather", {"city": "Oslo"})]),
        Message("tool", "Light rain.", tool_name="weather", call_id="c1"),
    ]
    async with connected(BackendConfig(url=real_ollama.url)) as server:
        assert (await server.describe(real_ollama.chat_model)).tools
        prompt = await server.render(server.body(Request(real_ollama.chat_model, messages, 4096, [WEATHER])))
    for part in ('"description":"The weather in a city."', '"arguments": {"city":"Oslo"}', "Light rain."):
        assert part in prompt


async def test_after_an_english_call_code_and_chinese_are_counted_within_five_percent(real_ollama):
    texts = [
        "Tell me, in one line, why the sky looks blue at noon and red in the evening.",
        inspect.getsource(json.decoder.JSONArray)[:700],
        "旧书店开在一条很窄的巷子里，门口挂着一盏昏黄的灯。数据库在写入每一条记录之前，都会先把变更保存到日志文件中。",
    ]
    counter = TokenCounter()
    async with connected(BackendConfig(url=real_ollama.url)) as server:
        await counter.prepare(server, real_ollama.chat_model)
        requests = [asking(text, real_ollama.chat_model, max_tokens=1) for text in texts]
        counts = [(await reply_to(server, request)).end.prompt_tokens for request in requests]
    counter.learn(requests[0], counts[0])
    assert list(map(counter.request, requests)) == pytest.approx(counts, rel=0.05)


@pytest.fixture(params=["ollama", "llama.cpp"])
def embedder(request, real_ollama):
    if request.param == "ollama":
        yield BackendConfig(url=real_ollama.url)
    else:
        with llama_cpp(real_ollama, real_ollama.embedding_model, "--embeddings") as url:
            yield BackendConfig(kind="openai", url=f"{url}/v1")


async def test_embeddings(real_ollama, embedder):
    model, long = real_ollama.embedding_model, "word " * 700
    async with connected(embedder) as server:
        assert (await server.describe(model)).window == 512
        cat, kitten, tax, _ = await server.embed(model, ["a cat", "a kitten", "income tax", long])
        with pytest.raises(ContextOverflow):
            await server.embed(model, [long], truncate=False)
    assert (
        sum(a * b for a, b in zip(cat, kitten, strict=True)) > sum(a * b for a, b in zip(cat, tax, strict=True)) + 0.2
    )


async def test_llama_cpp_without_its_key(real_ollama, llama_chat):
    async with connected(BackendConfig(kind="openai", url=llama_chat)) as server:
        with pytest.raises(BackendError, match="api_key_env"):
            await reply_to(server, asking(model=real_ollama.chat_model))
