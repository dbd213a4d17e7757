"""A large shelf with no model: real sentences, reshuffled, and made-up vectors."""

import random
import re
from functools import cache
from pathlib import Path

import numpy as np

from lessy_tui.documents.document import Reading
from lessy_tui.documents.read import read
from lessy_tui.features.library import chunk, vectors
from lessy_tui.features.library.index import open_index
from lessy_tui.features.library.shelf import Shelf

_NOVELS = "dracula.txt", "frankenstein.txt", "dorian_gray.txt", "carmilla.txt", "turn_of_the_screw.txt"
_CHANCE = np.random.default_rng(1)
_BASIS = _CHANCE.standard_normal((48, 384), np.float32)  # Real embeddings also lie near a space of few dimensions.


def synthetic(count: int) -> vectors.Vectors:
    return vectors.unit(np.einsum("ij,jk->ik", _CHANCE.standard_normal((count, len(_BASIS)), np.float32), _BASIS))


def passages_of(path: Path) -> list[chunk.Chunk]:
    return list(chunk.passages(read(path.read_bytes(), path.name, Reading())))


@cache
def _sentences(path: Path) -> list[str]:
    return re.split(r"(?<=[.!?]) ", " ".join(passage.text for passage in passages_of(path)))


def volume(cases: Path, number: int) -> list[str]:
    """500 paragraphs."""
    chance, sentences = random.Random(number), _sentences(cases / "books" / _NOVELS[number % len(_NOVELS)])
    return [" ".join(chance.choices(sentences, k=12)) for _ in range(500)]


def fill(shelf: Shelf, cases: Path, passages: int) -> None:
    maker = shelf.state().embedder or vectors.record_maker(shelf, None, "synthetic", "")
    with shelf.db:
        vectors.keep_only(shelf, maker)
    for number in range(len(shelf.books()), passages // 500):
        texts = volume(cases, number)
        book = shelf.stage(f"/{number}", f"{number}.txt", f"Volume {number}", "", "", map(chunk.Chunk, texts))
        vectors.store(shelf, maker, ((text, synthetic(3)) for text in texts))
        with open_index(shelf, None) as index:
            index.change([book], [])
