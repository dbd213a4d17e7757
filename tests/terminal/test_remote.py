"""The whole app in a pty, in tmux, and through a real sshd on loopback."""

import base64
import getpass
import os
import shlex
import shutil
import socket
import subprocess
import threading
from pathlib import Path

import psutil
import pytest

termios = pytest.importorskip("termios")

from lessy_tui.core.events import Answer, User  # noqa: E402
from lessy_tui.sessions.store import Store  # noqa: E402
from lessy_tui.ui.detach.registry import detached_sessions  # noqa: E402
from tests.support.scripted import Reply  # noqa: E402
from tests.support.terminal import LESSY, eventually  # noqa: E402

READY, COPY, QUIT, DETACH = "help", "\x19", "\x11", "\x1c"
SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")


def stored(kind):
    with Store() as store:
        return [event.text for event in store.read(None).events if isinstance(event, kind)]


def osc52(text):
    return b";" + base64.b64encode(text.encode())


def started(term):
    term.shows(READY)
    return term


def stall(process):
    """As when every buffer on the way has filled up."""
    with open(process.terminal(), "wb", opener=lambda path, flags: os.open(path, flags | os.O_NOCTTY)) as tty:
        termios.tcflow(tty, termios.TCOOFF)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(autouse=True)
def no_tools(home):
    (home / "modules").mkdir()
    (home / "modules" / "lessy.yaml").write_text("name: Lessy\nsystem_prompt: Be brief.\n")


@pytest.fixture
def ssh(terminal, ollama, tmp_path):
    """Opens Lessy through an sshd with its own keys, config and port."""
    if not (SSHD and shutil.which("ssh")):
        pytest.skip("needs OpenSSH's client and server")
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {tmp_path}/host\nAuthorizedKeysFile {tmp_path}/user.pub\n"
        "PidFile none\nStrictModes no\nUsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
    )
    (tmp_path / "known").write_text(f"[127.0.0.1]:{port} {(tmp_path / 'host.pub').read_text()}")
    check = subprocess.run([SSHD, "-t", "-f", tmp_path / "config"], capture_output=True, text=True)
    if check.returncode:
        pytest.skip(f"sshd cannot run here: {check.stderr}")
    server = subprocess.Popen([SSHD, "-De", "-f", tmp_path / "config"], stderr=subprocess.PIPE)
    assert b"listening" in server.stderr.readline()

    def connect(*arguments):
        settings = [f"{name}={os.environ[name]}" for name in ("LESSY_HOME", "OLLAMA_HOST", "LESSY_MODEL")]
        settings.append(f"PYTHONPATH={Path(__file__).parents[2]}")
        command = "exec " + shlex.join(["env", "LANG=C.UTF-8", *settings, *LESSY, *arguments])
        options = ["BatchMode=yes", "IdentitiesOnly=yes", "IdentityAgent=none", f"UserKnownHostsFile={tmp_path}/known"]
        client = ["ssh", "-tF/dev/null", f"-p{port}", f"-i{tmp_path}/user", *(f"-o{option}" for option in options)]
        term = started(terminal([*client, f"{getpass.getuser()}@127.0.0.1", command]))
        remote = [child for child in psutil.Process(server.pid).children(True) if "lessy_tui" in child.cmdline()]
        term.lessy = max(remote, key=psutil.Process.create_time)
        return term

    yield connect
    server.terminate()
    server.wait()
    server.stderr.close()


