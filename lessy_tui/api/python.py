"""Lessy in a Python program: `ask` for one answer, and `open_chat` for a conversation."""

import asyncio
import inspect
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager

from lessy_tui.api.chat import Chat, File, chatting
from lessy_tui.api.result import Result
from lessy_tui.api.session import Session
from lessy_tui.api.setup import load_modules
from lessy_tui.backends import local
from lessy_tui.core.approvals import Approvals
from lessy_tui.core.events import Choice
from lessy_tui.core.feature import approval_kinds
from lessy_tui.core.tool import Approval
from lessy_tui.errors import LessyError
from lessy_tui.sessions.store import Store
from lessy_tui.settings.address import address_of
from lessy_tui.settings.config import BackendConfig, Config
from lessy_tui.settings.config_file import load_config

Approve = Callable[[Approval], bool | Awaitable[bool]]


def ask(
    prompt: str = "",
    module: str | os.PathLike[str] | None = None,
    *,
    files: Sequence[File] = (),
    untrusted: bool = False,
    model: str | None = None,
    session: str | None = None,
    allow: Collection[str] = (),
    approve: Approve | None = None,
) -> Result:
    """Send one message and wait for the answer. Raises LessyError if there is none."""

    async def answer() -> Result:
        async with open_chat(module, model=model, session=session, allow=allow, approve=approve) as chat:
            return await chat.ask(prompt, files=files, untrusted=untrusted)

    if not _is_in_event_loop():
        return asyncio.run(answer())
    # As in a notebook. The turn gets a loop and a thread of its own, and an interrupt still stops it.
    with closing(asyncio.new_event_loop()) as loop, ThreadPoolExecutor(1) as thread:
        task = loop.create_task(answer())
        try:
            return thread.submit(loop.run_until_complete, task).result()
        finally:
            loop.call_soon_threadsafe(task.cancel)


@asynccontextmanager
async def open_chat(
    module: str | os.PathLike[str] | None = None,
    *,
    model: str | None = None,
    session: str | None = None,
    allow: Collection[str] = (),
    approve: Approve | None = None,
) -> AsyncIterator[Chat]:
    """A new session, or the one whose id is `session`. `module` is a name or a YAML file."""
    ask_user = _answering([allow] if isinstance(allow, str) else allow, approve)
    config = load_config()
    if model:
        config = config.model_copy(update={"model": model})
    with ExitStack() as held:
        store = held.enter_context(Store())
        earlier = store.read(session).events if session else ()
        catalog, entry = load_modules(config, os.fspath(module) if module else None, earlier)
        config = await asyncio.to_thread(held.enter_context, _with_server(config))
        log = store.resume(session, origin="api") if session else store.create(origin="api")
        async with chatting(Session(config, catalog, log, ask_user), entry.name if entry else None) as chat:
            yield chat


def _answering(allow: Collection[str], approve: Approve | None) -> Approvals:
    for kind in allow:
        if kind not in approval_kinds():
            raise LessyError(f"`allow` cannot name {kind!r}. It takes: {', '.join(approval_kinds())}.")

    async def answer(approval: Approval) -> Choice:
        agreed = approve(approval) if approve else False
        if inspect.isawaitable(agreed):
            agreed = await agreed
        return "once" if agreed is True else "no"  # Not any true value, such as the string "no".

    return Approvals(answer, allow)


@contextmanager
def _with_server(config: Config) -> Iterator[Config]:
    """Starts an Ollama that is installed here and is down, as the commands do. It downloads nothing."""
    address = address_of(config.backend)
    is_down = config.backend.kind == "ollama" and address.is_local and not address.is_listening()
    if is_down and (program := local.find_program()):
        with local.running(program, local.private_folder()) as url:
            yield config.model_copy(update={"backend": BackendConfig(url=url)})
    else:
        yield config


def _is_in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
