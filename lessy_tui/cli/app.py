"""`lessy` with no command: joins an app that is still at work or opens a new one, and says how to come back."""

import gc
import os
import signal
import socket
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from lessy_tui.errors import LessyError
from lessy_tui.text import printable
from lessy_tui.ui.detach import registry
from lessy_tui.ui.detach.wire import Leave

if TYPE_CHECKING:
    from lessy_tui.ui.detach.link import Link

SECONDS_FOR_LAST_WORDS = 2


def open_app(module: str | None, resume: bool, session: str | None, yes: bool) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise LessyError("The app needs a terminal. In a pipe or a script, use `lessy run`; over SSH, use `ssh -t`.")
    # Imports make many objects and no garbage, so the collector would only slow the start.
    gc.disable()
    if sys.platform == "win32":
        raise SystemExit(_run(module, _find(session)[0] if resume or session else None, yes))
    from lessy_tui.ui.detach.front import Front

    while True:
        session, pid = _find(session) if resume or session else (None, None)
        front = Front()
        joined = session and pid and front.join(pid, session, module)
        if not joined and (connection := front.fork()):
            raise SystemExit(_run_behind(connection, module, session, yes))
        leave = front.attend()
        if leave.reopen is None:
            _say_goodbye(leave.words)
            raise SystemExit(leave.status)
        module, session = None, leave.reopen


def _find(session: str | None) -> tuple[str, int | None]:
    """The whole id of the session to continue, and the process that has it open."""
    from lessy_tui.sessions.store import Store

    with Store() as store:
        if not (session := session or store.last("terminal")):
            raise LessyError(
                "There is no session yet that was used in a terminal. Start one with `lessy`, "
                "or open any that `lessy sessions list` shows with `lessy --session ID`."
            )
        return store.summary(session).id, store.writer_pid(session)


def _say_goodbye(words: str) -> None:
    if words:
        signal.alarm(SECONDS_FOR_LAST_WORDS)  # A terminal that has stalled would never take them.
        with suppress(OSError):
            os.write(1, f"{printable(words)}\n".encode())
        signal.alarm(0)


def _run_behind(connection: socket.socket, module: str | None, session: str | None, yes: bool) -> int:
    from lessy_tui.ui.detach.link import Link  # It brings asyncio, which the front does without.

    listener = registry.listen()
    try:
        return _run(module, session, yes, Link(connection), listener)
    finally:
        registry.unregister()


def _run(
    module: str | None,
    session: str | None,
    yes: bool,
    link: Link | None = None,
    listener: socket.socket | None = None,
) -> int:
    from lessy_tui.api.setup import load_modules
    from lessy_tui.cli.first_run import ready_server
    from lessy_tui.core.events import User
    from lessy_tui.sessions.store import Store
    from lessy_tui.settings.config_file import load_config
    from lessy_tui.ui.app import LessyApp

    gc.freeze()
    gc.enable()
    config = load_config()
    with Store() as store:
        # A misspelt module is refused before anything is downloaded, created or taken over.
        catalog, entry = load_modules(config, module, store.read(session).events if session else ())
        with ready_server(config, yes=yes) as config:
            app = LessyApp(config, store, store.resume(session) if session else store.create(), catalog, entry)
            app.link, app.listener = link, listener
            app.run()
    lines, status = app.last_words, app.return_code or 0
    if not app.reopen and (app.main.prompt.text or any(isinstance(event, User) for event in app.session.events)):
        lines.append(f"Continue with `lessy -c`, or later with `lessy --session {app.session.log.id}`.")
    for line in lines:
        click.echo(printable(line))
    if app.link:
        app.link.leave(Leave(status, reopen=app.reopen))
    return status
