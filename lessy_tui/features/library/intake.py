"""Files, folders and URLs on their way in: found, compared with what is stored, read and staged."""

import asyncio
import hashlib
import mimetypes
import os
import re
from collections.abc import AsyncIterator, Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from lessy_tui.documents.document import MAX_FILE_BYTES, Reading
from lessy_tui.documents.kinds import SUFFIXES
from lessy_tui.documents.read import read
from lessy_tui.errors import LessyError
from lessy_tui.features.library.chunk import passages
from lessy_tui.features.library.records import Book
from lessy_tui.features.library.reports import Outcome, Progress, Report
from lessy_tui.features.library.shelf import Shelf, on_shelf
from lessy_tui.text import well_formed

MAX_DOWNLOAD_BYTES = 200_000_000
MAX_DOWNLOAD_SECONDS = 600


def is_url(target: str) -> bool:
    return bool(re.match(r"(?i)https?://", target))


def already_stored(shelf: Shelf, origin: str, name: str, digest: str) -> Book | Outcome | None:
    """The outcome for a book that needs no work, or the staged book that an earlier run left unfinished."""
    for book in shelf.books_from(origin):
        if book.digest == digest:
            return Outcome(name, "unchanged") if book.ready else book
    return None


async def take_in(collection: str, targets: list[str], language: str, report: Report) -> AsyncIterator[Book]:
    """The staged books. Whatever needs no work or cannot be read is reported, and stops nothing."""
    loop, stopped = asyncio.get_running_loop(), False

    def reading(name: str) -> Reading:
        def on_page(done: int, total: int) -> None:
            if stopped:
                raise LessyError("Stopped.")
            loop.call_soon_threadsafe(report, Progress(name, "reading pages", done, total))

        return Reading(language, on_page)

    try:
        for origin in await asyncio.to_thread(lambda: list(dict.fromkeys(_expand(targets)))):
            if isinstance(origin, Outcome):
                report(origin)
                continue
            name = _name(origin)
            try:
                data, kind = await _fetch(origin, name, report)
                results = await on_shelf(collection, _stage, origin, name, kind, data, reading(name))
            except (LessyError, OSError) as error:
                results = [Outcome(name, "failed", getattr(error, "strerror", None) or str(error))]
            for result in results:
                if isinstance(result, Book):
                    yield result
                else:
                    report(result)
    finally:
        stopped = True


def _expand(targets: list[str]) -> Iterator[Path | str | Outcome]:
    for target in targets:
        if is_url(target):
            yield target
        elif os.path.isdir(path := Path(os.path.expanduser(target))):
            yield from list(_folder(path.resolve())) or [Outcome(target, "failed", "The folder has no books in it.")]
        elif os.path.isfile(path):
            yield path.parent.resolve() / path.name
        else:
            yield Outcome(target, "failed", "There is no such file or folder.")


def _folder(folder: Path) -> Iterator[Path | Outcome]:
    errors: list[OSError] = []
    others: list[str] = []
    books: list[Path] = []
    for parent, folders, files in os.walk(folder, onerror=errors.append):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        for path in (Path(parent, name) for name in sorted(files) if not name.startswith((".", "~$"))):
            if path.suffix.lower() in SUFFIXES and path.is_file():
                books.append(path)
            else:
                others.append(path.name)
    yield from (Outcome(str(error.filename), "failed", error.strerror or "") for error in errors)
    if others:
        names = ", ".join(others[:5]) + (f" and {len(others) - 5} more" if len(others) > 5 else "")
        yield Outcome(names, "skipped" if books else "failed", "Not a kind of file that Lessy reads.")
    yield from books


def _name(origin: Path | str) -> str:
    if isinstance(origin, Path):
        return well_formed(origin.name)
    try:
        parts = urlsplit(origin)
    except ValueError:
        return origin
    return well_formed(unquote(PurePosixPath(parts.path).name) or parts.hostname or origin)


async def _fetch(origin: Path | str, name: str, report: Report) -> tuple[bytes, str]:
    """The content, and a file name that says what kind it is."""
    if isinstance(origin, Path):
        if origin.stat().st_size > MAX_FILE_BYTES:
            raise LessyError(f"It is larger than {MAX_FILE_BYTES // 1024**3} GB, which is the limit.")
        return await asyncio.to_thread(origin.read_bytes), name
    from lessy_tui.documents.download import Policy
    from lessy_tui.documents.refresh import download_page

    report(Progress(name, "downloading"))
    page = await download_page(
        origin, Policy(allow_private=True, max_bytes=MAX_DOWNLOAD_BYTES, seconds=MAX_DOWNLOAD_SECONDS)
    )
    suffix = mimetypes.guess_extension(page.media_type) or ""
    return page.body, name + suffix * (suffix in SUFFIXES and not name.lower().endswith(SUFFIXES))


def _stage(
    shelf: Shelf, source: Path | str, name: str, kind: str, data: bytes, reading: Reading
) -> list[Book | Outcome]:
    origin = well_formed(re.sub(r"^(\w+://)[^/]*@", r"\1", str(source)))
    digest = f"{hashlib.sha256(data).hexdigest()}/{reading.language}"
    if not reading.language:  # A scan that was read in its own language is not read again in English.
        digest = next((book.digest for book in shelf.books_from(origin) if book.digest.startswith(digest)), digest)
    if stored := already_stored(shelf, origin, name, digest):
        return [stored]
    for book in shelf.books_with(digest):
        was_file = os.path.isabs(book.origin)
        if was_file and book.name == name and not os.path.exists(book.origin) and not shelf.books_from(origin):
            shelf.move(book, origin)
            return [Outcome(name, "unchanged", "It has moved.")]
    document = read(data, kind, reading)
    if document.warning:
        digest = "partial"  # So that it is read again next time.
    book = shelf.stage(origin, name, document.title, document.author, digest, passages(document))
    return [book, Outcome(name, "warning", document.warning)] if document.warning else [book]
