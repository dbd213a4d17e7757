"""The second half of a first run: choose a chat model, or get one."""

import math

import click
import psutil

from lessy_tui.backends.connect import connected
from lessy_tui.backends.importing import import_model
from lessy_tui.backends.model_files import default_name
from lessy_tui.backends.ollama import Ollama
from lessy_tui.backends.ollama_models import same_model
from lessy_tui.backends.server import ListedModel, ModelMissing, Server, ServerDown
from lessy_tui.backends.suggestions import IMPORTED, PULLED, suggest
from lessy_tui.cli import consent
from lessy_tui.cli.progress import show_progress
from lessy_tui.core.backend import BackendError
from lessy_tui.errors import LessyError
from lessy_tui.settings.address import address_of
from lessy_tui.settings.config import Config
from lessy_tui.settings.config_file import save_setting
from lessy_tui.text import one_line, printable

HOW_TO_GET_ONE = "Get one with `lessy models pull NAME` or `lessy models import OWNER/MODEL`, or add --yes."


async def ready_model(config: Config, yes: bool) -> str:
    async with connected(config.backend) as server:
        if config.model:
            await _pull_if_missing(server, config.model, yes)
            return config.model
        if installed := [model for model in await server.models() if model.chat]:
            name = _choose(installed, yes)
        elif isinstance(server, Ollama):
            memory_gb = psutil.virtual_memory().total / 2**30 if address_of(config.backend).is_local else math.inf
            name = await _download(server, memory_gb, yes)
        else:
            raise LessyError(f"The server at {server.url} has no chat model. Load one on it first.")
    if yes or consent.can_ask():
        try:
            save_setting("model", name)
        except LessyError as error:
            _say(str(error))
    _say(f"Using {name}. To change it, set `model` in config.yaml, or LESSY_MODEL.")
    return name


def _say(text: str) -> None:
    click.echo(printable(text), err=True)


async def _pull_if_missing(server: Server, model: str, yes: bool) -> None:
    try:
        await server.describe(model)
    except ModelMissing as missing:
        if isinstance(server, Ollama) and consent.agreed(f"{model} is not installed. Download it?", yes, str(missing)):
            await show_progress(server.pull(model))
    except BackendError:
        return  # The first call reports it, where the draft is kept.


def _choose(models: list[ListedModel], yes: bool) -> str:
    models = sorted(models, key=lambda model: not same_model(model.name, PULLED[0].name))
    if len(models) == 1 or yes or not consent.can_ask():
        return models[0].name
    _say("Which model should Lessy use?")
    for number, model in enumerate(models, 1):
        _say(f"{number:>3}  {one_line(model.name):<32} {model.summary}")
    choice: int = click.prompt("Number", default=1, type=click.IntRange(1, len(models)), err=True)
    return models[choice - 1].name


async def _download(server: Ollama, memory_gb: float, yes: bool) -> str:
    version = await server.version()
    best, offer = PULLED[0], suggest(PULLED, memory_gb, version)
    problem = f"The Ollama at {server.url} has no chat model."
    question = f"{problem}\n"
    if offer != best:
        lacks = "more memory" if memory_gb < best.memory_gb else f"a newer Ollama than {version}"
        question += f"Lessy's first choice, {best.name}, needs {lacks}.\n"
    question += f"Download {offer.name} (about {offer.download_gb:g} GB)?"
    if consent.agreed(question, yes, f"{problem} {HOW_TO_GET_ONE}"):
        try:
            await show_progress(server.pull(offer.name))
            return offer.name
        except ServerDown:
            raise
        except BackendError as error:
            _say(str(error))
    offer = suggest(IMPORTED, memory_gb, version)
    question = f"Import {offer.name} from Hugging Face instead (a small model, about {offer.download_gb:g} GB)?"
    if not consent.agreed(question, yes, HOW_TO_GET_ONE):
        raise LessyError(f"Lessy needs a chat model. {HOW_TO_GET_ONE}")
    name = default_name(offer.name)
    await show_progress(import_model(server, offer.name, name))
    return name
