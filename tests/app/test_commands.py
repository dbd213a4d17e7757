import sys
from contextlib import nullcontext
from unittest.mock import AsyncMock, Mock

import pytest

from lessy_tui.core.events import Answer, Compaction, Pin, User
from lessy_tui.settings.config_file import load_config
from tests.support.scripted import Model, Reply


@pytest.fixture
def editor(monkeypatch, tmp_path):
    """Appends a line to the file."""
    script = tmp_path / "my editor.py"
    script.write_text("import sys\nopen(sys.argv[1], 'a').write('\\n# edited\\n')")
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", f'"{sys.executable}" "{script}"')
    monkeypatch.setattr("lessy_tui.ui.app.LessyApp.suspend", lambda app: nullcontext())


def texts(seat, kind):
    return [event.text for event in seat.events(kind)]


async def test_regenerate_and_edit_keep_the_old_branch(sit, ollama):
    ollama.script("First try.", "Second try.", "About cats.")
    async with sit() as seat:
        await seat.ask("dogs")
        first = seat.session.log.id
        seat.press("ctrl+r")
        await seat.until(lambda: texts(seat, Answer) == ["Second try."] and not seat.session.status.busy)
        seat.press("alt+e")
        seat.enter(" or cats")
        await seat.sees("About cats.")
        assert texts(seat, User) == ["dogs or cats"]
        assert "try." not in seat.screen
        assert [e.text for e in seat.app.store.read(first).events if isinstance(e, Answer)] == ["First try."]


async def test_letters_in_the_chat_pin_copy_and_fork(sit, ollama):
    ollama.script("Run:\n\n```sh\nls -l\n```", "Later.")
    async with sit() as seat:
        await seat.ask("one")
        await seat.ask("two")
        seat.press("tab", "up", "up", "p", "k")
        await seat.until(lambda: seat.app.clipboard.strip() == "ls -l")
        assert seat.events(Pin)[0].target == seat.events(Answer)[0].seq
        seat.press("p", "c")
        await seat.until(lambda: seat.app.clipboard.startswith("Run:"))
        assert [pin.on for pin in seat.events(Pin)] == [True, False]
        seat.press("f")
        await seat.until(lambda: texts(seat, User) == ["one"])
        assert len(seat.events(Answer)) == 1


async def test_continue_goes_on_with_a_reply_that_hit_the_limit(sit, ollama):
    ollama.script(Reply("The start", done="length"), "and the end.")
    async with sit() as seat:
        await seat.ask("tell")
        await seat.sees("ctrl+g continues")
        seat.press("ctrl+g")
        await seat.sees("and the end.")


async def test_find_counts_matches_and_escape_leaves(sit, ollama):
    ollama.script("An owl, and another owl.")
    async with sit() as seat:
        await seat.ask("birds")
        seat.press("ctrl+f")
        seat.enter("owl")
        await seat.sees("1 of 2")
        seat.press("n")
        await seat.sees("2 of 2")
        seat.press("escape")
        seat.enter("/find heron")
        await seat.notice("not in this chat")


async def test_a_new_session_and_back_through_the_browser(sit, ollama):
    ollama.script("Remember me.")
    async with sit() as seat:
        await seat.ask("lighthouses")
        seat.press("ctrl+n")
        await seat.until(lambda: "Remember me." not in seat.screen)
        seat.press("ctrl+s")
        await seat.sees("lighthouses")
        seat.press("enter")
        await seat.until(lambda: texts(seat, Answer) == ["Remember me."])


async def test_export_asks_before_it_replaces_a_file(sit, ollama, tmp_path):
    ollama.script("Worth keeping.")
    (tmp_path / "out.md").write_text("mine")
    async with sit() as seat:
        await seat.ask("my question")
        seat.enter("/export out.md")
        await seat.sees("Replace this file?")
        assert (tmp_path / "out.md").read_text() == "mine"
        seat.press("y")
        await seat.notice("Wrote")
        assert "my question" in (tmp_path / "out.md").read_text()
        seat.enter("/save")
        await seat.sees("For printing")
        seat.enter("html")
        await seat.sees("Save this answer as")
        seat.press("enter")
        await seat.notice(".html")
        assert "Worth keeping." in next(tmp_path.glob("*.html")).read_text()


async def test_the_model_is_checked_and_used_but_saved_only_on_request(sit, ollama, monkeypatch):
    ollama.models["other:7b"] = Model(["completion", "tools", "thinking"])
    async with sit() as seat:
        monkeypatch.delenv("LESSY_MODEL")
        seat.enter("/model nonesuch")
        await seat.notice("nonesuch")
        assert load_config().model is None
        seat.press("ctrl+c")
        seat.enter("/model other:7b")
        await seat.notice("is now other:7b")
        seat.enter("/think off")
        await seat.ask("hi")
        assert (load_config().model, ollama.chats[0]["model"]) == (None, "other:7b")
        assert ollama.chats[0]["think"] is False
        seat.enter("/default")
        await seat.notice("Saved other:7b")
        assert load_config().model == "other:7b"


