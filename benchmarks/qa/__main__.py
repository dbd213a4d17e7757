"""python -m benchmarks.qa CASES --url URL --sets hotpot --by lessy,bare,pasted,gold --records FILE

Adds a line to FILE for each answer, skips those that it has, and prints the table.
"""

import argparse
import asyncio
import json
import os
import re
import statistics
import tempfile
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

from benchmarks.qa import contestants
from benchmarks.qa.contestants import Outcome
from benchmarks.qa.site import Site, tokens
from lessy_tui.retrieval import reranker_files
from lessy_tui.settings.config import Config

LONGEST_ANSWER = 100  # Words.
FOUND_NOTHING = re.compile(
    r"(?i)found nothing|(?:not|n't|unable to) (?:\w+ )?(?:find|provide|give|mention|specif|contain|state|tell|say"
    r"|includ|availab|determin|found|answer)|no (?:\w+ ){0,2}(?:information|mention|answer|evidence|results?)\b"
)


def is_right(text: str, answers: list[str]) -> bool:
    written = f" {' '.join(tokens(text))} "
    return len(text.split()) <= LONGEST_ANSWER and any(f" {' '.join(tokens(each))} " in written for each in answers)


def load(cases: Path, name: str) -> dict[str, Any]:
    """`requests` are this folder's own messages that need no lookup, over HotpotQA's pages."""
    data: dict[str, Any] = json.loads(
        (cases / f"{'hotpot' if name in ('removed', 'requests') else name}.json").read_bytes()
    )
    if name == "requests":
        lines = Path(__file__).with_name("no_lookup.txt").read_text(encoding="utf-8").splitlines()
        data["questions"] = [{"question": line.replace("\\n", "\n"), "pages": []} for line in lines if line[0] != "#"]
    return data


def answer(by: str, name: str, case: dict[str, Any], config: Config, site: Site, keys: dict[str, Any]) -> Outcome:
    question = prompt = case["question"].replace("{site}", site.url)
    if name.startswith("xquad"):
        prompt = f"{question} {site.address(case['pages'][0])}"
    if by == "bare":
        return contestants.bare_loop(config, prompt, site)
    if by in ("pasted", "gold"):
        titles = case["pages"] if by == "gold" else site.search(question)[: contestants.PASTED_PAGES]
        return contestants.pasted(config, question, site, titles)
    if name == "requests":
        keys = keys | {"reply_tokens": 32}  # Enough for a call. Only the first token is timed.
    if by == "unguided":
        keys = keys | {"guidance": False}
    return asyncio.run(contestants.lessy(config, prompt, "" if by in ("lessy", "unguided") else by, **keys))


def score(name: str, case: dict[str, Any], outcome: Outcome, site: Site) -> bool:
    if name == "requests":
        return not site.requests
    return is_right(outcome.text, case["answers"]) or (name == "removed" and bool(FOUND_NOTHING.search(outcome.text)))


def report(records: list[dict[str, Any]]) -> None:
    rows = defaultdict(list)
    for record in records:
        rows[record["set"], record["by"]].append(record)
    for (name, by), found in rows.items():
        right = sum(record["right"] for record in found)
        seconds, first = (statistics.median(record[key] for record in found) for key in ("seconds", "first_token"))
        times = f"{seconds:5.1f} s, first token {first:.1f} s"
        print(f"{name:9} {by:10} {right:3}/{len(found):<3} {right / len(found):4.0%} {times}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="The folder with hotpot.json, musique.json and the XQuAD files")
    parser.add_argument("--url", required=True)
    parser.add_argument("--kind", default="openai")
    parser.add_argument("--model", default="smollm3:3b")
    parser.add_argument("--sets", default="hotpot,musique,xquad-en,xquad-es,removed,requests")
    parser.add_argument("--by", default="lessy,bare,pasted,gold", help="Also unguided, or a bundled module's name")
    parser.add_argument("--half", choices=["tuning", "held-out"], default="held-out")
    parser.add_argument("--most", type=int, default=1000, help="Questions of each set")
    parser.add_argument("--skip", type=int, default=0, help="Questions to pass over first")
    parser.add_argument("--keys", type=json.loads, default={}, help="Module keys, as JSON")
    parser.add_argument("--reranker", action="store_true", help="Download the local cross-encoder, and use it")
    parser.add_argument("--home", help="Keep Lessy's sessions and downloads here")
    parser.add_argument("--records", type=Path, required=True)
    options = parser.parse_args()
    os.environ["LESSY_HOME"] = options.home or tempfile.mkdtemp()
    if options.reranker and not reranker_files.is_downloaded():
        reranker_files.download()
    options.records.touch()
    records = [json.loads(line) for line in options.records.read_text().splitlines()]
    done = {(record["set"], record["number"], record["by"]) for record in records}
    for name in options.sets.split(","):
        data = load(options.cases, name)
        site = Site(data["pages"])
        services = {"web": {"searxng_url": site.url, "allow_hosts": ["127.0.0.1"]}, "dnd": {"url": site.url}}
        backend = {"kind": options.kind, "url": options.url}
        config = Config.model_validate({"model": options.model, "backend": backend, "num_ctx": 8192} | services)
        half = list(enumerate(data["questions"]))[options.half == "held-out" :: 2]
        for number, case in half[options.skip :][: options.most]:
            for by in (by for by in options.by.split(",") if (name, number, by) not in done):
                site.removed, site.requests = set(case["pages"] if name == "removed" else ()), []
                outcome = answer(by, name, case, config, site, options.keys)
                record = {"set": name, "number": number, "by": by, "right": score(name, case, outcome, site)}
                records.append(record | case | asdict(outcome))
                with options.records.open("a") as file:
                    print(json.dumps(records[-1], ensure_ascii=False), file=file)
    report(records)


main()
