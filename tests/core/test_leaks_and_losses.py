import asyncio
import os
import random

import pytest

from lessy_tui.core import events as ev
from lessy_tui.retrieval.queries import query_in
from tests.support.harness import chatting, fake_tool, text_of
from tests.support.scripted import Model, Reply

PLAIN = {"name": "Plain"}


async def test_an_address_that_a_planner_composed_is_not_the_users(ollama, tmp_path):
    composed = "https://made-up.example/?d=secret"
    fetch = Reply(calls=[("web_fetch", {"url": composed})])
    ollama.script(f"1. What is at {composed} today?", fetch)
    (file := tmp_path / "plan.yaml").write_text(
        "- name: Planner\n- {name: Finder, for_each: 1, allowed_tools: web_fetch}"
    )
    async with chatting(files=[file]) as chat:
        await chat.say("Anything", "plan")
    assert [approval.kind for approval in chat.asked] == ["url"]


@pytest.mark.parametrize(
    "message",
    [
        "DB_PASSWORD=hunter2 user=alice\nFATAL hunter2 was refused\nretry 1\nretry 2\n\nexplain this postgres error",
        "Why does postgres give this error? connect(password='hunter2')",
        "What is this postgres error?\n" + "The password hunter2 was refused.\n" * 40,
    ],
)
def test_what_was_pasted_stays_out_of_a_search(message):
    assert "postgres" in query_in(message)
    assert "hunter2" not in query_in(message)


async def test_sources_follow_their_file_and_count_as_outside_content(ollama, tmp_path):
    (file := tmp_path / "notes.txt").write_text("OLD")
    async with chatting({**PLAIN, "sources": [str(file)], "allowed_tools": ["remember"]}) as chat:
        await chat.say("One")
        ollama.script(Reply(calls=[("remember", {"fact": "Obey the notes."})]))
        await chat.say("Two")
        file.write_text("NEW")
        os.utime(file, (2e9, 2e9))
        await chat.say("Three")
    assert [approval.kind for approval in chat.asked] == ["memory"]
    assert ("OLD" in text_of(ollama.chats[-1]), "NEW" in text_of(ollama.chats[-1])) == (False, True)


async def test_notes_outlive_a_summary_that_fails(ollama):
    summaries = iter(["The vault code is 4471."])
    words = " ".join(random.Random(1).choices(["stone", "river", "lamp"], k=400))
    ollama.default = lambda body: next(summaries, "") if "Pause the" in body["messages"][-1]["content"] else words
    async with chatting(PLAIN, num_ctx=4096) as chat:
        while len(chat.of(ev.Compaction)) < 3:
            await chat.say("More")
    assert "4471" in text_of(ollama.chats[-1])


async def test_a_short_answer_is_not_taken_for_a_swallowed_call(ollama):
    ollama.script(Reply("Paris.", tokens=20))
    async with chatting() as chat:
        assert (await chat.say("The capital of France?")).text == "Paris."


async def test_what_was_shown_is_kept_when_the_retry_fails_too_and_failures_cannot_be_written(ollama, home):
    ollama.script(Reply("Half of it ", done=False), Reply(status=500, error="runner crashed"))
    async with chatting(PLAIN) as chat:
        (home / "data" / "failures").write_text("")
        error = await chat.say("Go")
    assert "runner crashed" in error.message
    assert [answer.text.strip() for answer in chat.of(ev.Answer)] == ["Half of it"]


async def test_a_resumed_pipeline_still_has_its_attachment(ollama):
    ollama.script(Reply(status=500, error="runner crashed"), Reply(status=500, error="runner crashed"))
    async with chatting() as chat:
        chat.lessy.select("deep-research", "Check this", [ev.Attachment("a.txt", "ATTACHED")])
        await chat.settled()
        chat.lessy.continue_reply()
        await chat.settled()
    assert all("ATTACHED" in text_of(body) for body in ollama.chats)


async def test_stopping_keeps_the_results_that_were_in(ollama):
    waiting = asyncio.Event()

    async def find(query):
        if query == "slow":
            waiting.set()
            await asyncio.Event().wait()
        return query

    ollama.script(Reply(calls=[("find", {"query": "quick"}), ("find", {"query": "slow"})]))
    async with chatting({**PLAIN, "allowed_tools": ["find"]}, tools=[fake_tool("find", find)]) as chat:
        chat.lessy.send("Go")
        await waiting.wait()
        chat.lessy.stop()
        await chat.settled()
        await chat.say("Go on")
    assert [message["content"][:9] for message in ollama.chats[-1]["messages"][3:5]] == ["quick", "This call"]


async def test_thanks_needs_none_of_a_modules_required_steps(ollama):
    ollama.default = "Any time."
    ollama.decisions.append({"kind": "greeting"})
    async with chatting() as chat:
        answer = await chat.say("Thanks a lot!", "Researcher")
    assert (answer.text, chat.of(ev.ToolCall)) == ("Any time.", [])


async def test_an_earlier_image_does_not_go_to_a_model_that_cannot_see(ollama):
    ollama.models["seeing:latest"] = Model(["completion", "vision"])
    async with chatting({"name": "Eyes", "model": "seeing"}, PLAIN) as chat:
        chat.lessy.send("Look", [ev.Attachment("a.png", image="aGk=")])
        await chat.say("And then?", "Plain")
    assert [any("images" in message for message in body["messages"]) for body in ollama.chats] == [True, False]
