"""A file that the user named, as text."""

from contextlib import suppress
from pathlib import Path, PurePath

from lessy_tui.documents import kinds
from lessy_tui.documents.read import NoText, plain_text
from lessy_tui.errors import LessyError
from lessy_tui.text import decode

PACKED = (kinds.PDF, kinds.ZIP, kinds.OLE, kinds.RTF)
"""How the files begin that cannot be read as they are stored."""


def file_bytes(path: Path, limit: int) -> bytes:
    try:
        if path.exists() and not path.is_file():  # Opening a pipe would wait for ever.
            raise LessyError("It is a folder." if path.is_dir() else "It is not a regular file.")
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise LessyError(f"{error.strerror}.") from error
    if len(data) > limit:
        raise LessyError(f"It is larger than the limit of {limit / 1e6:g} MB.")
    return data


def as_text(data: bytes, name: str) -> str:
    """A document gives its text. Anything else, code and markup included, stays as it was written."""
    if data.startswith(PACKED):
        return plain_text(data, name)
    text = decode(data)
    if "\0" in text:
        raise LessyError("It is not a text file.")
    return text


def document_text(data: bytes, name: str) -> str:
    """As `as_text`, but for reading and not for editing: whole pages, mail and notebooks give their text too."""
    suffix = PurePath(name).suffix.lower()
    if suffix in (*kinds.MAIL, ".ipynb"):
        return plain_text(data, name)
    text = as_text(data, name)
    if suffix in kinds.HTML and kinds.starts_as_html(text):
        with suppress(NoText):  # Of a page that scripts build, the source is all there is.
            return plain_text(data, name)
    return text
