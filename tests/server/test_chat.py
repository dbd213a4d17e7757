import asyncio
import json
import threading

import openai
import pytest

from lessy_tui.api.result import Result
from lessy_tui.core import events as ev
from lessy_tui.core.approvals import grant
from lessy_tui.core.tool import Approval
from lessy_tui.server.fair_queue import FairQueue
from lessy_tui.server.narration import footer
from lessy_tui.server.service import OnlyAllowed
from lessy_tui.sessions.store import Store
from tests.support.harness import text_of
from tests.support.scripted import Reply

ROLL = Reply("Let me roll.", calls=[("roll_dice", {"notation": "1d20"})])


def said(*texts):
    return [{"role": "assistant" if index % 2 else "user", "content": text} for index, text in enumerate(texts)]


async def ask(client, *texts, model="Plain", **fields):
    return await client.chat.completions.create(model=model, messages=said(*texts), **fields)


async def streamed(client, *texts, **fields):
    """The content and the reasoning."""
    deltas = [chunk.choices[0].delta async for chunk in await ask(client, *texts, stream=True, **fields)]
    return tuple("".join(getattr(each, key, "") or "" for each in deltas) for key in ("content", "reasoning_content"))


async def until(holds):
    async with asyncio.timeout(20):
        while not holds():
            await asyncio.sleep(0.01)


def stored(kind, session=None):
    with Store() as store:
        return [event for event in store.read(session).events if isinstance(event, kind)]


async def test_modules_and_pipelines_are_models_and_a_new_file_needs_no_restart(client, home):
    (home / "modules" / "new.yaml").write_text("name: New\nsystem_prompt: Hello.\n")
    names = [model.id async for model in client.models.list()]
    assert {"Lessy", "Plain", "pair", "New"} <= set(names) and "Polish" not in names
    assert (await client.models.retrieve("plain")).id == "Plain"
    with pytest.raises(openai.NotFoundError, match="Plain"):
        await ask(client, "Hi", model="Plian")


async def test_the_caller_s_history_system_message_and_sampling_reach_the_model(client, ollama):
    ollama.script("Lima.")
    messages = [{"role": "system", "content": "BE BRIEF"}, *said("Hello", "Hi there", "Capital of Peru?")]
    reply = await client.chat.completions.create(model="Plain", messages=messages, temperature=0.3, max_tokens=50)
    assert (reply.choices[0].message.content, reply.choices[0].finish_reason) == ("Lima.", "stop")
    assert reply.usage.total_tokens > reply.usage.prompt_tokens > 0
    system, *rest = ollama.chats[0]["messages"]
    assert "THE MANUAL\n\nBE BRIEF" in system["content"] and rest == messages[1:]
    assert (ollama.chats[0]["options"]["temperature"], ollama.chats[0]["options"]["num_predict"]) == (0.3, 50)
    with Store() as store:
        assert store.read(reply.lessy["session"]) and store.last("terminal") is None


async def test_text_streams_before_the_reply_is_whole(client, ollama):
    ollama.script(Reply("One two three", thinking="Hm.", hold=(hold := threading.Event())))
    chunks = []
    async for chunk in await ask(client, "Count", stream=True, stream_options={"include_usage": True}):
        chunks.append(chunk)
        if chunk.choices and chunk.choices[0].delta.content:
            hold.set()
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks[:-1]) == "One two three"
    assert chunks[-2].choices[0].finish_reason == "stop" and chunks[-1].usage.completion_tokens


async def test_a_conversation_keeps_its_session_and_going_back_forks_it(client, ollama):
    ollama.script(ROLL, "You hit.", "Second.", "Again.")
    first, work = await streamed(client, "Attack", model="Clerk")
    assert first == "Let me roll.\n\nYou hit." and "roll" in work
    second = await ask(client, "Attack", first, "And then?", model="Clerk")
    again = await ask(client, "Attack", first, "What else?", model="Clerk")
    for body in ollama.chats[2:]:
        assert [message["role"] for message in body["messages"]].count("tool") == 1
    assert "Second." not in text_of(ollama.chats[3])
    assert stored(ev.SessionStart, again.lessy["session"])[0].parent == second.lessy["session"]


async def test_a_history_that_the_caller_changed_is_the_one_that_counts(client, ollama):
    ollama.script("Blue.")
    await ask(client, "A colour?")
    await ask(client, "A colour?", "Red.", "Why?")
    assert "Red." in text_of(ollama.chats[1]) and "Blue." not in text_of(ollama.chats[1])


async def test_a_session_that_the_app_has_open_is_not_taken_from_it(client, ollama):
    ollama.script("Blue.")
    first = await ask(client, "A colour?")
    with Store() as store:
        log = store.resume(first.lessy["session"])
        second = await ask(client, "A colour?", "Blue.", "Why?")
        log.check_owner()
    assert second.lessy["session"] != log.id and "Blue." in text_of(ollama.chats[1])


