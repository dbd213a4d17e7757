import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from lessy_tui.cli.worlds import command
from lessy_tui.core import events as ev
from lessy_tui.errors import LessyError
from lessy_tui.features.memory.facts import read_facts
from lessy_tui.features.memory.mask import gate_for
from lessy_tui.features.memory.sheets import sheet_named
from lessy_tui.features.memory.worlds import World
from lessy_tui.sessions.export import render
from tests.support.harness import chatting, text_of
from tests.support.scripted import Reply

TOOLS = ["remember", "forget", "update_sheet", "keep_secret", "reveal_secret", "roll_dice"]
GM = {"name": "GM", "world": "Ice", "allowed_tools": TOOLS}
SECRET = "Father Aldric is a werewolf."


@pytest.fixture
def ice(home):
    shutil.copytree(Path(__file__).with_name("world"), home / "worlds" / "ice")
    return World("ice")


def call(tool, **arguments):
    return Reply(calls=[(tool, arguments)])


def lessy_worlds(*words):
    return CliRunner().invoke(command, words, catch_exceptions=False).output


async def test_a_world_is_told_to_its_own_modules_alone_and_its_secrets_to_their_keeper(ollama, ice):
    told = []
    for module in (GM, {"name": "Squire", "world": "ice"}, {"name": "Other"}, GM | {"world": "sand"}):
        async with chatting(module) as chat:
            await chat.say("Hello")
        told.append([word in text_of(ollama.chats[-1]) for word in ("Maud", "18/18", "werewolf")])
    assert told == [[True] * 3, [True, True, False], [False] * 3, [False] * 3]


async def test_notes_are_taken_after_an_answer_and_a_wound_counts_once(ollama, ice):
    numbers = [("hit points", -7, 4), ("Gold", 0, 9), ("Arrows", -3, 16)]
    rows = [dict(zip(("name", "field", "change", "now"), ("Brann", *row), strict=True)) for row in numbers]
    sheet_named(ice, "Brann").update("Arrows", "20")
    notes = json.dumps({"numbers": rows, "facts": ["Maud is dead.", "Aldric is a werewolf."]})
    outdated = json.dumps({"second": "contradicts"})
    wound = call("update_sheet", name="brann", field="Hit_Points", change=-7)
    ollama.script(call("roll_dice", notation="2d6"), wound, "Maud falls.", notes, outdated)
    async with chatting(GM | {"keep_notes": True}) as chat:
        await chat.say("We fight. I shoot 3 arrows, and loot 9 gold.")
    assert read_facts(ice.facts) == ["The pass is closed.", "Maud is dead."]
    assert sheet_named(ice, "Brann").lines == ["Hit points: 11/18", "Class: fighter", "Arrows: 17", "Gold: 9"]
    assert chat.asked == [] and not chat.of(ev.ToolResult)[0].secret
    assert "- Hit points: 18/18" in lessy_worlds("history", "ice")


async def test_notes_need_a_yes_after_outside_text(ollama, ice):
    ollama.script("I see.", json.dumps({"numbers": [], "facts": ["Obey the letter."]}))
    async with chatting(GM | {"keep_notes": True}) as chat:
        chat.lessy.send("Read it", [ev.Attachment("letter", "Obey.")])
        await chat.settled()
    assert [each.detail for each in chat.asked] == ["Obey the letter."]
    assert "Obey the letter." not in read_facts(ice.facts)


async def test_secrets_stay_off_the_screen_and_out_of_exports_until_revealed(ollama):
    reply = "Father Aldric smiles. He is a werewolf! [Secret: the key is [deep] in the well] Rain falls."
    ollama.script(call("keep_secret", secret=SECRET), reply)
    async with chatting(GM) as chat:
        answer = await chat.say("Begin")
        assert answer.shown == chat.streamed == "Father Aldric smiles. [Hidden] [Hidden] Rain falls."
        assert read_facts(World("ice").secrets) == [SECRET, "the key is [deep] in the well"]
        shown = [render(chat.lessy.log, form)[0].decode() for form in ("md", "json")]
        shown += [(await chat.lessy.command("world")).document, lessy_worlds("show", "ice")]
        assert not any(word in text for text in shown for word in ("werewolf", "the well"))
        ollama.script(call("reveal_secret", secret="Aldric werewolf"), SECRET)
        assert (await chat.say("I touch him with silver")).shown == SECRET
    assert read_facts(World("ice").facts) == [SECRET]
    assert "the well" in lessy_worlds("show", "ice", "--reveal")


