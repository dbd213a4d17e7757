"""The checks of `lessy doctor`."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator
from typing import NamedTuple

from lessy_tui.backends.connect import connected
from lessy_tui.backends.refusals import HOW_TO_UPDATE
from lessy_tui.backends.server import ModelMissing, Server, readable_size
from lessy_tui.backends.suggestions import PULLED, version_numbers
from lessy_tui.cli.first_ranker import LATER
from lessy_tui.core.backend import ModelInfo, Request
from lessy_tui.core.toolbox import Toolbox
from lessy_tui.documents.download import Policy, StatusError, download
from lessy_tui.documents.formats import ocr
from lessy_tui.errors import LessyError, in_words
from lessy_tui.features.library import chroma
from lessy_tui.features.library.database import collection_names
from lessy_tui.features.library.embedder import open_embedder
from lessy_tui.features.library.shelf import open_shelf
from lessy_tui.features.web.search_engines import searxng
from lessy_tui.modules.catalog import Catalog, load_catalog
from lessy_tui.paths import data_dir
from lessy_tui.retrieval import ranker, reranker_files
from lessy_tui.sessions.store import Store
from lessy_tui.sessions.trace import Tone
from lessy_tui.settings.address import module_backend
from lessy_tui.settings.config import Config, DndConfig
from lessy_tui.text import counted, one_line

ROOMY_WINDOW = 8192
LOW_DISK_BYTES = 10**9
SERVICE_SECONDS = 10


class Finding(NamedTuple):
    topic: str
    text: str
    tone: Tone = "success"


Findings = AsyncIterator[Finding]


async def everything(config: Config) -> Findings:
    checks = {
        "server": _server,
        "embedder": _embedder,
        "ranker": _ranker,
        "modules": _modules,
        "sessions": _sessions,
        "library": _library,
        "chroma": _chroma,
        "ocr": _ocr,
        "search": _search,
        "dnd": _dnd,
        "speech": _speech,
        "mcp": _mcp,
    }
    for topic, check in checks.items():
        async for finding in _guarded(topic, check(config)):
            yield finding


async def _guarded(topic: str, findings: Findings) -> Findings:
    try:
        async for finding in findings:
            yield finding
    except (LessyError, OSError) as error:
        yield Finding(topic, in_words(error), "error")


async def _server(config: Config) -> Findings:
    async with connected(config.backend) as server:
        name = "Ollama" if server.kind == "ollama" else "OpenAI-compatible server"
        version = await server.version()
        yield Finding("server", " ".join(filter(None, (name, version, "at", server.url))))
        if server.kind == "ollama" and () < version_numbers(version) < PULLED[0].since:
            yield Finding(
                "version", f"Too old for the newest models, such as {PULLED[0].name}. {HOW_TO_UPDATE}", "muted"
            )
        async for finding in _guarded("model", _chat_model(config, server)):
            yield finding


async def _chat_model(config: Config, server: Server) -> Findings:
    if not config.model:
        yield Finding(
            "model", "None is chosen. Run `lessy` to choose or get one, or set `model` in config.yaml.", "error"
        )
        return
    info = await server.describe(config.model)
    window = min(config.num_ctx, info.window or config.num_ctx)
    await server.load(Request(info.name, [], window, options=config.options))
    yield Finding(
        "model", f"{info.name}, with {'its own tool calls' if info.tools else 'tools by constrained replies'}"
    )
    placement = await server.placement(info.name)
    yield _window(config, info, placement.window if placement and placement.window else window)
    if placement and placement.warning:
        yield Finding("memory", placement.warning, "warning")
    elif placement:
        yield Finding("memory", f"The model is loaded on the {'GPU' if placement.gpu_share else 'CPU'}.")


def _window(config: Config, info: ModelInfo, window: int) -> Finding:
    if not info.window:
        text = f"The server does not say, so Lessy takes it to be {window:,} tokens. Set num_ctx to the true size."
        return Finding("window", text, "warning")
    text = f"{window:,} tokens, of the {info.window:,} that this model can have here."
    if window >= ROOMY_WINDOW:
        return Finding("window", text)
    fix = "Raise num_ctx in config.yaml" if config.num_ctx < info.window else "Use a server or model with a larger one"
    return Finding("window", f"{text} Pages and history will be cut hard. {fix}.", "warning")


async def _embedder(config: Config) -> Findings:
    model = config.embedding_model
    if not model or model.lower() == "none":
        yield Finding("embedder", "None is set, so the library searches by keywords.", "muted")
        return
    try:
        async with connected(module_backend(config.embedding_backend, config.backend)) as server:
            (vector,) = await server.embed(model, ["lessy"])
    except LessyError as error:
        yield Finding("embedder", f"{error} Only the library uses it.", "error" if collection_names() else "warning")
    else:
        yield Finding("embedder", f"{model}, {len(vector)} dimensions")


async def _ranker(config: Config) -> Findings:
    try:
        scores = await ranker.scores(config, "owls", ["Owls hunt at night.", "Bread needs yeast."])
    except LessyError:
        raise
    except Exception as error:  # The libraries that read the local model's files have errors of their own.
        fix = "Run `lessy models reranker --remove`, then `lessy models reranker`."
        raise LessyError(f"The local reranker is damaged ({one_line(str(error), 200)}). {fix}") from error
    if scores is None:
        yield Finding("ranker", f"None, so passages are chosen without one. {LATER}", "muted")
    else:
        yield Finding("ranker", config.rerank_model or f"{reranker_files.REPOSITORY}, on this machine")


async def _modules(config: Config) -> Findings:
    catalog = load_catalog((), Toolbox(config).find_name)
    yield Finding("modules", f"{len(catalog.entries)} modules and pipelines")
    for problem in catalog.problems:
        yield Finding("modules", problem, "error")
    async for finding in _module_models(config, catalog):
        yield finding


async def _module_models(config: Config, catalog: Catalog) -> Findings:
    """A module's own server is left alone: the user may not have approved it yet."""
    users = {step.model: step.name for entry in catalog.entries for step in entry.steps if not step.backend}
    async with connected(config.backend) as server:
        for model, module in users.items():
            try:
                if model:
                    await server.describe(model)
            except ModelMissing as error:
                yield Finding("modules", f"{module}: {error}", "warning")
            except LessyError:
                return  # The server's own check has said why.


