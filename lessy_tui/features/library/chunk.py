"""A document as passages, which people and models read, and a passage as windows, which the embedder reads."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from lessy_tui.documents.document import PAGE_TURN, Block, Document, tidy
from lessy_tui.sentences import SENTENCE_END

PASSAGE_SIZE = 1500
WINDOW_SIZE = 500

_BREAK = re.compile(rf"{SENTENCE_END.pattern}| \. |\n\n")
_LINE_END = re.compile(r"\n+")
_WIDE = re.compile(r"[\u2e80-\ud7af]")


@dataclass(frozen=True)
class Chunk:
    text: str
    chapter: str = ""
    page: int = 0  # 0 where the book has no pages.
    last_page: int = 0


def size(text: str) -> int:
    """Length in Latin letters. A Chinese, Japanese or Korean character says as much as three."""
    return len(text) if text.isascii() else len(text) + 2 * len(_WIDE.findall(text))


def passages(document: Document) -> Iterator[Chunk]:
    if any(block.numbers for block in document.blocks):
        yield from _by_line(document.blocks)
        return
    page = 1
    for chapter, blocks in _sections(document):
        for text in _packed(list(_units(blocks)), PASSAGE_SIZE):
            first = page + text[: len(text) - len(text.lstrip())].count(PAGE_TURN)
            last = page + text.rstrip().count(PAGE_TURN)
            page += text.count(PAGE_TURN)
            if text := re.sub(r" *\f[\f ]*", " ", re.sub(r"(?m)^\f+", "", text)).lstrip("\n").rstrip():
                yield Chunk(text, chapter, first, last) if document.paged else Chunk(text, chapter)


def _by_line(blocks: list[Block]) -> Iterator[Chunk]:
    """Of code or CSV. The lines stand in place of a chapter."""
    above = [block for block in blocks if block.kind == "prose"]  # A table's title rows.
    opening = "".join(f"{block.text}\n\n" for block in above)
    for block in blocks:
        for text, start, end in _parts(block) if block.kind != "prose" else ():
            first, last = block.numbers[start], block.numbers[end]
            yield Chunk(opening + text, f"line {first}" if first == last else f"lines {first}–{last}")
            opening = ""


def _units(blocks: list[Block]) -> Iterator[str]:
    """What a passage never cuts: a sentence, an item, or a part of a table or of code."""
    for block in blocks:
        text = block.text if block is blocks[-1] else f"{block.text}\n\n"
        if block.kind == "prose":
            yield from _sentences(text, PASSAGE_SIZE // 2)
        elif block.kind == "lines":
            yield from _sentences(text, PASSAGE_SIZE // 2, _LINE_END)
        else:
            yield from (f"{text}\n\n" for text, _, _ in _parts(block))


def _parts(block: Block) -> Iterator[tuple[str, int, int]]:
    """A table or code in parts that each have its head or its fences, with the first and last line of each."""
    lines = block.text.split("\n")
    head, foot = (lines[:2], []) if block.kind == "table" else (lines[:1], lines[-1:])
    start, end = len(head), len(lines) - len(foot)
    if size(block.text) <= PASSAGE_SIZE or start >= end:
        yield block.text, 0, len(lines) - 1
        return
    # A very wide head would leave no room for rows.
    room = max(PASSAGE_SIZE - size("\n".join(head + foot)), PASSAGE_SIZE // 2)
    rows = [f"{line}\n" for line in lines[start:end]]
    units = [unit for row in rows for unit in ([row] if size(row) < 2 * PASSAGE_SIZE else _sentences(row, room))]
    for part in _packed(units, room):
        last = start + part.removesuffix("\n").count("\n")
        if part.strip():
            yield "\n".join([*head, part.strip("\n"), *foot]), start, last
            head = [line.lstrip(PAGE_TURN) for line in head]
        start += part.count("\n")


def windows(passage: str) -> list[str]:
    """A few sentences each. One vector for a whole passage blurs the one sentence that a question is about."""
    return [" ".join(window.split()) for window in pack(passage, WINDOW_SIZE) if window.strip()]


def _sections(document: Document) -> Iterator[tuple[str, list[Block]]]:
    """Runs of blocks that share a chapter. One that opens a page starts a new run, to keep citations exact."""
    path: dict[int, str] = {}
    blocks: list[Block] = []
    has_body = False
    for block in document.blocks:
        if has_body and (block.level or block.text.startswith(PAGE_TURN)):
            yield _chapter(path, document), blocks
            blocks, has_body = [], False
        if block.level:
            path = {level: text for level, text in path.items() if level < block.level}
            path[block.level] = tidy(block.text[:120]).rstrip(".:")
        else:
            has_body = True
        blocks.append(block)
    yield _chapter(path, document), blocks


def _chapter(path: dict[int, str], document: Document) -> str:
    return " › ".join([text for text in path.values() if text.casefold() != document.title.casefold()][-2:])


def pack(text: str, target: int) -> list[str]:
    """Pieces of about equal size that join to `text`: cut between paragraphs if one is near, else between sentences.

    None is larger than `target` by more than a third.
    """
    return _packed(list(_sentences(text, target // 2)), target)


def _packed(units: list[str], target: int) -> list[str]:
    sizes = [size(unit) for unit in units]
    left = sum(sizes)
    pieces: list[str] = []
    start = 0
    while left > target * 1.2 and start < len(units) - 1:
        ideal = left / math.ceil(left / target)
        cuts: list[tuple[float, int, int]] = []
        length = 0
        for end in range(start, len(units) - 1):
            length += sizes[end]
            if length > target * 4 / 3:
                break
            cuts.append((abs(length - ideal) / ideal + (0 if units[end].endswith("\n") else 0.4), end + 1, length))
        _, end, length = min(cuts, default=(0, start + 1, sizes[start]))
        pieces.append("".join(units[start:end]))
        start, left = end, left - length
    return [*pieces, "".join(units[start:])]


def _sentences(text: str, longest: int, breaks: re.Pattern[str] = _BREAK) -> Iterator[str]:
    start = 0
    for end in [*(match.end() for match in breaks.finditer(text)), len(text)]:
        sentence, start = text[start:end], end
        if size(sentence) > longest:
            width = max(1, len(sentence) // math.ceil(size(sentence) / longest * 1.1))
            yield from re.findall(rf"(?s).{{0,{width - 1}}}(?:\s|.\Z)|.{{1,{width}}}", sentence)
        elif sentence:
            yield sentence
