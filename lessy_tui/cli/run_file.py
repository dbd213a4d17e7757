"""The file that `lessy run -o` writes."""

import os
import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from lessy_tui.calls.schemas import parsed
from lessy_tui.core.events import Answer
from lessy_tui.errors import LessyError
from lessy_tui.saving import replace_file
from lessy_tui.sessions.conversation import whole_answer
from lessy_tui.sessions.session import Readable
from lessy_tui.text import one_line, printable

_LAID_OUT = {".pdf": "pdf", ".html": "html", ".htm": "html"}
_CITATION = re.compile(r"\[(\d+(?:\s*,\s*\d+)*)\]")


def writable_path(written: str) -> Path:
    """Checked before the run, so that a slip in the path does not cost its time."""
    path = Path(written.replace("{date}", date.today().isoformat())).expanduser()
    if path.is_dir() or written.endswith(("/", os.sep)):
        raise LessyError(f"{written} is a folder. Give a file's name.")
    if path.exists() and not os.access(path, os.W_OK):
        raise LessyError(f"{path} cannot be written: it is read-only.")
    folder = path.resolve().parent
    if not _is_stream(path) and not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise LessyError(f"{path} cannot be written: {folder} is {'read-only' if folder.is_dir() else 'not a folder'}.")
    return path


def save(path: Path, session: Readable, answers: Sequence[Answer]) -> list[str]:
    """Write the file whole or not at all, and return any warnings."""
    if format := _LAID_OUT.get(path.suffix.lower()):
        from lessy_tui.sessions.export import export

        return export(session, format, path, answers[-1].seq, overwrite=True)
    texts = [_with_sources(whole_answer(session.events, answer.seq)) for answer in answers]
    data = (printable("\n\n".join(texts)) + "\n").encode()
    if _is_stream(path):
        with path.open("ab") as stream:
            stream.write(data)
    else:
        replace_file(path, data, 0o666)
    return []


def _is_stream(path: Path) -> bool:
    """A pipe or a device must not be replaced, nor the file that /dev/stdout leads to."""
    return path.exists() and (not path.is_file() or path.absolute().parent in (Path("/dev"), Path("/dev/fd")))


def _with_sources(answer: Answer) -> str:
    """A number that the text cites would mean nothing without its source. JSON stays JSON."""
    text = answer.shown.strip()
    cited = {int(number) for numbers in _CITATION.findall(text) for number in numbers.split(",") if len(number) < 9}
    lines = [
        f"- [{source.number}] {one_line(source.title)}"
        + ("" if source.ref.startswith("library:") else f" <{source.ref}>")
        for source in answer.sources
        if source.number and source.number in cited
    ]
    return "\n".join([text, "", "Sources:", "", *lines]) if lines and parsed(text) is None else text