async def _sessions(config: Config) -> Findings:
    with Store() as store:
        count = len(store.list())
    yield Finding("sessions", f"{count} stored in {data_dir()}")
    if not os.access(data_dir(), os.W_OK):
        yield Finding("sessions", "That folder is read-only. Make it writable, or set LESSY_HOME to another.", "error")
    elif (free := shutil.disk_usage(data_dir()).free) < LOW_DISK_BYTES:
        yield Finding("sessions", f"Only {readable_size(free)} of that disk is free. Make room.", "warning")


async def _library(config: Config) -> Findings:
    if not (names := collection_names()):
        yield Finding("library", "Empty. Fill it with `lessy library add PATH`.", "muted")
    for name in names:
        async for finding in _guarded("library", _collection(config, name)):
            yield finding


async def _collection(config: Config, name: str) -> Findings:
    with open_shelf(name) as shelf:
        books, unfinished = len(shelf.books()), shelf.unfinished()
    async with open_embedder(config) as embedder:
        await embedder.check(name)
    yield Finding("library", f"{name}: {counted(books, 'book')}")
    if unfinished:
        yield Finding(
            "library", f"{name}: {len(unfinished)} not finished. Run `lessy library add` on them again.", "warning"
        )


async def _chroma(config: Config) -> Findings:
    if url := config.library.chroma_url:
        await asyncio.to_thread(chroma.open_client, url)
        yield Finding("chroma", chroma.shown(url))


async def _ocr(config: Config) -> Findings:
    if ocr.available():
        yield Finding("ocr", "Tesseract is installed.")
    else:
        yield Finding("ocr", f"Scanned PDFs cannot be read. {ocr.HOW_TO_GET}", "warning")


async def _search(config: Config) -> Findings:
    if url := config.web.searxng_url:
        found = await searxng(url, "test")
        yield Finding("search", f"SearXNG answers in JSON, with {len(found.hits)} results for a test query.")
    else:
        yield Finding("search", "Outside engines, once you agree. For your own, set web.searxng_url.", "muted")


async def _dnd(config: Config) -> Findings:
    if config.dnd.url != DndConfig().url:
        yield await _reach("dnd", config.dnd.url, "dnd.url")


async def _speech(config: Config) -> Findings:
    if config.speech.url:
        yield await _reach("speech", config.speech.url, "speech.url")
    else:
        yield Finding("speech", "Off. To hear Lessy, set speech.url.", "muted")


async def _reach(topic: str, url: str, setting: str) -> Finding:
    try:
        await download(url, Policy(allow_private=True, seconds=SERVICE_SECONDS))
    except StatusError:
        pass  # Any status shows that a server is there.
    except LessyError as error:
        return Finding(
            topic, f"{str(error).rstrip('.')}. Start the server, or check {setting} in config.yaml.", "error"
        )
    return Finding(topic, f"The server at {setting} answers.")


async def _mcp(config: Config) -> Findings:
    toolbox = Toolbox(config)
    try:
        for name in config.mcp_servers:
            tools, problems = await toolbox.resolve([name])
            yield (
                Finding("mcp", "\n".join(problems), "error")
                if problems
                else Finding("mcp", f"{name} answers. Tools: {len(tools)}.")
            )
    finally:
        await toolbox.close()
