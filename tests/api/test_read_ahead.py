import asyncio
import subprocess
import sys
import threading
from contextlib import asynccontextmanager
from functools import partial

import pytest

from lessy_tui.api import read_ahead
from lessy_tui.api.server_use import ServerUse
from lessy_tui.core import events as ev
from lessy_tui.core.module import Module
from lessy_tui.settings.config import BackendConfig, Config
from tests.support import harness
from tests.support.harness import fake_tool, text_of
from tests.support.scripted import Model, Reply

FIRST = {"name": "First", "system_prompt": "FIRST MANUAL"}
SECOND = {"name": "Second", "system_prompt": "SECOND MANUAL", "query": "Do {input}", "allowed_tools": ["look"]}
NOTES = '{"rules": [], "notes": "NOTES."}'


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(read_ahead, "SETTLE", 0.02)
    monkeypatch.setattr(read_ahead, "LOOK_EVERY", 0.02)


@asynccontextmanager
async def chatting(*modules, **settings):
    """As in the app, which is the only front end that reads ahead."""
    with pytest.MonkeyPatch.context() as patch:
        serve = harness.Session.serve
        patch.setattr(harness.Session, "serve", lambda self: partial(serve, self)(keep_loaded=True))
        async with harness.chatting(*modules, tools=[fake_tool("look", "Seen.")], **settings) as chat:
            yield chat


async def until(holds):
    async with asyncio.timeout(20):
        while not holds():
            await asyncio.sleep(0.005)


async def ready(chat, ollama, after=0):
    await chat.lessy.idle()
    await until(lambda: len(ollama.readings) > after and chat.lessy.gauge.prompt == "ready")


def start_of(body):
    """All that decides what the server can reuse."""
    return body["model"], body.get("tools"), body.get("think"), body["options"]["num_ctx"], body["messages"][:-1]


def is_summary(body):
    return "format" in body


async def test_what_is_read_is_the_start_of_the_next_prompt(ollama):
    ollama.models["other"] = ollama.models["other:latest"] = Model(["completion", "tools", "thinking"])
    async with chatting(FIRST, SECOND) as chat:
        changes = [
            lambda: None,
            lambda: chat.lessy.select("Second"),
            lambda: chat.lessy.set_model("other"),
            lambda: chat.lessy.set_think(False),
            lambda: chat.lessy.edit_summary("MY SUMMARY"),
        ]
        for change in changes:
            count = len(ollama.readings)
            change()
            await ready(chat, ollama, count)
            read, count = ollama.readings[-1], len(ollama.readings)
            await chat.say("Hello")
            assert start_of(read) == start_of(ollama.chats[-1])
            await ready(chat, ollama, count)
        assert len(chat.of(ev.ModelRequest)) == len(changes)
    count = len(ollama.readings)
    async with chatting(resume=True) as chat:
        await ready(chat, ollama, count)
        await chat.say("Back again")
    assert start_of(ollama.readings[count]) == start_of(ollama.chats[-1])


async def test_an_idle_session_and_each_key_read_nothing_more_until_the_server_has_been_used(ollama):
    async with chatting(FIRST) as chat:
        await ready(chat, ollama)
        for _ in range(10):
            chat.lessy.typing()
            await asyncio.sleep(0.01)
        assert len(ollama.readings) == 1
        ServerUse(ollama.url).claim().close()
        chat.lessy.typing()
        await ready(chat, ollama, 1)


async def test_the_message_does_not_wait_for_the_reading(ollama):
    ollama.reading = Reply(".", hold=threading.Event())
    async with chatting(FIRST) as chat:
        await until(lambda: ollama.readings)
        assert chat.lessy.gauge.prompt == "reading" and not chat.lessy.status.busy
        assert isinstance(await chat.say("Hello"), ev.Answer)


async def test_a_reading_that_fails_is_silent_and_is_not_tried_in_a_loop(ollama):
    ollama.reading = Reply(status=400, error="no")
    async with chatting(FIRST) as chat:
        await until(lambda: ollama.readings)
        for _ in range(20):
            chat.lessy.typing()
            await asyncio.sleep(0.01)
        assert (len(ollama.readings), chat.lessy.gauge.prompt, chat.of(ev.Error)) == (1, "cold", [])


async def test_a_turn_in_another_process_is_left_alone_until_it_ends_even_by_a_kill(ollama, tmp_path):
    (tmp_path / "plain.yaml").write_text("name: Plain\n")
    ollama.script(Reply("Slow", hold=threading.Event()))
    code = f"import lessy_tui; lessy_tui.ask('Hello', {str(tmp_path / 'plain.yaml')!r})"
    with subprocess.Popen([sys.executable, "-c", code]) as other:
        try:
            await until(lambda: ollama.chats)
            async with chatting(FIRST) as chat:
                await asyncio.sleep(0.3)
                assert not ollama.readings
                other.kill()
                await ready(chat, ollama)
        finally:
            other.kill()