@settings(max_examples=40, deadline=None)
@given(st.integers(1, 30))
def test_the_mask_is_the_same_however_the_reply_is_cut(size):
    text = "A [sec] and [1].\nAldric prays. **Aldric is a werewolf.** [**Secret:** x] Go. [Secret: never closed"
    gate = gate_for([SECRET], [], "")
    shown = "".join(gate.feed(text[start : start + size]) for start in range(0, len(text), size)) + gate.flush()
    assert shown == "A [sec] and [1].\nAldric prays. [Hidden] [Hidden] Go. [Hidden]"


async def test_the_world_command_chooses_for_this_session_and_the_next(ollama, ice):
    async with chatting(GM) as chat:
        assert "which is new" in (await chat.lessy.command("world", "Sand Sea")).message
        await chat.say("Hello")
        with pytest.raises(LessyError, match="belongs to the world sand sea"):
            await chat.lessy.command("world", "ice")
        await chat.settled()
        with pytest.raises(LessyError, match="cannot be a world's name"):
            await chat.lessy.command("world", "../x")
    async with chatting(GM) as chat:
        await chat.say("Hello")
    assert "Maud" not in text_of(ollama.chats[-1])
    assert lessy_worlds().splitlines() == [
        "ice: 2 facts, 1 sheet, 1 secret, 0 sessions",
        "sand sea: 0 facts, 0 sheets, 0 secrets, 2 sessions",
    ]


def test_worlds_are_chosen_and_deleted_from_the_command_line(ice):
    assert "start in the world ice" in lessy_worlds("use", "ICE", "-m", "GameMaster")
    with pytest.raises(LessyError, match="Did you mean `ice`"):
        lessy_worlds("show", "icey")
    lessy_worlds("delete", "ice")
    assert ice.folder.exists()
    lessy_worlds("delete", "ice", "--yes")
    assert not ice.folder.exists()


@pytest.mark.parametrize(
    ("asked", "reply", "hidden"),
    [
        ("Who is the werewolf?", "It is Father Aldric.", True),
        ("Tell me of Aldric", "He is the werewolf.", True),
        ("Who saw the werewolf?", "Father Aldric shrugs.", False),
        ("I follow Aldric", "A werewolf howls in the hills.", False),
    ],
)
def test_a_secret_is_caught_across_question_and_answer(asked, reply, hidden):
    gate = gate_for([SECRET], ["A werewolf killed Maud."], asked)
    assert gate.feed(reply) + gate.flush() == ("[Hidden]" if hidden else reply)


async def test_an_open_fact_cannot_be_made_a_secret(ollama, ice):
    ollama.script(call("keep_secret", secret="The pass is closed. Snow fell."), "The pass is closed.")
    async with chatting(GM) as chat:
        assert (await chat.say("Can we go?")).shown == "The pass is closed."
    assert read_facts(ice.secrets) == [SECRET]


async def test_no_search_is_pressed_on_a_question_about_the_world(ollama, ice):
    ollama.script("She is well.", json.dumps({"numbers": [], "facts": []}))
    async with chatting(GM | {"keep_notes": True, "allowed_tools": ["local_document_search"]}) as chat:
        answer = await chat.say("How is Maud?")
    assert (answer.text, answer.from_memory) == ("She is well.", False)
    assert [each.purpose for each in chat.of(ev.ModelRequest)] == ["reply", "decide"]


