"""A reply whose layout fits a call and an example alike."""

import pytest

from lessy_tui.core import events as ev
from tests.support.harness import call_json, chatting, fake_tool
from tests.support.scripted import Reply

MODULE = {"name": "Finder", "allowed_tools": ["find"]}
INTRODUCED = f"Here it is:\n```json\n{call_json('find', query='owls')}\n```"


@pytest.mark.parametrize(("verdict", "answer", "calls"), [("run", "Found.", 1), ("example", INTRODUCED, 0)])
async def test_the_model_says_whether_it_meant_the_call(ollama, verdict, answer, calls):
    ollama.script(INTRODUCED, f'{{"call": "{verdict}"}}', "Found.")
    async with chatting(MODULE, tools=[fake_tool("find", "Three owls.")]) as chat:
        assert (await chat.say("Owls, please")).text == answer
        assert len(chat.of(ev.ToolResult)) == calls


async def test_a_call_that_arrives_as_thinking_runs(ollama):
    ollama.script(Reply(thinking='<|tool_call>call:find{query:<|"|>owls<|"|>}<tool_call|>'), "Found.")
    async with chatting(MODULE, tools=[fake_tool("find", "Three owls.")]) as chat:
        await chat.say("Owls, please")
        assert [call.arguments for call in chat.of(ev.ToolCall)] == [{"query": "owls"}]
