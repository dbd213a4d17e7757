"""How soon the first token comes with 3,000 tokens of history, with reading ahead and without.

    python -m benchmarks.waiting MODEL --kind openai --url http://127.0.0.1:8080/v1

Each half opens a stored session, sends ordinary messages, swaps module, and then finds its window full. Its manuals
start with a random word, so that no prompt which the server has kept from before can help it.
"""

import argparse
import asyncio
import json
import os
import random
import secrets
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from lessy_tui.api.session import Session
from lessy_tui.core import events as ev
from lessy_tui.core.module import Entry, Module
from lessy_tui.modules.catalog import load_catalog
from lessy_tui.sessions.store import Store
from lessy_tui.settings.config import BackendConfig, Config

WINDOW = 8192
DAYS = 31  # About 3,400 tokens with the manual and the tool.
PLACES = ["harbour", "orchard", "quarry", "mill", "chapel", "market", "ferry", "school", "forge", "bakery"]
ORDERS = {
    0: ("From now on, call me Captain.", "Aye, Captain."),
    2: ("From now on, answer in French.", "Entendu, Capitaine."),
    3: ("Enough of that, back to English.", "English it is, Captain."),
}
CASES = {"resume": "After `lessy -c`", "swap": "After a swap", "compact": "With the window full"}
chance = random.Random(1)


def diary(day: int) -> tuple[str, str]:
    here, there, later = chance.sample(PLACES, 3)
    return (
        f"On day {day} we walked from the {here} to the {there} and counted {chance.randint(9, 999)} crows. Thoughts?",
        f"That is a fair number of crows for the road between the {here} and the {there}, Captain. They gather where "
        f"grain is spilt, so the carts have probably been busy. Tomorrow I would count them again near the {later}, "
        "at the same hour, and note the weather too, since wind keeps them in the trees.",
    )


def module(name: str, manual: str) -> Entry:
    keys = Module(
        name=name,
        persona=False,
        system_prompt=f"Logbook {secrets.token_hex(4)}. {manual}",
        allowed_tools=["roll_dice"],
        think=False,
        reply_tokens=24,
        options={"temperature": 0},
    )
    return Entry(name, (keys,), Path("waiting.yaml"), "", bundled=True)


def fill(log, model: str) -> None:
    log.append(ev.Swap("Keeper", model))
    for day in range(DAYS):
        for text, answer in filter(None, [ORDERS.get(day), diary(day)]):
            log.append(ev.User(text, "Keeper"))
            log.append(ev.Answer("Keeper", answer))


async def first_token(session: Session) -> dict[str, float]:
    """Gives the user time to type, then sends a message. `typing` is how long the reading ahead took."""
    began = time.monotonic()
    await session.idle()
    if session.config.read_ahead:
        await asyncio.sleep(0.5)
        while session.gauge.prompt != "ready":
            await asyncio.sleep(0.05)
    shown: list[float] = []
    session.subscribe(lambda signal: isinstance(signal, ev.Delta) and shown.append(time.monotonic()))
    sent = time.monotonic()
    session.send(diary(chance.randint(40, 99))[0])
    await session.idle()
    if not shown:
        raise SystemExit(f"There was no reply: {session.events[-1]}")
    call = next(event for event in reversed(session.events) if isinstance(event, ev.ModelCall))
    figures = {"wait": shown[0] - sent, "typing": sent - began, "prompt": call.prompt_tokens}
    print(figures := figures | {"cached": call.cached_tokens}, flush=True)
    return figures


def fill_window(session: Session) -> None:
    """Keep so much room for the reply that no more fits. A smaller num_ctx would have Ollama load the model again."""
    entry = session.catalog.find(session.module.name)
    changes = {"reply_tokens": session.gauge.window - session.gauge.usage.total + 100}
    full = replace(entry, steps=(entry.steps[0].model_copy(update=changes),))
    entries = [full if row is entry else row for row in session.catalog.entries]
    session.set_catalog(replace(session.catalog, entries=entries))


async def refuse(approval) -> str:
    return "no"


async def measure(config: Config) -> dict:
    catalog = load_catalog()
    own = [module("Keeper", "You keep a diary. Reply in five words."), module("Poet", "Reply in one short line.")]
    with Store() as store:
        fill(log := store.create(), config.model)
        session = Session(config, replace(catalog, entries=[*catalog.entries, *own]), log, refuse)
        serving = asyncio.create_task(session.serve(keep_loaded=True))
        try:
            results = {"resume": await first_token(session)}
            results["ordinary"] = statistics.median([(await first_token(session))["wait"] for _ in range(3)])
            session.select("Poet")
            results["swap"] = await first_token(session)
            fill_window(session)
            results["compact"] = await first_token(session)
        finally:
            serving.cancel()
            await asyncio.wait([serving])
            await session.close()
    calls = [event for event in log.events if isinstance(event, ev.ModelCall)]
    for call in calls:
        if log.events[call.request].purpose == "summary":
            print(f"For the summary, {call.cached_tokens} of {call.prompt_tokens} tokens cached: {call.content}")
    print(session.summary().summary, flush=True)
    return results


def report(without: dict, ahead: dict) -> None:
    print(f"An ordinary turn: {ahead['ordinary']:.2f} s with reading ahead, {without['ordinary']:.2f} s without\n")
    print("| First token | Without | With | Sooner (target: 10×) | Of an ordinary turn (target: 2×) | Fresh tokens |")
    print("|---|---|---|---|---|---|")
    for case, name in CASES.items():
        slow, fast = without[case], ahead[case]
        fresh = "unknown" if fast["cached"] is None else f"{fast['prompt'] - fast['cached']} of {fast['prompt']:,}"
        ratios = f"{slow['wait'] / fast['wait']:.0f}× | {fast['wait'] / ahead['ordinary']:.1f}×"
        print(f"| {name} | {slow['wait']:.1f} s | {fast['wait']:.2f} s | {ratios} | {fresh} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--kind", choices=["ollama", "openai"], default="ollama")
    parser.add_argument("--url", required=True)
    parser.add_argument("--results", type=Path, help="Keep each half here, and skip a half that is here already.")
    arguments = parser.parse_args()
    kept = arguments.results
    results = json.loads(kept.read_text()) if kept and kept.exists() else {}
    backend = BackendConfig(kind=arguments.kind, url=arguments.url)
    with tempfile.TemporaryDirectory() as home:
        os.environ["LESSY_HOME"] = home
        for half in ("ahead", "without"):
            if half not in results:
                config = Config(model=arguments.model, backend=backend, num_ctx=WINDOW, read_ahead=half == "ahead")
                results[half] = asyncio.run(measure(config))
            if kept:
                kept.write_text(json.dumps(results))
    report(results["without"], results["ahead"])


if __name__ == "__main__":
    main()
