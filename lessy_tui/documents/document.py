"""A document as every reader hands it over, whatever its format: blocks of Markdown."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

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
    kind: Literal["prose", "lines", "code", "table"] = "prose"  # All but prose is cut between lines only.
    numbers: Sequence[int] = ()  # Where a file is cited by line: the line in it of each line of `text`.


@dataclass
class Document:
    blocks: list[Block]
    title: str = ""
    author: str = ""
    paged: bool = False
    warning: str = ""  # What could not be read, of a book that is still worth having.

    def markdown(self) -> str:
        return markdown(self.blocks)


@dataclass(frozen=True)
class Reading:
    """How to read. `on_page` gets the pages done and their total, and may raise to stop the work."""

    language: str = ""  # Of scans. English if empty.
    on_page: Callable[[int, int], None] = field(default=lambda done, total: None)


def tidy(text: str) -> str:
    """One line of text with single spaces, composed accents, and no ligatures or invisible characters."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", well_formed(text).translate(_PLAIN_FORMS))
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(printable(line).split())


def within_tag_limit(markup: bytes) -> bytes:
    if markup.count(b"<") > MAX_TAGS:
        raise LessyError(f"It is over the limit of {MAX_TAGS:,} tags.")
    return markup


def tidy_lines(text: str) -> str:
    """As `tidy`, but line breaks and indents stay."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", well_formed(text).translate(_PLAIN_FORMS))
    return "\n".join(line.rstrip() for line in printable(text).split("\n"))


def code_block(code: str, language: str = "") -> Block:
    longest = max(map(len, re.findall(r"`{3,}", code)), default=2)
    fence, lines = "`" * (longest + 1), tidy_lines(code).strip("\n")
    return Block(f"{fence}{language}\n{lines}\n{fence}", kind="code")


def markdown(blocks: Iterable[Block]) -> str:
    written = []
    for block in blocks:
        text = block.text.strip(PAGE_TURN).replace(PAGE_TURN, " ")
        if text.strip():
            written.append(f"{'#' * min(block.level, 6)} {text}" if block.level else text)
    return "\n\n".join(written)


def only_top_heading(blocks: list[Block]) -> str:
    """The title of a document that opens with its one heading of the first level."""
    tops = [block for block in blocks if block.level == 1]
    return tops[0].text if len(tops) == 1 and tops[0] is blocks[0] else ""
