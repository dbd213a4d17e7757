import asyncio
import threading
from contextlib import aclosing

import pytest

from lessy_tui.backends import connection
from lessy_tui.backends.connect import connected
from lessy_tui.backends.ollama_format import tool_json
from lessy_tui.backends.server import ModelMissing, ServerDown
from lessy_tui.core.backend import (
    BackendError,
    Call,
    ContextOverflow,
    Message,
    Request,
    ToolSpec,
    ToolsUnsupported,
    UnusableReply,
)
from lessy_tui.settings.config import BackendConfig
from tests.support.chats import WEATHER, asking, reply_to
from tests.support.scripted import EMBEDDER, MODEL, Model, Reply


async def test_a_reply_streams_with_thinking_calls_and_counts(ollama, server):
    ollama.script(Reply("One\u2028line\x85here", "Hmm.", [("weather", {"city": "Oslo"})], done="length", tokens=9))
    reply = await reply_to(server, asking(tools=[WEATHER]))
    assert (reply.text, reply.thinking) == ("One\u2028line\x85here", "Hmm.")
    assert reply.calls[0]["function"]["arguments"] == {"city": "Oslo"}
    assert (reply.end.reason, reply.end.completion_tokens) == ("length", 9)


async def test_nothing_differs_between_calls_that_would_reload_the_model(ollama, server):
    request = asking(options={"num_ctx": 99, "num_thread": 3})
    await server.load(request)
    assert "Hello" in await server.render(server.body(request))
    await reply_to(server, request)
    bodies = [received.body for received in ollama.requests]
    seen = [(b["options"]["num_ctx"], b["options"]["num_thread"], b["truncate"], b["shift"]) for b in bodies]
    assert seen == [(4096, 3, False, False)] * 3
    assert len(ollama.chats) == 1
    assert list(bodies[-1])[-1] == "messages"


async def test_a_server_that_cannot_render_is_asked_once(ollama, server):
    ollama.routes["/api/chat"] = lambda body: (200, {"message": {"content": "A"}, "done": True})
    assert [await server.render(server.body(asking())) for _ in range(2)] == [None, None]
    assert len(ollama.requests) == 1


@pytest.mark.parametrize(
    ("model", "think", "sent"),
    [
        (Model(), True, None),
        (Model(["completion", "thinking"]), False, False),
        (Model(["completion", "thinking"]), None, None),
        (Model(["completion", "thinking"], family="gptoss"), False, "low"),
    ],
)
async def test_think_is_sent_only_as_the_model_takes_it(ollama, server, model, think, sent):
    ollama.models[MODEL] = model
    await server.describe(MODEL)
    assert server.body(asking(think=think)).get("think") == sent


async def test_gemma_sees_every_parameter_and_no_text_beside_a_call(ollama, server):
    ollama.models[MODEL].family = "gemma4"
    await server.describe(MODEL)
    properties = {"type": {"type": "string"}, "level": {"type": "integer", "enum": [1, 2], "maximum": 2}}
    spec = ToolSpec("find", "", {"properties": properties, "required": ["type"]})
    history = [
        Message("assistant", "Let me look.", calls=[Call("c1", "find", {"type": "orc"})]),
        Message("tool", "None.", tool_name="find", call_id="c1"),
    ]
    ollama.script(Reply(calls=[("find", {"type_value": "elf"})]))
    reply = await reply_to(server, Request(MODEL, history, 4096, [spec]))
    shown, (call, result) = ollama.chats[0]["tools"][0]["function"]["parameters"], ollama.chats[0]["messages"]
    assert (list(shown["properties"]), shown["required"]) == (["type_value", "level"], ["type_value"])
    assert shown["properties"]["level"]["description"] == "(at most 2, one of 1, 2)"
    assert (call["content"], call["tool_calls"][0]["function"]["arguments"]) == ("", {"type_value": "orc"})
    assert (result["tool_name"], result["tool_call_id"]) == ("find", "c1")
    assert reply.calls[0]["function"]["arguments"] == {"type": "elf"}


@pytest.mark.parametrize(
    ("status", "error", "kind", "advice"),
    [
        (400, "the input length exceeds the context length", ContextOverflow, "window"),
        (400, '{"error":{"type":"exceed_context_size_error"}}', ContextOverflow, "window"),
        (400, "the prompt is longer than the context length", ContextOverflow, "window"),
        (400, "x does not support tools", ToolsUnsupported, "no tools"),
        (400, "x does not support chat", BackendError, "not a chat model"),
        (404, "model 'x' not found", ModelMissing, "lessy models pull scripted"),
        (500, "error parsing tool call: raw='exceeds the context'", UnusableReply, "tool call"),
        (200, "XML syntax error on line 3", UnusableReply, "tool call"),
        (500, "unknown model architecture: 'gemma4'", BackendError, "Update Ollama"),
        (500, "model requires more system memory (9 GiB)", BackendError, "Lower num_ctx"),
        (500, "llama runner process has terminated", BackendError, "Try again"),
        (401, "unauthorized", BackendError, "api_key_env"),
    ],
)
async def test_each_refusal_has_its_kind_and_its_advice(ollama, server, status, error, kind, advice):
    ollama.script(Reply("Partly", status=status, error=error))
    with pytest.raises(kind, match=advice) as caught:
        await reply_to(server, asking())
    assert type(caught.value) is kind


