"""Keeps what the user has written, and the model has not yet been given, in the session."""

import asyncio
from collections.abc import Callable

from lessy_tui.api.session import Session
from lessy_tui.errors import LessyError

SAVE_WITHIN_SECONDS = 0.3


class Draft:
    def __init__(self, session: Session, typed: Callable[[], str]) -> None:
        self._session, self._typed = session, typed
        self._due: asyncio.TimerHandle | None = None

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, [*self._session.status.queued, self._typed()]))

    def save_soon(self) -> None:
        self._due = self._due or asyncio.get_running_loop().call_later(SAVE_WITHIN_SECONDS, self.save)

    def save(self, text: str | None = None) -> bool:
        """False if the store refused. The next message will say why."""
        if self._due:
            self._due.cancel()
            self._due = None
        try:
            self._session.log.save_draft(self.text if text is None else text)
        except LessyError:
            return False
        return True
