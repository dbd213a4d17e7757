"""Plain text, from Project Gutenberg or straight out of OCR."""

import re

from lessy_tui.documents.document import PAGE_TURN, Document, tidy
from lessy_tui.documents.reflow import reflow

GUTENBERG_START = re.compile(
    r"^[ \t]*\*{3} ?START OF (?:THE|THIS) PROJECT GUTENBERG[^*]{0,400}\*{3}|^\*END\*.{0,10}SMALL PRINT.*", re.M | re.I
)
GUTENBERG_END = re.compile(r"^[ \t]*(?:\*{3} ?)?End of (?:the |this )?Project Gutenberg", re.M | re.I)
_CREDITS = re.compile(r"\A\s*(?:Produced by|E-?text prepared by|Transcribed from)\b.*(?:\n.*\S.*){0,6}", re.I)
_PICTURE = re.compile(r"\[Illustration[^\]]{0,400}\]")
_ITALIC_MARK = re.compile(r"(?<![^\W_])_(?!_)|(?<!_)_(?![^\W_])")


def read_plain(text: str) -> Document:
    title = author = ""
    if start := GUTENBERG_START.search(text):
        header, text = text[: start.start()], text[start.end() :]
        title, author = _field(header, "Title"), _field(header, "Author")
        text = GUTENBERG_END.split(text, maxsplit=1)[0]
        text = _ITALIC_MARK.sub("", _PICTURE.sub("", _CREDITS.sub("", text)))
    pages = text.rstrip().split(PAGE_TURN)
    return Document(reflow(pages), title, author, paged=len(pages) > 1)


def _field(header: str, name: str) -> str:
    match = re.search(rf"^{name}:(.+)", header, re.M)
    return tidy(match[1]) if match else ""
