"""`lessy` with no command: sets everything up, opens the app, and says how to come back."""

import gc
import sys

import click

from lessy_tui.errors import LessyError
from lessy_tui.text import printable


def open_app(module: str | None, resume: bool, session: str | None, yes: bool) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise LessyError("The app needs a terminal. In a pipe or a script, use `lessy run`; over SSH, use `ssh -t`.")
    # Imports make many objects and no garbage, so the collector would only slow the start.
    gc.disable()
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
        # A misspelt id or module is refused before anything is downloaded, created or taken over.
        earlier = store.read(session) if resume or session else None
        catalog, entry = load_modules(config, module, earlier.events if earlier else ())
        with ready_server(config, yes=yes) as config:
            log = store.resume(earlier.id) if earlier else store.create()
            app = LessyApp(config, store, log, catalog, entry)
            app.run()
    lines = app.last_words
    if app.main.prompt.text or any(isinstance(event, User) for event in app.session.events):
        lines.append(f"Continue with `lessy -c`, or later with `lessy --session {app.session.log.id}`.")
    for line in lines:
        click.echo(printable(line))
    if app.return_code:
        raise SystemExit(app.return_code)
