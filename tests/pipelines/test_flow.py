import json
from datetime import date

import pytest

from lessy_tui.core import events as ev
from lessy_tui.core.tool import ToolOutput
from lessy_tui.modules.conditions import condition
from tests.support.harness import chatting, fake_tool, text_of
from tests.support.scripted import Reply

VERDICT = "{type: object, required: [ok], properties: {ok: {type: boolean}, why: {type: string}}}"
REVIEWED = f"""
- {{name: Writer, query: "Write on {{input}}"}}
- name: Judge
  output: {VERDICT}
  send_back: {{to: Writer, when: not Judge.ok, times: 2, message: "Mend this: {{Judge.why}}"}}
- {{name: Report, answer: "# {{date}}\\n{{Writer}}"}}
"""
PLANNED = """
- name: Plan
  output:
    type: object
    properties:
      size: {enum: [none, small, large]}
      parts: {type: array, items: {type: object, properties: {title: {type: string}}}}
  stop_if: Plan.size == none
- {name: Each, for_each: Plan.parts, query: "Do {item.title}", skip_if: Plan.size != large}
- {name: End, query: "Titles:\\n{Plan.parts.title}\\nDone: {Each} {{input}}"}
"""
NO = json.dumps({"ok": False, "why": "too {input}"})


def asked(ollama):
    return [chat["messages"][-1]["content"].partition("\n\nGive your answer as JSON")[0] for chat in ollama.chats]


def plan(size, *titles):
    return json.dumps({"size": size, "parts": [{"title": title} for title in titles]})


async def test_later_steps_use_the_fields_and_lists_of_an_output(ollama, module_file):
    ollama.script(plan("large", "a", "b"), "Did a.", "Did b.", "End.")
    async with chatting(files=[module_file(PLANNED)]) as chat:
        await chat.say("Go", "flow")
    assert asked(ollama) == ["Go", "Do a", "Do b", "Titles:\n- a\n- b\nDone: Did a.\n\nDid b. {input}"]
    assert "size" in ollama.chats[0]["format"]["properties"]


async def test_a_step_is_skipped_and_its_placeholder_is_empty(ollama, module_file):
    ollama.script(plan("small", "a"), "End.")
    async with chatting(files=[module_file(PLANNED)]) as chat:
        await chat.say("Go", "flow")
    assert asked(ollama)[1:] == ["Titles:\n- a\nDone:  {input}"]
    assert [step.module for step in chat.of(ev.Step) if step.status == "skipped"] == ["Each"]


async def test_a_pipeline_that_was_ended_is_not_resumed(ollama, module_file):
    ollama.script(plan("none"), plan("none"))
    async with chatting(files=[module_file(PLANNED)]) as chat:
        await chat.say("Go", "flow")
        await chat.say("Go", "flow")
    assert [answer.module for answer in chat.of(ev.Answer)] == ["Plan", "Plan"]


async def test_work_is_sent_back_until_it_passes_and_the_report_is_the_last_draft(ollama, module_file):
    ollama.script("Draft 1", NO, "Draft 2", '{"ok": true}')
    async with chatting(files=[module_file(REVIEWED)]) as chat:
        answer = await chat.say("owls", "flow")
        assert chat.lessy.status.selected.endswith("Writer")
    assert asked(ollama)[2] == "Mend this: too {input}\n\nWrite on owls"
    assert (answer.text, len(ollama.chats)) == (f"# {date.today()}\nDraft 2", 4)


async def test_the_bound_on_sending_back_holds_across_a_restart(ollama, module_file):
    file = module_file(REVIEWED)
    ollama.script("Draft 1", NO, Reply(status=500, error="out of memory"), "Draft 2", NO, "Draft 3", NO)
    async with chatting(files=[file]) as chat:
        await chat.say("owls", "flow")
    async with chatting(files=[file], resume=True) as chat:
        chat.lessy.continue_reply()
        answer = await chat.settled()
    assert asked(ollama)[3].startswith("Mend this")
    assert answer.text.endswith("Draft 3")
    assert "its limit" in chat.of(ev.Notice)[-1].message


async def test_a_for_each_step_resumes_at_its_item_and_runs_whole_when_sent_back(ollama, module_file):
    file = module_file(f"""
- {{name: Each, for_each: 5}}
- {{name: Judge, query: "Judge {{Each}}", output: {VERDICT}, send_back: {{to: Each, when: not Judge.ok}}}}
""")
    ollama.script("A1", Reply(status=500, error="out of memory"), "B1", NO, "A2", "B2", '{"ok": true}')
    async with chatting(files=[file]) as chat:
        await chat.say("- a\n- b", "flow")
        chat.lessy.continue_reply()
        await chat.settled()
    judged = [text for text in asked(ollama) if text.startswith("Judge ") and "sent" not in text]
    assert judged == ["Judge A1\n\nB1", "Judge A2\n\nB2"]


