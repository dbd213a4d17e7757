"""Times the sessions and modules commands at the usual size and at ten times that.

    python benchmarks/scale.py [--repeats N] [--keep FOLDER]

A ratio near or under 10 means that time and memory grow no faster than the job.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from lessy_tui.core import events as ev
from lessy_tui.core.log import SessionLog
from lessy_tui.sessions.store import Store

SESSIONS, TURNS, MODULES = 500, 400, 50
SHORT_TURNS = 4
WINDOW_BYTES = 130_000  # About 32,000 tokens.
COMMANDS = [
    "--help",
    "sessions list",
    "sessions search lighthouse",
    "sessions search a --limit 30",
    "sessions show",
    "sessions show --json",
    "sessions show --call -1",
    "sessions export -f md",
    "sessions export -f html",
    "sessions export -f pdf -o -",
    "sessions delete {short}",
    "modules list",
    "modules check",
]

chance = random.Random(1)
WORDS = ["".join(chance.choices("etaoinshrdlucm", k=chance.randint(2, 9))) for _ in range(5000)]


def prose(words: int) -> str:
    return " ".join(chance.choices(WORDS, k=words)) + "."


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def converse(log: SessionLog, turns: int) -> dict[str, list[float]]:
    """Turns as the harness stores them, with half the history dropped whenever the window fills."""
    times: dict[str, list[float]] = {"store an event": [], "store a prompt": []}

    def timed(name: str, write: Callable, value: object):
        start = time.perf_counter()
        result = write(value)
        times[name].append(time.perf_counter() - start)
        return result

    messages = [{"role": "system", "content": " ".join(WORDS[:200])}]
    for _ in range(turns):
        question, answer = prose(15) + " lighthouse" * (chance.random() < 0.01), prose(80)
        messages.append({"role": "user", "content": question})
        body = json.dumps({"model": "model", "messages": messages})
        prompt = "".join(f"<|{message['role']}|>\n{message['content']}\n" for message in messages)
        timed("store an event", log.append, ev.User(question, "Lessy"))
        body_id = timed("store a prompt", log.put_text, body)
        request = log.append(ev.ModelRequest("Lessy", "model", "reply", body_id, 32768, ev.Usage(history=100)))
        log.append(ev.Rendered(request.seq, timed("store a prompt", log.put_text, prompt)))
        log.append(ev.ModelCall("Lessy", request.seq, "answer", content=answer))
        timed("store an event", log.append, ev.Answer("Lessy", answer))
        messages.append({"role": "assistant", "content": answer})
        if len(body) > WINDOW_BYTES:
            messages[1 : len(messages) // 2] = [{"role": "user", "content": prose(100)}]
    return times


def build(home: Path, scale: int) -> tuple[list[str], dict[str, float]]:
    """Fill `home`. Returns the ids of the short sessions, and the store's own figures."""
    (home / "modules").mkdir(parents=True)
    for number in range(MODULES * scale):
        module = f"name: Module{number}\nsystem_prompt: {prose(100)}\nallowed_tools: [roll_dice]\n"
        (home / "modules" / f"module{number}.yaml").write_text(module)
    with Store(home / "data") as store:
        long = store.create()
        times = converse(long, TURNS * scale)
    figures = {"one long session on disk, MB": (home / "data" / "sessions.db").stat().st_size / 1e6}
    with Store(home / "data") as store:
        short = []
        for _ in range(SESSIONS * scale - 1):
            log = store.create()
            converse(log, SHORT_TURNS)
            log.close()
            short.append(log.id)
        for name, samples in times.items():
            figures[f"{name}, median ms"] = statistics.median(samples) * 1000
            figures[f"{name}, p99 ms"] = statistics.quantiles(samples, n=100)[-1] * 1000
        long = store.resume(long.id)
        prompts = [event.text for event in long.events if isinstance(event, ev.Rendered)][-400::10]
        figures["read a prompt, worst ms"] = (
            max(seconds(lambda text=text: long.get_text(text)) for text in prompts) * 1e3
        )
        figures["fork the long session, ms"] = seconds(lambda: long.fork(len(long.events) - 1).close()) * 1000
        figures["open the long session, ms"] = seconds(lambda: store.resume(long.id).close()) * 1000
    return short, figures


def run(home: Path, command: str) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "lessy_tui", *command.split()],
        env=os.environ | {"LESSY_HOME": str(home)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"lessy {command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="the best of this many runs counts")
    parser.add_argument("--keep", type=Path, help="build the two homes in this new folder, and leave them there")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        homes = {scale: (options.keep or Path(scratch)) / f"x{scale}" for scale in (1, 10)}
        # Built in another process, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            built = dict(zip(homes, pool.map(build, homes.values(), homes), strict=True))
        print(f"Usual: {SESSIONS} sessions, the last with {TURNS} turns, and {MODULES} modules.\n")
        print("| `lessy` | Usual | Ten times | Time ratio | Memory ratio |\n|---|--:|--:|--:|--:|")
        for command in COMMANDS:
            small, large = (
                min(run(home, command.format(short=built[scale][0][turn])) for turn in range(options.repeats))
                for scale, home in homes.items()
            )
            times = f"{small[0] * 1000:,.0f} ms | {large[0] * 1000:,.0f} ms"
            ratios = f"{large[0] / small[0]:.1f} | {large[1] / small[1]:.1f}"
            print(f"| `{command.format(short='ID')}` | {times} | {ratios} |", flush=True)
        print("\n| In the store | Usual | Ten times | Ratio |\n|---|--:|--:|--:|")
        for name, small_figure in built[1][1].items():
            large_figure = built[10][1][name]
            print(f"| {name} | {small_figure:.2f} | {large_figure:.2f} | {large_figure / small_figure:.1f} |")


if __name__ == "__main__":
    main()
