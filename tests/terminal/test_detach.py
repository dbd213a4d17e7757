"""Work that goes on with no terminal: leaving it, joining it, and killing it."""

import os
import shlex
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import psutil
import pytest

termios = pytest.importorskip("termios")

from lessy_tui.core.events import Answer, ApprovalAnswered, ApprovalAsked, Step, ToolResult  # noqa: E402
from lessy_tui.sessions.store import Store  # noqa: E402
from lessy_tui.ui.detach.registry import detached_sessions  # noqa: E402
from tests.support.scripted import Reply  # noqa: E402
from tests.support.terminal import LESSY, eventually  # noqa: E402

QUIT, DETACH, DOWN = "\x11", "\x1c", "\x1b[B"


def stored(kind):
    with Store() as store:
        return [event for event in store.read(None).events if isinstance(event, kind)]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def ends(term):
    term.until(lambda: term.process.poll() is not None)
    term.read()
    return term.process.returncode


@pytest.fixture
def lessy(terminal, ollama, home):
    """Opens Lessy in a new terminal. `app` is the process behind it, unless it joined another."""
    (home / "modules").mkdir()
    (home / "modules" / "plain.yaml").write_text("name: Plain\n")
    apps = []

    def start(*arguments, **options):
        term = terminal([*LESSY, *(arguments or ["-m", "Plain"])], **options)
        term.shows("help")
        term.app = next(iter(psutil.Process(term.process.pid).children()), None)
        apps.extend(filter(None, [term.app]))
        return term

    yield start
    for app in apps:
        with suppress(psutil.NoSuchProcess):
            app.kill()


@pytest.fixture
def replying(lessy, ollama):
    """Lessy in the middle of a reply, which ends once `go_on` is set."""
    go_on = threading.Event()
    ollama.script(Reply("The first half ", hold=go_on))
    term = lessy()
    term.type("go\r")
    term.shows("first half")
    term.go_on = go_on
    return term


def test_a_pipeline_finishes_after_a_hang_up_and_the_process_ends(lessy, ollama, home):
    (home / "modules" / "relay.yaml").write_text("- {name: One, query: first}\n- {name: Two, query: second}\n")
    go_on = threading.Event()
    ollama.script(Reply("Step one ", hold=go_on), "Step two.")
    term = lessy("-m", "relay")
    term.shows("Step one")
    term.hang_up()
    assert term.process.wait(20) == 0
    go_on.set()
    eventually(lambda: has_ended(term.app))
    assert [step.status for step in stored(Step)] == ["started", "done"] * 2
    assert not list((home / "data" / "running").iterdir())


def test_an_approval_waits_for_the_user(lessy, ollama, home):
    (home / "modules" / "reader.yaml").write_text("name: Reader\nallowed_tools: [web_fetch]\nguidance: false\n")
    go_on = threading.Event()
    call = Reply(calls=[("web_fetch", {"url": f"{ollama.url}/invented"})])
    ollama.script(lambda body: go_on.wait(20) and call, "I could not.")
    term = lessy("-m", "Reader")
    term.type("look\r")
    term.until(lambda: ollama.chats)
    term.hang_up()
    eventually(lambda: list(detached_sessions()))
    go_on.set()
    eventually(lambda: stored(ApprovalAsked))
    back = lessy("-c", columns=80, rows=24)
    back.shows("Your approval is needed")
    assert not stored(ApprovalAnswered | ToolResult)
    back.type("\x1b")
    back.shows("I could not.")
    assert [answer.choice for answer in stored(ApprovalAnswered)] == ["no"]


def test_quitting_asks_and_the_joined_terminal_is_a_whole_one(replying, lessy, tmp_path):
    replying.type(QUIT)
    replying.shows("still working")
    replying.type("d")
    assert ends(replying) == 0
    assert termios.tcgetattr(replying.fd)[3] & termios.ECHO
    back = lessy("-c", COLORTERM="truecolor")
    back.shows("first half")
    assert back.app is None and b";2;" in back.output
    back.resize(80, 24)
    back.until(lambda: "Modules" not in back.text and "first half" in back.text)
    back.type(QUIT)
    back.shows("still working")
    back.type("s")
    assert ends(back) == 0
    assert "Continue with" in back.text
    eventually(lambda: has_ended(replying.app))
    assert stored(Answer)[0].incomplete == "stopped"


def test_a_killed_detached_turn_keeps_what_came_and_the_queue(replying, lessy):
    replying.type("later\r")
    replying.shows("queued  later")
    replying.type(DETACH)
    assert ends(replying) == 0
    with Store() as store:
        eventually(lambda: store.read(None).partial() and store.read(None).load_draft() == "later")
    replying.app.kill()
    eventually(lambda: has_ended(replying.app))
    back = lessy("-c")
    back.shows("first half")
    back.shows("later")
    assert stored(Answer)[0].incomplete == "interrupted"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_killing_the_command_ends_the_work_too(replying, number):
    replying.process.send_signal(number)
    replying.until(lambda: has_ended(replying.app))
    assert stored(Answer)[0].incomplete == "stopped"


def test_a_killed_app_leaves_a_usable_terminal(replying):
    replying.app.kill()
    assert ends(replying) == 137
    assert termios.tcgetattr(replying.fd)[3] & termios.ECHO
    assert "Lessy was killed" in replying.text


def test_a_new_session_points_to_detached_work_and_the_browser_joins_it(replying, lessy):
    replying.type(DETACH)
    assert ends(replying) == 0
    other = lessy()
    other.shows("is at work")
    other.type("\x13")
    other.shows("1 turn")
    other.type("\r")
    other.until(lambda: has_ended(other.app) and not list(detached_sessions()))
    other.shows("esc stop")
    replying.go_on.set()
    other.until(lambda: stored(Answer))
    assert stored(Answer)[0].incomplete is None


def test_the_editor_has_the_terminal_as_its_own(lessy):
    script = "import sys; open(sys.argv[1], 'w').write('got ' + open('/dev/tty').readline())"
    term = lessy(VISUAL=shlex.join([sys.executable, "-c", f"print('Editing'); {script}"]))
    term.type("\x18")
    term.shows("Editing")
    term.type("words\r")
    term.shows("got words")


def test_a_run_with_no_terminal_is_not_what_the_app_continues(lessy, ollama):
    ollama.script("For the user.", "For cron.", "For cron again.")
    term = lessy()
    term.type("hi\r")
    term.until(lambda: ollama.chats and stored(Answer) and "esc stop" not in term.text)
    term.type(QUIT)
    assert ends(term) == 0
    for arguments in (["nightly"], ["-c", "more"]):
        command = [*LESSY, "run", "-m", "Plain", *arguments]
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True, env=os.environ)
    assert [answer.text for answer in stored(Answer)] == ["For cron.", "For cron again."]
    lessy("-c").shows("For the user.")
