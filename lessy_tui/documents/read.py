"""The one reader: a file's bytes as a document in Markdown. Each format's libraries load only when it comes."""

import re
from pathlib import PurePath

from lessy_tui.documents import kinds
from lessy_tui.documents.document import MAX_TEXT_BYTES, Document, Reading, tidy
from lessy_tui.errors import LessyError
from lessy_tui.text import decode

VERSION = 3
"""Raise it when files would read differently, and libraries read theirs again."""

_UNKNOWN = "It is not a kind of file that Lessy reads."
_ENCODED = re.compile(r"(?<![A-Za-z0-9+/])(?:[A-Za-z0-9+/]{60,}+\n?)++[A-Za-z0-9+/]*={0,2}")
_SHORTEST_ENCODED = 200


class NoText(LessyError):
    def __init__(self) -> None:
        super().__init__("It has no text in it.")


def plain_text(data: bytes, name: str) -> str:
    return read(data, name, Reading()).markdown()


def read(data: bytes, name: str, reading: Reading) -> Document:
    """Never empty, and always with a title."""
    try:
        document = _read_format(data, name, reading)
    except RecursionError as error:
        raise LessyError("It is nested too deeply.") from error
    if not any(re.search(r"\w", block.text) for block in document.blocks):
        raise NoText
    document.title = (document.title or _title(document, name))[:200]
    return document


def _read_format(data: bytes, name: str, reading: Reading) -> Document:
    suffix = PurePath(name).suffix.lower()
    if data.startswith(kinds.PDF) or (suffix == ".pdf" and kinds.PDF in data[:1024]):
        from lessy_tui.documents.formats.pdf import read_pdf

        return read_pdf(data, reading)
    if suffix in kinds.REFUSED:
        raise LessyError(f"Lessy does not read {suffix} files. It is {kinds.REFUSED[suffix]}.")
    if data.startswith(kinds.ZIP):
        return _read_archive(data)
    if len(data) > MAX_TEXT_BYTES:
        raise LessyError(f"It has more than {MAX_TEXT_BYTES // 1024**2} MB of text, which is the limit.")
    if data.startswith((kinds.RTF, kinds.OLE)):
        from lessy_tui.documents.formats import office

        return office.read_rtf(data) if data.startswith(kinds.RTF) else office.read_binary(data)
    if suffix in kinds.PACKED:
        raise LessyError(f"It is named {suffix}, but is empty, damaged, locked or another kind of file.")
    if suffix in kinds.MAIL or (suffix not in kinds.MARKDOWN and kinds.starts_as_mail(data)):
        from lessy_tui.documents.formats.mail import read_mail

        return read_mail(data, lambda attached, its_name: read(attached, its_name, reading))
    return _read_text(decode(data, _UNKNOWN).replace("\0", ""), name, suffix)


def _read_archive(data: bytes) -> Document:
    from lessy_tui.documents.formats.archive import Archive

    archive = Archive(data)
    if "META-INF/container.xml" in archive.names:
        from lessy_tui.documents.formats.epub import read_epub

        return read_epub(archive)
    from lessy_tui.documents.formats import office

    if kind := office.kind_of(archive):
        return office.read_packed(archive, kind)
    raise LessyError("It is a ZIP archive, and not a document. Unpack it first.")


def _read_text(text: str, name: str, suffix: str) -> Document:
    if text.lstrip().startswith(kinds.RTF.decode()):  # After a blank line or a byte order mark.
        from lessy_tui.documents.formats.office import read_rtf

        return read_rtf(text.lstrip().encode("cp1252", "replace"))
    if suffix == ".ipynb":
        from lessy_tui.documents.formats.notebook import read_notebook

        document = read_notebook(text)
        for block in document.blocks:
            block.text = _without_encoded_data(block.text)
        return document
    if suffix in kinds.HTML or (suffix not in (*kinds.MARKDOWN, *kinds.CODE) and kinds.starts_as_html(text)):
        from lessy_tui.documents.formats.html import read_html

        return read_html(text)
    text = _without_encoded_data(text)
    if suffix in kinds.MARKDOWN:
        from lessy_tui.documents.formats.markdown import read_markdown

        return read_markdown(text)
    if suffix in kinds.DELIMITED:
        from lessy_tui.documents.formats.delimited import read_delimited

        return read_delimited(text)
    if suffix == ".org":
        from lessy_tui.documents.formats.org import read_org

        return read_org(text)
    if suffix in (*kinds.CODE, *kinds.DATA) or name in kinds.BUILD_FILES or text.startswith("#!"):
        from lessy_tui.documents.formats.source import read_source_code

        return read_source_code(text, tidy(name), suffix[1:])
    from lessy_tui.documents.formats.plain import read_plain

    return read_plain(text)


def _without_encoded_data(text: str) -> str:
    """Base64, such as a pasted picture, says nothing. Its line breaks stay, so that lines keep their numbers."""

    def replaced(found: re.Match[str]) -> str:
        run = found[0]
        is_mixed = all(re.search(pattern, run) for pattern in ("[g-z]", "[G-Z]", "[0-9]"))  # Unlike hashes and genes.
        if len(run) < _SHORTEST_ENCODED or not is_mixed:
            return run
        if not found.start() and not text[found.end() :].strip():
            raise LessyError("It holds only encoded data (base64).")
        return "[…]" + "\n" * run.count("\n")

    return _ENCODED.sub(replaced, text)


def title_from_name(name: str) -> str:
    path = PurePath(name)
    stem = tidy(re.sub(r"[_-]+", " ", path.stem if path.suffix.lower() in kinds.SUFFIXES else name))
    return stem[:1].upper() + stem[1:] or name


def _title(document: Document, name: str) -> str:
    """An opening line that the file's name agrees with, or else that name."""
    named = set(title_from_name(name).casefold().split())
    for block in document.blocks[:3]:
        if block.kind == "prose" and len(block.text) < 80:
            words = {word for word in re.findall(r"\w+", block.text.casefold()) if len(word) > 3}
            if len(words & named) * 2 > len(words):
                return tidy(block.text)
    return title_from_name(name)
