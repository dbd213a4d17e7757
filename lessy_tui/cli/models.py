"""`lessy models`."""

from collections.abc import Awaitable, Callable

import click

from lessy_tui.backends.connect import connected
from lessy_tui.backends.importing import default_name, import_model
from lessy_tui.backends.ollama import Ollama
from lessy_tui.backends.ollama_models import same_model
from lessy_tui.backends.server import Server
from lessy_tui.cli.first_run import ready_server, run_at_terminal
from lessy_tui.cli.progress import show_progress
from lessy_tui.errors import LessyError
from lessy_tui.settings.config import Config
from lessy_tui.settings.config_file import load_config
from lessy_tui.text import one_line

yes_option = click.option("--yes", is_flag=True, help="Agree to install a private Ollama, if there is none.")


def _on_server(yes: bool, job: Callable[[Server, Config], Awaitable[None]]) -> None:
    async def run(config: Config) -> None:
        async with connected(config.backend) as server:
            await job(server, config)

    with ready_server(load_config(), yes=yes, chat=False) as config:
        run_at_terminal(run(config))


@click.group("models")
def command() -> None:
    """List, pull and import models."""


@command.command("list")
@yes_option
def list_models(yes: bool) -> None:
    """Show the server's models. A star marks those in the settings."""

    async def job(server: Server, config: Config) -> None:
        models = await server.models()
        width = max((len(one_line(model.name)) for model in models), default=0)
        for model in models:
            used = any(same_model(model.name, name or "") for name in (config.model, config.embedding_model))
            click.echo(f"{'*' if used else ' '} {one_line(model.name):<{width}}  {model.summary}".rstrip())
        if not models:
            click.echo("No models yet. Get one with `lessy models pull NAME` or `lessy models import`.", err=True)

    _on_server(yes, job)


@command.command()
@click.argument("name")
@yes_option
def pull(name: str, yes: bool) -> None:
    """Download a model from Ollama's library. An interrupted download resumes."""

    async def job(server: Server, config: Config) -> None:
        await show_progress(server.pull(name))
        click.echo(f"Pulled {one_line(name)}.")

    _on_server(yes, job)


@command.command("import")
@click.argument("source", metavar="HF_REPO_OR_FOLDER")
@click.option("--name", help="The model's name in Ollama. By default, that of the source.")
@click.option(
    "--quantize",
    type=click.Choice(["q8_0", "q4_K_M", "none"], case_sensitive=False),
    default="q8_0",
    show_default=True,
    help="For a chat model in safetensors.",
)
@click.option("--replace", is_flag=True, help="Replace a model that has this name.")
@yes_option
def import_(source: str, name: str | None, quantize: str, replace: bool, yes: bool) -> None:
    """Bring in a chat model or an embedder from Hugging Face, a folder or a GGUF file."""
    model = name or default_name(source)

    async def job(server: Server, config: Config) -> None:
        if not isinstance(server, Ollama):
            raise LessyError(f"Only Ollama can import models. Load {source} on {server.url} with its own tools.")
        if not replace and any(same_model(listed.name, model) for listed in await server.models()):
            raise LessyError(f"There is already a model named {model}. Give another --name, or add --replace.")
        await show_progress(import_model(server, source, model, None if quantize == "none" else quantize))
        chat = any(listed.chat and same_model(listed.name, model) for listed in await server.models())
        setting = "model" if chat else "embedding_model"
        click.echo(one_line(f"Imported {model}. To use it, set `{setting}: {model}` in config.yaml.", 400))

    _on_server(yes, job)