def test_work_outlives_a_dropped_connection_and_is_joined_while_it_streams(ssh, ollama):
    go_on = threading.Event()
    ollama.script("Bonjour 世界!", Reply("Half of a reply, and then", hold=go_on), "The queued answer.")
    term = ssh()
    term.type("hello\r")
    term.shows("Bonjour 世界!")
    term.until(lambda: stored(Answer))
    term.type(COPY)
    term.until(lambda: b"\x1b]52;c" + osc52("Bonjour 世界!") in term.output)
    term.type("again\r")
    term.shows("Half of a reply")
    term.type("later\r")
    term.shows("queued  later")
    term.type("my draft")
    term.shows("my draft")
    term.process.kill()
    eventually(lambda: list(detached_sessions()))
    refused = subprocess.run([*LESSY, "run", "-c", "Hello?"], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert refused.returncode == 1 and "still at work" in refused.stderr
    again = ssh("-c")
    again.shows("Half of a reply")
    again.shows("my draft")
    again.type(DETACH)
    again.shows("Lessy works on")
    assert again.process.wait(20) == 0  # ssh ends only when nothing holds its terminal.
    go_on.set()
    eventually(lambda: has_ended(term.lessy))
    assert stored(Answer) == ["Bonjour 世界!", "Half of a reply, and then", "The queued answer."]
    ssh("-c").shows("my draft")


def test_a_reply_is_joined_while_the_old_connection_is_stalled(ssh, ollama):
    go_on = threading.Event()
    ollama.script(Reply("word " * 50 + "so far ", hold=go_on), "Still here.")
    dead = ssh()
    stall(dead.lessy.parent())
    dead.type("go\r")
    eventually(lambda: ollama.chats)
    alive = ssh("-c")
    alive.shows("so far")
    dead.process.kill()  # Its hang-up must not be taken for the new terminal's.
    go_on.set()
    alive.type("more\r")
    alive.shows("Still here.")
    assert not has_ended(dead.lessy)


def test_a_stalled_connection_blocks_nothing_and_is_taken_over(ssh, ollama):
    ollama.script(Reply("".join(f"word{n} " for n in range(300)) + "finished.", delay=0.003), "Still here.")
    dead = ssh()
    stall(dead.lessy.parent())
    dead.type("go\r")
    eventually(lambda: ollama.chats and stored(Answer))
    dead.read()
    assert "finished." not in dead.text
    alive = ssh("-c")
    alive.shows("finished.")
    eventually(lambda: has_ended(dead.lessy))
    alive.type("more\r")
    alive.shows("Still here.")


def test_frames_are_dropped_during_a_stall_and_the_screen_catches_up(terminal, ollama):
    ollama.script(Reply("".join(f"Line {i} of the reply.\n\n" for i in range(200)), delay=0.001))
    term = started(terminal(LESSY))
    tty = os.open(psutil.Process(term.process.pid).terminal(), os.O_WRONLY | os.O_NOCTTY)
    termios.tcflow(tty, termios.TCOOFF)
    term.type("go\r")
    eventually(lambda: ollama.chats and stored(Answer))
    termios.tcflow(tty, termios.TCOON)
    os.close(tty)
    term.shows("Line 199")
    assert term.output.count(b"reply") < 60
    term.hang_up()
    assert term.process.wait(20) == 0


def test_keys_paste_and_copy_in_tmux_with_default_settings(terminal, ollama, tmp_path_factory):
    if not shutil.which("tmux"):
        pytest.skip("needs tmux")
    tmux = ["tmux", "-u", "-f/dev/null", "-S", str(tmp_path_factory.mktemp("t") / "s")]
    ollama.script("".join(f"{i}. 漢字 row {i}\n" for i in range(1, 60)), "Copy me")
    try:
        term = started(terminal([*tmux, "new-session", *LESSY]))
        term.type("one\x1b\rtwo\nthree\r")
        term.until(lambda: ollama.chats and stored(Answer))
        expected = [f"{i}. 漢字 row {i} " for i in range(45, 60)]
        eventually(
            lambda: all(row in subprocess.check_output([*tmux, "capture-pane", "-p"], text=True) for row in expected),
            pause=term.read,
        )
        term.type("\x1b[200~pasted\rblock\x1b[201~\r")
        term.until(lambda: len(stored(Answer)) == 2)
        assert stored(User) == ["one\ntwo\nthree", "pasted\nblock"]
        term.type(COPY)
        term.until(lambda: b"\x1b]52;" in term.output and osc52("Copy me") in term.output)

        def is_idle():  # A turn ends a moment after its answer is stored, and until then quitting asks first.
            screen = subprocess.check_output([*tmux, "capture-pane", "-p"], text=True)
            return "Copy me" in screen and "detach" not in screen

        eventually(is_idle, pause=term.read)
        term.type(QUIT)
        term.until(lambda: term.process.poll() is not None)
    finally:
        subprocess.run([*tmux, "kill-server"], capture_output=True)
