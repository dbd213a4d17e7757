"""How far Lessy's token counts are from a real Ollama's, and how long they take.

    python benchmarks/token_counts.py MODEL ENGLISH.txt [OTHER.txt ...]

One English call calibrates the counter. Then it predicts a prompt of each other kind, learning nothing in between.
"""

import argparse
import asyncio
import copy
import inspect
import json.decoder
import time
from contextlib import aclosing
from pathlib import Path

from lessy_tui.backends.connect import connected
from lessy_tui.backends.server import Server
from lessy_tui.core.backend import Message, Request
from lessy_tui.prompt.tokens import TokenCounter
from lessy_tui.settings.config import BackendConfig

CHINESE = (
    "旧书店开在一条很窄的巷子里，门口挂着一盏昏黄的灯。老板年过七十，记性却好得惊人，只要说出一个书名，他就能从堆到天花板的"
    "书架上把它抽出来。下雨的时候客人少，他便泡一壶茶，慢慢修补那些脱了线的旧书。有人劝他把店搬到网上去，他总是笑着摇头。"
    "数据库在写入每一条记录之前，都会先把变更保存到日志文件中。即使服务器突然断电，重新启动以后也能根据日志恢复到一致的状态。"
    "今年第三季度，全市的用电量比去年同期增长了百分之八，其中制造业的增幅最为明显。专家认为，这与出口订单回升有直接关系。"
)


def asking(model: str, text: str) -> Request:
    return Request(model, [Message("system", "You are brief."), Message("user", text)], 4096, max_tokens=1)


async def server_count(server: Server, request: Request) -> int:
    async with aclosing(server.stream(server.body(request))) as chunks:
        return await anext(chunk.end.prompt_tokens async for chunk in chunks if chunk.end)


def middle(path: Path) -> str:
    text = path.read_text("utf-8")
    return text[len(text) // 2 :][:1500]


def milliseconds(job) -> float:
    began = time.perf_counter()
    job()
    return (time.perf_counter() - began) * 1000


async def main(model: str, english: Path, others: list[Path], settings: BackendConfig) -> None:
    book = english.read_text("utf-8")
    texts = {"English": middle(english), "code": inspect.getsource(json.decoder.JSONObject)[:1800], "Chinese": CHINESE}
    texts |= {path.name: middle(path) for path in others}
    counters = {"prepared": TokenCounter(), "counts only": TokenCounter()}
    async with connected(settings) as server:
        await server.describe(model)
        await counters["prepared"].prepare(server, model)
        first = asking(model, book[len(book) // 3 :][:1200])
        counted = await server_count(server, first)
        for counter in counters.values():
            counter.learn(first, counted)
        print(f"{'':28}{'server':>8}{'prepared':>10}{'counts only':>13}{'after half of it':>18}")
        for name, text in texts.items():
            request, half = asking(model, text), asking(model, text[: len(text) // 2])
            taught = copy.deepcopy(counters["counts only"])
            taught.learn(half, await server_count(server, half))
            counted = await server_count(server, request)
            refined = copy.deepcopy(counters["prepared"], {id(server): server})
            await refined.refine(request)
            errors = [counter.request(request) / counted - 1 for counter in (refined, counters["counts only"], taught)]
            print(f"{name[:27]:28}{counted:8}{errors[0]:+10.1%}{errors[1]:+13.1%}{errors[2]:+18.1%}", flush=True)
    full = Request(model, [Message("user", book[start : start + 400]) for start in range(0, 128_000, 400)], 32768)
    large = (book * (5_000_000 // len(book) + 1))[:5_000_000]
    for name, counter in counters.items():
        jobs = [lambda c=counter: c.request(full)] * 2 + [lambda c=counter: c.count(large)]
        print("{}: 32k request {:.1f} ms, again {:.1f} ms; 5 MB text {:.0f} ms".format(name, *map(milliseconds, jobs)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("english", type=Path)
    parser.add_argument("others", type=Path, nargs="*")
    parser.add_argument("--openai", metavar="URL", help="An OpenAI-compatible server, in place of Ollama.")
    given = parser.parse_args()
    backend = BackendConfig(kind="openai", url=given.openai) if given.openai else BackendConfig()
    asyncio.run(main(given.model, given.english, given.others, backend))
