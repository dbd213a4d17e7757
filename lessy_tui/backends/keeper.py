"""Holds the shared local Ollama for one Lessy: `python -m lessy_tui.backends.keeper FOLDER PROGRAM`.

It starts the server unless another keeper has, prints the address, and waits for its standard input to close, which
happens however that Lessy ends. The last keeper to leave stops the server.
"""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil
from filelock import FileLock, Timeout

START_SECONDS = 60.0
STOP_SECONDS = 5.0
POLL_SECONDS = 0.02


class Running(msgspec.Struct):
    pid: int
    started: float  # Tells this process from a later one with the same id.
    port: int

    def process(self) -> psutil.Process | None:
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            if abs(process.create_time() - self.started) < 2 and _alive(process):
                return process
        return None


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _running(folder: Path) -> Running | None:
    with suppress(OSError, msgspec.DecodeError):
        running = msgspec.json.decode((folder / "server.json").read_bytes(), type=Running)
        return running if running.process() else None
    return None


def is_running(folder: Path) -> bool:
    return _running(folder) is not None


def _start(folder: Path, program: str) -> Running:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = os.environ | {"OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    if Path(program).is_relative_to(folder):  # A private copy keeps its models and its key to itself.
        environment |= {"HOME": str(folder), "USERPROFILE": str(folder), "OLLAMA_MODELS": str(folder / "models")}
    with (folder / "server.log").open("wb") as log:
        server = subprocess.Popen([program, "serve"], stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment)
    try:
        running = Running(server.pid, psutil.Process(server.pid).create_time(), port)
        (folder / "server.json").write_bytes(msgspec.json.encode(running))
        deadline = time.monotonic() + START_SECONDS
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
                return running
            time.sleep(POLL_SECONDS)
        last_lines = (folder / "server.log").read_text("utf-8", "replace").strip().splitlines()[-1:]
        raise ChildProcessError(*last_lines or ["It gave no reason."])
    except BaseException:
        server.kill()
        raise


def _stop(server: psutil.Process) -> None:
    with suppress(psutil.Error):
        family = [server, *server.children(recursive=True)]
        server.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        while _alive(server) and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        for process in family:
            with suppress(psutil.Error):
                process.kill()


def _in_use(folder: Path) -> bool:
    """A lease is a locked file, so that of a keeper that was killed does not count."""
    for lease in folder.glob("*.lease"):
        try:
            with FileLock(lease, timeout=0):
                pass
        except Timeout:
            return True
        lease.unlink(missing_ok=True)
    return False


def keep(folder: Path, program: str) -> None:
    gate, lease = FileLock(folder / "gate.lock"), FileLock(folder / f"{os.getpid()}.lease")
    try:
        with gate:
            lease.acquire()
            running = _running(folder) or _start(folder, program)
        print(f"http://127.0.0.1:{running.port}", flush=True)
        sys.stdin.read()
    finally:
        with gate:
            lease.release()
            if not _in_use(folder) and (last := _running(folder)) and (server := last.process()):
                _stop(server)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        keep(Path(sys.argv[1]), sys.argv[2])
    except OSError as error:
        sys.exit(str(error))
