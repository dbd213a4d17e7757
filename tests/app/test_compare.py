import threading

import pytest
import yaml

from lessy_tui.core.events import Answer, User
from lessy_tui.core.module import Entry, Module
from lessy_tui.errors import LessyError
from lessy_tui.ui.manual_file import save_manual
from tests.support.scripted import Model, Reply

PLAIN = "# Mine\nname: Plain\nsystem_prompt: Be plain.\nmax_steps: 3  # Few\n"


@pytest.fixture
def plain(write, ollama):
    ollama.models["other:7b"] = Model()
    write("modules/poet.yaml", "name: Poet\nsystem_prompt: Rhyme.\n")
    return write("modules/plain.yaml", PLAIN)


def answers(seat):
    return [answer.text for answer in seat.events(Answer)]


async def settled(seat, *texts):
    await seat.sees(*texts)
    await seat.session.idle()


async def test_regenerated_answers_are_one_key_apart_even_after_a_restart(sit, ollama, plain):
    ollama.script("First.", "Second.", "Third.", "Onward.")
    async with sit("Plain") as seat:
        await seat.ask("go")
        for text in ("Second.", "Third."):
            seat.press("ctrl+r")
            await settled(seat, text)
        await seat.sees("answer 3 of 3")
        seat.type("draft")
        seat.press("alt+v")
        await seat.sees("First.", "answer 1 of 3", "draft")
    async with sit(resume=True) as seat:
        seat.press("alt+v")
        await seat.sees("Second.", "answer 2 of 3")
        await seat.ask("")
        assert answers(seat) == ["Second.", "Onward."]
        await seat.until(lambda: "2 of 3" not in seat.screen)


async def test_another_model_streams_beside_the_first_and_is_kept(sit, ollama, plain, home):
    go_on = threading.Event()
    ollama.script("From the first.", Reply("From the other ", hold=go_on, tokens=77), "Onward.")
    async with sit("Plain", size=(80, 24)) as seat:
        await seat.ask("go")
        seat.enter("/compare other:7b")
        await seat.sees("Plain · scripted:latest", "Plain · other:7b", "From the first.", "From the other")
        go_on.set()
        await settled(seat, "77 out", "first token")
        seat.press("enter")
        await seat.closed_dialog()
        await seat.ask("more")
        assert answers(seat) == ["From the other", "Onward."]
    assert [chat["model"] for chat in ollama.chats] == ["scripted:latest", "other:7b", "other:7b"]
    assert ollama.chats[0]["messages"] == ollama.chats[1]["messages"]
    assert not (home / "config.yaml").exists()


async def test_cancelling_stops_the_try_and_changes_nothing(sit, ollama, plain):
    ollama.script("Prose.", Reply("A verse ", hold=threading.Event()), "Onward.")
    async with sit("Plain") as seat:
        await seat.ask("go")
        seat.press("alt+r")
        await seat.sees("1 of 1")
        seat.press("o")
        await seat.sees("another module")
        seat.enter("poet")
        await seat.sees("Poet · scripted", "A verse")
        seat.press("escape")
        await seat.until(lambda: answers(seat) == ["Prose."])
        await seat.ask("more")
        assert [user.module for user in seat.events(User)] == ["Plain", "Plain"]
    assert "Rhyme." in ollama.chats[1]["messages"][0]["content"]


async def test_a_failed_try_shows_why_and_can_be_repeated(sit, ollama, plain):
    ollama.script("Fine.", Reply(status=404, error="model 'x' not found"), "At last.")
    async with sit("Plain", size=(160, 36)) as seat:
        await seat.ask("go")
        seat.enter("/compare nonesuch")
        await seat.notice("nonesuch")
        seat.press("ctrl+c")
        seat.enter("/compare other:7b")
        await settled(seat, "2 of 2", "✗")
        seat.press("r")
        await settled(seat, "3 of 3", "At last.")
        seat.press("enter")
        await seat.closed_dialog()
        await seat.until(lambda: (answers(seat), seat.draft) == (["At last."], ""))


async def test_an_edited_manual_reaches_its_file_only_with_a_yes(sit, ollama, plain):
    ollama.script("Long.", "Short.")
    async with sit("Plain") as seat:
        await seat.ask("go")
        seat.enter("/compare manual")
        await seat.sees("The manual of Plain")
        seat.enter(" Be brief.")
        await settled(seat, "edited manual", "Long.", "Short.")
        assert "Be plain. Be brief." in ollama.chats[1]["messages"][0]["content"]
        seat.press("enter")
        await seat.sees("Save the edited manual")
        assert plain.read_text() == PLAIN
        seat.press("y")
        await seat.notice("Saved the manual")
        assert plain.read_text() == PLAIN.replace("Be plain.", "|-\n  Be plain. Be brief.")


@pytest.mark.parametrize("manual", ["One: line #", "Two\n\n  lines 漢\n", "trailing \n", ""])
@pytest.mark.parametrize(
    "text",
    [
        "name: A\nsystem_prompt: |\n  Old\n  text\n\n# Kept\nquery: q\n",
        "# Kept\nname: A\nquery: q",
        "- name: B  # Kept\n- system_prompt: 'Old'\n  name: A\n  query: q\n",
    ],
)
def test_a_manual_is_saved_and_the_rest_of_the_file_stays(write, text, manual):
    path = write("a.yaml", text)
    save_manual(Entry("A", (Module(name="A"),), path, ""), manual)
    saved = yaml.safe_load(path.read_text())
    assert (saved[-1] if isinstance(saved, list) else saved) == {"name": "A", "system_prompt": manual, "query": "q"}
    assert "# Kept" in path.read_text()


def test_a_file_that_cannot_be_edited_safely_is_left_alone(write):
    path = write("a.yaml", text := "{name: A, system_prompt: Old}\n")
    with pytest.raises(LessyError, match="not saved"):
        save_manual(Entry("A", (Module(name="A"),), path, ""), "New\nlines")
    assert path.read_text() == text
