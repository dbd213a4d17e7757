"""What every writer is given."""

from typing import NamedTuple

from lessy_tui.sessions.conversation import Entry


class Document(NamedTuple):
    title: str
    subtitle: str
    entries: list[Entry]
    standalone: bool  # One answer, which goes with no title block and no speaker.