async def test_no_list_is_an_error_and_continuing_asks_for_the_list_again(ollama, module_file):
    ollama.script("I would rather not.", "1. a\n2. b\n3. c", "A", "B")
    async with chatting(files=[module_file("- name: Plan\n- {name: Each, for_each: 2}")]) as chat:
        assert "Plan gave none" in (await chat.say("Go", "flow")).message
        chat.lessy.continue_reply()
        await chat.settled()
    assert asked(ollama) == ["Go", "Go", "a", "b"]
    assert chat.of(ev.Notice)[-1].message == "Each takes the first 2 of 3 items."


async def test_a_call_step_needs_no_model_and_its_json_gives_fields(ollama, module_file):
    file = module_file("""
- {name: Pick, output: {type: object, properties: {n: {type: array}}}}
- {name: Sum, call: add, arguments: {query: "{Pick.n}"}, send_back: {to: Pick, when: Sum.total > 10}}
- {name: Done, answer: "Total {Sum.total}", follow_up: Dealer}
""")
    add = fake_tool("add", lambda n: ToolOutput(json.dumps({"total": sum(n)}), [ev.Source("Abacus", "abacus")]))
    ollama.script('{"n": [9, 9]}', '{"n": [1, 2]}')
    async with chatting(files=[file], tools=[add]) as chat:
        answer = await chat.say("Go", "flow")
    assert (answer.text, [source.title for source in answer.sources], len(ollama.chats)) == ("Total 3", ["Abacus"], 2)
    async with chatting(files=[file], resume=True) as chat:
        assert chat.lessy.status.selected == "Dealer"


async def test_an_address_from_a_field_still_needs_approval(ollama, site, module_file):
    file = module_file("""
- {name: Pick, output: {type: object, properties: {url: {type: string}}}}
- {name: Get, call: web_fetch, arguments: {url: "{Pick.url}"}}
""")
    ollama.script(json.dumps({"url": site.add("/page", "Text")}))
    async with chatting(files=[file], web={"allow_hosts": ["127.0.0.1"]}) as chat:
        assert isinstance(await chat.say("Go", "flow"), ev.Error)
    assert ([approval.kind for approval in chat.asked], site.requests) == (["url"], [])


async def test_an_address_in_the_files_own_arguments_needs_none(ollama, site, module_file):
    url = site.add("/page", "The text.", "text/plain")
    file = module_file(f"- {{name: Get, call: web_fetch, arguments: {{url: '{url}'}}}}\n- name: Tell")
    async with chatting(files=[file], web={"allow_hosts": ["127.0.0.1"]}) as chat:
        chat.lessy.select("flow")
        await chat.settled()
    assert chat.asked == []
    assert "The text." in text_of(ollama.chats[0])


async def test_a_step_is_reminded_of_its_own_task(ollama, module_file):
    file = module_file("- {name: One, query: 'Pick monsters for {input}', allowed_tools: [find]}\n- name: Two")
    ollama.script(Reply(calls=[("find", {"query": "x"})]))
    async with chatting(files=[file], tools=[fake_tool("find", "Found")]) as chat:
        await chat.say("an adventure", "flow")
    assert "Pick monsters for an adventure" in ollama.chats[1]["messages"][-1]["content"]


async def test_the_date_is_filled_in_a_lone_modules_manual_and_query(ollama):
    async with chatting({"name": "Daily", "system_prompt": "Head it {date}.", "query": "News of {date}"}) as chat:
        chat.lessy.select("Daily")
        await chat.settled()
    assert f"Head it {date.today()}." in text_of(ollama.chats[0])
    assert asked(ollama) == [f"News of {date.today()}"]


@pytest.mark.parametrize(
    ("written", "value", "holds"),
    [
        ("A.b", [], False),
        ("A.b", " ", False),
        ("not {A.b}", None, True),
        ("A.b == 'Very hard'", "very HARD", True),
        ("A.b = true", True, True),
        ("A.b == 2", 2.0, True),
        ("A.b >= 10", "9", False),
        ("A.b < 3", None, False),
        ("A.b == deadly", ["easy", "deadly"], True),
        ("A.b != deadly", ["easy", "deadly"], False),
    ],
)
def test_conditions(written, value, holds):
    assert condition(written).holds({("A", "b"): value}.__getitem__) is holds


async def test_a_report_that_cites_nothing_still_lists_what_was_read(ollama, module_file):
    file = module_file("""
- {name: Read, call: look, arguments: {query: x}}
- name: Writer
- {name: Report, answer: "{Writer}"}
""")
    async with chatting(
        files=[file], tools=[fake_tool("look", ToolOutput("Text", [ev.Source("Page", "page")]))]
    ) as chat:
        answer = await chat.say("Go", "flow")
    assert [source.title for source in answer.sources] == ["Page"]
