"""The messages between a front and the app."""

import json
import socket
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, get_args

# What a terminal says about itself. The rest of the environment stays that of the work.
TERMINAL_VARIABLES = ("TERM", "COLORTERM", "TERM_PROGRAM", "TMUX", "COLUMNS", "LINES")
_HEADER = 4  # Bytes, which give the length of the rest.


class Join(NamedTuple):
    """From a front. The app answers with Welcome, or closes the connection if it has no work on that session."""

    session: str
    module: str | None
    folder: str
    variables: dict[str, str]


class Welcome(NamedTuple):
    pass


class Terminal(NamedTuple):
    """From a front, after Welcome, with the descriptors of its input, output and errors."""


class Signalled(NamedTuple):
    number: int


class Run(NamedTuple):
    """From the app. An editor needs job control and /dev/tty, which only the front has."""

    command: list[str]


class Finished(NamedTuple):
    problem: str  # Empty if the command succeeded.


class Leave(NamedTuple):
    """The app's last message to a front."""

    status: int = 0
    words: str = ""
    goes_on: bool = False  # The app is not ending.
    reopen: str | None = None  # The session that the front is to open next.


Message = Join | Welcome | Terminal | Signalled | Run | Finished | Leave
_KINDS = {kind.__name__: kind for kind in get_args(Message)}


def send(connection: socket.socket, message: Message, descriptors: Sequence[int] = ()) -> None:
    """If the other side has gone, the next `receive` says so."""
    body = json.dumps([type(message).__name__, *message]).encode()
    data = len(body).to_bytes(_HEADER) + body
    with suppress(OSError):
        if descriptors:
            socket.send_fds(connection, [data], descriptors)
        else:
            connection.sendall(data)


def receive(connection: socket.socket) -> tuple[Message | None, list[int]]:
    """No message if the other side has gone, is too slow, or is a version that speaks otherwise."""
    try:
        header, descriptors, _, _ = socket.recv_fds(connection, _HEADER, 3)
        body, length = b"", int.from_bytes(header)
        while len(body) < length and (more := connection.recv(min(length - len(body), 65536))):
            body += more
        kind, *fields = json.loads(body)
        return _KINDS[kind](*fields), descriptors
    except OSError, ValueError, LookupError, TypeError:
        return None, []
