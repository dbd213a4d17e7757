"""Times the readers of modules, replies and cards at one size and at ten times that size."""

import json
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from lessy_tui.calls import ReplyGate, read_reply
from lessy_tui.core.toolbox import Toolbox
from lessy_tui.features.cards.mask import CardGate
from lessy_tui.features.dice.tools import roll_dice
from lessy_tui.modules.catalog import load_catalog
from lessy_tui.settings.config import Config

PROSE = 'The ten ships (all of them old) left at nine. See [the log](https://example.com): {"name": "Demeter"}.\n'
MODULE = "name: Module {}\nallowed_tools: [web_search, web_fetch]\nsystem_prompt: |\n" + "  Do the job well.\n" * 60
SPECS = [roll_dice.spec]
Job = Callable[[], object]


def milliseconds(job: Job) -> float:
    def once() -> float:
        start = time.process_time()
        job()
        return time.process_time() - start

    return 1000 * min(once() for _ in range(5))


def modules(count: int) -> Job:
    folder = Path(os.environ["LESSY_HOME"], "modules")
    folder.mkdir(exist_ok=True)
    for number in range(count):
        (folder / f"{number}.yaml").write_text(MODULE.format(number))
    return partial(load_catalog, (), Toolbox(Config()).find_name)


def repeated(text: str, size: int) -> str:
    return text * (size // len(text))


def stream(text: str) -> None:
    reply, cards = ReplyGate(SPECS), CardGate()
    for start in range(0, len(text), 4):
        cards.feed(reply.feed(text[start : start + 4])[0])


def main() -> None:
    call = f"<tool_call>{json.dumps({'name': 'roll_dice', 'arguments': {'notation': 'd6'}})}</tool_call>\n"
    jobs: list[tuple[str, int, Callable[[int], Job]]] = [
        ("Load modules (files)", 50, modules),
        ("Read prose (characters)", 10_000, lambda size: partial(read_reply, repeated(PROSE, size), [], SPECS)),
        ("Read calls (characters)", 10_000, lambda size: partial(read_reply, repeated(call, size), [], SPECS)),
        (
            "Read open brackets (characters)",
            10_000,
            lambda size: partial(read_reply, '{"a":\n' * (size // 6), [], SPECS),
        ),
        ("Stream through both gates (characters)", 10_000, lambda size: partial(stream, repeated(PROSE, size))),
    ]
    print("| Job | Size | CPU time | At ten times the size | Ratio |\n|---|---|---|---|---|")
    for name, size, prepare in jobs:
        with tempfile.TemporaryDirectory() as home:
            os.environ["LESSY_HOME"] = home
            small, large = milliseconds(prepare(size)), milliseconds(prepare(10 * size))
        print(f"| {name} | {size:,} | {small:.1f} ms | {large:.1f} ms | {large / small:.1f} |")


if __name__ == "__main__":
    main()
