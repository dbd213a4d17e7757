import json

import pytest

from lessy_tui.core import events as ev
from lessy_tui.core.tool import ToolOutput
from tests.support.harness import chatting, fake_tool, text_of
from tests.support.scripted import Reply

CHAIN = """
- {name: First, system_prompt: Manual one., query: "Start on {input}", allowed_tools: [find]}
- {name: Second, system_prompt: Manual two., query: Carry on., run_once: true}
- {name: Third, system_prompt: Manual three.}
"""


@pytest.fixture
def chain(tmp_path):
    (file := tmp_path / "chain.yaml").write_text(CHAIN)
    return {"files": [file], "tools": [fake_tool("find", "SCRATCH")]}


async def test_steps_run_in_order_and_see_answers_but_no_scratch(ollama, chain):
    ollama.script(Reply(calls=[("find", {"query": "x"})]), "A1", "A2", "A3")
    async with chatting(**chain) as chat:
        await chat.say("{owls}", "chain")
        assert chat.lessy.status.selected == "Third"
    assert ollama.chats[0]["messages"][-1]["content"] == "Start on {owls}"
    last = text_of(ollama.chats[-1])
    assert all(part in last for part in ("Manual three.", "{owls}", "[First] A1", "[Second] A2"))
    assert not any(part in last for part in ("Manual one.", "SCRATCH", "Carry on."))


async def test_a_failed_pipeline_resumes_at_that_step_after_a_restart(ollama, chain):
    ollama.script("A1", Reply(status=500, error="out of memory"), "A2", "A3", "B1", "B2", "B3")
    async with chatting(**chain) as chat:
        assert isinstance(await chat.say("owls", "chain"), ev.Error)
    async with chatting(**chain, resume=True) as chat:
        chat.lessy.continue_reply()
        await chat.settled()
        await chat.say("bats", "chain")
    assert [answer.module for answer in chat.of(ev.Answer)] == ["First", "Second", "Third"] * 2


async def test_deep_research_gives_each_part_its_own_scope_and_ends_with_the_corrected_report(ollama):
    def part(name, number):
        return [Reply(calls=[("web_search", {"query": name})]), f"Finding on {name} [{number}]."]

    def check(supported):
        return json.dumps({"claims": [{"claim": "Old", "sources_say": "REMARK", "supported": supported}]})

    plan = json.dumps({"questions": ["How old is Orne?", "How long is Harl?"]})
    ollama.script(plan, *part("Orne", 1), *part("Harl", 2), "Draft [1].", check(False), "Mended [1] [2].", check(True))
    search = fake_tool("web_search", lambda name: ToolOutput(f"PAGE of {name}", [ev.Source(name, name)]))
    async with chatting(tools=[search]) as chat:
        answer = await chat.say("Compare two bridges", "deep-research")
        assert chat.lessy.status.selected == "Researcher"
    second_part, writer, checker, rewriter = (text_of(ollama.chats[place]) for place in (3, 5, 6, 7))
    assert second_part.endswith("How long is Harl?")
    assert "Finding on Orne" not in second_part
    assert ("Finding on Orne" in writer, "Finding on Harl" in writer, "PAGE" in writer) == (True, True, False)
    assert all(text in checker for text in ("Draft", "PAGE of Orne", "PAGE of Harl"))
    assert "REMARK" in rewriter
    assert (answer.text, [source.ref for source in answer.sources]) == ("Mended [1] [2].", ["Orne", "Harl"])


async def test_the_articles_modules_run_unchanged(ollama, cases):
    async with chatting(files=[cases / "modules" / "broadside.yaml", cases / "modules" / "dealer.yaml"]) as chat:
        for name in ("broadside", "Dealer"):
            chat.lessy.select(name)
            await chat.settled()
    speakers = [answer.module for answer in chat.of(ev.Answer)]
    assert speakers == ["TechChronicler", "GothicDiagnostician", "BroadsidePublisher", "Dealer"]


async def test_an_edited_query_is_not_reminded_of_the_old_input(ollama, chain):
    async with chatting(**chain) as chat:
        await chat.say("owls", "chain")
        ollama.script(Reply(calls=[("find", {"query": "x"})]), "Done.")
        chat.lessy.edit(chat.of(ev.User)[0].seq, "Start on larks")
        await chat.settled()
    assert "owls" not in text_of(ollama.chats[-1])