async def test_a_busy_server_is_tried_again_but_not_for_ever(ollama, server):
    busy = Reply(status=503, error="server busy")
    ollama.script(busy, busy, "At last", busy, busy, busy)
    assert (await reply_to(server, asking())).text == "At last"
    with pytest.raises(BackendError, match="is busy"):
        await reply_to(server, asking())


@pytest.mark.parametrize(
    "garbage", [b"<html>\xff\x1b[2J", b"[1]", b'{"message": {"content": 5}}', b"[" * 100_000], ids=range(4)
)
async def test_garbage_in_a_stream(ollama, server, garbage):
    ollama.script(Reply("Fine so far", garbage=garbage))
    with pytest.raises(BackendError, match="not a reply") as caught:
        await reply_to(server, asking())
    assert "\x1b" not in str(caught.value)


@pytest.mark.parametrize("reply", [Reply("Cut", done=False), Reply("Cut", drop=True)])
async def test_a_stream_that_just_ends_has_no_end(ollama, server, reply):
    ollama.script(reply)
    whole = await reply_to(server, asking())
    assert (whole.text, whole.end) == ("Cut", None)


async def test_a_server_that_dies_in_a_reply(ollama, server):
    ollama.script(Reply("Last", hold=threading.Event()))
    with pytest.raises(ServerDown, match="ollama serve"):
        async for _ in server.stream(server.body(asking())):
            ollama.close()


async def test_a_server_that_is_down(dead_url):
    async with connected(BackendConfig(url=dead_url)) as server:
        for attempt in (server.describe(MODEL), reply_to(server, asking()), server.models()):
            with pytest.raises(ServerDown, match=f"Cannot connect to {dead_url}.*ollama serve"):
                await attempt
        assert await server.render(server.body(asking())) is None


async def test_silence_after_the_first_token_is_a_stall_but_not_before_it(ollama, server, monkeypatch):
    monkeypatch.setattr(connection, "STALL_SECONDS", 0.02)
    monkeypatch.setattr(connection, "PROBE_EVERY_SECONDS", 0.02)
    ollama.script(Reply("Slow", delay=0.15, hold=threading.Event()))
    texts = []
    with pytest.raises(ServerDown, match="stalled"):
        async for chunk in server.stream(server.body(asking())):
            texts.append(chunk.text)
    assert texts == ["Slow"]


async def test_a_frozen_server_is_not_waited_for(ollama, server, monkeypatch):
    monkeypatch.setattr(connection, "PROBE_EVERY_SECONDS", 0.02)
    monkeypatch.setattr(connection, "ANSWER_SECONDS", 0.05)
    ollama.routes["/api/chat"] = ollama.routes["/api/version"] = lambda body: ollama.closing.wait() and (200, {})
    with pytest.raises(ServerDown, match="stalled"):
        await reply_to(server, asking())


async def test_closing_the_stream_cancels_the_generation(ollama, server):
    ollama.script(Reply("word " * 5000, delay=0.005))
    async with aclosing(server.stream(server.body(asking()))) as chunks:
        await anext(chunks)
    assert await asyncio.to_thread(ollama.cancelled.wait, 10)


async def test_lone_surrogates_pass_in_neither_direction(ollama, server):
    ollama.script(Reply("a\ud83db 😀", calls=[("weather", {"city": "\udc00"})]))
    reply = await reply_to(server, asking("x\ud800y"))
    assert ollama.chats[0]["messages"][0]["content"] == "x?y"
    assert (reply.text, reply.calls[0]["function"]["arguments"]) == ("a?b 😀", {"city": "?"})


async def test_describe(server):
    info = await server.describe("scripted")
    assert (info.window, info.digest, info.tools, info.vision) == (32768, "a" * 64, True, False)
    assert (await server.describe(EMBEDDER)).window == 2048


async def test_the_embedder_stays_off_a_gpu_that_holds_the_chat_model(ollama, server):
    await server.embed(EMBEDDER, ["a"])
    assert "options" not in ollama.requests[-1].body
    await server.load(asking())
    assert len(await server.embed(EMBEDDER, ["a", "b"])) == 2
    assert ollama.requests[-1].body["options"] == {"num_gpu": 0}


async def test_embedding_errors(server):
    with pytest.raises(ModelMissing):
        await server.embed("absent", ["a"])
    with pytest.raises(ContextOverflow):
        await server.embed(EMBEDDER, ["word " * 5000], truncate=False)


@pytest.mark.parametrize(("share", "warns"), [(1.0, False), (0.0, False), (0.7, True)])
async def test_only_a_spill_is_warned_of(ollama, server, share, warns):
    ollama.models[MODEL].gpu_share = share
    assert await server.placement(MODEL) is None
    await server.load(asking())
    assert ("30% of the model" in (await server.placement(MODEL)).warning) is warns


def test_what_ollama_or_gemma_would_drop_from_a_schema_is_said_in_words():
    properties = {
        "day": {"type": "string", "format": "date", "maxLength": 10},
        "task": {"type": "object", "properties": {"title": {}, "description": {}}},
    }
    shown = tool_json(ToolSpec("plan", "", {"properties": properties}), gemma=True)["function"]["parameters"]
    assert shown["properties"]["day"] == {"type": "string", "description": "(at most 10 characters, as date)"}
    assert shown["properties"]["task"]["description"] == "(also takes description)"
