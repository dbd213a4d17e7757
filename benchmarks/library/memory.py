"""Whether the memory that indexing takes grows with the shelf."""

import os
from collections import deque
from pathlib import Path

import click

from benchmarks.library.common import cases_option, run, scratch
from benchmarks.library.synthetic import fill, synthetic, volume
from lessy_tui.features.library import shards, vectors
from lessy_tui.features.library.shelf import open_shelf
from tests.support.scripted import EMBEDDER, ScriptedOllama


@click.command()
@cases_option
@click.option("--passages", default=100_000, help="On the largest shelf that one book is added to.")
@click.option("--long-run", default=50_000, help="Passages that one command adds.")
def memory(cases: Path, passages: int, long_run: int) -> None:
    """Peak memory of `lessy library add`, with an embedder that makes up its vectors."""
    ollama = ScriptedOllama()
    ollama.requests = deque(maxlen=0)
    ollama.routes["/api/embed"] = lambda body: (200, {"embeddings": synthetic(len(body["input"])).tolist()})
    os.environ["OLLAMA_HOST"] = ollama.url
    _one_book(cases, passages, ollama.models[EMBEDDER].digest)
    if long_run:
        _many_books(cases, long_run)


def _one_book(cases: Path, passages: int, digest: str) -> None:
    """The middling shelf is the worst case: the shard that the book goes into is nearly full."""
    book, peaks = cases / "books" / "carmilla.txt", []
    for name, size in (("empty", 0), ("middling", 2 * shards.PASSAGES - 200), ("large", passages)):
        with open_shelf(name, create=True) as shelf:
            fill(shelf, cases, size)
            vectors.record_maker(shelf, shelf.state().embedder, EMBEDDER, digest)
            held = shelf.state().passages
        seconds, peak = run("add", book, "-C", name)
        run("remove", book, "-C", name)
        peaks.append(peak)
        print(f"One book onto {held:,} passages: {seconds:.1f} s, peak {peak:.0f} MB, {peak / peaks[0]:.2f} of empty")


def _many_books(cases: Path, passages: int) -> None:
    folder, marks, peaks = scratch("volumes"), [passages * fifth // 5 for fifth in range(1, 6)], []
    for number in range(passages // 450):  # Of about 500 passages.
        (folder / f"{number}.txt").write_text("\n\n".join(volume(cases, number)), encoding="utf-8")

    def watch(peak: float) -> None:
        with open_shelf("long") as shelf:
            if len(peaks) < len(marks) and shelf.state().passages >= marks[len(peaks)]:
                print(f"One run, by {marks[len(peaks)]:,} passages: peak {peak:.0f} MB", flush=True)
                peaks.append(peak)

    with open_shelf("long", create=True) as shelf:
        if shelf.state().passages:
            run("remove", "--all", "-C", "long")
        seconds, peak = run("add", folder, "-C", "long", watch=watch)
        total = shelf.state().passages
    print(f"By {total:,}, after {seconds:.0f} s: {peak:.0f} MB, {peak / peaks[1]:.2f} of that by {marks[1]:,}")
