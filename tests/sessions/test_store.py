import os
import random
import sqlite3
import stat

import pytest

from lessy_tui.core.events import Answer, ModelCall, Step, Swap, ToolResult, User
from lessy_tui.core.log import StorageError, TakenOver
from lessy_tui.errors import LessyError
from lessy_tui.paths import data_dir
from lessy_tui.sessions.events_json import event_json
from lessy_tui.sessions.store import Store


def chat(log, *texts):
    for number, text in enumerate(texts):
        log.append(Answer("Lessy", text) if number % 2 else User(text, "Lessy"))
    return log


def texts(session):
    return [event.text for event in session.events[1:]]


def everything_on_disk():
    return b"".join(path.read_bytes() for path in data_dir().rglob("*") if path.is_file())


def test_events_are_there_for_another_store_at_once(store):
    log = chat(store.create(seed=7), "hello", "hi")
    with Store() as other:
        assert other.read(log.id[:5].upper()).events == log.events
    assert [event.seq for event in log.events] == [0, 1, 2]
    assert log.events[0].seed == 7


def test_only_the_owner_can_read_anything(store):
    chat(store.create(), "hello").record_failure("bad reply", "sent", "received")
    paths = [data_dir(), *data_dir().rglob("*")]
    assert {"sessions.db-wal", "sessions.db-shm", "failures"} <= {path.name for path in paths}
    assert not [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077]


def test_odd_text_is_stored_and_printed_on_one_line(store):
    log = chat(store.create(), "a\ud800b\x00c\x1b[2J\x9b\u2028d")
    line = event_json(store.read(log.id).events[1])
    assert line == event_json(log.events[1])
    assert line.isascii() and line.isprintable()


def test_empty_sessions_stay_out_of_lists_and_continue(store):
    with pytest.raises(LessyError, match="no session yet"):
        store.resume()
    real = chat(store.create(), "hello")
    store.create().append(Swap("Coder", "model"))
    assert [summary.id for summary in store.list()] == [real.id] == [store.resume().id]
    drafted = store.create()
    drafted.save_draft("half a thought")
    assert store.list()[0].title == "Draft: half a thought"
    assert store.resume().load_draft() == "half a thought"


def test_a_partial_reply_comes_back_once(store):
    log = chat(store.create(), "go")
    log.save_partial(Answer("Lessy", "so far"))
    log.append(ModelCall("Lessy", 0, "answer"))
    store.resume(log.id)
    answers = [event for event in store.resume(log.id).events if isinstance(event, Answer)]
    assert [(answer.text, answer.incomplete) for answer in answers] == [("so far", "interrupted")]


@pytest.mark.parametrize("ending", [Answer("Lessy", "whole"), ModelCall("Lessy", 0, "calls")])
def test_the_end_of_a_call_clears_the_partial(store, ending):
    log = chat(store.create(), "go")
    log.save_partial(Answer("Lessy", "so far"))
    log.append(ending)
    assert store.resume(log.id).events == log.events


def test_the_newest_opener_wins_and_neither_loses_anything(store):
    old = chat(store.create(), "question")
    old.save_draft("first draft")
    with Store() as other:
        new = other.resume()
        assert new.load_draft() == "first draft"
        for write in (old.check_owner, lambda: old.put_text("x"), lambda: old.save_partial(Answer("Lessy", "x"))):
            with pytest.raises(TakenOver):
                write()
        with pytest.raises(TakenOver, match="reply is kept in session"):
            old.append(Answer("Lessy", "late answer"))
        with pytest.raises(TakenOver, match="draft is kept in session"):
            old.save_draft("late draft")
        old.close()
        new.append(Answer("Lessy", "new answer"))
    assert texts(store.read(old.id)) == ["question", "new answer"]
    rescued = store.read(store.search("late answer")[0].id)
    assert (texts(rescued), rescued.load_draft()) == (["question", "late answer"], "late draft")


def test_a_fork_has_its_own_start_and_leaves_the_parent_whole(store):
    parent = chat(store.create(seed=3), "one", "two", "three", "four")
    fork = chat(parent.fork(3), "other")
    start = store.read(fork.id).events[0]
    assert (start.id, start.parent, start.seed) == (fork.id, parent.id, 3)
    assert texts(store.read(fork.id)) == ["one", "two", "other"]
    assert texts(store.read(parent.id)) == ["one", "two", "three", "four"]
    summary = store.summary(fork.id)
    assert (summary.title, summary.branch, summary.turns) == ("one", "other", 2)


def test_any_order_of_forks_and_deletes_keeps_the_living_and_erases_the_rest(store):
    chance = random.Random(1)
    logs, written = [store.create()], []
    for step in range(500):
        log = chance.choice(logs)
        if chance.random() < 0.05:
            logs.append(log.fork(chance.randint(1, len(log.events))))
        word = f"zq{step:04}marker"
        written.append(word)
        text = f"{word} " * chance.randint(1, 60)
        log.append(User(text, "Lessy", part=log.put_text("shared start " * 20 + text)))
    chance.shuffle(logs)
    while logs:
        store.delete(*(logs.pop().id for _ in range(min(len(logs), 5))))
        for log in logs:
            assert store.read(log.id).events == log.events
            assert all(log.get_text(event.part).endswith(event.text) for event in log.events[1:])
        living = {event.text.split()[0] for log in logs for event in log.events[1:]}
        living |= {summary.title.split()[0] for summary in store.list()}
        on_disk = everything_on_disk()
        assert not [word for word in written if word not in living and word[2:].encode() in on_disk]


