import json
import os
import random
import re
from itertools import pairwise

import pytest

from lessy_tui.core import events as ev
from tests.support.harness import chatting, fake_tool, text_of
from tests.support.scripted import Reply, count, render

READER = {"name": "Reader", "system_prompt": "THE MANUAL", "allowed_tools": ["read"]}
READ = Reply(calls=[("read", {"query": "page"})])
WORDS = ["harbour", "lantern", "quiet", "stone", "river", "market", "evening", "letter", "garden", "window"]


def prose(rng, words):
    return "\n\n".join(" ".join(rng.choices(WORDS, k=40)) + "." for _ in range(words // 40 + 1))


def is_summary(body):
    return body["messages"][-1]["content"].startswith("Pause the conversation")


def talkative(rng, words=120):
    notes = json.dumps({"rules": ["call me Captain"], "notes": "NOTES so far."})
    return lambda body: notes if is_summary(body) else prose(rng, words)


async def test_a_huge_page_in_a_small_window_yields_the_passage_that_answers(ollama):
    rng = random.Random(1)
    page = f"Title\n{prose(rng, 15_000)}\n\nThe vault code is 7391.\n\n{prose(rng, 10_000)}"
    ollama.script(READ, "7391")
    async with chatting(READER, tools=[fake_tool("read", page)], num_ctx=4096) as chat:
        await chat.say("What is the vault code?")
    (result,) = chat.of(ev.ToolResult)
    assert result.text == page
    assert "7391" in result.shown
    assert result.shown in text_of(ollama.chats[1])
    assert "bears on the request" in chat.of(ev.ModelRequest)[1].cuts[0]


async def test_what_fits_is_passed_whole(ollama):
    page = prose(random.Random(1), 12_000)
    ollama.script(READ, "Read.")
    async with chatting(READER, tools=[fake_tool("read", page)]) as chat:
        await chat.say("Read it")
    assert page in text_of(ollama.chats[1])


async def test_a_message_that_cannot_fit_is_refused_with_its_size_and_costs_no_history(ollama):
    message = prose(random.Random(1), 4000)
    async with chatting(READER, tools=[fake_tool("read", "")], num_ctx=4096) as chat:
        await chat.say("First")
        error = await chat.say(message)
    assert re.search(r"about [\d,]+ tokens.*4,096", error.message)
    assert error.draft == message
    assert (len(ollama.chats), chat.of(ev.Compaction)) == (1, [])


async def test_a_refusal_by_the_server_shrinks_the_prompt(ollama):
    ollama.default = talkative(random.Random(1))
    async with chatting({"name": "Talker"}, num_ctx=4096) as chat:
        for turn in range(8):
            await chat.say(f"Turn {turn}")
        ollama.script(Reply(status=400, error="the input length exceeds the context length"))
        answer = await chat.say("The question")
    assert isinstance(answer, ev.Answer)
    assert count(render(ollama.chats[-1])) < 0.8 * count(render(ollama.chats[8]))


async def test_a_hundred_turns_reuse_their_prefix_and_keep_what_matters(ollama):
    ollama.default = talkative(random.Random(1), 60)
    async with chatting({"name": "Talker", "system_prompt": "THE MANUAL", "query": "THE RULES"}, num_ctx=4096) as chat:
        chat.lessy.select("Lessy")
        chat.lessy.select("Talker")
        await chat.say("From now on, call me Captain.")
        await chat.say("The moon is made of glass")
        chat.lessy.pin(chat.of(ev.User)[-1].seq, True)
        for turn in range(100):
            await chat.say(f"Turn {turn}")
    prompts = [render(body) for body in ollama.chats]
    reused = sum(len(os.path.commonprefix(pair)) for pair in pairwise(prompts))  # noqa: RUF071
    assert reused / sum(map(len, prompts)) >= 0.85
    assert 3 < len(chat.of(ev.Compaction)) == sum(map(is_summary, ollama.chats)) < 16
    for kept in ("THE MANUAL", "THE RULES", "call me Captain", "made of glass", "NOTES so far", "Turn 98"):
        assert kept in prompts[-1]


async def test_old_tool_results_go_before_any_turn_does(ollama):
    rng = random.Random(1)
    async with chatting(READER, tools=[fake_tool("read", lambda query: prose(rng, 500))], num_ctx=4096) as chat:
        for turn in range(4):
            ollama.script(READ, "Read.")
            await chat.say(f"Turn {turn}")
    (compaction,) = chat.of(ev.Compaction)
    assert (compaction.turns_before, len(ollama.chats)) == (0, 8)
    assert "Turn 0" in text_of(ollama.chats[-1])


async def test_an_edited_summary_is_used_and_outlives_the_next_compaction(ollama):
    ollama.default = talkative(random.Random(1), 300)
    async with chatting({"name": "Talker"}, num_ctx=4096) as chat:
        while not chat.lessy.summary():
            await chat.say("More")
        chat.lessy.edit_summary("MY OWN WORDS")
        while len(chat.of(ev.Compaction)) < 4:
            await chat.say("More")
            assert "MY OWN WORDS" in text_of(ollama.chats[-1])


async def test_recall_finds_what_has_left_the_window(ollama):
    ollama.default = talkative(random.Random(1), 300)
    async with chatting({"name": "Talker", "allowed_tools": ["recall"], "summarize": False}, num_ctx=4096) as chat:
        await chat.say("The smuggler Oswin hides at Gull Rock")
        while "Oswin" in text_of(ollama.chats[-1]):
            await chat.say("More")
        ollama.script(Reply(calls=[("recall", {"query": "smuggler"})]), "Gull Rock.")
        await chat.say("Where does the smuggler hide?")
    assert "Gull Rock" in text_of(ollama.chats[-1])


@pytest.mark.parametrize("seed", range(6))
async def test_any_prompt_fits_keeps_the_question_and_has_no_orphan_result(ollama, seed):
    rng = random.Random(seed)
    window = rng.choice([1024, 2048, 4096])

    def model(body):
        if "format" not in body and rng.random() < 0.6:
            calls = [("read", {"query": str(rng.random())}) for _ in range(rng.randint(1, 3))]
            return Reply(thinking=prose(rng, rng.choice([0, 200])), calls=calls)
        return prose(rng, rng.randint(5, window // 8))

    ollama.default = model
    tool = fake_tool("read", lambda query: prose(rng, rng.choice([10, 300, 5000])))
    modules = [{**READER, "max_steps": 4}, {**READER, "name": "Other", "memory": "shared", "max_steps": 4}]
    async with chatting(*modules, tools=[tool], num_ctx=window) as chat:
        for turn in range(20):
            before = len(ollama.chats)
            ending = await chat.say(
                f"Question {turn}. {prose(rng, rng.randint(1, 60))}", rng.choice(["Reader", "Other"])
            )
            assert isinstance(ending, ev.Answer), ending
            for body in ollama.chats[before:]:
                assert is_summary(body) or f"Question {turn}." in text_of(body)
                assert "THE MANUAL" in body["messages"][0]["content"]
    assert not [call for call in chat.of(ev.ModelCall) if call.outcome == "failed"]
    for body in ollama.chats:
        waiting = []
        for message in body["messages"]:
            if message["role"] == "tool":
                assert message["tool_call_id"] == waiting.pop(0)
            else:
                assert not waiting, json.dumps(body)
                waiting = [call["id"] for call in message.get("tool_calls", [])]
