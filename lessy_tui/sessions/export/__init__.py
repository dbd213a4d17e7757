"""A session, or one answer, written to a file."""

import os
import time
from pathlib import Path

from lessy_tui.core.events import Answer, ModelRequest
from lessy_tui.errors import LessyError
from lessy_tui.extras import require_extra
from lessy_tui.saving import replace_file
from lessy_tui.sessions.conversation import conversation, message_entry, whole_answer
from lessy_tui.sessions.events_json import event_json
from lessy_tui.sessions.export.document import Document
from lessy_tui.sessions.footnotes import footnotes
from lessy_tui.sessions.masking import masked
from lessy_tui.sessions.session import Readable
from lessy_tui.text import one_line

__all__ = ["FORMATS", "FileExists", "export", "footnotes", "render"]

FORMATS = ("md", "html", "json", "pdf")


class FileExists(LessyError):
    pass


def export(
    session: Readable,
    format: str,
    path: Path,
    answer_seq: int | None = None,
    reveal: bool = False,
    *,
    title: str = "",
    overwrite: bool = False,
) -> list[str]:
    """Write the file whole or not at all, and return any warnings for the user. This blocks."""
    path = path.expanduser()
    if path.is_dir():
        raise LessyError(f"{path} is a folder. Give a file's name.")
    if not overwrite and os.path.lexists(path):
        raise FileExists(f"{path} already exists.")
    data, warnings = render(session, format, answer_seq, reveal, title=title)
    try:
        if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
            path.write_bytes(data)
        else:
            replace_file(path, data, 0o666)
    except OSError as error:
        raise LessyError(f"Cannot write {path}: {error.strerror}.") from error
    return warnings


def render(
    session: Readable, format: str, answer_seq: int | None = None, reveal: bool = False, *, title: str = ""
) -> tuple[bytes, list[str]]:
    """The file's content, and any warnings."""
    answer = None if answer_seq is None else whole_answer(session.events, answer_seq)
    if format == "json":
        events = [answer] if answer else [event for event in session.events if not event.depth]
        lines = ",\n".join(event_json(masked(event, reveal)) for event in events)
        return f"[\n{lines}\n]\n".encode(), []
    document = _document(session, answer, reveal, title)
    if format == "md":
        from lessy_tui.sessions.export.markdown import to_markdown

        return to_markdown(document).encode(), []
    if format == "html":
        from lessy_tui.sessions.export.html import to_html

        return to_html(document).encode(), []
    if format == "pdf":
        require_extra("pdf", "typst", "A PDF export")
        from lessy_tui.sessions.export.pdf import to_pdf

        return to_pdf(document)
    raise LessyError(f"'{format}' is not an export format. Choose {', '.join(FORMATS)}.")


def _document(session: Readable, answer: Answer | None, reveal: bool, title: str) -> Document:
    if answer and (entry := message_entry(answer, reveal)):
        first_line = entry.text.lstrip().partition("\n")[0]
        heading = one_line(first_line.strip("#* ")) if first_line.startswith("#") else ""
        return Document(heading or title or entry.speaker, "", [entry], standalone=True)
    entries = conversation(session.events, reveal)
    models = dict.fromkeys(event.model for event in session.events if isinstance(event, ModelRequest))
    date = time.strftime("%Y-%m-%d", time.localtime(session.events[0].at))
    opening = next((one_line(entry.text, 80) for entry in entries if entry.text), "Lessy session")
    return Document(title or opening, one_line(" · ".join([date, *models])), entries, standalone=False)
