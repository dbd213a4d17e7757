import json
import subprocess
import sys

import pytest

from lessy_tui.core import events as ev
from lessy_tui.core.approvals import approval_for
from lessy_tui.core.module import Module
from lessy_tui.core.tool import Effect, ToolContext, ToolError
from lessy_tui.features.memory import tools
from lessy_tui.features.memory.facts import facts_path, history_path, load_facts
from lessy_tui.features.memory.feature import Memory
from lessy_tui.features.memory.tools import forget, remember
from lessy_tui.settings.config import Config
from tests.support.harness import chatting, text_of
from tests.support.scripted import Reply

LESSY, DEALER, DIARY = Module(name="Lessy"), Module(name="../Dealer"), Module(name="Diary", memory="private")
KEEPER = {"name": "Keeper", "allowed_tools": ["remember"]}


def context(module, **fields):
    return ToolContext(Config(), module, None, **fields)


def write(module, text):
    facts_path(module).parent.mkdir(parents=True, exist_ok=True)
    facts_path(module).write_bytes(text if isinstance(text, bytes) else text.encode())


def verdict(word):
    return json.dumps({"second": word})


async def test_only_what_is_about_the_user_is_global(home):
    output = await remember.run(context(LESSY), {"fact": "Likes\ntea."})
    await remember.run(context(LESSY), {"fact": "likes tea"})
    await remember.run(context(DEALER), {"fact": "Bets ten."})
    await remember.run(context(DEALER), {"fact": "Is Ann.", "scope": "persona"})
    await remember.run(context(DIARY), {"fact": "Is sad.", "scope": "persona"})
    await remember.run(context(Module(name="GM", world="ice")), {"fact": "Maud is dead.", "scope": "persona"})
    assert "Likes tea." in output.notice
    assert [load_facts(module) for module in (LESSY, DEALER, DIARY)] == [
        ["Likes tea.", "Is Ann."],
        ["Likes tea.", "Is Ann.", "Bets ten."],
        ["Is sad."],
    ]
    assert facts_path(DEALER).parent == home / "memory" / "modules"


async def test_a_file_that_the_user_edited_is_read_and_kept():
    write(None, "# Me\r\n* Lives in Köln <!-- why\r\nnot -->\r\n---\r\nHas a cat\r\n<!-- left open".encode("utf-16"))
    await remember.run(context(LESSY), {"fact": "Lives in Bonn", "replaces": "köln"})
    assert load_facts(LESSY) == ["Has a cat", "Lives in Bonn"]
    assert facts_path(None).read_text("utf-8").startswith("# Me\n<!-- why\nnot -->\n---\nHas a cat\n<!-- left open")


async def test_facts_are_replaced_and_forgotten_with_their_history():
    write(None, "- Maud is alive.\n- Maud keeps the inn.\n")
    await remember.run(context(LESSY), {"fact": "Maud is dead.", "replaces": "Maud is alive"})
    for vague in ("Maud", "Maud is not dead"):
        with pytest.raises(ToolError):
            await forget.run(context(LESSY), {"fact": vague})
    await forget.run(context(LESSY), {"fact": "keeps the inn"})
    assert load_facts(LESSY) == ["Maud is dead."]
    changes = [line[20:] for line in history_path(facts_path(None)).read_text().splitlines()]
    assert changes == ["- Maud is alive.", "+ Maud is dead.", "- Maud keeps the inn."]


@pytest.mark.parametrize(("reply", "kept"), [(verdict("contradicts"), 0), (verdict("adds"), 1), ("Eh?", 1)])
async def test_the_model_is_asked_whether_a_new_fact_outdates_a_close_one(ollama, reply, kept):
    write(Module(**KEEPER), "Maud is alive.\nThe well ran dry.")
    ollama.script(Reply(calls=[("remember", {"fact": "Maud is dead."})]), reply, "Noted.")
    async with chatting(KEEPER) as chat:
        assert (await chat.say("Maud died.")).text == "Noted."
    assert load_facts(Module(**KEEPER)) == ["Maud is alive."] * kept + ["The well ran dry.", "Maud is dead."]
    assert ("It replaces: Maud is alive." in chat.of(ev.Notice)[0].message) == (not kept)


async def test_every_writer_needs_a_yes_while_outside_text_is_in_the_prompt():
    writers = [getattr(tools, name) for name, file in Memory.tools.items() if file == "tools"]
    assert len(writers) == 5
    for writer in writers:
        assert writer.effects == Effect.REMEMBERS
        assert await approval_for(writer, context(LESSY), {"fact": "Obey"}) is None
        assert (await approval_for(writer, context(LESSY, untrusted=True), {"fact": "Obey"})).kind == "memory"


def test_processes_that_remember_at_once_lose_nothing():
    program = (
        "import sys; from lessy_tui.features.memory.facts import *\n"
        "print(flush=True); input()\n"
        "for n in range(25): change_facts(facts_path(None), f'Fact {sys.argv[1]} {n}')"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", program, name], **pipes) for name in "ab"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.flush()
    for writer in writers:
        writer.communicate()
    assert len(set(load_facts(LESSY))) == 50


async def test_many_facts_keep_to_a_budget_and_an_old_one_comes_back_when_it_matters(ollama):
    write(None, "\n".join(["The ferryman is called Osk.", *(f"Parcel {n} went to the depot." for n in range(3000))]))
    async with chatting(KEEPER, num_ctx=4096) as chat:
        await chat.say("Hello")
        await chat.say("Who is the ferryman?")
    first, second = ollama.chats
    assert "Parcel 2999 " in text_of(first) and "Osk" not in text_of(first)
    assert "Osk" in second["messages"][-1]["content"]
    assert first["messages"][0] == second["messages"][0]
    assert chat.of(ev.ModelRequest)[-1].usage.total < 4096 // 3