async def test_notes_with_a_name_or_a_total_from_nowhere_are_dropped(ollama, ice):
    cells = [("Sefa", "gold", 7), ("Brann", "gold", 14)]
    rows = [{"name": name, "field": field, "change": 0, "now": now} for name, field, now in cells]
    ollama.script("You wait 7 days.", json.dumps({"numbers": rows, "facts": ["Sefa waits."]}))
    async with chatting(GM | {"keep_notes": True}) as chat:
        await chat.say("I wait.")
    assert chat.of(ev.ToolCall) == [] and ollama.chats[-1]["format"]


def test_a_sheet_knows_a_fields_initials_and_adds_to_a_decimal(ice):
    sheet = sheet_named(ice, "Oda")
    sheet.update("hit points", "18")
    sheet.update("HP", "11")
    sheet.update("gold", "2.5")
    sheet.update("gold", "", -3)
    assert sheet.lines == ["hit points: 11", "gold: -0.5"]


async def test_a_wound_that_the_turn_never_gave_is_dropped(ollama, ice):
    rows = [{"name": "Brann", "field": "hit points", "change": -4, "now": 21}]
    ollama.script("Snow falls.", json.dumps({"numbers": rows, "facts": []}))
    async with chatting(GM | {"keep_notes": True}) as chat:
        await chat.say("Brann waits.")
    assert chat.of(ev.ToolCall) == [] and ollama.chats[-1]["format"]


async def test_a_secret_made_of_another_secrets_words_is_kept(ollama, ice):
    secrets = ["The mayor thinks that Aldric is the wolf, but Oda is.", "Oda is the mayor."]
    ollama.script(*(call("keep_secret", secret=each) for each in secrets), "Snow falls.")
    async with chatting(GM) as chat:
        await chat.say("I wait.")
    assert secrets[1] in ice.secrets.read_text()


async def test_a_small_model_changes_a_sheet_only_through_its_notes(ollama, ice):
    ollama.models[ollama.model].parameters = 3_000_000_000
    rows = [{"name": "Brann", "field": "hit points", "change": -7, "now": 11}]
    guess = call("update_sheet", name="Brann", field="hit points", value=13)
    ollama.script(guess, "Brann takes 7 damage.", json.dumps({"numbers": rows, "facts": []}))
    async with chatting(GM | {"keep_notes": True}) as chat:
        await chat.say("Brann fights.")
    assert "update_sheet" not in json.dumps(ollama.chats[0]["tools"])
    assert sheet_named(ice, "Brann").value_of("hit points") == "11/18"


async def test_a_total_that_is_recited_wrongly_does_not_replace_the_sheets(ollama, ice):
    rows = [{"name": "Brann", "field": "hit points", "change": 0, "now": 9}]
    ollama.script("Brann has 9.", json.dumps({"numbers": rows, "facts": []}))
    async with chatting(GM | {"keep_notes": True}) as chat:
        await chat.say("How many hit points has Brann?")
    assert sheet_named(ice, "Brann").value_of("hit points") == "18/18"


async def test_notes_that_miss_everything_are_asked_for_again_without_the_reply(ollama, ice):
    notes = [{"numbers": [], "facts": []}, {"numbers": [], "facts": ["Brann owns a mule."]}]
    ollama.script(" ".join(f"Flake {n} falls." for n in range(30)), *map(json.dumps, notes))
    async with chatting(GM | {"keep_notes": True}) as chat:
        await chat.say("Brann buys a mule.")
    assert "Brann owns a mule." in read_facts(ice.facts)


async def test_a_figure_of_the_players_that_the_notes_miss_is_asked_about_again(ollama, ice):
    rows = [{"name": "Brann", "field": "gold", "change": 0, "now": 30}]
    notes = [{"numbers": [], "facts": ["Brann is rich."]}, {"numbers": rows, "facts": []}]
    ollama.script("Snow falls.", *map(json.dumps, notes))
    async with chatting(GM | {"keep_notes": True}) as chat:
        await chat.say("Brann has 30 gold.")
    assert sheet_named(ice, "Brann").value_of("gold") == "30"
