"""`lessy models`."""

import shutil
from collections.abc import Awaitable, Callable

import click

from lessy_tui.backends import local
from lessy_tui.backends.connect import connected
from lessy_tui.backends.importing import import_model
from lessy_tui.backends.model_files import default_name
from lessy_tui.backends.ollama import Ollama
from lessy_tui.backends.ollama_models import same_model
from lessy_tui.backends.server import Server
from lessy_tui.cli import consent
from lessy_tui.cli.consent import run_at_terminal
from lessy_tui.cli.first_ranker import QUESTION
from lessy_tui.cli.first_run import ready_server
from lessy_tui.cli.progress import show_progress
from lessy_tui.errors import LessyError
from lessy_tui.retrieval import reranker_files
from lessy_tui.settings.config import BackendConfig, Config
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


@command.command()
@click.option("--yes", is_flag=True, help="Download it without asking.")
@click.option("--remove", is_flag=True, help="Delete it.")
def reranker(yes: bool, remove: bool) -> None:
    """Download the small local model that ranks passages from pages, books and memory."""
    folder = reranker_files.folder()
    if remove:
        if folder.exists():
            shutil.rmtree(folder)
        click.echo("There is no local reranker now.")
        return
    if not reranker_files.is_downloaded():
        # In a script, the command itself is the consent, as it is for `pull`.
        if consent.can_ask() and not consent.agreed(QUESTION, yes, ""):
            return
        reranker_files.download()
    click.echo(f"{reranker_files.REPOSITORY} is in {folder}.")
    if name := load_config().rerank_model:
        click.echo(one_line(f"It is not used while rerank_model names {name}."), err=True)


@command.command("update-ollama")
def update_ollama() -> None:
    """Update Lessy's private copy of Ollama to conda-forge's newest. Its models stay."""
    from lessy_tui.backends.keeper import is_running

    folder = local.private_folder()
    if not (folder / "program").exists():
        raise LessyError("Lessy has no private copy of Ollama. Update yours from https://ollama.com/download.")
    if is_running(folder):
        raise LessyError("The private Ollama is in use. Close every Lessy, and try again.")
    with local.running(run_at_terminal(local.install(folder, update=True)), folder) as url:
        version = run_at_terminal(_version(url))
    click.echo(f"The private Ollama is version {one_line(version)}, the newest on conda-forge.")


async def _version(url: str) -> str:
    async with connected(BackendConfig(url=url)) as server:
        return await server.version()
