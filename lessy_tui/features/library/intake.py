"""Files, folders and URLs on their way in: found, compared with what is stored, read and staged."""

import asyncio
import hashlib
import mimetypes
import os
import re
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from pathlib import Path, PurePath, PurePosixPath
from urllib.parse import unquote, urlsplit

from lessy_tui.documents.document import MAX_FILE_BYTES, Reading
from lessy_tui.documents.kinds import PACKED, SUFFIXES
from lessy_tui.documents.read import VERSION, NoText, read, title_from_name
from lessy_tui.errors import LessyError
from lessy_tui.features.library import watched
from lessy_tui.features.library.chunk import passages
from lessy_tui.features.library.records import Book
from lessy_tui.features.library.reports import Outcome, Progress, Report
from lessy_tui.features.library.scanning import list_folder
from lessy_tui.features.library.shelf import Shelf, on_shelf
from lessy_tui.text import well_formed

MAX_DOWNLOAD_BYTES = 200_000_000
MAX_DOWNLOAD_SECONDS = 600
EMPTIED = "emptied"
"""The digest of a book whose file now has no text, until it is dropped."""


class _Stopped(LessyError):
    pass


def is_url(target: str) -> bool:
    return bool(re.match(r"(?i)https?://", target))


def already_stored(shelf: Shelf, origin: str, name: str, digest: str) -> Book | Outcome | None:
    """The outcome for a book that needs no work, or the staged book that an earlier run left unfinished."""
    for book in shelf.books_from(origin):
        if book.digest == digest:
            return Outcome(name, "unchanged") if book.ready else book
    return None


async def take_in(
    collection: str, targets: list[str], language: str, report: Report, unasked: bool = False
) -> AsyncIterator[Book]:
    """The staged books. Whatever needs no work or cannot be read is reported, and stops nothing.

    `unasked` says that the targets are files which were found to have changed.
    """
    loop, stopped = asyncio.get_running_loop(), False

    def reading(name: str) -> Reading:
        def on_page(done: int, total: int) -> None:
            if stopped:
                raise _Stopped("Stopped.")
            loop.call_soon_threadsafe(report, Progress(name, "reading pages", done, total))

        return Reading(language, on_page)

    try:
        origins = list(map(Path, targets)) if unasked else await on_shelf(collection, _expand, targets, language)
        for origin in origins:
            if isinstance(origin, Outcome):
                report(origin)
                continue
            name = _name(origin)
            try:
                if isinstance(origin, Path):
                    results = await on_shelf(collection, _stage_file, origin, reading(name), unasked)
                else:
                    data, kind = await _fetch(origin, name, report)
                    address = well_formed(re.sub(r"^(\w+://)[^/]*@", r"\1", origin))
                    results = await on_shelf(collection, _stage, address, name, kind, data, reading(name))
            except (LessyError, OSError) as error:
                results = [Outcome(name, "failed", getattr(error, "strerror", None) or str(error))]
            for result in results:
                if isinstance(result, Book):
                    yield result
                else:
                    report(result)
    finally:
        stopped = True


def _expand(shelf: Shelf, targets: list[str], language: str) -> list[Path | str | Outcome]:
    """Each folder is remembered from now on."""
    found: list[Path | str | Outcome] = []
    for target in targets:
        if is_url(target):
            found.append(target)
        elif os.path.isdir(path := Path(os.path.expanduser(target))):
            watched.remember(shelf, path.resolve(), language)
            found += list(_folder(path.resolve())) or [Outcome(target, "failed", "The folder has no books in it.")]
        elif os.path.isfile(path):
            found.append(path.parent.resolve() / path.name)
        else:
            found.append(Outcome(target, "failed", "There is no such file or folder."))
    return list(dict.fromkeys(found))


def _folder(folder: Path) -> Iterator[Path | Outcome]:
    listing = list_folder(str(folder))
    yield from (Outcome(str(error.filename), "failed", error.strerror or "") for error in listing.errors)
    if others := sorted(listing.others):
        names = ", ".join(others[:5]) + (f" and {len(others) - 5} more" if len(others) > 5 else "")
        yield Outcome(names, "skipped" if listing.books else "failed", "Not a kind of file that is read from a folder.")
    yield from map(Path, sorted(listing.books))


