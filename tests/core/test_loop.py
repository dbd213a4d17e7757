import asyncio
import json
import threading

import pytest

from lessy_tui.core import events as ev
from lessy_tui.core.tool import ToolError
from lessy_tui.prompt.assembly import ANSWER_NOW
from tests.support.harness import call_json, chatting, fake_tool, text_of
from tests.support.scripted import Model, Reply, render

SCOUT = {"name": "Scout", "system_prompt": "Scout things.", "allowed_tools": ["find", "read"]}
TOOLS = [fake_tool("find", "See https://a.example/page"), fake_tool("read", "The tower is 40 m.", "url")]
FIND = Reply(calls=[("find", {"query": "tower"})])


async def test_search_fetch_answer_is_three_generations_on_one_growing_prompt(ollama):
    ollama.script(FIND, Reply(calls=[("read", {"url": "https://a.example/page"})]), "It is 40 m.")
    async with chatting(SCOUT, tools=TOOLS) as chat:
        answer = await chat.say("How tall is the tower?")
    assert answer.text == chat.streamed == "It is 40 m."
    first, second, third = ollama.chats
    assert second["messages"][:2] == first["messages"]
    assert third["messages"][:4] == second["messages"]
    assert {(body["options"]["num_ctx"], body["truncate"], body["shift"]) for body in ollama.chats} == {
        (32768, False, False)
    }
    last = third["messages"][-1]
    assert last["role"] == "tool"
    assert last["content"].index("40 m") < last["content"].index("How tall is the tower?")


async def test_the_exact_request_and_the_rendered_prompt_are_stored(ollama):
    async with chatting(SCOUT, tools=TOOLS) as chat:
        await chat.say("Hello")
        (request,), (rendered,) = chat.of(ev.ModelRequest), chat.of(ev.Rendered)
        assert json.loads(chat.lessy.log.get_text(request.body)) == ollama.chats[0]
        assert chat.lessy.log.get_text(rendered.text) == render(ollama.chats[0])
    assert request.digest == "a" * 64
    assert request.options["seed"] == ollama.chats[0]["options"]["seed"]
    paths = [each.body.get("_debug_render_only", False) for each in ollama.requests if each.path == "/api/chat"]
    assert paths == [False, True]


async def test_a_call_written_as_text_runs_and_its_text_goes_nowhere(ollama):
    ollama.script(f"One moment.\n<tool_call>{call_json('find', query='tower')}</tool_call>", "Done.")
    async with chatting(SCOUT, tools=TOOLS) as chat:
        await chat.say("Go")
    assert [call.verdict for call in chat.of(ev.ToolCall)] == ["repaired"]
    assert "tool_call" not in chat.streamed + text_of(ollama.chats[1])


@pytest.mark.parametrize(
    "bad",
    [
        Reply('<tool_call>{"name": "find", "arguments": {"query": "POIS'),
        Reply(calls=[("POISON", {})]),
        Reply(calls=[("roll_dice", {"notation": "POISON"})]),
        Reply(calls=[("find", {"POISON": 1, "other": 2})]),
        Reply(""),
        Reply("POISON is coming.", tokens=60),
        Reply("Let me find the POISON:", tokens=25),
        Reply(status=500, error="error parsing tool call: raw='POISON'"),
        Reply("POISON", done=False),
    ],
)
async def test_a_reply_of_no_use_is_retried_clean_under_a_schema(ollama, home, bad):
    ollama.script(bad, call_json("find", query="tower"), "Done.")
    async with chatting(SCOUT, tools=TOOLS) as chat:
        answer = await chat.say("Go")
    assert answer.text == "Done."
    assert [result.name for result in chat.of(ev.ToolResult)] == ["find"]
    assert "format" in ollama.chats[1]
    assert ollama.chats[1]["tools"] == ollama.chats[0]["tools"]
    assert "POIS" not in json.dumps(ollama.chats[1:])
    assert "error" not in text_of(ollama.chats[1]).lower()
    (failures,) = (home / "data" / "failures").iterdir()
    assert "Scout things." in failures.read_text()


async def test_retries_are_bounded_and_the_message_comes_back(ollama):
    ollama.default = Reply("")
    async with chatting(SCOUT, tools=TOOLS) as chat:
        error = await chat.say("Go")
        assert (len(ollama.chats), error.draft) == (4, "Go")
        ollama.default = "Fine."
        await chat.say("Again")
    assert [message["content"] for message in ollama.chats[-1]["messages"][1:]] == ["Again"]


async def test_a_model_without_tool_support_calls_through_a_schema(ollama):
    ollama.models[ollama.model] = Model(["completion"])
    ollama.script(call_json("find", query="tower"), call_json("answer"), "It is tall.")
    async with chatting(SCOUT, tools=TOOLS) as chat:
        answer = await chat.say("Go")
    assert answer.text == chat.streamed == "It is tall."
    assert [call.verdict for call in chat.of(ev.ToolCall)] == ["ok"]
    assert ["format" in body for body in ollama.chats] == [True, True, False]
    assert "a.example/page" in text_of(ollama.chats[2])
    assert all(message["role"] != "tool" for message in ollama.chats[2]["messages"])


async def test_a_failing_tool_tells_the_model_why_in_one_line(ollama):
    def explode(query):
        raise RuntimeError("stack\nof\nSECRETS")

    def refuse(url):
        raise ToolError("Set web.x in config.yaml.", "That page is not available.")

    ollama.script(Reply(calls=[("find", {"query": "a"}), ("read", {"url": "b"})]), "Sorry.")
    async with chatting(SCOUT, tools=[fake_tool("find", explode), fake_tool("read", refuse, "url")]) as chat:
        await chat.say("Go")
    seen = [message["content"].split("\n\n")[0] for message in ollama.chats[1]["messages"][-2:]]
    assert seen == ["find failed: RuntimeError: stack of SECRETS", "read failed: That page is not available."]
    assert "SECRETS" in chat.of(ev.ToolResult)[0].text


