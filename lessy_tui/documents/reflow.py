"""Lines as a printer, a scanner or a typist broke them, joined into paragraphs again."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from lessy_tui.documents.document import PAGE_TURN, Block, tidy
from lessy_tui.documents.headings import heading_level, mark_headings
from lessy_tui.documents.margins import ENDS_SENTENCE, strip_interruptions, strip_page_edges

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)?")
_BROKEN_WORD = re.compile(r"([^\W\d_]+)([-‐¬])$")
_UNSPACED_SCRIPT = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_BULLET = re.compile(r"[•▪●*-] |(?:\d{1,2}[.)]|\d{1,2}(?:\.\d{1,2})+\.?) [A-Z]")
_NEVER_WRAPPED = 160
_STAND_IN = "\ufdd0"  # A noncharacter. With its block's number in letters, it holds that block's place.
_AS_LETTERS = str.maketrans("0123456789", "abcdefghij")


@dataclass(slots=True)
class _Line:
    text: str
    indent: int
    after_gap: bool
    turns: int  # Pages that begin just before it.

    @property
    def width(self) -> int:
        return self.indent + len(self.text)


def reflow(pages: Sequence[Sequence[str | Block]]) -> list[Block]:
    """The paragraphs and headings of pages of lines, without running heads, page numbers and broken words.

    A block among the lines, such as a table, stays as it is.
    """
    whole: dict[str, Block] = {}

    def as_line(line: str | Block) -> str:
        if isinstance(line, str):
            return line
        name = _STAND_IN + str(len(whole)).translate(_AS_LETTERS)
        whole[name] = line
        return name

    split = [[as_line(line) for line in page] for page in pages]
    lines = _lines(strip_page_edges(split) if len(split) > 1 else [strip_interruptions(page) for page in split])
    words = Counter(word for line in lines for word in _WORD.findall(line.text.lower()))

    paragraphs: list[list[str]] = []
    for index, line in enumerate(lines):
        turns = PAGE_TURN * line.turns
        stands_alone = not index or line.text in whole or lines[index - 1].text in whole
        if stands_alone or _starts_paragraph(line, lines[index - 1], lines[index - 2] if index > 1 else line):
            paragraphs.append([turns + line.text])
        else:
            paragraphs[-1][-1:] = _join(paragraphs[-1][-1], line.text, turns, words)

    blocks = mark_headings(["".join(parts) for parts in paragraphs])
    for block in blocks:
        if original := whole.get(block.text.lstrip(PAGE_TURN)):
            block.text, block.kind = PAGE_TURN * block.text.count(PAGE_TURN) + original.text, original.kind
    return blocks


def _lines(pages: list[list[str]]) -> list[_Line]:
    lines: list[_Line] = []
    turns, gap = 0, False
    for page in pages:
        for raw in page:
            raw = raw.rstrip().expandtabs(4)
            if text := tidy(raw[:-1] + "¬" if raw.endswith("\u00ad") else raw):
                lines.append(_Line(text, len(raw) - len(raw.lstrip()), gap and not turns, turns))
                turns = 0
            gap = not text
        turns += 1
    return lines


def _starts_paragraph(line: _Line, last: _Line, before_last: _Line) -> bool:
    width = max(line.width, before_last.width, last.width)
    room_was_left = len(last.text) < 25 or last.width + len(line.text.partition(" ")[0]) < 0.8 * width
    ended = bool(ENDS_SENTENCE.search(last.text))
    if heading_level(last.text) and (room_was_left or line.after_gap) and _stands_apart(last, before_last):
        return True
    if not ended and line.text[0].islower():
        return line.after_gap and len(last.text) < 40 and not _BROKEN_WORD.search(last.text)
    if line.after_gap or _BULLET.match(line.text):
        return True
    if ended:
        starts_page_or_chapter = line.turns > 0 or heading_level(line.text) > 0
        return room_was_left or line.indent > last.indent or width > _NEVER_WRAPPED or starts_page_or_chapter
    return room_was_left and not last.text.endswith((",", ";", "-")) and not _UNSPACED_SCRIPT.match(last.text[-1])


def _stands_apart(line: _Line, before: _Line) -> bool:
    return line.after_gap or line.turns > 0 or len(before.text) < 40 or bool(ENDS_SENTENCE.search(before.text))


def _join(left: str, right: str, turns: str, words: Counter[str]) -> list[str]:
    """Two lines with what belongs between them. The book's other words tell `min-utes` from `to-day`."""
    if (broken := _BROKEN_WORD.search(left[-60:])) and (rest := re.match(r"[^\W\d_]+", right)):
        head, tail = broken[1].lower(), rest[0].lower()
        hyphenated, solid = words[f"{head}-{tail}"], words[head + tail]
        both_are_words = min(len(head), len(tail)) > 2 and words[head] > 1 and words[tail] > 1
        is_name = right[0].isupper() and not rest[0].isupper()
        keep = broken[2] != "¬" and (is_name or hyphenated > solid or (not solid and both_are_words))
        word, space, right = right.partition(" ")
        return [left[:-1] + ("-" if keep else ""), word + (turns or space) + right]
    touching = left.endswith(("--", "—")) or re.search(r"\d[-–]$", left[-2:]) or _UNSPACED_SCRIPT.match(left[-1])
    return [left, (turns or ("" if touching else " ")) + right]
