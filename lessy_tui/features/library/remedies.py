"""The two things wrong with an embedder that Lessy can mend, if the user agrees."""

from collections.abc import Awaitable, Callable

from lessy_tui.backends.connect import connected
from lessy_tui.backends.server import ModelMissing
from lessy_tui.core.backend import BackendError
from lessy_tui.errors import LessyError
from lessy_tui.features.library.embedder import OtherEmbedder, embedding_model, embedding_server
from lessy_tui.features.library.reports import Outcome, Progress, Report
from lessy_tui.settings.config import BackendConfig, Config
from lessy_tui.text import one_line

Agree = Callable[[str, LessyError], Awaitable[bool]]


async def with_remedies[T](
    config: Config, collection: str, job: Callable[[Config], Awaitable[T]], agree: Agree, report: Report
) -> T:
    """Runs `job`, after pulling a missing embedder and re-indexing for a different one.

    If the user does not want the embedder, `job` gets settings without one.
    """
    model, settings = embedding_model(config), embedding_server(config)

    if model and settings.kind == "ollama" and not await _has(settings, model):
        missing = ModelMissing(f"The embedder {model} is not installed.")
        if not await agree(one_line(f"{missing} Pull it now?"), missing):
            report(Outcome(model, "warning", "It is not installed. `lessy library update --yes` pulls it."))
            return await job(config.model_copy(update={"embedding_model": None}))
        async with connected(settings) as server:
            async for step in server.pull(model):
                report(Progress(model, "pulling (MB)", step.completed // 10**6, step.total // 10**6))
    try:
        return await job(config)
    except OtherEmbedder as other:
        if not await agree(one_line(f"{other.cause} Re-index it now?", 500), other):
            raise
    from lessy_tui.features.library.indexing import reindex

    await reindex(config, collection, report)
    return await job(config)


async def _has(settings: BackendConfig, model: str) -> bool:
    """True too if the server cannot say, since a pull would not mend that."""
    try:
        async with connected(settings) as server:
            await server.describe(model)
    except BackendError as error:
        return not isinstance(error, ModelMissing)
    return True
