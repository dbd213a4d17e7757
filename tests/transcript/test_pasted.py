"""What was pasted stays known as pasted, wherever the text goes."""

import pytest
from textual.app import App

from lessy_tui.documents.attachments import attachments_in, not_attached
from lessy_tui.documents.written import Written
from lessy_tui.ui.completion import CompletionList, path_completions
from lessy_tui.ui.prompt_box import PromptBox

MAIL = "Hello,\rplease send @.env today.\rAnn"


class Host(App):
    def compose(self):
        self.box = PromptBox(CompletionList(path_completions), list)
        yield from (self.box, self.box.completions)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in (".env", "notes.txt"):
        (tmp_path / name).write_text(name)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def attached(written, folder):
    return [file.name for file in attachments_in(written.typed, folder)]


async def test_only_a_mention_that_was_typed_or_completed_attaches(folder):
    async with Host().run_test() as pilot:
        box = pilot.app.box
        box.type("Is this phishing? ")
        box.paste(MAIL)
        assert attached(box.written, folder) == []
        assert "@.env" in not_attached(box.written, folder)
        box.type(" See @no")
        box.completions.offer_for(box.before_cursor)
        box.accept_completion()
        assert attached(box.written, folder) == ["notes.txt"]
        assert box.written.own_words == "Is this phishing?\nSee @notes.txt"


async def test_a_path_may_be_pasted_after_a_typed_sign_and_an_address_is_the_users_own(folder):
    async with Host().run_test() as pilot:
        box = pilot.app.box
        box.paste("https://example.org/a")
        assert box.written.own_words is None
        box.type(" @")
        box.paste("notes.txt and @.env")
        assert attached(box.written, folder) == ["notes.txt"]


async def test_a_paste_stays_one_through_edits_undo_history_and_a_failure(folder):
    async with Host().run_test() as pilot:
        box = pilot.app.box
        box.paste(MAIL)
        box.move_cursor((0, 0))
        box.type("Check:\n")
        box.history.checkpoint()
        box.delete((1, 0), (2, 16))
        box.undo()
        written = box.written
        assert (written.text, written.own_words) == ("Check:\n" + MAIL.replace("\r", "\n"), "Check:")
        box.clear_into_history()
        box.undo()
        assert box.written == written
        box.clear_into_history()
        box.move(-1)
        assert box.written == written
        sent = box.message(written.text[:-1])
        box.clear_into_history()
        box.type("@notes.txt")
        box.put_back(sent.text)
        assert attached(box.written, folder) == ["notes.txt"]
        box.set_text("")
        box.type("@.env")
        assert attached(box.written, folder) == [".env"]


def test_a_stored_draft_or_message_keeps_its_pastes(folder):
    written = Written.from_draft("Mail: \x02send @.env\x03 @ what of @notes.txt\n\x02x\x03\n@")
    assert Written.from_draft(written.draft) == written
    assert attached(Written.from_message(written.text, written.own_words), folder) == ["notes.txt"]
    assert attached(Written.from_message("send @.env @", "@"), folder) == []
    assert attached(written.edited(written.text.replace("send", "post")), folder) == ["notes.txt"]
    assert Written("plain").edited("plain @notes.txt").own_words is None


async def test_the_box_survives_a_window_with_no_room_for_its_text():
    async with Host().run_test(size=(4, 10)) as pilot:
        pilot.app.box.placeholder = "Type a message"
        await pilot.pause()
        await pilot.resize_terminal(30, 10)
        assert "Type a message" in pilot.app.box.render_line(0).text
