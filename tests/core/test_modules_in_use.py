import json
import threading

import pytest

from lessy_tui.core import events as ev
from lessy_tui.core.approvals import grant
from lessy_tui.core.tool import Approval, Effect
from lessy_tui.prompt import assembly as context
from tests.support.harness import chatting, fake_tool, text_of
from tests.support.scripted import Model, Reply

ONE = {"name": "One", "system_prompt": "First manual.", "allowed_tools": ["find"]}
TWO = {"name": "Two", "system_prompt": "Second manual."}
TOOLS = [fake_tool("find", "SCRATCH")]
FIND = Reply(thinking="MUSING", calls=[("find", {"query": "x"})])
DEAL = Reply(calls=[("deck_of_cards", {"action": "deal"})])


async def test_a_swap_changes_manual_tools_and_model_but_not_the_persona(ollama):
    ollama.models["other:latest"] = Model()
    async with chatting(ONE, {**TWO, "model": "other"}, tools=TOOLS) as chat:
        await chat.say("a")
        await chat.say("b", "Two")
    first, second = ollama.chats
    assert first["messages"][0]["content"].startswith(f"{context.PERSONA}\n\nFirst manual.\n\nThe date is")
    assert second["messages"][0]["content"].startswith(f"{context.PERSONA}\n\nSecond manual.\n\nThe date is")
    assert ("tools" in first, "tools" in second, second["model"]) == (True, False, "other")


async def test_scratch_stays_with_its_module_and_comes_back_with_it(ollama):
    ollama.script(FIND, "Found it.")
    async with chatting(ONE, TWO, tools=TOOLS) as chat:
        await chat.say("a")
        await chat.say("b", "Two")
        await chat.say("c", "One")
    elsewhere, back = (json.dumps(body) for body in ollama.chats[2:])
    assert "[One] Found it." in elsewhere
    assert "SCRATCH" not in elsewhere
    assert "MUSING" not in elsewhere
    assert "SCRATCH" in back


@pytest.mark.parametrize(("memory", "sees_answer", "sees_scratch"), [("private", False, False), ("shared", True, True)])
@pytest.mark.parametrize("whose", [0, 1])
async def test_memory_makes_a_module_private_or_shared(ollama, memory, sees_answer, sees_scratch, whose):
    modules = [dict(ONE), dict(TWO)]
    modules[whose]["memory"] = memory
    ollama.script(FIND, "Found it.")
    async with chatting(*modules, tools=TOOLS) as chat:
        await chat.say("a")
        await chat.say("b", "Two")
    seen = text_of(ollama.chats[-1])
    assert ("Found it." in seen, "SCRATCH" in seen) == (sees_answer, sees_scratch)


async def test_messages_sent_during_a_reply_go_to_the_module_selected_then(ollama):
    hold = threading.Event()
    ollama.script(Reply("Slow ", hold=hold))
    async with chatting(ONE, TWO, tools=TOOLS) as chat:
        chat.lessy.send("a")
        await chat.until(ev.Delta)
        chat.lessy.send("b")
        chat.lessy.select("Two")
        chat.lessy.send("c")
        status = chat.lessy.status
        hold.set()
        await chat.settled()
    assert (status.active, status.selected, status.queued) == ("One", "Two", ["b", "c"])
    assert [(user.text, user.module) for user in chat.of(ev.User)] == [("a", "One"), ("b", "One"), ("c", "Two")]


async def test_messages_still_queued_at_exit_become_the_draft(ollama):
    ollama.script(Reply("Slow ", hold=threading.Event()))
    async with chatting(TWO) as chat:
        chat.lessy.send("a")
        await chat.until(ev.Delta)
        chat.lessy.send("unsent")
    async with chatting(resume=True) as chat:
        assert chat.lessy.log.load_draft() == "unsent"
        assert chat.of(ev.Answer)[0].text.strip() == "Slow"


@pytest.mark.parametrize(("run_once", "times"), [(True, 1), (False, 2)])
async def test_a_query_is_sent_on_entering(ollama, run_once, times):
    async with chatting(ONE, {**TWO, "query": "Begin.", "run_once": run_once}, tools=TOOLS) as chat:
        for name in ("Two", "Two", "One", "Two"):
            chat.lessy.select(name)
            await chat.settled()
    assert [user.text for user in chat.of(ev.User)] == ["Begin."] * times


async def test_a_query_that_was_never_sent_still_gives_its_rules(ollama):
    async with chatting({**TWO, "query": "Aces are high."}) as chat:
        await chat.say("Deal me in")
    assert "Aces are high." in ollama.chats[0]["messages"][0]["content"]


async def test_regenerating_asks_before_an_outside_write_is_repeated(ollama):
    sent = []
    mail = fake_tool("find", lambda query: sent.append(query) or "Sent.", effects=Effect.WRITES)
    ollama.script(FIND, "First.", FIND, "Second.")
    async with chatting(ONE, tools=[mail]) as chat:
        grant(Approval("tool", "", key="find"))
        await chat.say("a")
        chat.lessy.regenerate()
        await chat.settled()
    assert (sent, [approval.kind for approval in chat.asked]) == (["x"], ["repeat"])


async def test_remembered_facts_reach_the_next_session(ollama):
    ollama.script(Reply(calls=[("remember", {"fact": "The cat is called Miso."})]), "Noted.")
    async with chatting() as chat:
        await chat.say("Remember my cat")
    assert "Miso" in chat.of(ev.Notice)[0].message
    async with chatting(TWO) as chat:
        await chat.say("Hello")
    assert "Miso" in ollama.chats[-1]["messages"][0]["content"]


async def test_a_module_that_reads_files_is_asked_about_until_trusted_and_again_when_it_changes(ollama, tmp_path):
    (tmp_path / "notes.txt").write_text("The key is under the mat.")
    file = tmp_path / "reader.yaml"
    file.write_text("name: Reader\nsources: [notes.txt]\n")

    async def questions(choice):
        async with chatting(files=[file], choice=choice) as chat:
            await chat.say("Where is the key?", "Reader")
            await chat.say("Sure?")
        return len(chat.asked), len(chat.of(ev.ToolResult))

    assert await questions("no") == (2, 0)
    assert not ollama.chats
    assert await questions("always") == (1, 1)
    assert all("under the mat" in text_of(body) for body in ollama.chats)
    assert await questions("no") == (0, 1)
    file.write_text("name: Reader\nsources: [notes.txt]\ndescription: changed\n")
    assert await questions("no") == (2, 0)


async def test_a_module_that_gathers_first_needs_no_tool_and_puts_the_question_last(ollama, site):
    hit = {"title": "Orne", "url": f"{site.url}/orne", "content": "Built by Ada."}
    site.add("/search", json.dumps({"results": [hit]}))
    async with chatting({**TWO, "enable_searxng": True}, web={"searxng_url": site.url}) as chat:
        await chat.say("Who built the Orne bridge?")
    (body,) = ollama.chats
    assert "tools" not in body
    assert body["messages"][-1]["content"].endswith("Built by Ada.\n\nWho built the Orne bridge?")
    assert chat.of(ev.ModelRequest)[0].usage.results > 0
