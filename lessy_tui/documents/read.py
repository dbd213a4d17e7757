"""A file's bytes as a cleaned document. Each format's libraries load only when such a file comes."""

import re
from pathlib import PurePath

from lessy_tui.documents.document import MAX_TEXT_BYTES, PAGE_TURN, Document, Reading, tidy
from lessy_tui.errors import LessyError
from lessy_tui.text import decode

_MARKDOWN = (".md", ".markdown")
_HTML = (".html", ".htm", ".xhtml")
_PACKED = (".pdf", ".epub", ".docx")
SUFFIXES = (".txt", ".text", ".rst", *_MARKDOWN, *_HTML, *_PACKED)
_UNKNOWN = "It is not a kind of file that Lessy reads: text, Markdown, HTML, EPUB, DOCX or PDF."


def plain_text(data: bytes, name: str) -> str:
    """The text of any file that the library reads, a blank line between paragraphs."""
    return "\n\n".join(block.text.replace(PAGE_TURN, " ").strip() for block in read(data, name, Reading()).blocks)


def read(data: bytes, name: str, reading: Reading) -> Document:
    """Never empty, and always with a title."""
    document = _read_format(data, PurePath(name).suffix.lower(), reading)
    if not any(re.search(r"\w", block.text) for block in document.blocks):
        raise LessyError("It has no text in it.")
    document.title = (document.title or _title(document, name))[:200]
    return document


def _read_format(data: bytes, suffix: str, reading: Reading) -> Document:
    if data.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in data[:1024]):
        from lessy_tui.documents.formats.pdf import read_pdf

        return read_pdf(data, reading)
    if data.startswith(b"PK\x03\x04"):
        from lessy_tui.documents.formats import archive, docx, epub

        packed = archive.Archive(data)
        if "META-INF/container.xml" in packed.names:
            return epub.read_epub(packed)
        if "word/document.xml" in packed.names:
            return docx.read_docx(packed)
        raise LessyError(_UNKNOWN)
    if suffix in _PACKED:
        raise LessyError(f"It is named {suffix}, but is empty, damaged, locked or another kind of file.")
    if len(data) > MAX_TEXT_BYTES:
        raise LessyError(f"It has more than {MAX_TEXT_BYTES // 1024**2} MB of text, which is the limit.")

    text = decode(data, _UNKNOWN).replace("\0", "")
    if suffix in _MARKDOWN or suffix in _HTML or re.match(r"(?i)\s*(<\?xml[^>]*>\s*)?<(!doctype )?html", text):
        from lessy_tui.documents.formats import markup

        return markup.read_markdown(text) if suffix in _MARKDOWN else markup.read_html(text)
    from lessy_tui.documents.formats.plain import read_plain

    return read_plain(text)


def title_from_name(name: str) -> str:
    path = PurePath(name)
    stem = tidy(re.sub(r"[_-]+", " ", path.stem if path.suffix.lower() in SUFFIXES else name))
    return stem[:1].upper() + stem[1:] or name


def _title(document: Document, name: str) -> str:
    """An opening line that the file's name agrees with, or else that name."""
    named = set(title_from_name(name).casefold().split())
    for block in document.blocks[:3]:
        words = {word for word in re.findall(r"\w+", block.text.casefold()) if len(word) > 3}
        if len(block.text) < 80 and len(words & named) * 2 > len(words):
            return tidy(block.text)
    return title_from_name(name)
