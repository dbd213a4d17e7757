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


async def test_deep_research_gives_each_part_its_own_scope_and_checks_against_the_pages(ollama):
    def part(name):
        calls = ("web_search", {"query": name}), ("web_fetch", {"url": name})
        return [*(Reply(calls=[call]) for call in calls), f"Finding on {name}."]

    ollama.script("1. How old is Orne?\n2. How long is Harl?", *part("Orne"), *part("Harl"), "Report.", "Checked.")
    fetch = fake_tool("web_fetch", lambda url: ToolOutput(f"PAGE of {url}", [ev.Source(url, url)]), "url")
    async with chatting(tools=[fake_tool("web_search", "Hits"), fetch]) as chat:
        answer = await chat.say("Compare two bridges", "deep-research")
    second_part, writer, checker = (text_of(ollama.chats[place]) for place in (4, -2, -1))
    assert second_part.endswith("How long is Harl?")
    assert "Finding on Orne" not in second_part
    assert ("Finding on Orne" in writer, "Finding on Harl" in writer, "PAGE" in writer) == (True, True, False)
    assert all(text in checker for text in ("Report.", "PAGE of Orne", "PAGE of Harl"))
    assert [source.ref for source in answer.sources] == ["Orne", "Harl"]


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
