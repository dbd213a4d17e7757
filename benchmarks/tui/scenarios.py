"""What is measured. Each scenario gets a client that has just been launched."""

import random
import statistics
import time
from collections.abc import Callable
from functools import partial
from time import monotonic as now

from benchmarks.tui.client import COLS, Client, Figures
from benchmarks.tui.server import Turn

SHAPES = ("code", "list", "table", "paragraph")
DETACH = "\x1c"


def stream(client: Client, shape: str = "") -> Figures:
    client.settle()
    client.replay()
    turn, rng = Turn(9000, 2000, rate=100), random.Random(0)
    if shape:
        turn.end_with_block(shape)
    cpu, written, shown = client.cpu(), client.written, client.watch(turn.marker)
    client.send(turn)
    typed = ""
    pressed: dict[str, float] = {}  # The end of the typed text after each key, and when it was sent.
    while not turn.ended and now() < turn.began + 19:
        time.sleep(rng.uniform(0.3, 0.5))
        client.cpu()
        typed += rng.choice("bcdfghjkvwxz") if typed else "zqj"
        pressed[typed[-6:]] = client.type(typed[-1] if pressed else typed)
    client.finish(turn, shown)
    client.settle()
    figures: Figures = {"cpu_s": client.cpu() - cpu, "kB": (client.written - written) / 1e3}
    seen = client.replay(turn.marker, *pressed)
    figures["lag_ms"] = (seen[turn.marker] - turn.ended) * 1e3 if turn.marker in seen else None
    echoes = [(seen[text] - sent) * 1e3 for text, sent in pressed.items() if text in seen]
    cuts = statistics.quantiles(echoes, n=20, method="inclusive") if len(echoes) > 1 else []
    figures["key_p50_ms"], figures["key_p95_ms"] = (cuts[9], cuts[18]) if cuts else (None, None)
    figures["keys_unseen"] = len(pressed) - len(echoes)
    return figures | {"peak_rss_MB": client.peak_rss / 1e6, "pss_MB": client.proportional_memory() / 1e6}


def idle(client: Client) -> Figures:
    client.reach_prompt()
    time.sleep(2)
    cpu, written = client.cpu(), client.written
    time.sleep(5)
    return {"cpu_s": client.cpu() - cpu, "kB": (client.written - written) / 1e3}


def first_stream(client: Client, shape: str = "") -> Figures:
    """A short reply comes first, which keeps one-off costs, such as lazy imports, out of the rest."""
    started = client.reach_prompt()["s"] or 0.0
    began = now() - client.slack
    client.exchange(Turn(0, 20))
    return {"start_and_reply_s": started + now() - client.slack - began} | stream(client, shape)


def fast_turns(client: Client, count: int = 40) -> Figures:
    """Replies of 300 tokens, sent at full speed."""
    client.reach_prompt()
    client.exchange(Turn(0, 20))
    client.settle()
    turns = [Turn(seed + 1, 300) for seed in range(count)]
    cpu, began = client.cpu(), now() - client.slack
    unseen = sum(not client.exchange(turn) for turn in turns)
    figures: Figures = {"s": now() - client.slack - began, "cpu_s": client.cpu() - cpu}
    return figures | {"end_unseen": unseen, "resubmits": client.resubmits}


def long_session(client: Client) -> Figures:
    """The stream again after 400 turns; then that session is opened again, and resized."""
    fast_turns(client, 400)
    figures = stream(client)
    marker = Turn(9000, 20).marker
    client.kill()
    client.launch([*client.argv, "-c"])
    client.wait(client.watch(marker))
    client.settle()
    figures["reopen_s"] = client.replay(marker)[marker] - client.launched
    drawn, began = client.watch(marker), now()
    client.resize(COLS - 30)
    client.wait(drawn)
    client.settle()
    return figures | {"resize_s": client.chunks[-1][0] - began}


def join(client: Client) -> Figures:
    """Detach in the middle of a reply, and time `lessy -c` until the message is on the screen again."""
    started = client.reach_prompt()["s"]
    turn = Turn(9000, 2000, rate=5)
    client.send(turn)
    client.settle()
    client.type(DETACH)
    client.process.wait(10)
    client.kill()
    client.launch([*client.argv, "-c"])
    client.wait(client.watch(turn.prompt))
    return {"s": client.replay(turn.prompt)[turn.prompt] - client.launched, "start_s": started}


FOR_ALL: dict[str, Callable[[Client], Figures]] = {
    "start": Client.reach_prompt,
    "idle": idle,
    "stream": first_stream,
    "turns": fast_turns,
}
FOR_LESSY = {"long": long_session, "join": join} | {shape: partial(first_stream, shape=shape) for shape in SHAPES}
