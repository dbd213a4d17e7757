"""Requests that keep the prompt's start: tools beside a schema, no calls allowed, and no thinking."""

import pytest

from lessy_tui.backends.connect import connected
from lessy_tui.core.backend import BackendError
from lessy_tui.settings.config import BackendConfig
from tests.support.chats import WEATHER, asking, reply_to
from tests.support.scripted import MODEL, Reply


@pytest.fixture
async def vllm(ollama):
    async with connected(BackendConfig(kind="openai", url=ollama.url)) as server:
        await server.describe(MODEL)
        yield server


def deciding(text="Yes or no?"):
    return asking(text, tools=[WEATHER], schema={"type": "object"}, may_call=False, quick=True, max_tokens=50)


async def test_vllm_keeps_the_tools_and_the_template_as_they_are(vllm):
    body = vllm.body(deciding())
    assert (len(body["tools"]), body["tool_choice"], body["thinking_token_budget"]) == (1, "none", 0)
    assert "chat_template_kwargs" not in body


@pytest.mark.parametrize(("refused", "kept"), [("thinking_token_budget", "tools"), ("tools", "response_format")])
async def test_what_a_server_rejects_is_left_out_from_then_on(ollama, vllm, refused, kept):
    ollama.default = lambda body: Reply(status=400, error=f"{refused} is not supported") if refused in body else "{}"
    assert (await reply_to(vllm, deciding())).text == "{}"
    ollama.chats.clear()
    await reply_to(vllm, deciding())
    (body,) = ollama.chats
    assert kept in body
    assert "tools" in vllm.body(asking(tools=[WEATHER]))


async def test_nothing_is_given_up_when_that_does_not_help(ollama, vllm):
    ollama.default = Reply(status=400, error="temperature is too high")
    with pytest.raises(BackendError, match="temperature"):
        await reply_to(vllm, deciding())
    assert {"tools", "thinking_token_budget"} <= vllm.body(deciding()).keys()


async def test_ollama_stops_thinking_only_for_a_short_prompt(ollama, server):
    ollama.models[MODEL].capabilities.append("thinking")
    await server.describe(MODEL)
    short, long = server.body(deciding()), server.body(deciding("word " * 5000))
    assert (short["think"], short["options"]["num_predict"]) == (False, 50)
    assert "think" not in long
    assert long["options"]["num_predict"] > 1000


async def test_cached_tokens_are_passed_on(ollama, server, vllm):
    ollama.script(Reply("A", cached=3), Reply("B", cached=4), "C")
    assert [(await reply_to(each, asking())).end.cached_tokens for each in (server, vllm, server)] == [3, 4, None]


async def test_reasoning_tokens_are_passed_on(ollama, vllm):
    usage = b'"usage": {"completion_tokens": 90, "completion_tokens_details": {"reasoning_tokens": 80}}'
    line = b'data: {"choices": [{"finish_reason": "stop"}], "timings": {"cache_n": 7}, ' + usage + b"}"
    ollama.script(Reply("A", garbage=line, done=False))
    end = (await reply_to(vllm, asking())).end
    assert (end.reasoning_tokens, end.cached_tokens) == (80, 7)