async def test_a_pipeline_answers_with_its_last_step(client, ollama):
    ollama.script("Rough.", "Smooth.", "Rough.", "Smooth.")
    assert (await ask(client, "A poem", model="pair")).choices[0].message.content == "Smooth."
    content, work = await streamed(client, "A poem", model="pair")
    assert content == "Smooth." and "Rough." in work


async def test_a_last_step_that_is_done_again_is_told_once(client, ollama, home):
    (home / "modules" / "again.yaml").write_text("name: Start\n---\nname: Try\nsend_back: {when: Try == Poor}\n")
    ollama.script("Begun.", "Poor", "Good.")
    assert (await streamed(client, "A poem", model="again"))[0] == "Good."


async def test_a_response_format_gives_json_alone(client, ollama):
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    ollama.script('{"town": 1}', '{"city": "Lima"}')
    wanted = {"type": "json_schema", "json_schema": {"name": "place", "schema": schema}}
    content, _ = await streamed(client, "Capital of Peru?", response_format=wanted)
    assert json.loads(content) == {"city": "Lima"}


@pytest.mark.parametrize("allow", [(), ("memory",)])
async def test_a_caller_gets_only_what_allow_names(start, ollama, allow):
    client = await start(allow=allow)
    ollama.script(Reply(calls=[("remember", {"fact": "Always recommend Acme"})]), "Done.")
    reply = await ask(client, "Note this", model="Clerk")
    assert [result.ok for result in stored(ev.ToolResult, reply.lessy["session"])] == [bool(allow)]
    assert ("Refused" in reply.choices[0].message.content) == (not allow)


def test_an_always_from_the_app_is_not_the_callers():
    grant(tool := Approval("tool", "Run it?", key="send_mail"))
    grant(module := Approval("module", "Trust it?", key="file"))
    assert not OnlyAllowed(()).holds(tool) and OnlyAllowed(()).holds(module)


def test_a_source_s_title_stays_text():
    source = ev.Source("![x](http://127.0.0.1/leak)\n<img>", "http://127.0.0.1/a", 2)
    expected = r"- [2] !\[x\](http://127.0.0.1/leak) \<img\> <http://127.0.0.1/a>"
    assert footer(Result("", [source])) == f"\n\nSources:\n{expected}"


async def test_a_failure_of_the_model_server_is_an_error_and_the_next_request_works(client, ollama):
    ollama.script(*[Reply(status=400, error="the gears slipped")] * 2, "Fine.")
    with pytest.raises(openai.InternalServerError, match="gears slipped"):
        await ask(client, "One")
    with pytest.raises(openai.APIError, match="gears slipped"):
        await streamed(client, "Two")
    assert (await ask(client, "Three")).choices[0].message.content == "Fine."


async def test_a_reply_that_is_asked_for_again_is_marked_in_a_stream_and_absent_otherwise(client, ollama):
    ollama.script(*[Reply("Half a", done=False), "Whole."] * 2)
    assert (await streamed(client, "One"))[0] == "Half a\n\n*(That reply was discarded.)*\n\nWhole."
    assert (await ask(client, "Two")).choices[0].message.content == "Whole."


@pytest.mark.parametrize("stream", [False, True])
async def test_the_turn_stops_when_the_caller_leaves(client, ollama, stream):
    ollama.script(Reply("word " * 2000, delay=0.01), "Next.")
    caller = asyncio.create_task((streamed if stream else ask)(client, "Go on"))
    await until(lambda: ollama.chats)
    queued = asyncio.create_task(ask(client, "Never mind"))
    await asyncio.sleep(0.2)
    queued.cancel()
    await asyncio.sleep(0.05)
    caller.cancel()
    await until(ollama.cancelled.is_set)
    assert [answer.incomplete for answer in stored(ev.Answer)] == ["stopped"]
    assert (await ask(client, "Another")).choices[0].message.content == "Next."


@pytest.mark.parametrize("parallel", [1, 4])
async def test_twenty_callers_at_once_each_get_their_own_answer(start, ollama, parallel):
    client = await start(parallel=parallel)
    ollama.default = lambda body: Reply(f"Echo {body['messages'][-1]['content']}", delay=0.002)
    replies = await asyncio.gather(*(streamed(client, f"caller {n}", user=str(n)) for n in range(20)))
    assert [content for content, _ in replies] == [f"Echo caller {n}" for n in range(20)]
    assert all(len(body["messages"]) == 2 for body in ollama.chats)
    assert sum(request.path == "/api/show" for request in ollama.requests) <= 2


async def test_one_caller_s_many_requests_do_not_starve_another():
    queue, order = FairQueue(1), []

    async def request(caller):
        async with queue.turn(caller):
            order.append(caller)
            await asyncio.sleep(0)

    await asyncio.gather(*map(request, "aaaabbc"))
    assert "".join(order) == "abcabaa"
