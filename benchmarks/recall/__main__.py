"""python -m benchmarks.recall CONVERSATIONS.json [--only 0,1] [--every N] [--reranker FOLDER]

Stores each conversation as dated sessions, one speaker as the user and the other as the module, and calls the
`recall` tool with each question. The file is a list of `{sessions: [{date, turns: [{id, speaker, text}]}],
questions: [{question, evidence: [id]}]}`. The weights were chosen on conversations 0 and 1.
"""

import argparse
import asyncio
import json
import os
import re
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any
from unittest.mock import patch

from lessy_tui.core import events as ev
from lessy_tui.core.module import Module
from lessy_tui.core.tool import ToolContext
from lessy_tui.features.memory.recall import RECALLED, recall
from lessy_tui.retrieval import reranker_files
from lessy_tui.sessions.store import Store
from lessy_tui.settings.config import Config

MODULE = "Friend"
Conversation = dict[str, Any]


def spoken(turn: dict[str, str]) -> str:
    return f"{turn['speaker']}: {' '.join(turn['text'].split())}"


def store_sessions(conversation: Conversation) -> None:
    with Store() as store:
        for session in conversation["sessions"]:
            began = datetime.strptime(session["date"], "%I:%M %p on %d %B, %Y").timestamp()
            log = store.create()
            for number, turn in enumerate(session["turns"]):
                with patch("time.time", return_value=began + number):
                    log.append(ev.Answer(MODULE, spoken(turn)) if number % 2 else ev.User(spoken(turn), MODULE))
            log.close()


def keyword_hits(turns: dict[str, str], questions: list[dict[str, Any]]) -> int:
    """The baseline: SQLite's own stemmed search of the same turns."""
    hits = 0
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE VIRTUAL TABLE turns USING fts5(id UNINDEXED, text, tokenize = porter)")
        database.executemany("INSERT INTO turns VALUES (?, ?)", turns.items())
        for question in questions:
            query = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question["question"]))
            rows = database.execute("SELECT id FROM turns(?) ORDER BY rank LIMIT ?", (query, RECALLED))
            hits += any(found in question["evidence"] for (found,) in rows)
    return hits


async def measure(conversation: Conversation, every: int) -> tuple[int, int, int, float]:
    """The questions, the baseline's hits, the tool's hits, and its median seconds."""
    store_sessions(conversation)
    turns = {turn["id"]: spoken(turn) for session in conversation["sessions"] for turn in session["turns"]}
    questions = conversation["questions"][::every]
    context = ToolContext(Config(), Module(name=MODULE), lambda url: False)
    hits, seconds = 0, []
    for question in questions:
        began = time.perf_counter()
        found = (await recall.run(context, {"query": question["question"]})).text
        seconds.append(time.perf_counter() - began)
        hits += any(turns[each] in found for each in question["evidence"] if each in turns)
    return len(questions), keyword_hits(turns, questions), hits, statistics.median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--only", default="2,3,4,5", help="Which conversations, counted from 0.")
    parser.add_argument("--every", type=int, default=1, help="Ask only every Nth question.")
    parser.add_argument("--reranker", type=Path, help="The cross-encoder's folder. Without it, keywords alone.")
    options = parser.parse_args()
    conversations = json.loads(options.file.read_bytes())
    rows = []
    for number in map(int, options.only.split(",")):
        with tempfile.TemporaryDirectory() as home:
            os.environ["LESSY_HOME"] = home
            if options.reranker:
                reranker_files.folder().parent.mkdir(parents=True)
                reranker_files.folder().symlink_to(options.reranker.absolute())
            rows.append(asyncio.run(measure(conversations[number], options.every)))
        print("{}: {} questions, SQLite {}, recall {}, median {:.3f} s".format(number, *rows[-1]), flush=True)
    asked, baseline, hits = (sum(row[column] for row in rows) for column in range(3))
    print(f"All: {asked} questions, SQLite {baseline / asked:.1%}, recall {hits / asked:.1%}")


if __name__ == "__main__":
    main()