async def test_the_palette_runs_commands_and_enters_modules(sit):
    async with sit() as seat:
        seat.press("ctrl+p")
        seat.enter("coder")
        await seat.sees("● Coder")
        seat.press("ctrl+p")
        seat.enter("guidance")
        await seat.sees("lead the model")
        seat.press("down", "enter")
        await seat.notice("Guidance: on")


async def test_the_summary_can_be_edited(sit):
    async with sit() as seat:
        await seat.ask("hi")
        seat.enter("/summary")
        await seat.notice("no summary yet")
        end = len(seat.session.events)
        seat.session.log.append(Compaction("Lessy", end, end, "We said hello."))
    async with sit(resume=True) as seat:
        seat.enter("/summary")
        await seat.sees("in place of the oldest turns")
        seat.enter(" Twice.")
        await seat.until(lambda: seat.events(Compaction)[-1].summary == "We said hello. Twice.")


async def test_the_editor_gets_the_draft_a_copy_of_a_bundled_module_and_the_facts(sit, editor, home):
    (home / "modules" / "lessy.yaml").unlink()
    async with sit() as seat:
        seat.type("start")
        seat.press("ctrl+x")
        await seat.until(lambda: seat.draft == "start\n# edited")
        seat.press("alt+o")
        await seat.until(lambda: not seat.session.catalog.default.bundled)
        copy = seat.session.catalog.default.path  # A reload may find it before the editor has saved.
        await seat.until(lambda: copy.read_text().endswith("# edited\n") and not seat.session.catalog.changed())
        seat.press("ctrl+c")
        seat.enter("/facts")
        seat.press("enter")
        await seat.until((home / "memory" / "persona.md").exists)


async def test_a_missing_editor_is_named_and_leaves_no_copy(sit, monkeypatch, home):
    (home / "modules" / "lessy.yaml").unlink()
    monkeypatch.setenv("VISUAL", "no-such-editor -w")
    async with sit() as seat:
        seat.press("alt+o")
        await seat.notice("no-such-editor")
        assert not list(home.glob("modules/*"))


async def test_speech_without_a_server_says_so_and_the_chat_goes_on(sit):
    async with sit() as seat:
        seat.press("f11")
        await seat.ask("hi")
        await seat.notice("speech.url")
        assert seat.events(Answer)


async def test_speech_follows_the_reply_until_escape(sit, ollama, monkeypatch):
    speaker = Mock(close=AsyncMock())
    monkeypatch.setattr("lessy_tui.features.speech.Speaker", lambda settings, on_problem: speaker)
    ollama.script("Not aloud.", Reply("Say this aloud.", thinking="But not this."))
    async with sit() as seat:
        await seat.ask("one")
        seat.press("alt+s")
        await seat.ask("two")
        assert "".join(call.args[0] for call in speaker.feed.call_args_list) == "Say this aloud."
        speaker.finish.assert_called_once()
        speaker.silence.reset_mock()
        seat.press("escape")
        await seat.until(lambda: speaker.silence.called)


async def test_every_command_is_safe_in_an_empty_session(sit, editor):
    async with sit() as seat:
        for command in seat.app.keymap.commands:
            if command.id not in ("quit", "detach", "library"):
                await seat.app.perform(lambda command=command: command.call(seat.app))
                await seat.pilot.pause(0)
                seat.press("escape")
                await seat.closed_dialog()
        assert seat.app.return_code is None


async def test_an_edited_message_attaches_the_files_that_it_now_names(sit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("gone", "a", "ab"):
        (tmp_path / name).write_text(f"File {name}")
    async with sit() as seat:
        await seat.ask("Compare @gone and @a")
        (tmp_path / "gone").unlink()
        seat.press("alt+e")
        seat.enter("b")
        await seat.until(lambda: texts(seat, User) == ["Compare @gone and @ab"])
        assert [file.name for file in seat.events(User)[0].attachments] == ["gone", "ab"]


async def test_an_answer_that_did_not_stream_is_spoken(sit, ollama, monkeypatch):
    speaker = Mock(close=AsyncMock())
    monkeypatch.setattr("lessy_tui.features.speech.Speaker", lambda settings, on_problem: speaker)
    ollama.script("", '{"name": "answer", "arguments": {"text": "Said at once."}}')
    async with sit() as seat:
        seat.press("alt+s")
        await seat.ask("one")
    assert "".join(call.args[0] for call in speaker.feed.call_args_list) == "Said at once."
