"""What the harness costs and saves over a long conversation.

    python -m benchmarks.harness overhead             # On the scripted server.
    python -m benchmarks.harness cache MODEL          # On the Ollama at OLLAMA_HOST.

`cache` fills a 4,096-token window, then compares Lessy over 100 more turns with a client that sends the whole history
and lets the server drop what does not fit.
"""

import argparse
import asyncio
import os
import random
import statistics
import tempfile
import time
from itertools import pairwise

from lessy_tui.backends.connect import open_backend
from lessy_tui.core import events as ev
from lessy_tui.core.backend import Message, Request
from lessy_tui.settings.config_file import load_config
from tests.support.harness import chatting
from tests.support.scripted import ScriptedOllama

WINDOW = 4096
REPLY_TOKENS = 40
TALKER = {"name": "Talker", "system_prompt": "Reply in two sentences.", "guidance": False}
PLACES = ["harbour", "orchard", "quarry", "mill", "chapel", "market", "ferry", "school", "forge", "bakery"]
chance = random.Random(1)


def message(turn: int) -> str:
    here, there = chance.sample(PLACES, 2)
    return (
        f"On day {turn} we walked from the {here} to the {there} and counted {chance.randint(9, 999)} crows. Thoughts?"
    )


async def timed_turn(chat, text: str) -> float:
    """Seconds from sending to the first token on screen, with any summary that had to be written first."""
    first: list[float] = []
    chat.lessy.subscribe(lambda signal: isinstance(signal, ev.Delta) and not first and first.append(time.monotonic()))
    began = time.monotonic()
    await chat.say(text)
    return (first or [time.monotonic()])[0] - began


async def whole_history_wait(history: list[Message], turns: int) -> float:
    config = load_config()
    server, waits = open_backend(config.backend), []
    await server.describe(config.model)
    for end in range(len(history) - 2 * turns - 1, len(history), 2):
        request = Request(config.model, history[:end], WINDOW, options={"temperature": 0}, max_tokens=1)
        began = time.monotonic()
        async for _ in server.stream(server.body(request) | {"truncate": True}):
            pass
        waits.append(time.monotonic() - began)
    await server.close()
    return statistics.mean(waits[1:])  # The first only warms the cache.


async def cache(turns: int, baseline_turns: int) -> None:
    async with chatting({**TALKER, "options": {"temperature": 0, "num_predict": REPLY_TOKENS}}, num_ctx=WINDOW) as chat:
        filling = 0
        while not chat.lessy.summary():
            await chat.say(message(filling := filling + 1))
        start = len(chat.lessy.events)
        waits = [await timed_turn(chat, message(filling + turn + 1)) for turn in range(turns)]
        prompts = [chat.lessy.log.get_text(event.text) for event in chat.of(ev.Rendered) if event.request >= start]
    reused = sum(len(os.path.commonprefix(pair)) for pair in pairwise(prompts)) / sum(map(len, prompts[1:]))  # noqa: RUF071
    said = [Message("user" if isinstance(e, ev.User) else "assistant", e.text) for e in chat.of(ev.User | ev.Answer)]
    baseline = await whole_history_wait([Message("system", TALKER["system_prompt"]), *said], baseline_turns)
    compactions = sum(event.seq >= start for event in chat.of(ev.Compaction))
    print(f"{turns} turns at a full window, {compactions} compactions")
    print(f"Reused prefix: {reused:.1%} of the rendered prompts (target: 85% or more)")
    print(
        f"Mean wait: Lessy {statistics.mean(waits):.2f} s (longest {max(waits):.1f} s), whole history {baseline:.1f} s"
    )
    print(f"Ratio: {statistics.mean(waits) / baseline:.3f} (target: 0.1 or less)")


async def overhead() -> None:
    server = ScriptedOllama()
    server.default = lambda body: " ".join(message(turn) for turn in range(3))
    os.environ |= {"OLLAMA_HOST": server.url, "LESSY_MODEL": server.model}
    costs: list[tuple[int, float]] = []
    async with chatting() as chat:
        while not chat.lessy.summary():
            began, start = time.time(), len(chat.lessy.events)
            await chat.say(message(len(costs)))
            request = next(event for event in chat.lessy.events[start:] if isinstance(event, ev.ModelRequest))
            costs.append((request.usage.total, request.at - began))
    server.close()
    for name, part in (("Nearly empty", costs[2:22]), ("Full", costs[-21:-1])):
        tokens, seconds = (statistics.median(column) for column in zip(*part, strict=True))
        print(f"{name} window, {tokens:,.0f} tokens: {seconds * 1000:.1f} ms from the message to the stored request")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["overhead", "cache"])
    parser.add_argument("model", nargs="?")
    parser.add_argument("--turns", type=int, default=100)
    parser.add_argument("--baseline-turns", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"LESSY_HOME": home} | ({"LESSY_MODEL": arguments.model} if arguments.model else {})
        asyncio.run(overhead() if arguments.what == "overhead" else cache(arguments.turns, arguments.baseline_turns))


if __name__ == "__main__":
    main()
