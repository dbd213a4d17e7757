"""Format 1 stored replies as the model wrote them, and masked them when they were shown."""

import json
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner
from textual.app import App

from lessy_tui.cli.main import main
from lessy_tui.cli.watch import Watcher
from lessy_tui.cli.watch_screen import Screen
from lessy_tui.core.events import Answer
from lessy_tui.paths import data_dir
from lessy_tui.sessions.calls import group_calls
from lessy_tui.sessions.export import FORMATS, render
from lessy_tui.sessions.inspection import PAGES, Inspection
from lessy_tui.sessions.schema import place
from lessy_tui.sessions.store import Store
from lessy_tui.ui.transcript import Transcript
from tests.sessions.sample import SECRETS
from tests.sessions.test_export import text_of
from tests.sessions.test_formats import restore

SESSION, EVENTS = "ece6b4cdd6", 34
CODE = "a[hidden] is 2D (hidden, batch)"
HOLE = "9♠[Hidden]"
LATER = [
    {"type": "user", "text": "Again", "module": "Dealer"},
    {"type": "model_call", "module": "Dealer", "request": 27, "outcome": "calls", "preamble": HOLE, "secret": True},
    {"type": "answer", "module": "Dealer", "text": f"“{HOLE}”", "unverified_quotes": [HOLE], "secret": True},
    {"type": "user", "text": f"Why? {CODE}", "module": "Coder"},
    {"type": "answer", "module": "Coder", "text": f"Since {CODE}."},
    {"type": "user", "text": "Once more", "module": "Dealer"},
]
CUT_OFF = {"type": "answer", "module": "Dealer", "text": "Now K♥ and 9♠", "incomplete": "interrupted", "secret": True}


@pytest.fixture
def old():
    restore(1)
    with closing(sqlite3.connect(data_dir() / "sessions.db")) as connection, connection:
        for seq, event in enumerate(LATER, EVENTS):
            connection.execute(
                "INSERT INTO events VALUES (?, NULL, ?)", (place(1, seq), json.dumps(event | {"seq": seq}))
            )
        connection.execute("INSERT INTO partials VALUES (1, ?)", (json.dumps(CUT_OFF),))
    with Store() as store:
        yield store


def leaks(text):
    return [secret for secret in SECRETS if secret in text]


def check(text):
    text = text.replace("\\", "")
    assert not leaks(text) and "??[Hidden]" in text and text.count(CODE) >= 2


async def test_the_chat(old):
    async with App().run_test(size=(100, 100)) as pilot:
        await pilot.app.mount(chat := Transcript())
        chat.show(old.resume(SESSION).events)
        chat.toggle_thinking()
        await pilot.pause()
        text = "\n".join(strip.text for strip in chat.render_lines(chat.size.region))
        check(text)
        assert "Now K♥ and ??" in text and chat.find("9♠") == 0


@pytest.mark.parametrize("format", FORMATS)
def test_the_exports(old, format):
    check(text_of(render(old.resume(SESSION), format)[0]))


def test_show_and_watch(old, capsys):
    Watcher(old, SESSION, False, Screen()).poll()
    check(capsys.readouterr().out)
    check(CliRunner().invoke(main, ["sessions", "show", SESSION]).output)


def test_the_inspector(old):
    session = old.resume(SESSION)

    def pages(reveal):
        calls = (Inspection(session, call, reveal=reveal, reveal_hint="") for call in group_calls(session.events))
        return "\n".join(block.text for call in calls for page in PAGES for block in call.page(page))

    assert not leaks(pages(False)) and leaks(pages(True)) == list(SECRETS)


def test_search(old):
    old.resume(SESSION)  # This stores the reply that was cut off, and indexes it.
    assert not old.search("9♠")
    assert [hit.match for word in ("show K♥", "Now") for hit in old.search(word)] == [
        "I show K♥ and ??[Hidden].",
        "Now K♥ and ??",
    ]


def test_with_no_deck_in_play_a_new_answer_is_never_changed(ollama, store, tmp_path):
    (tmp_path / "plain.yaml").write_text("name: Plain\nsystem_prompt: Be brief.\n")
    ollama.script(CODE)
    assert CODE in CliRunner().invoke(main, ["run", "-m", str(tmp_path / "plain.yaml"), "Why?"]).output
    assert [event.shown for event in store.read().events if isinstance(event, Answer)] == [CODE]
    assert [hit.match for hit in store.search("batch")] == [CODE]