def test_delete_takes_drafts_results_and_failure_records(store):
    log = chat(store.create(), "aardvark")
    log.append(ToolResult("Lessy", 1, "web_fetch", True, "aardvark " * 5000))
    log.save_draft("aardvark")
    log.save_partial(Answer("Lessy", "aardvark"))
    log.record_failure("aardvark", "aardvark", "aardvark")
    store.delete(log.id)
    for write in (lambda: log.save_draft("aardvark again"), lambda: log.record_failure("aardvark", "", "")):
        with pytest.raises(TakenOver, match="deleted"):
            write()
    assert b"ardvark" not in everything_on_disk()


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("dracu", True),
        ("CAFE dracula?", True),
        ("吸血", True),
        ("血吸", False),
        ("c++", True),
        ("d++", False),
        ("%", True),
        ("_", False),
        ('"dracula', True),
        ("dracula OR werewolf", False),
        ("text:dracula", False),
        ("NEAR(a b) *", False),
        ("K♥", True),
        ("9♠", False),
        ("9", False),
        ("\x00dracula", True),
    ],
)
def test_search_treats_the_query_as_text(store, query, found):
    log = chat(store.create(), "Dracula in a café, 他是吸血鬼")
    log.append(Answer("Dealer", "100% C++. I hold K♥ and 9♠[Hidden]", public="100% C++. I hold K♥ and ??[Hidden]"))
    assert bool(store.search(query)) is found


def test_search_finds_inherited_messages_and_new_titles(store):
    parent = chat(store.create(), "start", "the wolf howls", "later words")
    fork = parent.fork(3)
    store.delete(parent.id)
    assert [(hit.id, hit.match, hit.match_seq) for hit in store.search("wolf")] == [(fork.id, "the wolf howls", 2)]
    assert not store.search("later")
    store.rename(fork.id, "Winter campaign")
    assert [hit.title for hit in store.search("campaign wolf")] == ["Winter campaign"]


def test_titles(store):
    chat(store.create(), "Why a[hidden]\x1b[2J here")
    log = store.create()
    log.append(Step("research", 0, 2, "Plan", "started", "tides"))
    log.append(User("Split this question: tides", "Plan", kind="query"))
    pipeline, code = (summary.title for summary in store.list())
    assert pipeline == "research: tides"
    assert code == "Why a[hidden] here"


def test_prompt_history_has_only_what_was_typed(store):
    chat(store.create(), "first", "answer", "second").append(User("deal", "Dealer", kind="query"))
    chat(store.create(), "first")
    assert store.prompts() == ["first", "second"]


def test_a_newer_or_damaged_database_is_refused_and_left_alone():
    Store().close()
    path = data_dir() / "sessions.db"
    connection = sqlite3.connect(path)
    connection.execute("PRAGMA user_version = 99")
    connection.close()
    for content, advice in [(path.read_bytes(), "Upgrade Lessy"), (b"not a database" * 500, "move it away")]:
        path.write_bytes(content)
        with pytest.raises(StorageError, match=advice):
            Store()
        assert path.read_bytes() == content


def test_a_full_disk_is_explained_and_the_session_goes_on_afterwards(store):
    log = chat(store.create(), "kept")
    with store._database.reading() as connection:
        connection.execute("PRAGMA max_page_count = 1")
    for write in (lambda: log.append(Answer("Lessy", "x" * 100_000)), lambda: log.put_text("y" * 100_000)):
        with pytest.raises(StorageError, match="is full"):
            write()
    connection.execute("PRAGMA max_page_count = 100000")
    log.append(Answer("Lessy", "after"))
    assert log.get_text(log.put_text("y" * 100_001)) == "y" * 100_001
    assert texts(store.read(log.id)) == ["kept", "after"]


def test_a_read_only_folder_can_be_read_but_says_why_it_cannot_be_written():
    with Store() as store:
        chat(store.create(), "kept")
    data_dir().chmod(0o500)
    try:
        if os.access(data_dir(), os.W_OK):
            pytest.skip("permissions do not bind this user")
        with Store() as store:
            assert texts(store.read()) == ["kept"]
            with pytest.raises(StorageError, match="writable"):
                store.create()
    finally:
        data_dir().chmod(0o700)


def test_one_damaged_event_leaves_the_rest_readable(store):
    log = chat(store.create(), "first", "second", "third")
    with store._database.writing() as connection:
        connection.execute("UPDATE events SET data = x'7bff' WHERE data LIKE '%second%'")
    _, first, damaged, third = store.resume(log.id).events
    assert (first.text, third.text, damaged.seq) == ("first", "third", 2)
    assert "damaged" in damaged.message


def test_each_origin_continues_its_own_last_session(store):
    cron = chat(store.create(origin="script"), "nightly")
    assert store.last("terminal") is None
    mine = chat(store.create(), "mine")
    older = chat(store.create(), "other")
    chat(store.resume(mine.id), "more")
    assert store.resume(None, "script").id == cron.id
    chat(store.resume(older.id, "script"), "by id, from cron")
    served = chat(store.create(origin="api"), "served").fork(2)
    assert (store.resume().id, store.last("script"), store.last("api")) == (mine.id, older.id, served.id)


def test_versions_of_a_turn_know_each_other_and_outlive_the_first(store):
    first = chat(store.create(), "question", "answer")
    second, third = (chat(first.fork(1), "question", text) for text in ("again", "once more"))
    store.add_version(first.id, 0, second.id)
    store.add_version(second.id, 0, third.id)
    assert store.versions(first.id) == store.versions(third.id) == {0: [first.id, second.id, third.id]}
    store.delete(first.id)
    assert store.versions(second.id) == {0: [second.id, third.id]}
    store.delete(third.id)
    assert store.versions(second.id) == {}
