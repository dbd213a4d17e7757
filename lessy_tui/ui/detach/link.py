"""The app's end of the connection to a front."""

import asyncio
import os
import signal
import socket
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from threading import Thread

from lessy_tui.ui.detach.wire import Finished, Leave, Run, Signalled, receive, send


class Link:
    """The signals that the front passes on are raised in this process, as if the terminal had sent them."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._is_open = True
        self._finished: Future[str] = Future()
        Thread(target=self._listen, name="lessy-link", daemon=True).start()

    async def run(self, command: list[str]) -> str:
        """Have the front run a program in its terminal. Returns what went wrong, if anything."""
        self._finished = Future()
        send(self._connection, Run(command))
        return await asyncio.wrap_future(self._finished)

    def _finish(self, problem: str) -> None:
        with suppress(InvalidStateError):  # Nothing waits for it.
            self._finished.set_result(problem)

    def leave(self, message: Leave) -> None:
        if self._is_open:
            self._is_open = False
            send(self._connection, message)
            with suppress(OSError):
                self._connection.shutdown(socket.SHUT_RDWR)

    def _listen(self) -> None:
        hung_up = False
        while (message := receive(self._connection)[0]) is not None:
            if isinstance(message, Finished):
                self._finish(message.problem)
            elif isinstance(message, Signalled) and self._is_open:
                hung_up = hung_up or message.number == signal.SIGHUP
                os.kill(os.getpid(), message.number)
        self._finish("the terminal went away")
        if self._is_open and not hung_up:
            # The front was killed. With the terminal still there, that was meant to end Lessy.
            os.kill(os.getpid(), signal.SIGTERM if os.isatty(0) else signal.SIGHUP)
