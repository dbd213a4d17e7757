import sqlite3

import pytest

from lessy_tui.core.events import Answer, User
from tests.support.scripted import Reply


@pytest.mark.parametrize(
    ("reply", "cause"), [(Reply(status=503, error="later"), "busy"), (Reply(garbage=b"<html>"), "not a reply")]
)
async def test_a_failing_server_gives_the_message_back(sit, ollama, monkeypatch, reply, cause):
    monkeypatch.setattr("lessy_tui.backends.connection.BUSY_PAUSES", ())
    ollama.script(reply, "Here it is.")
    async with sit(size=(200, 36)) as seat:
        await seat.ask("My question")
        await seat.sees(cause)
        assert seat.draft == "My question"
        await seat.ask("")
        await seat.sees("Here it is.")
    assert [message["content"] for message in ollama.chats[-1]["messages"][1:]] == ["My question"]


async def test_a_server_that_dies_leaves_what_came(sit, ollama):
    ollama.script(lambda body: ollama.close() or Reply("Half of it"))
    async with sit(size=(200, 36)) as seat:
        await seat.ask("My question")
        await seat.sees("Half of it", "broke off")
        await seat.ask("Anyone there?")
        await seat.until(lambda: seat.draft == "Anyone there?")


class Disk:
    """Fills on demand, as SQLite sees it."""

    def __init__(self, seat, monkeypatch):
        self.full, database = False, seat.app.store._database
        writing = database.writing

        def refuse_when_full():
            if self.full:
                error = sqlite3.OperationalError("database or disk is full")
                error.sqlite_errorcode = sqlite3.SQLITE_FULL
                with database.explained():
                    raise error
            return writing()

        monkeypatch.setattr(database, "writing", refuse_when_full)


async def test_a_full_disk_keeps_the_draft_and_the_chat_goes_on_afterwards(sit, ollama, monkeypatch):
    ollama.default = "Here it is."
    async with sit(size=(200, 36)) as seat:
        disk = Disk(seat, monkeypatch)
        disk.full = True
        seat.enter("My question")
        await seat.sees("is full")
        await seat.until(lambda: seat.draft == "My question")
        disk.full = False
        await seat.ask("")
        assert [event.text for event in seat.events(User | Answer)] == ["My question", "Here it is."]
        disk.full = True
        seat.type("Unsent words")
        await seat.sees("Unsent words")
    assert "Unsent words" in "".join(seat.app.last_words)


async def test_a_reply_that_meets_a_full_disk_can_still_be_read(sit, ollama, monkeypatch):
    async with sit(size=(200, 36)) as seat:
        disk = Disk(seat, monkeypatch)
        ollama.script(lambda body: setattr(disk, "full", True) or "Precious words.")
        seat.enter("My question")
        await seat.sees("is full")
        await seat.until(lambda: not seat.session.status.busy)
        await seat.sees("Precious words.")
