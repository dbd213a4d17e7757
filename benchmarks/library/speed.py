"""Indexing beside the embedder alone, search at 100,000 passages, and a long PDF."""

import os
import textwrap
import time
from pathlib import Path

import click
import httpx
import numpy as np
import psutil

from benchmarks.library.common import CONFIG, cases_option, questions, run, scratch
from benchmarks.library.synthetic import fill, passages_of, synthetic
from lessy_tui.features.library import chunk
from lessy_tui.features.library.query import understand
from lessy_tui.features.library.search import find
from lessy_tui.features.library.shelf import open_shelf
from lessy_tui.paths import config_dir, private_dir
from lessy_tui.retrieval.embedder_prefixes import for_passage
from lessy_tui.settings.address import address_of
from tests.support import books
from tests.support.scripted import ScriptedOllama


@click.command()
@cases_option
def indexing(cases: Path) -> None:
    """`lessy library add` against bare requests for the same texts. Needs all-minilm at OLLAMA_HOST."""
    (private_dir(config_dir()) / "config.yaml").write_text(f"embedding_model: {CONFIG.embedding_model}")
    novels = [
        cases / "books" / f"{name}.txt" for name in ("turn_of_the_screw", "frankenstein", "dorian_gray", "carmilla")
    ]
    for collection, files in (("one", novels[:1]), ("three", novels[1:])):
        alone, (seconds, _) = _embedder_alone(files), run("add", *files, "-C", collection)
        print(f"{len(files)} to add: {seconds:.1f} s. The embedder alone: {alone:.1f} s. Ratio: {seconds / alone:.2f}")
    seconds = min(run("search", "a face at the window", "-C", "one")[0] for _ in range(3))
    print(f"lessy library search, start to exit: {seconds:.2f} s")


def _embedder_alone(files: list[Path]) -> float:
    model, passages = CONFIG.embedding_model, [passage for file in files for passage in passages_of(file)]
    texts = [for_passage(model, window) for passage in passages for window in chunk.windows(passage.text)]
    with httpx.Client(base_url=address_of(CONFIG.backend).url, timeout=600) as client:
        client.post("/api/embed", json={"model": model, "input": "Load the model."}).raise_for_status()
        start = time.perf_counter()
        for first in range(0, len(texts), 64):
            client.post("/api/embed", json={"model": model, "input": texts[first : first + 64]}).raise_for_status()
        return time.perf_counter() - start


@click.command()
def pdf() -> None:
    """Time and memory of adding PDFs, with an embedder that costs next to nothing."""
    os.environ["OLLAMA_HOST"] = ScriptedOllama().url
    for count, pages in ((1, 200), (1, 2000), (10, 200), (30, 200)):
        folder = scratch(f"{count} of {pages}")
        for seed in range(count):
            lines = textwrap.wrap(books.prose(seed, pages * 4), 90)
            printed = [[f"A LONG BOOK   {page + 1}", *lines[page * 30 : page * 30 + 30]] for page in range(pages)]
            (folder / f"{seed}.pdf").write_bytes(books.pdf(printed))
        seconds, megabytes = run("add", folder, "-C", folder.name)
        print(f"{count} x {pages} pages: {seconds:.1f} s, peak {megabytes:.0f} MB")


@click.command()
@cases_option
@click.option("--passages", default=100_000)
def search(cases: Path, passages: int) -> None:
    """Search time, apart from embedding the query. The sentences are real, reshuffled; the vectors are synthetic."""
    with open_shelf("large", create=True) as shelf:
        fill(shelf, cases, passages)
        print(f"{shelf.state().passages:,} passages in {len(shelf.books())} books")
        maker, one_book = shelf.state().embedder, shelf.books()[:1]
    asked = [row["question"] for row in questions()]
    long = [" ".join(asked[start : start + 5]) for start in range(0, 100, 2)]
    for name, texts, within in (
        ("whole library", asked, None),
        ("long queries", long, None),
        ("one book", asked, one_book),
    ):
        times = []
        for text in ["Open the index.", *texts]:
            start = time.perf_counter()
            with open_shelf("large") as shelf:
                query = understand(shelf, text)
            with open_shelf("large") as shelf:
                assert find(shelf, CONFIG, maker, query, synthetic(len(query.to_embed)), 5, within)
            times.append(1000 * (time.perf_counter() - start))
        median, slow = np.percentile(times[1:], [50, 95])
        print(f"{name}: first {times[0]:.0f} ms, then p50 {median:.0f} ms, p95 {slow:.0f} ms")
    print(f"Memory: {psutil.Process().memory_info().rss / 1e6:.0f} MB")
