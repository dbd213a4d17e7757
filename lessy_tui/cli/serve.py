"""`lessy serve`: the modules as models, over OpenAI's chat API."""

import asyncio
import os
import secrets
import signal
from contextlib import suppress

import click

from lessy_tui.api.setup import load_modules
from lessy_tui.cli.first_run import ready_server
from lessy_tui.core.feature import approval_kinds
from lessy_tui.errors import LessyError
from lessy_tui.server.listening import Server, listen
from lessy_tui.server.service import Service
from lessy_tui.sessions.store import Store
from lessy_tui.settings.config_file import load_config
from lessy_tui.text import printable

KEY_VARIABLE = "LESSY_API_KEY"


@click.command("serve")
@click.option("--port", type=click.IntRange(0, 65535), default=11435, show_default=True, help="0 picks a free one.")
@click.option("--allow", multiple=True, type=click.Choice(approval_kinds()), help="Say yes to this kind of question.")
@click.option("--model", metavar="NAME", help="The model for modules that name none, in place of the configured one.")
@click.option("--parallel", type=click.IntRange(1, 64), default=1, show_default=True, help="Requests answered at once.")
@click.option("--host-name", multiple=True, metavar="NAME", help="Accept this Host header too, as from a container.")
@click.option("--yes", is_flag=True, help="Agree to the downloads of a first run.")
def command(
    port: int, allow: tuple[str, ...], model: str | None, parallel: int, host_name: tuple[str, ...], yes: bool
) -> None:
    """Serve each module and pipeline as a model of OpenAI's chat API, on 127.0.0.1, until Ctrl+C.

    Callers need a key: LESSY_API_KEY, or else one that is made and printed.
    """
    own_key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (own_key.isascii() and own_key.isprintable()):
        raise LessyError(f"{KEY_VARIABLE} holds characters that a client cannot send. Use printable ASCII.")
    key = own_key or f"lessy-{secrets.token_urlsafe(24)}"
    config = load_config()
    if model:
        config = config.model_copy(update={"model": model})
    catalog, _ = load_modules(config)
    for problem in catalog.problems:
        click.echo(printable(problem), err=True)
    with listen(port) as listener, Store() as store, ready_server(config, yes=yes) as config:
        server = Server(Service(config, catalog, store, allow, parallel), key, host_name)
        # uvicorn raises the signal again once it has stopped, which would skip the closing of the rest.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            click.echo(f"Serving at http://127.0.0.1:{listener.getsockname()[1]}/v1")
            click.echo(f"The API key is in {KEY_VARIABLE}." if own_key else f"API key: {key}")
            asyncio.run(server.serve([listener]))
