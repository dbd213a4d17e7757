"""An app that goes on without its terminal while it has work, and takes a new one from `lessy -c`."""

import asyncio
import os
import socket

from lessy_tui.errors import LessyError
from lessy_tui.ui.detach import registry
from lessy_tui.ui.detach.link import Link
from lessy_tui.ui.detach.wire import TERMINAL_VARIABLES, Join, Leave, Terminal, Welcome, receive, send
from lessy_tui.ui.terminal import TerminalApp

HANDSHAKE_SECONDS = 2


class DetachableApp(TerminalApp):
    link: Link | None = None  # None where there is no front, as on Windows.
    listener: socket.socket | None = None
    is_detached = False
    reopen: str | None = None  # The session that the front opens once this app has closed.

    @property
    def work_in_hand(self) -> str | None:
        """The id of the session, while there is work on it."""
        raise NotImplementedError

    def joined(self, join: Join) -> None:
        """Called once the app shows in the new terminal."""

    async def on_mount(self) -> None:
        if self.listener:
            asyncio.get_running_loop().add_reader(self.listener, self._accept, self.listener)

    async def on_unmount(self) -> None:
        if self.listener:
            asyncio.get_running_loop().remove_reader(self.listener)
            self.listener.close()

    def terminal_lost(self) -> None:
        if self.link and self.work_in_hand:
            self.detach()
        else:
            self.exit()

    def detach(self) -> None:
        """With no work in hand, this quits."""
        if not (session_id := self.work_in_hand):
            self.exit()
            return
        self._let_go(f"Lessy works on. Join it with `lessy -c` or `lessy --session {session_id}`.")
        registry.mark_detached(session_id)

    def exit_if_done(self) -> None:
        if self.is_detached and not self.work_in_hand:
            self.exit()

    def _let_go(self, words: str) -> None:
        if self.link is None:
            raise LessyError("Lessy cannot detach on this system.")
        self.is_detached = True
        self.release_terminal()
        self.link.leave(Leave(words=words, goes_on=True))

    def _accept(self, listener: socket.socket) -> None:
        try:
            connection = listener.accept()[0]
        except OSError:
            return
        connection.settimeout(HANDSHAKE_SECONDS)
        join = receive(connection)[0]
        # An idle app is simply replaced, so that the new one has the new folder, settings and version.
        if not isinstance(join, Join) or join.session != self.work_in_hand:
            connection.close()
            return
        send(connection, Welcome())
        answer, streams = receive(connection)
        if isinstance(answer, Terminal) and len(streams) == 3:
            self._move_to(streams, join)
            connection.settimeout(None)
            self.link = Link(connection)
            self.joined(join)
        else:
            connection.close()
        for descriptor in streams:
            os.close(descriptor)

    def _move_to(self, streams: list[int], join: Join) -> None:
        self._let_go(f"Another terminal has joined this session. `lessy --session {join.session}` takes it back.")
        for name in TERMINAL_VARIABLES:
            os.environ.pop(name, None)
            if name in join.variables:
                os.environ[name] = join.variables[name]
        self.is_detached = False
        registry.mark_detached(None)
        self.take_terminal(streams)
