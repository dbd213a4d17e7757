import threading

import pytest

from lessy_tui.core.events import Answer, User
from tests.support.scripted import Reply


async def test_a_burst_of_keys_keeps_its_order(sit):
    async with sit() as seat:
        seat.type("helx")
        seat.press("backspace")
        seat.type("lo")
        seat.press("ctrl+j")
        seat.type("two")
        seat.press("alt+enter", "shift+enter")
        seat.enter("four")
        seat.type("next")
        await seat.until(lambda: seat.events(User) and seat.draft == "next")
        assert [message.text for message in seat.events(User)] == ["hello\ntwo\n\nfour"]


async def test_a_paste_is_one_message_and_the_box_grows_to_a_limit(sit):
    async with sit() as seat:
        seat.paste("one\r\ntwo\x1b[31m\rthree")
        await seat.until(lambda: seat.main.prompt.size.height == 3)
        assert seat.draft == "one\ntwo\nthree"
        seat.paste("\nmore" * 100)
        await seat.until(lambda: seat.main.prompt.size.height == 12)
        await seat.ask("")
        assert len(seat.events(User)) == 1


async def test_history_reaches_over_sessions_and_keeps_the_unsent_text(sit):
    async with sit() as seat:
        await seat.ask("first")
    async with sit() as seat:
        await seat.ask("second")
        seat.type("unsent")
        seat.press("up", "up", "up")
        await seat.until(lambda: seat.draft == "first")
        seat.press("down", "down")
        await seat.until(lambda: seat.draft == "unsent")


async def test_the_draft_is_saved_as_it_is_typed_and_comes_back(sit):
    async with sit() as seat:
        seat.type("half a thought")
        await seat.until(lambda: seat.session.log.load_draft() == "half a thought")
    async with sit(resume=True) as seat:
        assert seat.draft == "half a thought"


async def test_queued_messages_show_and_survive_a_quit(sit, ollama):
    ollama.script(Reply("Working on it", hold=threading.Event()))
    async with sit() as seat:
        seat.enter("one")
        await seat.sees("Working on")
        seat.enter("two")
        seat.type("three")
        await seat.sees("queued  two", "three")
    async with sit(resume=True) as seat:
        assert seat.draft == "two\n\nthree"
        assert seat.events(Answer)[0].text.startswith("Working on")


async def test_a_failed_message_returns_without_overwriting_newer_typing(sit, ollama):
    typed = threading.Event()
    ollama.script(lambda body: typed.wait(20) and Reply(status=404, error="model 'x' not found"))
    async with sit() as seat:
        seat.enter("lost?")
        seat.type("newer")
        await seat.until(lambda: seat.draft == "newer")
        typed.set()
        await seat.until(lambda: seat.draft == "lost?\n\nnewer")
        seat.type("!")
        await seat.until(lambda: seat.draft.endswith("newer!"))


async def test_paths_complete_and_attach(sit, tmp_path):
    (tmp_path / "my notes").mkdir()
    (tmp_path / "my notes" / "plan [b].txt").write_text("the plan")
    async with sit() as seat:
        seat.type("read @my")
        seat.press("tab")
        await seat.sees("plan [b].txt")
        seat.press("enter")
        await seat.until(lambda: seat.draft == 'read @"my notes/plan [b].txt" ')
        await seat.ask("")
        assert seat.events(User)[0].attachments[0].text == "the plan"


@pytest.mark.parametrize("text", ["/etc/hosts looks odd", "/r/python is a forum", "/tmp is full", "/2"])
async def test_a_leading_slash_does_not_make_every_message_a_command(sit, text):
    async with sit() as seat:
        await seat.ask(text)
        assert seat.events(User)[0].text == text


@pytest.mark.parametrize(("text", "said"), [("/exprot", "/export"), ("/shrug who can say", "no command /shrug")])
async def test_an_unknown_command_is_not_sent_and_a_space_sends_it(sit, text, said):
    async with sit() as seat:
        seat.enter(text)
        await seat.notice(said)
        assert (seat.draft, seat.events(User)) == (text, [])
        seat.press("home")
        await seat.ask(" ")
        assert seat.events(User)[0].text == text


async def test_enter_completes_and_runs_a_command(sit):
    async with sit() as seat:
        seat.type("/he")
        await seat.sees("List all commands")
        seat.press("enter")
        await seat.sees("Writing", "/regenerate")
        assert seat.draft == ""


async def test_ctrl_c_clears_into_history_and_then_quits(sit):
    async with sit() as seat:
        seat.type("oops")
        seat.press("ctrl+c", "up")
        await seat.until(lambda: seat.main.prompt._recalled == 1 and seat.draft == "oops")
        seat.press("ctrl+c", "ctrl+c", "ctrl+c")
        await seat.until(lambda: seat.app.return_code == 0)
