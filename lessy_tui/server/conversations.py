"""Finds the session for a request.

The caller sends the whole conversation each time, but only its text. The session that answered last also has the
tool results, the summary and the game in play, and its prompt is the one that the model server has cached.
"""

import hashlib
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from lessy_tui.core import events as ev
from lessy_tui.core.module import Module
from lessy_tui.errors import LessyError
from lessy_tui.server.chat_request import ChatRequest, Exchange
from lessy_tui.sessions.store import Store
from lessy_tui.sessions.writer import SessionWriter

REMEMBERED = 10_000  # Answers.


class Conversations:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._ends: dict[bytes, tuple[str, int]] = {}  # For a conversation, its session and how many events that had.

    def open(self, request: ChatRequest, speaker: Module) -> SessionWriter:
        """A session that holds the request's history. Answers from elsewhere are taken to be `speaker`'s."""
        if end := self._ends.get(_digest(request, request.history)):
            with suppress(LessyError):  # It has been deleted.
                if log := self._continue(*end):
                    return log
        log = self._store.create(origin="api")
        for exchange in request.history:
            text, run = exchange.text, len(log.events)
            user = ev.User(text, speaker.name, "typed", speaker.memory, text, untrusted=True, run=run)
            user.attachments = exchange.attachments
            log.append(user)
            log.append(ev.Answer(speaker.name, exchange.answer, run=run))
        return log

    def remember(self, request: ChatRequest, answer: str, log: SessionWriter) -> None:
        """`answer` is as the caller got it, and so as it will come back."""
        last = Exchange(request.message.text, request.message.attachments, answer.strip())
        self._ends[_digest(request, [*request.history, last])] = log.id, len(log.events)
        if len(self._ends) > REMEMBERED:
            del self._ends[next(iter(self._ends))]

    def _continue(self, session_id: str, length: int) -> SessionWriter | None:
        if self._store.writer_pid(session_id):  # It is not taken from the app, or from another request.
            return None
        log = self._store.resume(session_id, origin="api")
        if len(log.events) == length:
            return log
        try:
            return log.fork(length)  # The caller has gone back, to regenerate or to edit.
        finally:
            log.close()


def _digest(request: ChatRequest, exchanges: Sequence[Exchange]) -> bytes:
    return hashlib.sha256(msgspec.json.encode([request.user, request.model, exchanges])).digest()
