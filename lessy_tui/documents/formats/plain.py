"""Plain text: notes, books from Project Gutenberg, and what comes out of OCR."""

import re
from itertools import groupby, pairwise

from lessy_tui.documents.document import PAGE_TURN, Block, Document, tidy, tidy_lines
from lessy_tui.documents.headings import heading_level
from lessy_tui.documents.margins import ENDS_SENTENCE
from lessy_tui.documents.reflow import reflow

GUTENBERG_START = re.compile(
    r"^[ \t]*\*{3} ?START OF (?:THE|THIS) PROJECT GUTENBERG[^*]{0,400}\*{3}|^\*END\*.{0,10}SMALL PRINT.*", re.M | re.I
)
GUTENBERG_END = re.compile(r"^[ \t]*(?:\*{3} ?)?End of (?:the |this )?Project Gutenberg", re.M | re.I)
_CREDITS = re.compile(r"\A\s*(?:Produced by|E-?text prepared by|Transcribed from)\b.*(?:\n.*\S.*){0,6}", re.I)
_PICTURE = re.compile(r"\[Illustration[^\]]{0,400}\]")
_ITALIC_MARK = re.compile(r"(?<![^\W_])_(?!_)|(?<!_)_(?![^\W_])")
_COLUMN_GAP = re.compile(r"\S(?:\t| {3,}| ?\| ?)\S")
_ENTRY = re.compile(r"\s*(?:[-*•+]|\w{1,3}[.)]|\w[\w ]{0,24}:) ")  # An item, or a label and its value.
_NOT_PROSE = re.compile(r"[\d=_{}<>\[\]/\\|#$@]")
_NARROWEST_WRAP = 36  # In bytes, so that a line of Chinese counts for its width.


def read_plain(text: str) -> Document:
    title = author = ""
    if start := GUTENBERG_START.search(text):
        header, text = text[: start.start()], text[start.end() :]
        title, author = _field(header, "Title"), _field(header, "Author")
        text = GUTENBERG_END.split(text, maxsplit=1)[0]
        text = _ITALIC_MARK.sub("", _PICTURE.sub("", _CREDITS.sub("", text)))
    pages = [page.splitlines() for page in text.rstrip().split(PAGE_TURN)]
    blocks = reflow(pages if start else [_with_layout_kept(page) for page in pages])
    return Document(blocks, title, author, paged=len(pages) > 1)


def without_licence(blocks: list[Block]) -> list[Block]:
    start = next((index + 1 for index, block in enumerate(blocks) if GUTENBERG_START.search(block.text)), 0)
    end = next((index for index, block in enumerate(blocks) if GUTENBERG_END.match(block.text)), None)
    return blocks[start:end]


def _with_layout_kept(lines: list[str]) -> list[str | Block]:
    """Lists, columns, code and logs become blocks, so that only wrapped prose is joined."""
    result: list[str | Block] = []
    for is_text, group in groupby(lines, lambda line: bool(line.strip())):
        run = list(group)
        if is_text and len(run) > 1 and not _is_prose(run):
            result.append(Block(tidy_lines("\n".join(run)), kind="lines"))
        else:
            result += run
    return result


def _is_prose(lines: list[str]) -> bool:
    if heading_level(lines[0].strip()) and not lines[0].strip().isdecimal():
        return True
    text = "\n".join(lines)
    if len(_NOT_PROSE.findall(text)) > 0.12 * len(text):
        return False
    if 2 * sum(bool(_COLUMN_GAP.search(line)) for line in lines) > len(lines):
        return False
    if sum(bool(_ENTRY.match(line)) for line in lines) >= max(2, len(lines) / 2):
        return False
    width = max(len(line.rstrip().encode()) for line in lines)
    wrapped = sum(_may_wrap(line.rstrip(), following, width) for line, following in pairwise(lines))
    return width >= _NARROWEST_WRAP and wrapped >= 0.7 * (len(lines) - 1)


def _may_wrap(line: str, following: str, width: int) -> bool:
    """Whether the line ends a sentence, breaks a word, or left no room for the next word."""
    if ENDS_SENTENCE.search(line) or line.endswith("-"):
        return True
    return len(f"{line} {following.split()[0]}".encode()) > 0.8 * width


def _field(header: str, name: str) -> str:
    match = re.search(rf"^{name}:(.+)", header, re.M)
    return tidy(match[1]) if match else ""
