"""A document as passages, which people and models read, and a passage as windows, which the embedder reads."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from lessy_tui.documents.document import PAGE_TURN, Document, tidy

PASSAGE_SIZE = 1500
WINDOW_SIZE = 500

_SENTENCE = re.compile(
    r"[.!?](?<!\b[A-Z].)(?<!\b(?:Mr|Dr|St|Ms).)(?<!\bMrs.)[\"'”’»)\]]*+[ \f]++(?![a-z])|[。！？]+[」”]?| \. |\n\n"
)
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
    page = 1
    for chapter, paragraphs in _sections(document):
        for text in pack("\n\n".join(paragraphs), PASSAGE_SIZE):
            first = page + text[: len(text) - len(text.lstrip())].count(PAGE_TURN)
            last = page + text.rstrip().count(PAGE_TURN)
            page += text.count(PAGE_TURN)
            if text := re.sub(r" *\f[\f ]*", " ", text).replace("\n ", "\n").strip():
                yield Chunk(text, chapter, first, last) if document.paged else Chunk(text, chapter)


def windows(passage: str) -> list[str]:
    """A few sentences each. One vector for a whole passage blurs the one sentence that a question is about."""
    return [" ".join(window.split()) for window in pack(passage, WINDOW_SIZE) if window.strip()]


def _sections(document: Document) -> Iterator[tuple[str, list[str]]]:
    """Runs of paragraphs that share a chapter. One that opens a page starts a new run, to keep citations exact."""
    path: dict[int, str] = {}
    paragraphs: list[str] = []
    has_body = False
    for block in document.blocks:
        if has_body and (block.level or block.text.startswith(PAGE_TURN)):
            yield _chapter(path, document), paragraphs
            paragraphs, has_body = [], False
        if block.level:
            path = {level: text for level, text in path.items() if level < block.level}
            path[block.level] = tidy(block.text[:120]).rstrip(".:")
        else:
            has_body = True
        paragraphs.append(block.text)
    yield _chapter(path, document), paragraphs


def _chapter(path: dict[int, str], document: Document) -> str:
    return " › ".join([text for text in path.values() if text.casefold() != document.title.casefold()][-2:])


def pack(text: str, target: int) -> list[str]:
    """Pieces of about equal size that join to `text`: cut between paragraphs if one is near, else between sentences.

    None is larger than `target` by more than a third.
    """
    units = list(_sentences(text, target // 2))
    sizes = [size(unit) for unit in units]
    left = sum(sizes)
    pieces: list[str] = []
    start = 0
    while left > target * 1.2:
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


def _sentences(text: str, longest: int) -> Iterator[str]:
    start = 0
    for end in [*(match.end() for match in _SENTENCE.finditer(text)), len(text)]:
        sentence, start = text[start:end], end
        if size(sentence) > longest:
            width = max(1, len(sentence) // math.ceil(size(sentence) / longest * 1.1))
            yield from re.findall(rf"(?s).{{0,{width - 1}}}(?:\s|.\Z)|.{{1,{width}}}", sentence)
        elif sentence:
            yield sentence
