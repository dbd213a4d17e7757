"""The files that a message names with `@path`."""

import base64
import os
import re
from pathlib import Path

from lessy_tui.core.events import Attachment
from lessy_tui.documents.written import MENTION, Written
from lessy_tui.errors import LessyError
from lessy_tui.text import printable, well_formed

MAX_FILE_BYTES = 20_000_000
MAX_TEXT_CHARACTERS = 5_000_000
MAX_FILES = 20
_IMAGE = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|RIFF....WEBP", re.DOTALL)
_AFTER_A_NAME = re.compile(r"(?:['’]s)?[.,;:!?)\]\"'。，？！]*$")


def attachments_in(text: str, cwd: Path) -> list[Attachment]:
    """Give it only what the user typed: a pasted mail can name `@.env`."""
    files = _files_named(text, cwd)
    if len(files) > MAX_FILES:
        raise LessyError(f"The message names {len(files)} files, and the limit is {MAX_FILES}.")
    return [attach(path, well_formed(name)) for path, name in files.items()]


def not_attached(message: Written, cwd: Path) -> str:
    """A line for the user if pasted text names a file, and otherwise nothing."""
    if not message.pasted:
        return ""
    attached = _files_named(message.typed, cwd)
    names = [f"@{name}" for path, name in _files_named(message.text, cwd).items() if path not in attached]
    if not names:
        return ""
    return f"Not attached, since it was pasted: {', '.join(names[:3])}. Type the @ yourself to attach a file."


def _files_named(text: str, cwd: Path) -> dict[Path, str]:
    """A word that names no file, such as a decorator or a user's handle, is left alone."""
    files: dict[Path, str] = {}
    for mention in MENTION.finditer(text):
        written = (mention[1] or mention[2] or mention[3].replace("\\ ", " "))[:1000]
        for name in (written, _AFTER_A_NAME.sub("", written)):
            path = cwd / os.path.expanduser(name)
            if os.path.isfile(path):
                files.setdefault(path.resolve(), name)
                break
    return files


def attach(path: Path, name: str) -> Attachment:
    from lessy_tui.documents.file_text import document_text, file_bytes

    try:
        data = file_bytes(path, MAX_FILE_BYTES)
        if _IMAGE.match(data):
            return Attachment(name, image=base64.b64encode(data).decode())
        text = document_text(data, path.name)
        if len(text) > MAX_TEXT_CHARACTERS:
            raise LessyError(f"It has over {MAX_TEXT_CHARACTERS:,} characters. Add it to the library instead.")
    except LessyError as error:
        raise LessyError(f"@{name} cannot be attached. {error}") from error
    return Attachment(name, text=printable(text))
