"""Where running apps are found: a socket for each, and a mark beside it while it is detached."""

import os
import socket
from collections.abc import Iterator
from contextlib import chdir, suppress
from pathlib import Path

from lessy_tui.paths import data_dir, private_dir

PATIENCE_SECONDS = 10


def _folder() -> Path:
    return data_dir() / "running"


def listen() -> socket.socket | None:
    """Call it before any thread starts. None where the data folder cannot hold a socket."""
    listener = socket.socket(socket.AF_UNIX)
    try:
        private_dir(data_dir())
        private_dir(_folder()).chmod(0o700)
        unregister()
        with chdir(_folder()):  # A socket's path may have only about a hundred bytes.
            listener.bind(f"{os.getpid()}.socket")
        listener.listen()
    except OSError:
        listener.close()
        return None
    listener.setblocking(False)
    return listener


def connect(pid: int) -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(PATIENCE_SECONDS)
    try:
        with chdir(_folder()):
            connection.connect(f"{pid}.socket")
    except OSError:
        connection.close()
        return None
    return connection


def is_other_app(pid: int) -> bool:
    return pid != os.getpid() and (_folder() / f"{pid}.socket").exists() and _is_alive(pid)


def mark_detached(session_id: str | None) -> None:
    mark = _folder() / f"{os.getpid()}.detached"
    with suppress(OSError):  # It only serves a reminder.
        if session_id:
            mark.write_text(session_id, encoding="ascii")
        else:
            mark.unlink()


def detached_sessions() -> Iterator[str]:
    """It also clears away what killed apps have left."""
    for path in _folder().glob("*.*"):
        with suppress(OSError, ValueError):
            if not _is_alive(int(path.stem)):
                path.unlink()
            elif path.suffix == ".detached":
                yield path.read_text(encoding="ascii")


def unregister() -> None:
    for path in _folder().glob(f"{os.getpid()}.*"):
        with suppress(OSError):
            path.unlink()


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True
