"""Answers chat requests, each in a session, from one set of connections and tools."""

from collections.abc import AsyncGenerator, Collection
from contextlib import aclosing, closing
from dataclasses import replace

from lessy_tui.api.chat import chatting
from lessy_tui.api.result import Result
from lessy_tui.api.session import Session
from lessy_tui.api.shared import Shared
from lessy_tui.core import events as ev
from lessy_tui.core.approvals import Approvals
from lessy_tui.core.module import Entry, Module
from lessy_tui.core.tool import Approval
from lessy_tui.errors import LessyError
from lessy_tui.modules.catalog import Catalog
from lessy_tui.server.chat_request import ChatRequest
from lessy_tui.server.conversations import Conversations
from lessy_tui.server.fair_queue import FairQueue
from lessy_tui.server.narration import Narrator, Piece
from lessy_tui.server.refusal import Refusal
from lessy_tui.sessions.store import Store
from lessy_tui.settings.config import Config


class OnlyAllowed(Approvals):
    """An "always" that the user gave in the app was not given to callers. Trust in a module's file still holds."""

    def __init__(self, kinds: Collection[str]) -> None:
        async def ask(approval: Approval) -> ev.Choice:
            return "no"

        super().__init__(ask, kinds)

    def _was_given(self, approval: Approval) -> bool:
        return approval.kind == "module" and super()._was_given(approval)


class Service:
    def __init__(
        self, config: Config, catalog: Catalog, store: Store, allow: Collection[str] = (), parallel: int = 1
    ) -> None:
        self._config, self._catalog, self._allow = config, catalog, allow
        self._shared = Shared(config)
        self._conversations = Conversations(store)
        self._queue = FairQueue(parallel)

    async def close(self) -> None:
        await self._shared.close()

    @property
    def catalog(self) -> Catalog:
        if self._catalog.changed():
            self._catalog = self._catalog.reload()
        return self._catalog

    def find(self, model: str) -> Entry:
        try:
            return self.catalog.find(model[:200])
        except LessyError as error:
            raise Refusal(404, "model_not_found", str(error)) from None

    def entry_for(self, request: ChatRequest) -> Entry:
        """The module or pipeline that the request names, with the caller's settings laid over it."""
        entry = self.find(request.model)
        first = entry.steps[0]
        if not request.message.text.strip() and (request.message.attachments or not first.query.strip()):
            raise Refusal(400, "invalid_request", "The last message has no text.")
        *earlier, last = (_instructed(step, request.system) for step in entry.steps)
        changes = {"options": last.options | request.options, "output": request.schema or last.output}
        return replace(entry, steps=(*earlier, last.model_copy(update=changes)))

    async def answer(self, request: ChatRequest, entry: Entry, caller: str) -> AsyncGenerator[Piece | Result]:
        """The text as it comes, and the Result last."""
        async with self._queue.turn(caller):
            catalog = self._catalog
            catalog = replace(catalog, entries=[entry if row.name == entry.name else row for row in catalog.entries])
            narrator = Narrator(entry, request.stream)
            content: list[str] = []
            with closing(self._conversations.open(request, entry.steps[-1])) as log:
                session = Session(self._config, catalog, log, OnlyAllowed(self._allow), shared=self._shared)
                # A chat client puts documents and pages into the message, and nothing marks which words they are.
                message = request.message
                async with (
                    chatting(session, entry.name) as chat,
                    aclosing(chat.stream(message.text, files=message.attachments, untrusted=True)) as updates,
                ):
                    async for update in updates:
                        if any(piece := narrator.tell(update)):
                            content.append(piece.content)
                            yield piece
                assert isinstance(update, Result)
                self._conversations.remember(request, "".join(content), log)
        yield update


def _instructed(module: Module, system: str) -> Module:
    manual = "\n\n".join(filter(None, [module.system_prompt.strip(), system]))
    return module.model_copy(update={"system_prompt": manual})
