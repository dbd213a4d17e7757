from lessy_tui.core import events as ev
from lessy_tui.core.tool import ToolOutput
from tests.support.harness import chatting, fake_tool, text_of
from tests.support.scripted import Reply

PLAIN = {"name": "Plain", "system_prompt": "Be plain."}
FINDER = PLAIN | {"allowed_tools": ["find", "remember"]}
SCOUT = {"name": "Scout", "system_prompt": "Scout things.", "allowed_tools": ["find", "read"]}
TOOLS = [fake_tool("find", "See https://a.example/page"), fake_tool("read", "The tower is 40 m.", "url")]
FIND = Reply(calls=[("find", {"query": "tower"})])


async def test_the_model_sees_the_numbers_that_the_user_sees_and_they_last(ollama):
    pages = fake_tool("find", lambda query: ToolOutput(f"Page {query}", [ev.Source(query, f"https://{query}.test")]))
    ollama.script(Reply(calls=[("find", {"query": "a"})]), "A [1].", Reply(calls=[("find", {"query": "b"})]), "[1] [2]")
    async with chatting(FINDER, tools=[pages]) as chat:
        await chat.say("One")
        answer = await chat.say("Two")
    assert [(source.number, source.title) for source in answer.sources] == [(1, "a"), (2, "b")]
    assert all(mark in text_of(ollama.chats[-1]) for mark in ("[1] Page a", "[2] Page b"))


async def test_addresses_that_no_source_gave_are_marked(ollama):
    ollama.script(FIND, "See https://a.example/page, https://user.example and https://made-up.example/x.")
    async with chatting(SCOUT, tools=TOOLS) as chat:
        answer = await chat.say("Like https://user.example")
    assert answer.unverified_urls == ["https://made-up.example/x"]
