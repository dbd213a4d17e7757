import asyncio
import threading

import pytest

from lessy_tui.core import events as ev
from lessy_tui.core.tool import Effect, ToolOutput
from lessy_tui.sessions.trace import trace_row
from tests.support.harness import chatting, fake_tool, text_of
from tests.support.scripted import Reply

BOSS = {"name": "Boss", "system_prompt": "Boss manual.", "delegates": ["Scout"]}
SCOUT = {"name": "Scout", "system_prompt": "Scout manual.", "allowed_tools": ["find"]}
FIND = Reply(calls=[("find", {"query": "x"})])


def hand(task, module="Scout"):
    return Reply(calls=[("delegate", {"module": module, "task": task})])


async def test_a_task_starts_afresh_and_only_its_answer_comes_back(ollama):
    ollama.script("Noted.", hand("Count the owls"), FIND, "Seven owls.", "There are seven.", "Bye.")
    async with chatting(BOSS, SCOUT | {"query": "Task: {input}"}, tools=[fake_tool("find", "SCRATCH")]) as chat:
        await chat.say("My name is Ada")
        await chat.say("How many?")
        await chat.say("Thanks")
        assert chat.lessy.status.active == "Boss"
    child, parent = text_of(ollama.chats[2]), text_of(ollama.chats[-1])
    assert child.endswith("Task: Count the owls")
    assert ("Scout manual." in child, "Boss manual." in child, "Ada" in child) == (True, False, False)
    assert ("Seven owls." in parent, "SCRATCH" in parent, "Seven owls." in chat.streamed) == (True, False, False)
    asking, task = chat.of(ev.User)[1:3]
    assert {(each.depth, each.parent_run) for each in chat.lessy.events if each.run == task.seq} == {(1, asking.seq)}


async def test_the_model_is_told_what_each_module_is_for(ollama, module_file):
    async with chatting(files=[module_file("name: Boss\ndelegates: dealer")]) as chat:
        await chat.say("Hello", "Boss")
    (tool,) = ollama.chats[0]["tools"]
    assert "Dealer (Blackjack" in tool["function"]["description"]


async def test_a_module_that_is_not_listed_gets_no_task(ollama):
    ollama.script(hand("Deal", "Dealer"))
    async with chatting(BOSS, SCOUT) as chat:
        await chat.say("Go")
    assert [user.module for user in chat.of(ev.User)] == ["Boss"]


async def test_depth_is_bounded(ollama):
    ollama.script(*(hand(f"Task {number}", "Boss") for number in range(4)))
    async with chatting(BOSS | {"delegates": ["Boss"]}) as chat:
        answer = await chat.say("Go")
    assert [user.depth for user in chat.of(ev.User)] == [0, 1, 2, 3]
    assert "3 times" in chat.of(ev.ToolResult)[0].text
    assert (type(answer), answer.depth) == (ev.Answer, 0)


async def test_the_child_asks_for_approval_and_a_no_holds_for_the_whole_turn(ollama):
    ran = []
    ollama.script(hand("One"), FIND, "Refused.", hand("Two"), FIND, "Refused again.", "Sorry.")
    async with chatting(BOSS, SCOUT, tools=[fake_tool("find", ran.append, effects=Effect.WRITES)]) as chat:
        await chat.say("Go")
    assert (len(chat.asked), ran) == (1, [])


async def test_a_child_that_needs_trust_asks_for_it(ollama, module_file):
    ollama.script(hand("Read it"))
    async with chatting(BOSS, files=[module_file("name: Scout\nsources: notes.md")]) as chat:
        await chat.say("Go")
    assert [approval.kind for approval in chat.asked] == ["module"]
    assert "Scout was not run" in chat.of(ev.ToolResult)[0].text


async def test_an_address_is_not_made_known_by_a_task_or_its_answer(ollama, site):
    url = site.add("/page", "Text")
    fetch = Reply(calls=[("web_fetch", {"url": url})])
    tools = {"allowed_tools": ["web_fetch"], "guidance": False}
    ollama.script(hand(f"Read {url}"), fetch, f"See {url}", "Done.", fetch, "Done.")
    async with chatting(BOSS | tools, SCOUT | tools, web={"allow_hosts": ["127.0.0.1"]}) as chat:
        await chat.say("Go")
        await chat.say("Again")
    assert ([approval.kind for approval in chat.asked], site.requests) == (["url", "url"], [])


async def test_a_face_down_card_passes_in_neither_direction(ollama):
    deck = {"allowed_tools": ["deck_of_cards"]}
    ollama.script(hand("Mine is 9♠[Hidden]"), "And mine is 4♥[Hidden]", "Done.")
    async with chatting(BOSS | deck, SCOUT | deck) as chat:
        await chat.say("Go")
    assert "9♠" not in text_of(ollama.chats[1])
    assert "4♥" not in text_of(ollama.chats[2])


@pytest.mark.parametrize(("boss", "scout", "tasks"), [("private", "scoped", ["private"]), ("scoped", "private", [])])
async def test_what_is_private_stays_so(ollama, boss, scout, tasks):
    ollama.script(hand("Think"))
    async with chatting(BOSS | {"memory": boss}, SCOUT | {"memory": scout, "allowed_tools": []}) as chat:
        await chat.say("Go")
    assert [user.memory for user in chat.of(ev.User) if user.depth] == tasks


async def test_a_task_that_fails_is_a_failed_call_and_the_turn_goes_on(ollama):
    ollama.script(hand("Count"), Reply(status=500, error="out of memory"), "I could not count.")
    async with chatting(BOSS, SCOUT | {"allowed_tools": []}) as chat:
        assert (await chat.say("Go")).text == "I could not count."
    assert "delegate failed" in text_of(ollama.chats[-1])


async def test_stopping_ends_the_task_and_the_turn(ollama):
    ollama.script(hand("Count"), Reply("One, two", hold=threading.Event()), "Hello.")
    async with chatting(BOSS, SCOUT | {"allowed_tools": []}) as chat:
        chat.lessy.send("Go")
        while len(ollama.chats) < 2:
            await asyncio.sleep(0.005)
        chat.lessy.stop()
        assert await chat.settled() is None
        assert (await chat.say("Still there?")).text == "Hello."
    assert "One, two" not in text_of(ollama.chats[-1])


async def test_the_trace_does_not_tell_a_secret_that_is_in_a_task(ollama):
    peek = fake_tool("peek", ToolOutput("Maud did it", secret=True))
    find = Reply(calls=[("find", {"query": "Maud"})])
    ollama.script(Reply(calls=[("peek", {"query": "x"})]), hand("A clue to Maud"), find, "Maud's glove.", "A glove.")
    async with chatting(BOSS | {"allowed_tools": ["peek"]}, SCOUT, tools=[peek, fake_tool("find", "Maud")]) as chat:
        assert (await chat.say("Look around")).text == "A glove."
    assert [row for event in chat.lessy.events if "Maud" in str(row := trace_row(event))] == []
