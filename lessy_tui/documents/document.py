"""A book as every reader hands it over, whatever its format."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field

from lessy_tui.errors import LessyError
from lessy_tui.text import printable, well_formed

PAGE_TURN = "\f"
MAX_FILE_BYTES = 1024**3
MAX_TAGS = 2_000_000  # In one page or part. Each costs hundreds of bytes once parsed.
MAX_TEXT_BYTES = 100 * 1024**2

_PLAIN_FORMS = str.maketrans(
    {chr(code): unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff\ufffe", "")
)


@dataclass
class Block:
    """A paragraph, or with a `level` a heading. `text` holds a PAGE_TURN wherever a new page begins."""

    text: str
    level: int = 0


@dataclass
class Document:
    blocks: list[Block]
    title: str = ""
    author: str = ""
    paged: bool = False
    warning: str = ""  # What could not be read, of a book that is still worth having.


@dataclass(frozen=True)
class Reading:
    """How to read. `on_page` gets the pages done and their total, and may raise to stop the work."""

    language: str = ""  # Of scans. English if empty.
    on_page: Callable[[int, int], None] = field(default=lambda done, total: None)


def tidy(text: str) -> str:
    """One line of text with single spaces, composed accents, and no ligatures or invisible characters."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", well_formed(text).translate(_PLAIN_FORMS))
    return " ".join(printable(" ".join(text.split())).split())


def within_tag_limit(markup: bytes) -> bytes:
    if markup.count(b"<") > MAX_TAGS:
        raise LessyError(f"It is over the limit of {MAX_TAGS:,} tags.")
    return markup
