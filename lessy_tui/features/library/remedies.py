"""The two things wrong with an embedder that Lessy can mend, if the user agrees."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from lessy_tui.backends.connect import connected
from lessy_tui.backends.server import ModelMissing
from lessy_tui.errors import LessyError
from lessy_tui.features.library.embedder import OtherEmbedder
from lessy_tui.features.library.reports import Progress, Report
from lessy_tui.settings.config import Config
from lessy_tui.text import one_line

T = TypeVar("T")

Agree = Callable[[str, LessyError], Awaitable[bool]]


async def with_remedies(
    config: Config, collection: str, job: Callable[[], Awaitable[T]], agree: Agree, report: Report
) -> T:
    """Runs `job`, after pulling a missing embedder and re-indexing for a different one."""
    model = config.embedding_model

    async def pulled(work: Callable[[], Awaitable[T]]) -> T:
        try:
            return await work()
        except ModelMissing as missing:
            question = one_line(f"The embedder {model} is not installed. Pull it now?")
            if config.backend.kind != "ollama" or not await agree(question, missing):
                raise
        async with connected(config.backend) as server:
            async for step in server.pull(model):
                report(Progress(model, "pulling (MB)", step.completed // 10**6, step.total // 10**6))
        return await work()

    async def reindexed() -> T:
        from lessy_tui.features.library.indexing import reindex

        await reindex(config, collection, report)
        return await job()

    try:
        return await pulled(job)
    except OtherEmbedder as other:
        if not await agree(one_line(f"{other.cause} Re-index it now?", 500), other):
            raise
    return await pulled(reindexed)
