"""Kills `lessy library add` and `update` at random moments, and checks what is left."""

import os
import random
import signal
import subprocess
import time

import click
import numpy as np

from benchmarks.library.common import LESSY, scratch
from lessy_tui.features.library import shards, vectors
from lessy_tui.features.library.index import open_index
from lessy_tui.features.library.shelf import open_shelf
from tests.support.books import prose
from tests.support.scripted import ScriptedOllama

_BOOKS = 12


@click.command()
@click.option("--count", default=70)
def kills(count: int) -> None:
    """Each round rewrites every book, so a kill lands among additions and replacements. POSIX only."""
    os.environ["OLLAMA_HOST"] = ScriptedOllama().url
    folder, chance, mid_write, busy = scratch("shelf"), random.Random(1), 0, 0.0
    for edition in range(count + 1):
        for number in range(_BOOKS):
            text = prose(f"{edition} {number}", 12).replace("\n", f" Edition{edition}.\n", 1) + f" Edition{edition}."
            (folder / f"{number}.txt").write_text(text)
        _skip_to_the_end_of_a_shard(chance)
        command = ["update"] if edition % 2 else ["add", folder]
        with subprocess.Popen([*LESSY, *command], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as adding:
            reported = [adding.stdout.readline()]
            start = time.perf_counter()
            if edition:
                time.sleep(chance.uniform(0, busy))
                adding.send_signal(chance.choice([signal.SIGKILL, signal.SIGHUP]))
            for line in adding.stdout:
                reported.append(line)
                busy = busy if edition else time.perf_counter() - start
        if edition % 2:  # An update stores the words first, and leaves the vectors of a killed run to the next.
            _check({line.split()[1].decode() for line in reported}, edition, has_vectors=False)
            subprocess.run([*LESSY, "update"], capture_output=True, check=True)
        mid_write += _check({line.split()[1].decode() for line in reported}, edition)
    print(
        f"{count} kills, {mid_write} of them during a write to Chroma: nothing reported was lost, no book was partial"
    )


def _skip_to_the_end_of_a_shard(chance: random.Random) -> None:
    """So that each round also makes a shard and empties one."""
    with open_shelf("books") as shelf, shelf.db:
        shelf.db.execute(
            "UPDATE sqlite_sequence SET seq = (seq / :size + 2) * :size - :left WHERE name = 'passages'",
            {"size": shards.PASSAGES, "left": chance.randint(1, 6 * _BOOKS)},
        )


def _check(reported: set[str], edition: int, has_vectors: bool = True) -> bool:
    with open_shelf("books") as shelf, open_index(shelf, None) as index:
        state, books = shelf.state(), shelf.books()
        assert sorted(book.name for book in books) == sorted(f"{number}.txt" for number in range(_BOOKS))
        every = set()
        for book in books:
            passages = shelf.passages(range(book.first, book.last + 1))
            mark = passages[-1].text.split()[-1]
            assert len(passages) == book.size and mark in passages[0].text
            assert book.name not in reported or mark == f"Edition{edition}."
            every |= {passage.id for passage in passages}
        if has_vectors:
            assert {passage for passage, _ in vectors.of_books(shelf, state.embedder, books)} == every
            assert set(index.nearest(np.ones((1, 256), "f4"), 5000)) == every
        shelf.db.execute("INSERT INTO words (words) VALUES ('integrity-check')")
        shelf.db.rollback()
        return not state.indexed_in
