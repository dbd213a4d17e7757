"""Databases as released versions wrote them."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import get_args

import pytest

from lessy_tui.core.events import AnyEvent
from lessy_tui.core.history import History
from lessy_tui.core.log import StorageError
from lessy_tui.paths import data_dir, private_dir
from lessy_tui.sessions import database, schema
from lessy_tui.sessions.store import Store


def restore(version):
    with closing(sqlite3.connect(private_dir(data_dir()) / "sessions.db")) as connection:
        connection.executescript(Path(__file__).with_name(f"format_{version}.sql").read_text(encoding="utf-8"))


@pytest.mark.parametrize("version", range(1, schema.FORMAT_VERSION + 1))
def test_every_released_format_opens_and_goes_on(version):
    restore(version)
    with Store() as store:
        fork, parent = (store.resume(summary.id) for summary in store.search("high tide"))
        assert History(parent.events).state == {"deck": ["9♠"]}
        assert parent.get_text(parent.events[10].text).endswith("high tide?\n<|tool|>\nHigh tide is at 14:02.\n")
        assert not [event for event in parent.events if "damaged" in getattr(event, "message", "")]
        assert fork.events[1:13] == parent.events[1:13]
        assert (fork.events[-1].text, fork.load_draft()) == ("Around eight", "Thanks, and")
        assert fork.get_text(fork.put_text("a new prompt")) == "a new prompt"


def test_the_latest_dump_has_every_type_of_event():
    restore(schema.FORMAT_VERSION)
    with Store() as store:
        assert {type(event) for event in store.read(store.list()[-1].id).events} == set(get_args(AnyEvent))


def test_a_migration_is_applied_whole_or_not_at_all(monkeypatch):
    restore(schema.FORMAT_VERSION)
    step = ["ALTER TABLE sessions ADD COLUMN colour TEXT", "not SQL"]
    monkeypatch.setattr(database, "MIGRATIONS", [*schema.MIGRATIONS, step])
    monkeypatch.setattr(database, "FORMAT_VERSION", schema.FORMAT_VERSION + 1)
    with pytest.raises(StorageError):
        Store()
    step.pop()
    with Store() as store, store._database.reading() as connection:
        assert connection.execute("SELECT count(*) FROM sessions WHERE colour IS NULL").fetchone() == (2,)


def test_an_older_format_in_a_read_only_folder_is_read_as_it_is():
    restore(1)
    data_dir().chmod(0o500)
    try:
        if os.access(data_dir(), os.W_OK):
            pytest.skip("permissions do not bind this user")
        with Store() as store:
            assert len(store.search("high tide")) == 2
            with pytest.raises(StorageError, match="writable"):
                store.resume()
            data_dir().chmod(0o700)
            assert store.resume().load_draft() == "Thanks, and"
    finally:
        data_dir().chmod(0o700)
