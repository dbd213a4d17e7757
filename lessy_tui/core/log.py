"""What the harness needs from storage."""

from typing import Protocol

from lessy_tui.core.events import Answer, Event
from lessy_tui.errors import LessyError


class StorageError(LessyError):
    """The disk is full, the folder is read-only, or the database is damaged or too new."""


class TakenOver(StorageError):
    """Another Lessy now writes this session."""


class SessionLog(Protocol):
    """One session, open for writing. `events[0]` is its SessionStart."""

    id: str
    events: list[Event]

    def append[E: Event](self, event: E) -> E:
        """Set `seq` and `at`, and commit. A ModelCall that is not an answer, or an Answer, clears the partial."""

    def put_text(self, text: str) -> int:
        """Store a request or a prompt. What it shares with earlier ones is stored once."""

    def get_text(self, text_id: int) -> str: ...

    def save_partial(self, reply: Answer) -> None:
        """Keep the reply so far. If the process dies, it is appended when the session is next opened."""

    def save_draft(self, text: str) -> None: ...

    def load_draft(self) -> str: ...

    def record_failure(self, title: str, sent: str, received: str) -> None:
        """Append to this session's flat file under `failures/`."""

    def check_owner(self) -> None:
        """Raise TakenOver if that has happened. Cheap enough to call every second."""

    def fork(self, before: int) -> SessionLog:
        """A new session with the events whose seq is under `before`. This one stays whole."""

    def close(self) -> None: ...
