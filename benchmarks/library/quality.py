"""Retrieval quality with a real embedder, beside each half of the search and their plain fusion."""

import asyncio
import json
import math
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

import click

from benchmarks.library.common import CONFIG, cases_option, questions, scratch, show_failures, table
from lessy_tui.features.library import indexing
from lessy_tui.features.library.embedder import open_embedder
from lessy_tui.features.library.index import open_index
from lessy_tui.features.library.keywords import Keywords
from lessy_tui.features.library.quotes import occurs
from lessy_tui.features.library.records import Passage
from lessy_tui.features.library.search import search
from lessy_tui.features.library.shelf import open_shelf
from lessy_tui.retrieval.words import terms
from lessy_tui.settings.config import Config


@click.command()
@cases_option
@click.option("--model", default=CONFIG.embedding_model, help="The embedder.")
@click.option("--url", help="An OpenAI-compatible server for it, in place of Ollama.")
def quality(cases: Path, model: str, url: str | None) -> None:
    """nDCG@10 on Cranfield, and paraphrased questions about the books."""
    config = Config(embedding_model=model, embedding_backend={"kind": "openai", "url": url} if url else None)
    scores: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    asyncio.run(_cranfield(config, cases / "cranfield", scores))
    asyncio.run(_books(config, cases / "books", scores))
    for row, methods in scores.items():
        print(f"{row} (n={len(methods['Lessy'])}):", ", ".join(f"{name} {mean(v):.3f}" for name, v in methods.items()))


async def _rankings(config: Config, collection: str, text: str) -> dict[str, list[Passage]]:
    async with open_embedder(config) as embedder:
        asked = await embedder.queries([text])
    with open_shelf(collection) as shelf, open_index(shelf, None) as index:
        halves = {"vectors": index.nearest(asked, 200), "BM25": Keywords(shelf).best(terms(text), 100)}
        fused: Counter[int] = Counter()
        for ranking in halves.values():
            fused.update({passage: 1 / (60 + place) for place, passage in enumerate(ranking)})
        halves["rank fusion"] = [passage for passage, _ in fused.most_common()]
        baselines = {name: shelf.passages(ids[:20]) for name, ids in halves.items()}
    return baselines | {"Lessy": [hit.passage for hit in await search(config, collection, text, 20)]}


async def _cranfield(config: Config, folder: Path, scores: dict) -> None:
    files = scratch("cranfield")
    for record in map(json.loads, (folder / "corpus.jsonl").read_text().splitlines()):
        (files / f"{record['_id']}.txt").write_text(record["text"])
    await indexing.add(config, "cranfield", [str(files)], show_failures)
    relevant = defaultdict(set)
    for row in table(folder / "qrels.tsv"):
        relevant[row["query-id"]].add(f"{row['corpus-id']}.txt")
    for query in map(json.loads, (folder / "queries.jsonl").read_text().splitlines()):
        right = relevant[query["_id"]]
        ideal = sum(1 / math.log2(place + 2) for place in range(min(10, len(right))))
        for method, passages in (await _rankings(config, "cranfield", query["text"])).items():
            names = list(dict.fromkeys(passage.book.name for passage in passages))[:10]
            gain = sum(1 / math.log2(place + 2) for place, name in enumerate(names) if name in right)
            for half in ("all", "odd" if int(query["_id"]) % 2 else "even"):
                scores[f"Cranfield nDCG@10, {half}"][method].append(gain / ideal)


async def _books(config: Config, folder: Path, scores: dict) -> None:
    await indexing.add(config, "books", [str(folder)], show_failures)
    for row in questions():
        anchors = row["anchors"].split("|")
        for method, passages in (await _rankings(config, "books", row["question"])).items():
            right = [p.book.name.startswith(row["book"]) and any(occurs(a, p.text) for a in anchors) for p in passages]
            for top in (5, 10):
                scores[f"Books, {row['set']} questions, in the top {top}"][method].append(any(right[:top]))
