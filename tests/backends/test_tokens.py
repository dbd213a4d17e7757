import inspect
import json.decoder

import pytest

from lessy_tui.backends.connect import connected
from lessy_tui.backends.vocabulary import Vocabulary
from lessy_tui.core.backend import Message, Request
from lessy_tui.prompt.tokens import PROBES, TokenCounter
from lessy_tui.settings.config import BackendConfig
from tests.support.chats import WEATHER, asking
from tests.support.scripted import MODEL, count, render

ENGLISH, CHINESE = PROBES[0] * 5, PROBES[3] * 5
CODE = inspect.getsource(json.decoder)
SENTENCEPIECE = ["▁t", "he", "▁the", "▁c", "at", "▁cat", *"▁thecas猫", *(f"<0x{byte:02X}>" for byte in range(256))]


@pytest.mark.parametrize("text", [ENGLISH, CODE, CHINESE], ids=["English", "code", "Chinese"])
async def test_one_call_brings_the_next_within_five_percent(server, text):
    counter = TokenCounter()
    first = asking(text)
    counter.learn(first, count(render(server.body(first))))
    second = Request(MODEL, [*first.messages, Message("assistant", "Go on."), Message("user", text[100:] * 2)], 4096)
    assert counter.request(second) == pytest.approx(count(render(server.body(second))), rel=0.05)


def test_what_chinese_costs_does_not_change_what_english_does():
    counter = TokenCounter()
    counter.learn(asking(ENGLISH), 320)
    counter.learn(asking(CHINESE), 1400)
    assert counter.request(asking(ENGLISH * 3)) == pytest.approx(940, rel=0.05)
    assert counter.request(asking(ENGLISH + CHINESE)) == pytest.approx(1710, rel=0.02)


@pytest.mark.parametrize("absurd", [0, -5, 10, 10**9])
def test_an_absurd_count_teaches_nothing(absurd):
    counter = TokenCounter()
    counter.learn(asking(ENGLISH), absurd)
    assert counter.count(CODE) == TokenCounter().count(CODE)


def test_a_server_that_always_says_the_same_is_not_believed_for_long():
    counter = TokenCounter()
    for times in range(1, 6):
        counter.learn(asking(PROBES[0] * times), 100)
    assert counter.count(ENGLISH) > 250


def test_the_parts_add_up_to_the_request():
    counter, messages = TokenCounter(), [Message("system", ENGLISH), Message("user", CODE, images=["AAAA"])]
    parts = counter.tools([WEATHER]) + sum(map(counter.message, messages))
    assert counter.request(Request(MODEL, messages, 4096, [WEATHER])) == pytest.approx(parts, abs=8)
    assert (counter.count(""), counter.tools([])) == (0, 0)


def test_a_huge_text_is_judged_from_all_over_it():
    counter = TokenCounter()
    whole = 1000 * (counter.count(ENGLISH) + counter.count(CHINESE))
    assert counter.count(ENGLISH * 1000 + CHINESE * 1000) == pytest.approx(whole, rel=0.03)


def test_pairs_merge_in_the_order_of_the_vocabulary():
    vocabulary = Vocabulary.from_gguf("llama", SENTENCEPIECE)
    assert [vocabulary.count(text) for text in (" the cat", " cats", "猫", "犬")] == [2, 2, 1, 3]
    assert Vocabulary.from_gguf("bert", SENTENCEPIECE) is None


async def test_the_servers_vocabulary_replaces_the_guess(ollama, server):
    ollama.models[MODEL].info = {"tokenizer.ggml.model": "llama", "tokenizer.ggml.tokens": SENTENCEPIECE}
    counter = TokenCounter()
    await counter.prepare(server, MODEL)
    assert counter.count("犬" * 100) == 300


async def test_preparing_never_raises(server):
    counter = TokenCounter()
    for model in ("absent", MODEL):
        await counter.prepare(server, model)
    assert counter.count(ENGLISH) == TokenCounter().count(ENGLISH)


async def test_a_server_that_can_count_is_asked_once_about_each_long_text(ollama):
    asked, text = [], "<li><a>x</a></li>" * 100
    ollama.routes["/tokenize"] = lambda body: asked.append(body) or (200, {"tokens": [1] * count(body["prompt"])})
    counter = TokenCounter()
    async with connected(BackendConfig(kind="openai", url=ollama.url)) as server:
        await counter.prepare(server, MODEL)
        assert counter.count(text) > 1.2 * count(text)
        assert [await counter.refine(asking(text)) for _ in range(2)] == [True, False]
        assert counter.count(text) == pytest.approx(count(text), rel=0.01)
        assert len(asked) == len(PROBES) + 1
        ollama.close()
        assert not await counter.refine(asking(text * 2))
