"""Finds a server and a model before the app opens, and asks before any download."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import click

from lessy_tui.cli import consent
from lessy_tui.cli.consent import agreed
from lessy_tui.cli.first_ranker import offer_reranker
from lessy_tui.core.module import Entry
from lessy_tui.errors import LessyError
from lessy_tui.settings.address import DEFAULT_PORTS, Address, address_of
from lessy_tui.settings.config import BackendConfig, Config


def wants_local_server(config: Config, yes: bool) -> bool:
    """Whether Lessy should start an Ollama itself, since the one in the settings is on this machine and is down."""
    address = address_of(config.backend)
    if config.backend.kind != "ollama" or not address.is_local or address.is_listening():
        return False
    from lessy_tui.backends.local import find_program

    # With a model chosen, another port is a tunnel or a container that is down. An install would not mend that.
    return bool(find_program()) or address.port == DEFAULT_PORTS["ollama"] or yes or not config.model


@contextmanager
def ready_server(config: Config, *, yes: bool, chat: bool = True, only_for: Entry | None = None) -> Iterator[Config]:
    """Yields the settings with a server and a chat model in them. A server that Lessy starts lives for the block.

    With a model named, a server elsewhere is not checked here: the first call says what is wrong with it.
    `only_for` is all that will run, so what its modules name for themselves is not needed.
    """
    needs_model = chat
    if only_for and all(module.model for module in only_for.steps):
        needs_model = False
        if all(module.backend for module in only_for.steps):
            yield config
            return
    with ExitStack() as held:
        if started := wants_local_server(config, yes):
            url = held.enter_context(_local_server(address_of(config.backend), yes))
            config = config.model_copy(update={"backend": BackendConfig(url=url)})
        elif config.backend.url is None:
            backend = config.backend.model_copy(update={"url": address_of(config.backend).url})
            config = config.model_copy(update={"backend": backend})
        setting_up = needs_model and not config.model
        if needs_model and (yes or not config.model or (started and consent.can_ask())):
            from lessy_tui.cli.first_model import ready_model

            config = config.model_copy(update={"model": consent.run_at_terminal(ready_model(config, yes))})
        if chat:
            offer_reranker(config, yes=yes, setting_up=setting_up)
        yield config


@contextmanager
def _local_server(silent: Address, yes: bool) -> Iterator[str]:
    from lessy_tui.backends import local

    folder = local.private_folder()
    if (program := local.find_program()) is None:
        problem = f"No Ollama answers at {silent.url}, and none is installed."
        fix = (
            "Install it from https://ollama.com/download, set OLLAMA_HOST to a running one, "
            "or run `lessy --yes` to get a private copy."
        )
        offer = (
            "The one from https://ollama.com/download runs the newest models; conda-forge's may be older.\n"
            f"Download a private copy from conda-forge into {folder} (25 MB, or far more for an NVIDIA GPU)?"
        )
        if not agreed(f"{problem}\n{offer}", yes, f"{problem} {fix}"):
            raise LessyError(f"Lessy needs a model server. {fix}")
        program = consent.run_at_terminal(local.install(folder))
    elif silent.port != DEFAULT_PORTS["ollama"]:
        click.echo(f"No Ollama answers at {silent.url}, so Lessy starts {program}.", err=True)
    with local.running(program, folder) as url:
        yield url