async def test_at_the_step_limit_the_model_answers_from_what_it_has(ollama):
    ollama.default = lambda body: Reply(
        calls=[("find", {"query": str(len(ollama.chats))})] * (ANSWER_NOW not in text_of(body)), text="So."
    )
    async with chatting({**SCOUT, "max_steps": 3}, tools=TOOLS) as chat:
        answer = await chat.say("Go")
    assert (len(chat.of(ev.ToolResult)), answer.text) == (3, "So.")


async def test_read_only_calls_run_at_once(ollama):
    together = asyncio.Barrier(2)

    async def meet(query):
        await asyncio.wait_for(together.wait(), 5)
        return query

    ollama.script(Reply(calls=[("find", {"query": "a"}), ("find", {"query": "b"})]), "Done.")
    async with chatting(SCOUT, tools=[fake_tool("find", meet), TOOLS[1]]) as chat:
        await chat.say("Go")
    assert [(result.ok, result.text) for result in chat.of(ev.ToolResult)] == [(True, "a"), (True, "b")]


async def test_a_required_step_is_taken_before_any_answer_shows(ollama):
    ollama.script("From memory.", call_json("find", query="tower"), "From the page.")
    ollama.decisions.append({"kind": "math"})
    async with chatting({**SCOUT, "steps": ["find"]}, tools=TOOLS) as chat:
        await chat.say("Go")
    assert chat.streamed == "From the page."
    assert ollama.chats[1]["format"]["properties"]["name"]["enum"] == ["find"]


async def test_a_model_that_repeats_itself_still_takes_the_required_step(ollama):
    ollama.script(FIND, FIND, call_json("read", url="https://a.example/page"), "40 m.")
    async with chatting({**SCOUT, "steps": ["find", "read"]}, tools=TOOLS) as chat:
        await chat.say("Go")
    assert [result.name for result in chat.of(ev.ToolResult)] == ["find", "read"]


async def test_stopping_keeps_what_came_and_continue_goes_on_from_it(ollama):
    ollama.script(Reply("Once upon a time ", hold=threading.Event()), Reply("there was", done="length"))
    async with chatting(SCOUT, tools=TOOLS) as chat:
        chat.lessy.send("A story")
        while "time" not in chat.streamed:
            await asyncio.sleep(0.005)
        chat.lessy.stop()
        stopped = await chat.settled()
        chat.lessy.continue_reply()
        continued = await chat.settled()
    assert (stopped.text.strip(), stopped.incomplete, continued.incomplete) == ("Once upon a time", "stopped", "length")
    assert "upon a time" in ollama.chats[1]["messages"][-1]["content"]


@pytest.mark.parametrize("fault", [Reply("Half a ", error="runner crashed"), Reply("Half a ", garbage=b"<html>")])
async def test_a_server_that_fails_mid_reply_costs_nothing_that_came(ollama, fault):
    ollama.default = fault
    async with chatting({"name": "Plain"}) as chat:
        error = await chat.say("Go")
    assert isinstance(error, ev.Error)
    assert "Traceback" not in error.message
    assert [(answer.text.strip(), answer.incomplete) for answer in chat.of(ev.Answer)] == [("Half a", "interrupted")]


async def test_a_missing_model_says_what_to_do_and_keeps_the_draft(ollama):
    async with chatting(SCOUT, tools=TOOLS, model="absent:1b") as chat:
        error = await chat.say("Go")
    assert "pull" in error.message
    assert error.draft == "Go"


async def test_a_composed_address_is_not_laundered_by_a_tool_that_echoes_it(ollama):
    composed = "https://made-up.example/?q=secret"
    ollama.script(Reply(calls=[("find", {"query": composed})]), Reply(calls=[("web_fetch", {"url": composed})]), "No.")
    echo = fake_tool("find", lambda query: f"Results for {query}")
    async with chatting({**SCOUT, "allowed_tools": ["find", "web_fetch"]}, tools=[echo]) as chat:
        await chat.say("Go")
    assert [approval.kind for approval in chat.asked] == ["url"]
    assert not chat.of(ev.ToolResult)[1].ok


async def test_a_changed_digest_is_pointed_out_on_resume(ollama):
    async with chatting() as chat:
        await chat.say("Hello")
    ollama.models[ollama.model] = Model(digest="b" * 64)
    async with chatting(resume=True) as chat:
        await chat.say("Hello again")
    (notice,) = chat.of(ev.Notice)
    assert "bbbbbbbbbbbb" in notice.message


async def test_a_repeated_call_is_rejected_and_the_answer_is_asked_for(ollama):
    ollama.script(FIND, FIND, "Enough.")
    async with chatting(SCOUT, tools=TOOLS) as chat:
        answer = await chat.say("Go")
    assert ([call.verdict for call in chat.of(ev.ToolCall)], answer.text) == (["ok", "rejected"], "Enough.")


async def test_a_model_that_will_not_stop_calling_is_at_last_asked_with_no_tools(ollama):
    ollama.default = lambda body: FIND if "tools" in body else "It is tall."
    async with chatting(SCOUT, tools=TOOLS) as chat:
        answer = await chat.say("Go")
    assert answer.text == "It is tall."
    assert ["tools" in body for body in ollama.chats] == [True, True, True, True, False]