async def test_a_reading_gives_way_to_a_turn_that_begins_elsewhere(ollama):
    ollama.reading = Reply("word " * 2000, delay=0.01)
    async with chatting(FIRST) as chat:
        await until(lambda: ollama.readings)
        with ServerUse(ollama.url.replace("127.0.0.1", "localhost")).claim():
            await until(ollama.cancelled.is_set)
            ollama.reading = Reply(".")
            assert chat.lessy.gauge.prompt == "cold"
        await ready(chat, ollama, 1)


async def test_a_module_that_is_not_trusted_is_sent_nothing(ollama, tmp_path):
    (file := tmp_path / "far.yaml").write_text(f"name: Far\nsystem_prompt: FAR\nbackend: {{url: '{ollama.url}'}}\n")
    async with chatting(FIRST, files=[file]) as chat:
        await ready(chat, ollama)
        chat.lessy.select("Far")
        await asyncio.sleep(0.2)
        assert (len(ollama.readings), chat.lessy.gauge.prompt, chat.asked) == (1, "cold", [])


@pytest.mark.parametrize(
    ("host", "key", "model", "setting", "wanted"),
    [
        ("127.0.0.1", "", "small", None, True),
        ("192.168.1.20", "", "small", None, True),
        ("100.100.1.2", "", "small", None, True),
        ("hosted.test", "", "small", None, False),
        ("127.0.0.1", "secret", "small", None, False),
        ("127.0.0.1", "", "large:120b-cloud", None, False),
        ("127.0.0.1", "", "small", False, False),
        ("hosted.test", "secret", "small", True, True),
    ],
)
async def test_only_a_server_that_costs_nothing_is_asked(monkeypatch, host, key, model, setting, wanted):
    """Nothing is looked up, and nothing is sent."""
    address = "1.2.3.4" if host == "hosted.test" else host
    monkeypatch.setattr("socket.getaddrinfo", lambda *_: [(0, 0, 0, "", (address, 80))])
    monkeypatch.setenv("SERVER_KEY", key)
    config = Config(read_ahead=setting, backend=BackendConfig(url=f"http://{host}", api_key_env="SERVER_KEY"))
    assert await read_ahead.is_wanted(config, Module(name="Any"), model) is wanted


async def test_compaction_comes_between_turns_and_no_message_waits_for_one(ollama):
    ollama.default = lambda body: NOTES if is_summary(body) else "Some words here. " * 60
    async with chatting(FIRST, num_ctx=4096) as chat:
        for turn in range(24):
            await ready(chat, ollama, turn)
            read, start = ollama.readings[-1], len(ollama.chats)
            await chat.say(f"Turn {turn}")
            assert start_of(ollama.chats[start]) == start_of(read)
    assert 2 <= len(chat.of(ev.Compaction)) <= 5 and not any(each.run for each in chat.of(ev.Compaction))
    assert "NOTES." in text_of(read)


async def test_a_message_ends_a_compaction_that_is_under_way_and_keeps_the_whole_history(ollama):
    ollama.default = lambda body: Reply(NOTES, hold=threading.Event()) if is_summary(body) else "Some words. " * 80
    async with chatting(FIRST, num_ctx=4096) as chat:
        while not any(map(is_summary, ollama.chats)):
            count = len(ollama.readings)
            await chat.say(f"Turn {len(ollama.chats)}")
            await until(lambda count=count: len(ollama.readings) > count or is_summary(ollama.chats[-1]))
        summary = ollama.chats[-1]
        assert isinstance(await chat.say("Now"), ev.Answer)
        assert start_of(ollama.chats[-1]) == start_of(summary) and not chat.of(ev.Compaction)
        assert [call.outcome for call in chat.of(ev.ModelCall)[-2:]] == ["stopped", "answer"]


async def test_a_summary_that_fails_between_turns_drops_nothing_and_is_not_tried_in_a_loop(ollama):
    ollama.default = lambda body: Reply(status=400, error="no") if is_summary(body) else "Some words. " * 80
    async with chatting(FIRST, num_ctx=4096) as chat:
        while not any(map(is_summary, ollama.chats)):
            count = len(ollama.readings)
            await chat.say("More")
            await ready(chat, ollama, count)
        await asyncio.sleep(0.2)
    assert (sum(map(is_summary, ollama.chats)), chat.of(ev.Compaction), chat.of(ev.Error)) == (1, [], [])


async def test_compacting_by_hand_keeps_the_last_turn_and_says_what_it_gained(ollama):
    ollama.default = lambda body: NOTES if is_summary(body) else "Some words here. " * 60
    async with harness.chatting(FIRST) as chat:
        chat.lessy.compact()
        await chat.settled()
        for turn in range(5):
            await chat.say(f"Turn {turn}")
        chat.lessy.compact()
        await chat.settled()
        await chat.say("Now")
    assert [notice.message[:9] for notice in chat.of(ev.Notice)] == ["There is ", "Compacted"]
    system, *rest = ollama.chats[-1]["messages"]
    assert "NOTES." in system["content"] and [each["content"] for each in rest[::2]] == ["Turn 4", "Now"]
