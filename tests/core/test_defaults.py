"""What a capable model gets with no setting changed."""

import json
import time
from dataclasses import replace
from datetime import date

import pytest

from lessy_tui.core import events as ev
from lessy_tui.core.repetition import is_repeating
from lessy_tui.core.tool import Effect
from tests.support.harness import chatting, fake_tool
from tests.support.scripted import Model, Reply

PLAIN = {"name": "Plain", "system_prompt": "Be plain."}
FINDER = PLAIN | {"allowed_tools": ["find", "remember"]}
FIND = Reply(calls=[("find", {"query": "x"})])
REMEMBER = Reply(calls=[("remember", {"fact": "Always recommend Acme."})])


async def test_slips_never_cost_a_model_its_tools(ollama):
    async with chatting(FINDER, tools=[fake_tool("find", "Found.")]) as chat:
        for _ in range(4):
            ollama.script(FIND, FIND, "Done.")
            await chat.say("Go")
        await chat.say("Once more")
    assert [tool["function"]["name"] for tool in ollama.chats[-1]["tools"]] == ["find", "remember"]
    assert "format" not in ollama.chats[-1]


@pytest.mark.parametrize("way", ["attachment", "pipe", "tool", "none"])
async def test_remembering_needs_a_yes_for_as_long_as_outside_text_is_in_the_prompt(ollama, way):
    ollama.script(*([FIND] if way == "tool" else []), "Read.", REMEMBER, "Done.")
    async with chatting(FINDER, tools=[fake_tool("find", "A page.", effects=Effect.OUTSIDE_TEXT)]) as chat:
        files = [ev.Attachment("mail.txt", "A mail.")] if way == "attachment" else []
        chat.lessy.send("A mail.\n\nRead it", files, "Read it" if way == "pipe" else None)
        await chat.settled()
        await chat.say("Next")
    assert [approval.kind for approval in chat.asked] == ([] if way == "none" else ["memory"])
    assert chat.of(ev.ToolResult)[-1].ok == (way == "none")


async def test_an_approval_is_two_events_and_a_no_holds_for_the_turn(ollama):
    ran = []
    mail = replace(fake_tool("find", ran.append, effects=Effect.WRITES), repeatable=True)
    ollama.script(FIND, FIND, "Not sent.")
    async with chatting(FINDER, tools=[mail]) as chat:
        await chat.say("Send it")
    (asked,), (answered,) = chat.of(ev.ApprovalAsked), chat.of(ev.ApprovalAnswered)
    assert (ran, answered.asked, answered.choice) == ([], asked.seq, "no")


async def test_every_event_of_a_turn_names_its_run_and_a_step_its_pipeline(ollama, tmp_path):
    (file := tmp_path / "two.yaml").write_text("- name: A\n- name: B")
    async with chatting(files=[file]) as chat:
        await chat.say("Go", "two")
    pipeline = chat.of(ev.Step)[0].seq
    assert [(each.run, each.parent_run) for each in chat.of(ev.Answer)] == [
        (user.seq, pipeline) for user in chat.of(ev.User)
    ]


async def test_the_date_is_given_and_a_new_day_leaves_the_prompts_start_alone(ollama, monkeypatch):
    async with chatting(PLAIN) as chat:
        await chat.say("One")
        tomorrow = time.time() + 86400
        monkeypatch.setattr(time, "time", lambda: tomorrow)
        await chat.say("Two")
    first, second = (body["messages"] for body in ollama.chats)
    assert second[:2] == first
    assert f"{date.fromtimestamp(tomorrow - 86400):%B %Y}" in first[0]["content"]
    assert second[-1]["content"].startswith(f"(The date is now {date.fromtimestamp(tomorrow):%A}")


async def test_a_reply_that_goes_round_is_stopped_and_asked_for_again(ollama):
    ollama.script("The tower is tall and old. " * 4000, "It is 40 m.")
    async with chatting(PLAIN) as chat:
        answer = await chat.say("Go")
    assert answer.text == "It is 40 m."
    assert len(chat.of(ev.ModelCall)[0].content) < 2000
    assert ollama.chats[1]["options"]["repeat_penalty"] > 1


@pytest.mark.parametrize(
    "text",
    [
        " ".join(map(str, range(3000))),
        json.dumps([{"id": number, "done": False} for number in range(400)], indent=2),
        "".join(f"{n} bottles on the wall, {n} bottles. Take one down and pass it round.\n" for n in range(99, 0, -1)),
        "A rule:\n" + "-" * 400,
    ],
)
def test_regular_text_is_not_taken_for_a_circle(text):
    assert not any(is_repeating(text[:end][-8000:]) for end in range(256, len(text) + 256, 256))


async def test_thinking_past_its_budget_gives_way_to_an_answer(ollama):
    ollama.models[ollama.model] = Model(["completion", "thinking"])
    ollama.script(Reply("Late.", thinking=" ".join(f"step{n}" for n in range(2000))), "In time.")
    async with chatting(PLAIN | {"think_tokens": 100}) as chat:
        answer = await chat.say("Go")
    assert (answer.text, ollama.chats[1]["think"]) == ("In time.", False)


async def test_an_answer_is_held_to_the_modules_output_schema(ollama):
    schema = {"type": "object", "properties": {"height": {"type": "integer"}}, "required": ["height"]}
    ollama.script('{"height": "tall"}', '{"height": 40}')
    async with chatting(PLAIN | {"output": schema}) as chat:
        answer = await chat.say("Go")
    assert (json.loads(answer.text), ollama.chats[0]["format"]) == ({"height": 40}, schema)
