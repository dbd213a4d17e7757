import pytest

from lessy_tui.backends.connect import connected
from lessy_tui.backends.server import ModelMissing
from lessy_tui.core.backend import BackendError, Call, ContextOverflow, Message, Request
from lessy_tui.settings.config import BackendConfig
from tests.support.chats import WEATHER, asking, reply_to
from tests.support.scripted import EMBEDDER, MODEL, Reply


@pytest.fixture(params=["", "/v1/"])
async def server(ollama, request, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-secret")
    async with connected(BackendConfig(kind="openai", url=ollama.url + request.param, api_key_env="MY_KEY")) as server:
        yield server


async def test_calls_are_joined_from_their_pieces(ollama, server):
    ollama.script(Reply("Looking.", "Hmm.", [("weather", {"city": "Oslo"}), ("weather", '{"city": "Ber')], tokens=7))
    reply = await reply_to(server, asking(tools=[WEATHER]))
    assert (reply.text, reply.thinking, reply.end.completion_tokens) == ("Looking.", "Hmm.", 7)
    assert [call["function"]["arguments"] for call in reply.calls] == ['{"city": "Oslo"}', '{"city": "Ber']
    assert ollama.requests[-1].headers["authorization"] == "Bearer sk-secret"


async def test_a_stream_that_just_ends_gives_no_half_call(ollama, server):
    ollama.script(Reply(calls=[("weather", {"city": "Oslo"})], done=False))
    reply = await reply_to(server, asking())
    assert (reply.calls, reply.end) == ([], None)


async def test_the_request(server):
    await server.describe(MODEL)
    messages = [
        Message("user", "What is this?", images=["/9j/AAAA"]),
        Message("assistant", calls=[Call("c1", "weather", {"city": "Oslo"})]),
        Message("tool", "Rain.", call_id="c1"),
    ]
    options = {"temperature": 0, "num_thread": 2, "num_predict": 50, "repeat_penalty": 1.1}
    body = server.body(
        Request(MODEL, messages, 4096, schema={"type": "object"}, think=False, options=options, max_tokens=100)
    )
    assert (body["temperature"], body["max_tokens"], body["repetition_penalty"]) == (0, 50, 1.1)
    assert "num_thread" not in body
    assert body["response_format"]["json_schema"]["schema"] == {"type": "object"}
    assert body["chat_template_kwargs"] == {"enable_thinking": False}
    question, call, result = body["messages"]
    assert question["content"][0]["image_url"]["url"] == "data:image/jpeg;base64,/9j/AAAA"
    assert call["tool_calls"][0]["function"]["arguments"] == '{"city": "Oslo"}'
    assert result["tool_call_id"] == "c1"


async def test_vllm_gives_its_window_and_its_prompt(ollama, server):
    ollama.routes["/tokenize"] = lambda body: (200, {"tokens": [1, 2]})
    ollama.routes["/detokenize"] = lambda body: (200, {"prompt": f"from {body['tokens']}"})
    assert (await server.describe(MODEL)).window == 32768
    assert await server.render(server.body(asking())) == "from [1, 2]"
    with pytest.raises(ContextOverflow):
        await reply_to(server, asking("word " * 40_000))
    with pytest.raises(ModelMissing, match=MODEL):
        await server.describe("absent")


async def test_lm_studio_gives_the_window_that_it_loaded(ollama, server):
    ollama.routes["/v1/models"] = lambda body: (200, {"data": [{"id": MODEL}]})
    ollama.routes["/api/v0/models"] = lambda body: (200, {"data": [{"id": MODEL, "loaded_context_length": 8192}]})
    assert (await server.describe(MODEL)).window == 8192
    assert await server.render(server.body(asking())) is None


async def test_a_key_that_the_server_repeats_is_not_shown(ollama, server):
    ollama.script(Reply(status=401, error="Incorrect API key: sk-secret"))
    with pytest.raises(BackendError, match="refused access") as caught:
        await reply_to(server, asking())
    assert "sk-secret" not in str(caught.value)


async def test_a_long_text_is_cut_to_embed_unless_that_is_forbidden(ollama, server):
    def embed(body):
        if any(len(text) > 100 for text in body["input"]):
            return 400, {"error": {"message": "maximum context length is 25 tokens"}}
        return 200, {"data": [{"index": i, "embedding": [len(text)]} for i, text in enumerate(body["input"])]}

    ollama.routes["/v1/embeddings"] = embed
    assert await server.embed(EMBEDDER, ["abc", "x" * 120]) == [[3], [80]]
    with pytest.raises(ContextOverflow):
        await server.embed(EMBEDDER, ["x" * 120], truncate=False)


def part(name=None, arguments="", **keys):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **keys}]}


@pytest.mark.parametrize(
    "deltas",
    [
        [part("a", '{"n":1}', index=0, id="x"), part("a", '{"n":2}', index=0, id="y")],
        [part("a", '{"n":1}', index=0), part("a", '{"n":2}', index=0)],
        [part("a", '{"n":1}'), part("a", '{"n":2}')],
        [part("a", '{"n"', id="x"), part("a", ":1}", id="x"), part("a", id="y"), part(None, '{"n":2}')],
        [part("a", index=0), part("a", index=1), part(None, '{"n":2}', index=1), part(None, '{"n":1}', index=0)],
        [part("a", '{"n"', index=0, id="1"), part(None, ":1}", index=0, id="2"), part("a", '{"n":2}', index=1)],
    ],
)
async def test_calls_are_told_apart_however_they_are_numbered(ollama, server, deltas):
    ollama.script(Reply(deltas=deltas))
    calls = [call["function"] for call in (await reply_to(server, asking())).calls]
    assert calls == [{"name": "a", "arguments": '{"n":1}'}, {"name": "a", "arguments": '{"n":2}'}]


async def test_content_may_be_a_list_of_blocks(ollama, server):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Short."}]}
    ollama.script(
        Reply(deltas=[{"content": [thought]}, {"content": [{"type": "text", "text": "Lima"}]}, {"content": "."}])
    )
    reply = await reply_to(server, asking())
    assert (reply.text, reply.thinking) == ("Lima.", "Short.")


async def test_done_ends_a_reply_that_gave_no_reason(ollama, server):
    ollama.script(Reply("Lima.", finishes=False))
    assert (await reply_to(server, asking())).end.reason == "stop"


async def test_a_reply_that_is_calls_without_end_is_broken_off(ollama, server):
    ollama.script(Reply(calls=[("weather", {"city": "Oslo"})] * 40))
    with pytest.raises(BackendError, match="kept making tool calls"):
        await reply_to(server, asking(tools=[WEATHER]))
