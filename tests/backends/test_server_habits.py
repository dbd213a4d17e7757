"""What particular servers and versions do, as the scripted server can play it."""

from types import SimpleNamespace

import pytest

from lessy_tui.backends.connect import connected
from lessy_tui.backends.refusals import refusal
from lessy_tui.core import events as ev
from lessy_tui.core.backend import ContextOverflow
from lessy_tui.core.tool import ToolError
from lessy_tui.features.web.search_engines import outside_engines
from lessy_tui.settings.config import BackendConfig
from tests.support.chats import asking, reply_to
from tests.support.harness import chatting, fake_tool
from tests.support.scripted import MODEL, Model, Reply, schema_of

FINDER = {"name": "Finder", "allowed_tools": ["find"], "think": False}
FIND = fake_tool("find", "Three owls.")


async def test_a_reply_that_ollama_stops_for_repeating_is_asked_for_again(ollama):
    ollama.script(Reply("aaaa", error="prediction aborted, token repeat limit reached"), "Lima.")
    async with chatting({"name": "Plain"}) as chat:
        await chat.say("The capital of Peru?")
        assert [answer.text for answer in chat.of(ev.Answer)] == ["Lima."]


async def test_thoughts_that_gemma_drops_are_no_swallowed_call(ollama):
    ollama.models[MODEL] = Model(["completion", "tools", "thinking"], family="gemma4")
    ollama.script(Reply("Lima is the capital.", tokens=300))
    async with chatting(FINDER, tools=[FIND]) as chat:
        assert (await chat.say("The capital of Peru?")).text == "Lima is the capital."


async def test_the_servers_own_keep_alive_holds(server):
    assert "keep_alive" not in server.body(asking())


@pytest.mark.parametrize("kind", ["ollama", "openai"])
async def test_a_grammar_gets_no_string_lengths(ollama, kind):
    schema = {"properties": {"text": {"type": "string", "minLength": 1}, "minLength": {"type": "integer"}}}
    async with connected(BackendConfig(kind=kind, url=ollama.url)) as server:
        await server.describe(MODEL)
        sent = schema_of(server.body(asking(schema=schema)))
    assert sent == {"properties": {"text": {"type": "string"}, "minLength": {"type": "integer"}}}


def test_other_wordings_of_known_errors():
    assert "does not fit in memory" in str(refusal(500, "llama-server reported out-of-memory", "m", "u"))
    for text in (
        "is greater than the context length (n_keep: 5000>= n_ctx: 4096)",
        "Cannot truncate prompt with n_keep",
    ):
        assert isinstance(refusal(400, text, "m", "u"), ContextOverflow)


async def test_lm_studio_loads_a_model_with_the_window_in_use(ollama):
    loaded = []

    def load(body):
        loaded.append({"id": MODEL, "config": {"context_length": body["context_length"]}})
        return 200, {"status": "loaded"}

    card = {"key": MODEL, "max_context_length": 131072, "loaded_instances": loaded}
    ollama.routes["/v1/models"] = lambda body: (200, {"data": [{"id": MODEL}]})
    ollama.routes["/api/v1/models"] = lambda body: (200, {"models": [card]})
    ollama.routes["/api/v1/models/load"] = load
    async with connected(BackendConfig(kind="openai", url=ollama.url)) as server:
        assert (await server.describe(MODEL)).window == 131072
        for _ in range(2):
            await reply_to(server, asking(window=16384))
        assert ((await server.describe(MODEL)).window, len(loaded)) == (16384, 1)


async def test_an_older_lm_studio_is_taken_at_its_default_window(ollama):
    ollama.routes["/v1/models"] = lambda body: (200, {"data": [{"id": MODEL}]})
    ollama.routes["/api/v0/models"] = lambda body: (200, {"data": [{"id": MODEL, "max_context_length": 131072}]})
    async with connected(BackendConfig(kind="openai", url=ollama.url)) as server:
        assert (await server.describe(MODEL)).window == 4096


async def test_a_rate_limit_of_the_search_engines_is_not_no_results(monkeypatch):
    class Offline:
        """In place of the library that ddgs sends every request with."""

        status = 429

        def __init__(self, **options):
            pass

        def __getattr__(self, name):
            return lambda *args, **options: SimpleNamespace(status_code=self.status, text="<p>No.</p>", content=b"")

    monkeypatch.setattr("primp.Client", Offline)
    with pytest.raises(ToolError, match="HTTP 429"):
        await outside_engines("owls")
    Offline.status = 404
    assert (await outside_engines("owls")).hits == []


@pytest.mark.parametrize(
    ("name", "billions"),
    [
        ("Qwen/Qwen3-30B-A3B", 30),
        ("gemma4:12b", 12),
        ("qwen2.5-1.5b-instruct-4bit", 1.5),
        ("stablelm-2-1_6b", 1.6),
        ("llama3_8b", 8),
        ("Mixtral-8x7B", 56),
        ("SmolLM2-135M", 0.135),
        ("3b-labs/GLM-4-Chat-1M", 0),
    ],
)
async def test_a_size_that_the_server_does_not_give_is_read_from_the_name(ollama, name, billions):
    ollama.routes["/v1/models"] = lambda body: (200, {"data": [{"id": name, "max_model_len": 8192}]})
    async with connected(BackendConfig(kind="openai", url=ollama.url)) as server:
        assert (await server.describe(name)).parameters == round(billions * 1e9)
