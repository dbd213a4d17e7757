"""A file that the user named, as text."""

from pathlib import Path

from lessy_tui.documents.read import plain_text
from lessy_tui.errors import LessyError
from lessy_tui.text import decode

PACKED = (b"%PDF-", b"PK\x03\x04")
"""How PDF, DOCX and EPUB files begin."""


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
