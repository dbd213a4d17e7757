"""Counts tokens with a model's own vocabulary.

Byte-pair vocabularies list their tokens in the order of their merges, so the list alone is enough. That spares the
merge table, which for Gemma is half a million rows.
"""

import re
from collections import Counter
from typing import Protocol, Self, runtime_checkable

_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTE_LETTERS = {byte: 256 + place for place, byte in enumerate(b for b in range(256) if b not in _PRINTABLE)}

# No token spans two of these pieces. The bounds keep merging linear on text with no spaces.
_LETTERS, _MARKS = r"[^\s\d!-/:-@\[-`{-~]{1,24}", r"[!-/:-@\[-`{-~]{1,32}"
_SPACES = r"\s{1,64}(?!\S)|\s{1,64}"
_GPT2_PIECES = re.compile(rf"'(?:[stmd]|re|ve|ll)| ?{_LETTERS}| ?\d{{1,3}}| ?{_MARKS}|{_SPACES}")
# For a model that names no splitter, as imported ones do, llama.cpp cuts out the punctuation first.
_UNNAMED_PIECES = re.compile(rf" ?{_LETTERS}| ?\d{{1,3}}|{_MARKS}|\s{{1,64}}(?={_MARKS})|{_SPACES}")
_GPT4_PIECES = re.compile(rf"[^\w\r\n]?_?{_LETTERS}|\d{{1,3}}| ?{_MARKS}[\r\n]{{0,8}}|\s{{0,32}}[\r\n]|{_SPACES}")
_SENTENCEPIECE_PIECES = re.compile(r" {0,32}\S{1,24}|\s{1,32}")
_UNMERGEABLE = 1 << 30
_REMEMBERED_PIECES = 50_000


class Vocabulary:
    def __init__(self, tokens: list[str], splitter: str) -> None:
        self._ranks = {token: rank for rank, token in enumerate(tokens)}
        self._byte_level = "▁the" not in self._ranks
        self._sizes: dict[str, int] = {}
        if not self._byte_level:
            self._pieces = _SENTENCEPIECE_PIECES
        elif splitter == "default":
            self._pieces = _UNNAMED_PIECES
        else:
            self._pieces = _GPT4_PIECES if self._spelled(".\n") in self._ranks else _GPT2_PIECES

    @classmethod
    def from_gguf(cls, kind: str, tokens: list[str], splitter: str = "") -> Self | None:
        """None for a kind of tokenizer that does not merge pairs."""
        if kind in ("bert", "t5", "rwkv") or len(tokens) < 256:
            return None
        return cls(tokens, splitter)

    def count(self, text: str) -> int:
        if len(self._sizes) > _REMEMBERED_PIECES:
            self._sizes = {}
        sizes, total = self._sizes, 0
        for piece, times in Counter(self._pieces.findall(text)).items():
            if (size := sizes.get(piece)) is None:
                size = sizes[piece] = self._size(self._spelled(piece))
            total += size * times
        return total

    def _spelled(self, piece: str) -> str:
        if self._byte_level:
            return piece.encode(errors="replace").decode("latin-1").translate(_BYTE_LETTERS)
        return piece.replace(" ", "▁")

    def _size(self, piece: str) -> int:
        if piece in self._ranks:
            return 1
        rank_of, parts = self._ranks.get, list(piece)
        ranks = [rank_of(piece[at : at + 2], _UNMERGEABLE) for at in range(len(piece) - 1)]
        while ranks and (best := min(ranks)) < _UNMERGEABLE:
            at = ranks.index(best)
            parts[at] += parts.pop(at + 1)
            del ranks[at]
            if at:
                ranks[at - 1] = rank_of(parts[at - 1] + parts[at], _UNMERGEABLE)
            if at < len(ranks):
                ranks[at] = rank_of(parts[at] + parts[at + 1], _UNMERGEABLE)
        if self._byte_level:
            return len(parts)
        # SentencePiece spells out a character that it lacks, byte by byte.
        return sum(1 if part in self._ranks else len(part.encode(errors="replace")) for part in parts)


@runtime_checkable
class TokenSource(Protocol):
    """A server that may know more about a model's tokens than the count of each prompt."""

    async def vocabulary(self, model: str) -> Vocabulary | None: ...

    async def count_tokens(self, model: str, text: str) -> int | None: ...
