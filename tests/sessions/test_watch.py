import pyte
import pytest

from lessy_tui.cli.watch import Watcher
from lessy_tui.cli.watch_screen import Screen
from lessy_tui.core.events import Answer, User
from tests.sessions.sample import SECRETS, fill


@pytest.fixture
def watch(store, capsys):
    """Starts a watcher, and gives a function that returns what it has printed since the last look."""

    def start(session_id=None, terminal=False):
        screen = Screen()
        screen.has_footer = terminal
        watcher = Watcher(store, session_id, False, screen)

        def look():
            watcher.poll()
            return capsys.readouterr().out

        return look

    return start


def test_piped_it_prints_trace_gauge_and_module_as_plain_lines(store, watch):
    look = watch()
    assert look() == ""
    fill(store.create())
    shown = look()
    for expected in ("◆ Dealer", "→ web_fetch  repaired", "= Lessy · window 7% of 4,096 · 40 tokens/s", "??[Hidden]"):
        assert expected in shown
    assert "\x1b" not in shown and not [secret for secret in SECRETS if secret in shown]
    assert look() == ""


def test_it_follows_into_forks_and_new_sessions_and_repeats_nothing(store, watch):
    first = store.create()
    first.append(User("one", "Lessy"))
    look = watch()
    assert "one" in look()
    first.append(Answer("Lessy", "two"))
    fork = first.fork(2)
    first.close()
    fork.append(Answer("Lessy", "three"))
    shown = look()
    assert shown.index("two") < shown.index(f"a branch of {first.id}") < shown.index("three")
    assert "one" not in shown
    brief = store.create()
    brief.append(User("four", "Lessy"))
    brief.close()
    assert "four" in look()
    fork.append(User("five", "Lessy"))
    shown = look()
    assert "five" in shown and "three" not in shown


def test_it_passes_over_sessions_whose_lessy_has_gone(store, watch):
    fill(store.create()).close()
    fill(store.create())
    with store._database.writing() as connection:
        connection.execute("UPDATE sessions SET opened = 1")  # Before this process began, so its pid was another's.
    assert watch()() == ""


def test_with_an_id_it_stays_put_and_takes_nothing_over(store, watch):
    log = store.create()
    look = watch(log.id)
    store.create().append(User("elsewhere", "Lessy"))
    log.append(User("here", "Lessy"))
    shown = look()
    assert "here" in shown and "elsewhere" not in shown


def test_on_a_terminal_one_footer_stays_under_the_lines(store, watch, monkeypatch):
    monkeypatch.setattr("click.utils.should_strip_ansi", lambda *_: False)
    terminal = pyte.Screen(80, 60)
    terminal.set_mode(pyte.modes.LNM)
    look = watch(terminal=True)
    stream = pyte.Stream(terminal)
    stream.feed(look())
    log = fill(store.create())
    stream.feed(look())
    lines = [line.rstrip() for line in terminal.display if line.strip()]
    assert lines[-1].startswith("● Dealer · small") and "of 4,096" in lines[-1]
    assert not [line for line in lines if "Waiting" in line]
    assert look() == ""
    log.close()
    assert "not running" in look()


def test_piped_a_reply_comes_as_it_is_written_and_only_once(store, watch):
    log = store.create()
    look = watch(log.id)
    log.append(User("a story", "Lessy"))
    look()
    log.save_partial(Answer("Lessy", "Once upon"))
    assert look().endswith("Once upon")
    log.save_partial(Answer("Lessy", "Once upon a time\x1b[2J\n12:00:00 > forged"))
    assert look() == " a time\n           12:00:00 > forged"
    log.append(Answer("Lessy", "Once upon a time\n12:00:00 > forged, the end"))
    assert look() == ", the end\n"
    assert look() == ""


def test_a_streamed_reply_keeps_a_game_s_secret(store, watch):
    log = store.create()
    look = watch(log.id)
    log.save_partial(Answer("Dealer", "I hold K♠", "think K♠", secret=True, public="I hold ??"))
    shown = look()
    assert "I hold ??" in shown and "K♠" not in shown


def test_on_a_terminal_a_reply_grows_above_the_footer(store, watch, monkeypatch):
    monkeypatch.setattr("click.utils.should_strip_ansi", lambda *_: False)
    monkeypatch.setenv("COLUMNS", "50")
    terminal = pyte.Screen(50, 30)
    terminal.set_mode(pyte.modes.LNM)
    stream, log = pyte.Stream(terminal), store.create()
    look = watch(log.id, terminal=True)
    story = " ".join(f"word{number}" for number in range(40))
    for end in range(7, len(story), 31):
        log.save_partial(Answer("Lessy", story[:end]))
        stream.feed(look())
        *rows, footer = [line for line in terminal.display if line.strip()][2:]
        assert " ".join(rows).split() == story[:end].split() and footer.startswith("●")
    log.append(Answer("Lessy", story))
    stream.feed(look())
    assert " ".join(terminal.display).split()[-41:] == [*story.split(), "●"]
