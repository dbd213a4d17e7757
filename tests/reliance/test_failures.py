"""What goes wrong around Lessy, met through the real command."""

import os
import signal
import threading
import time

import psutil
import pytest

from lessy_tui.core import events as ev
from lessy_tui.sessions.store import Store
from tests.support.scripted import Reply

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")
IMPATIENT = """from lessy_tui.backends import connection
connection.STALL_SECONDS, connection.LONGEST_CALL_TOKENS, connection.BUSY_PAUSES = 0.5, 1, (0, 0)"""
SLOW_TOOL = '''import pathlib, subprocess, sys
def wait() -> str:
    """Wait."""
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    pathlib.Path("started").touch()
    child.wait()
'''


def stored(kind):
    with Store() as store:
        return [event for event in store.read().events if isinstance(event, kind)]


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("kind", ["ollama", "openai"])
@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply("Half of it", hold=threading.Event()), "stalled"),
        (Reply("Half of it", garbage=b"\xff\x1b[2J<html>"), "not a reply"),
        (Reply(status=503, error="server busy"), "busy"),
        (None, "broke off"),
    ],
    ids=["stall", "garbage", "503", "death"],
)
def test_a_failing_server_is_named_and_the_session_goes_on(lessy, ollama, home, kind, reply, cause):
    (home / "config.yaml").write_text(f"backend: {{kind: {kind}, url: '{ollama.url}'}}")
    ollama.default = reply or (lambda body: ollama.close() or Reply("Half of it"))
    result = lessy("run", "My question", before=IMPATIENT)
    assert result.returncode == 1
    assert cause in result.stderr and "\x1b" not in result.stderr
    assert [user.text for user in stored(ev.User)] == ["My question"]
    kept = [answer.text for answer in stored(ev.Answer)]
    assert kept == ["Half of it"] or (cause == "busy" and stored(ev.Error)[0].draft == "My question")


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interrupt_keeps_what_came(lessy, ollama, name):
    ollama.script(Reply("Half of it", hold=threading.Event()))
    process = lessy.start("run", "--json", "Go")
    lessy.read_until(process, "rendered")
    process.send_signal(getattr(signal, name))
    assert lessy.finish(process).returncode != 0
    assert [answer.incomplete for answer in stored(ev.Answer)] == ["stopped"]


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_no_child_outlives_lessy(lessy, ollama, home, name):
    (home / "tools").mkdir()
    (home / "tools" / "slow.py").write_text(SLOW_TOOL)
    process = lessy.start("tool", "wait", "{}")
    until((lessy.folder / "started").exists)
    family = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(getattr(signal, name))
    lessy.finish(process)
    assert len(family) == 2
    until(lambda: all(map(has_ended, family)))


def test_a_second_lessy_takes_the_session_and_the_first_says_so(lessy, ollama):
    ollama.script(Reply("Half of it", hold=threading.Event()), "Second answer.")
    first = lessy.start("run", "--json", "First")
    session = lessy.read_until(first, "session")["id"]
    lessy.read_until(first, "rendered")
    assert lessy("run", "--session", session, "Second").stdout == "Second answer.\n"
    result = lessy.finish(first)
    assert result.returncode == 1 and "taken over" in result.stderr
    assert [user.text for user in stored(ev.User)] == ["First", "Second"]


@posix
def test_a_reader_that_has_gone_is_no_error_and_costs_no_reply(lessy, ollama):
    ollama.default = "The answer."
    for command in (["run", "Go"], ["run", "--json", "Go"], ["sessions", "show"], ["sessions", "export"], ["doctor"]):
        unread, pipe = os.pipe()
        os.close(unread)
        assert lessy(*command, stdout=pipe).stderr == ""
        os.close(pipe)
        assert [answer.text for answer in stored(ev.Answer)] == ["The answer."]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_that_cannot_be_written_is_a_failure(lessy, ollama):
    for command in (["run", "Go"], ["sessions", "show"], ["sessions", "export"], ["--help"]):
        with open("/dev/full", "w") as full:
            result = lessy(*command, stdout=full)
        assert result.returncode == 1 and "No space left" in result.stderr


def test_a_pipe_gets_utf_8_whatever_the_locale(lessy, ollama):
    ollama.default = "Señor 渡船 ♠"
    for command in (["run", "Go"], ["run", "--json", "Go"], ["sessions", "show"]):
        assert "Señor 渡船 ♠" in lessy(*command, env={"PYTHONIOENCODING": "cp1252"}).stdout


def test_a_damaged_database_is_named_by_every_command_and_left_alone(lessy, ollama, home):
    lessy("run", "Go")
    database = home / "data" / "sessions.db"
    damaged = database.read_bytes()[:4096].ljust(database.stat().st_size, b"\xa5")
    database.write_bytes(damaged)
    for command in (["run", "Go"], ["sessions", "list"], ["sessions", "search", "go"], ["replay"], ["doctor"]):
        result = lessy(*command)
        assert result.returncode == 1 and "damaged" in result.stdout + result.stderr, command
    assert database.read_bytes() == damaged


@pytest.mark.parametrize(("variable", "value"), [("ALL_PROXY", "socks4://{}"), ("SSL_CERT_FILE", "absent.pem")])
def test_a_network_setting_that_cannot_work_is_named(lessy, ollama, variable, value):
    host = ollama.url.removeprefix("http://")
    env = {"OLLAMA_HOST": f"https://{host}", "NO_PROXY": "", "no_proxy": "", variable: value.format(host)}
    env[variable.lower()] = env[variable]
    as_if_remote = "from lessy_tui.settings.address import Address; Address.is_local = False"
    for command in (["run", "Go"], ["models", "list"]):
        assert variable in lessy(*command, env=env, before=as_if_remote).stderr


def test_closed_streams_are_empty_ones(lessy, ollama):
    closed = "import sys; sys.stdin = sys.stdout = None"
    assert lessy("run", "Go", before=closed).returncode == 0
    assert "needs a terminal" in lessy(before=closed).stderr


def test_a_socks_proxy_and_a_quoted_address_do_not_matter_to_a_local_server(lessy, ollama):
    env = {"all_proxy": ollama.url.replace("http", "socks5"), "no_proxy": "", "OLLAMA_HOST": f"'{ollama.url}'"}
    (lessy.folder / "owls.txt").write_text("Barn owls hunt by ear.")
    for command in (["run", "Go"], ["models", "list"], ["library", "add", "owls.txt"]):
        assert lessy(*command, env=env).returncode == 0


@posix
@pytest.mark.parametrize("killed", [False, True], ids=["closed", "killed"])
def test_sessions_can_be_read_when_no_byte_can_be_written(lessy, ollama, home, killed):
    ollama.script(Reply("The answer.", hold=threading.Event() if killed else None))
    process = lessy.start("run", "--json", "Where do owls nest?")
    lessy.read_until(process, "user")
    if killed:
        process.kill()
    lessy.finish(process)
    assert (home / "data" / "sessions.db-wal").exists() == killed
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    for command in (["list"], ["search", "owls"], ["show"], ["export"]):
        assert "Where do owls nest?" in lessy("sessions", *command, before=no_room).stdout
    assert "full" in lessy("run", "Go", before=no_room).stderr
    assert [user.text for user in stored(ev.User)] == ["Where do owls nest?"]