def _name(origin: Path | str) -> str:
    if isinstance(origin, Path):
        return well_formed(origin.name)
    try:
        parts = urlsplit(origin)
    except ValueError:
        return origin
    return well_formed(unquote(PurePosixPath(parts.path).name) or parts.hostname or origin)


async def _fetch(origin: str, name: str, report: Report) -> tuple[bytes, str]:
    """The content, and a file name that says what kind it is."""
    from lessy_tui.documents.download import Policy
    from lessy_tui.documents.refresh import download_page

    report(Progress(name, "downloading"))
    page = await download_page(
        origin, Policy(allow_private=True, max_bytes=MAX_DOWNLOAD_BYTES, seconds=MAX_DOWNLOAD_SECONDS)
    )
    suffix = mimetypes.guess_extension(page.media_type) or ""
    is_misnamed = suffix == ".html" and not name.lower().endswith(PACKED)  # Such as `index.php`.
    if is_misnamed or (suffix in SUFFIXES and not name.lower().endswith(SUFFIXES)):
        return page.body, name if name.lower().endswith(suffix) else name + suffix
    return page.body, name


def _stage_file(shelf: Shelf, path: Path, reading: Reading, unasked: bool) -> list[Book | Outcome]:
    origin, name, status = well_formed(str(path)), well_formed(path.name), path.stat()
    try:
        if status.st_size > MAX_FILE_BYTES:
            raise LessyError(f"It is larger than {MAX_FILE_BYTES // 1024**3} GB, which is the limit.")
        results = _stage(shelf, origin, name, name, path.read_bytes(), reading)
    except _Stopped:
        raise
    except (LessyError, OSError) as error:
        cause, older = getattr(error, "strerror", None) or str(error), shelf.books_from(origin)
        results = [Outcome(name, "failed", f"{cause} The library keeps its earlier text." if older else cause)]
        if unasked and isinstance(error, NoText):
            results = []
            for book in older:
                shelf.set_digest(book, EMPTIED)
    watched.record(shelf, origin, status)  # After a failure too, or each search would try again.
    return results


def _stage(shelf: Shelf, origin: str, name: str, kind: str, data: bytes, reading: Reading) -> list[Book | Outcome]:
    content = hashlib.sha256(data).hexdigest()
    has_moved = not shelf.books_from(origin) and _take_over(shelf, content, origin, name)
    older = [book for book in shelf.books_from(origin) if book.ready]
    # A scan that was read in its own language is not read again in English.
    language = reading.language or "".join(book.digest.partition("/")[2] for book in older[:1])
    language = language or watched.language_for(shelf, origin)
    digest = f"{content}:{VERSION}/{language}"
    if stored := already_stored(shelf, origin, name, digest):
        return [Outcome(name, "unchanged", "It has moved.") if has_moved else stored]

    document = read(data, kind, replace(reading, language=language))
    chunks = list(passages(document))
    if document.warning:
        digest = f"partial/{language}"  # So that it is read again when it is next added.
    warnings = [Outcome(name, "warning", document.warning)] if document.warning else []
    for book in older:
        if book.digest.startswith(content) and book.digest.endswith(f"/{language}") and shelf.holds(book, chunks):
            shelf.set_digest(book, digest)  # A newer reader agrees, so earlier citations stay good.
            return [Outcome(name, "unchanged"), *warnings]
    return [shelf.stage(origin, name, document.title, document.author, digest, chunks), *warnings]


def _take_over(shelf: Shelf, content: str, origin: str, name: str) -> bool:
    """Gives the file the book of one with the same bytes that is gone, as after a move or a rename."""
    for book in shelf.books_with(content):
        same_kind = PurePath(book.name).suffix.lower() == PurePath(name).suffix.lower()
        if same_kind and os.path.isabs(book.origin) and not os.path.exists(book.origin):
            titles = {book.name: name, title_from_name(book.name): title_from_name(name)}
            shelf.move(book, origin, name, titles.get(book.title, book.title))
            return True
    return False
