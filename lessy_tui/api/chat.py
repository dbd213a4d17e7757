"""A session for a program: send a message, and get its events and then its result."""

import asyncio
import os
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

from msgspec.structs import replace

from lessy_tui.api.result import Result, result_of
from lessy_tui.api.session import Session
from lessy_tui.core import events as ev
from lessy_tui.core.module import Entry
from lessy_tui.documents.attachments import attach
from lessy_tui.errors import LessyError
from lessy_tui.sessions.masking import masked
from lessy_tui.text import well_formed

File = str | os.PathLike[str] | ev.Attachment
Update = ev.Event | ev.Delta | ev.Progress | Result


class Chat:
    """Messages are answered one at a time, in the order in which they were sent."""

    def __init__(self, session: Session, module: str | None = None) -> None:
        self._session = session
        self._first_module = module
        self._one_at_a_time = asyncio.Lock()
        self._listener: asyncio.Queue[ev.Signal | None] | None = None
        self._closed = False
        session.subscribe(self._hear)

    @property
    def id(self) -> str:
        return self._session.log.id

    @property
    def events(self) -> list[ev.Event]:
        """All that is stored, without what a game keeps secret."""
        return [masked(event) for event in self._session.events]

    async def ask(
        self, prompt: str = "", *, module: str | None = None, files: Sequence[File] = (), untrusted: bool = False
    ) -> Result:
        async with aclosing(self.stream(prompt, module=module, files=files, untrusted=untrusted)) as updates:
            return [update async for update in updates if isinstance(update, Result)][-1]

    async def stream(
        self, prompt: str = "", *, module: str | None = None, files: Sequence[File] = (), untrusted: bool = False
    ) -> AsyncGenerator[Update]:
        """Each event as it happens, and the Result last. Closing the generator stops the reply."""
        if self._closed:
            raise LessyError(f"The chat is closed. Go on with open_chat(session={self.id!r}).")
        if isinstance(files, str | os.PathLike):
            files = [files]
        attachments = [await _attachment(file) for file in files]
        heard: asyncio.Queue[ev.Signal | None] = asyncio.Queue()
        turn = asyncio.create_task(self._turn(prompt, module, attachments, untrusted, heard))
        turn.add_done_callback(lambda _: heard.put_nowait(None))
        ended: list[ev.Signal] = []
        try:
            while (signal := await heard.get()) is not None:
                if isinstance(signal, ev.Event | ev.Lost):
                    ended.append(signal)
                if update := _public(signal):
                    yield update
        finally:
            turn.cancel()
            await asyncio.wait([turn])
        yield result_of(ended, self.id, turn.result())

    async def _turn(
        self,
        prompt: str,
        module: str | None,
        attachments: list[ev.Attachment],
        untrusted: bool,
        heard: asyncio.Queue[ev.Signal | None],
    ) -> Entry:
        """What the message went to."""
        session = self._session
        if attachments and not prompt.strip():
            raise LessyError("Give a prompt that says what to do with the files.")
        async with self._one_at_a_time:
            self._listener = heard
            try:
                entry = session.catalog.find(module or self._first_module or session.status.selected)
                text = prompt if prompt.strip() else ""
                session.select(entry.name, text, attachments, own_words=text if untrusted else None)
                self._first_module = None
                await session.idle()
            finally:
                while session.status.busy and not self._closed:  # It may be queued still, and so not yet stoppable.
                    session.stop()
                    await asyncio.sleep(0.01)
                self._listener = None
            return entry

    def _hear(self, signal: ev.Signal) -> None:
        if self._listener:
            self._listener.put_nowait(signal)


@asynccontextmanager
async def chatting(session: Session, module: str | None = None) -> AsyncIterator[Chat]:
    """Runs `session` for the block, and closes it."""
    chat = Chat(session, module)
    serving = asyncio.create_task(session.serve())
    try:
        yield chat
    finally:
        chat._closed = True
        serving.cancel()
        await asyncio.wait([serving])
        await session.close()


async def _attachment(file: File) -> ev.Attachment:
    if isinstance(file, ev.Attachment):
        return ev.Attachment(well_formed(file.name), well_formed(file.text), file.image)
    return await asyncio.to_thread(attach, Path(file).expanduser(), well_formed(os.fspath(file)))


def _public(signal: ev.Signal) -> Update | None:
    match signal:
        case ev.Event():
            return masked(signal)
        case ev.Delta(secret=True):
            return replace(signal, thinking="") if signal.text else None
        case ev.Delta() | ev.Progress():
            return signal
    return None
