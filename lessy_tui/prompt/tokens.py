"""Counts a prompt's tokens before it is sent, for one model."""

import asyncio
import json
import math
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import asdict

from lessy_tui.backends.vocabulary import TokenSource, Vocabulary
from lessy_tui.core.backend import Backend, BackendError, Message, Request, ToolSpec
from lessy_tui.prompt.token_rates import KINDS, TEXT_KINDS, Amounts, Rates, amounts_in

SAMPLE_ABOVE = 200_000  # Characters. A longer text is judged by slices from all over it.
SLICES, SLICE_LENGTH = 100, 1000
REMEMBERED_TEXTS = 20_000
TEMPLATE_ALLOWANCE = 300
SHORTEST_ASKED, MOST_ASKED, ASKING_SECONDS = 200, 4, 1.0  # The texts of one request that a server is asked to count.

# Sent to servers that can count a text but do not share their vocabulary.
PROBES = (
    "The ferry left before dawn, and by the time the fog had lifted we could no longer see the harbour. Nobody on "
    "deck spoke much. The captain, who had made the crossing every week for thirty years, explained that the "
    "weather would probably hold until evening, although he recommended keeping a coat within reach.",
    "def merge_rows(rows: list[dict], key: str = 'id') -> dict:\n    merged = {}\n    for index, row in "
    "enumerate(rows):\n        if row.get(key) is None:\n            raise ValueError(f'row {index} has no {key}')\n"
    "        merged.setdefault(row[key], []).append(row)\n    return merged\n",
    "1984 20571 3.14159 2026-03-17 640 1080 77 905113 42 8192",
    "渡船在天亮之前就出发了，等到雾散的时候，我们已经看不见港口。船长每个星期都走这条航线，他说天气大概可以维持到晚上。"
    "这个系统会先读取用户的问题，然后根据需要搜索资料、分析数据，最后给出简短而准确的回答。如果发生错误，请检查网络连接并重新尝试。",
    "Паром отошёл ещё до рассвета, и когда туман рассеялся, гавани уже не было видно. Капитан сказал, что погода "
    "продержится до вечера, но посоветовал держать пальто под рукой.",
)


def _overhead(**amounts: float) -> Amounts:
    return [amounts.get(kind, 0) for kind in KINDS]


_MESSAGE, _CALL, _PROMPT = _overhead(message=1), _overhead(call=1), _overhead(prompt=1)


class TokenCounter:
    def __init__(self) -> None:
        self._rates = Rates()
        self._first_guess = Rates()
        self._vocabulary: Vocabulary | None = None
        self._texts: dict[tuple[int, int], Amounts] = {}
        self._lessons: deque[tuple[Request, int]] = deque(maxlen=3)
        self._last_count = (0, 0.0)
        self._prepared = False
        self._server_count: Callable[[str], Awaitable[int | None]] | None = None

    def count(self, text: str) -> int:
        return math.ceil(self._rates.cost(self._text(text)))

    def message(self, message: Message) -> int:
        return math.ceil(self._rates.cost(_total(self._message(message))))

    def tools(self, specs: Sequence[ToolSpec]) -> int:
        return max(0, math.ceil(self._rates.cost(_total(self._tools(specs)))))

    def request(self, request: Request) -> int:
        return math.ceil(self._rates.cost(self._request(request)))

    def learn(self, request: Request, counted: int) -> None:
        """Take in the server's count for `request`, unless it cannot be true."""
        amounts = self._request(request)
        guess = self._first_guess.cost(amounts)
        # Thinking and images may cost nothing, so the lower bound rests on the rest.
        least = sum(self._first_guess.cost(self._text(message.content)) for message in request.messages)
        least *= 0.6 if self._vocabulary else 0.25
        (last_counted, last_guess), self._last_count = self._last_count, (counted, guess)
        stuck = counted == last_counted and abs(guess - last_guess) > 0.05 * guess
        if not stuck and least < counted <= 5 * guess + TEMPLATE_ALLOWANCE:
            self._rates.learn(amounts, counted)
            self._lessons.append((request, counted))

    async def prepare(self, backend: Backend, model: str) -> None:
        """Learn what the server can tell of the model's tokens. Counting works without it, and meanwhile."""
        if self._prepared or not isinstance(backend, TokenSource):
            return
        with suppress(BackendError):
            if vocabulary := await backend.vocabulary(model):
                self._adopt(vocabulary)
            else:
                for probe in PROBES:
                    if not (counted := await backend.count_tokens(model, probe)):
                        break
                    self._rates.learn(_total([self._text(probe)]), counted)
                else:
                    self._server_count = partial(backend.count_tokens, model)
            self._prepared = True

    async def refine(self, request: Request) -> bool:
        """Have a server that can do so count the longest texts that are only estimated. True if it counted any."""
        if self._server_count is None:
            return False
        texts = dict.fromkeys(m.content for m in request.messages if SHORTEST_ASKED <= len(m.content) <= SAMPLE_ABOVE)
        estimated = sorted((text for text in texts if not self._text(text)[TEXT_KINDS - 1]), key=len, reverse=True)
        refined = False
        with suppress(BackendError, TimeoutError):
            async with asyncio.timeout(ASKING_SECONDS):
                for text in estimated[:MOST_ASKED]:
                    if counted := await self._server_count(text):
                        self._rates.learn(self._text(text), counted)
                        self._texts[_key(text)], refined = _overhead(vocabulary=counted), True
        return refined

    def _adopt(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._rates, self._texts = vocabulary, Rates(), {}
        for request, counted in list(self._lessons):
            self.learn(request, counted)

    def _text(self, text: str) -> Amounts:
        key = _key(text)
        if (amounts := self._texts.get(key)) is None:
            if len(self._texts) >= REMEMBERED_TEXTS:
                self._texts = {}
            amounts = self._texts[key] = self._measure(text)
        return amounts

    def _measure(self, text: str) -> Amounts:
        if len(text) > SAMPLE_ABOVE:
            starts = range(0, len(text) - SLICE_LENGTH, len(text) // SLICES)
            sample = "".join(text[start : start + SLICE_LENGTH] for start in starts)
            return [amount * len(text) / len(sample) for amount in self._measure(sample)]
        amounts = (0,) * (TEXT_KINDS - 1) + (self._vocabulary.count(text),) if self._vocabulary else amounts_in(text)
        return amounts + (0,) * (len(KINDS) - TEXT_KINDS)

    def _message(self, message: Message) -> list[Amounts]:
        parts = [_MESSAGE, self._text(message.content)]
        for call in message.calls:
            parts += [_CALL, self._text(call.name + _compact_json(call.arguments))]
        if message.thinking or message.images:
            thinking = self._first_guess.cost(self._text(message.thinking))
            parts.append(_overhead(thinking=thinking, image=len(message.images)))
        return parts

    def _tools(self, specs: Sequence[ToolSpec]) -> list[Amounts]:
        parameters = sum(len(spec.parameters.get("properties", ())) for spec in specs)
        texts = [_compact_json({"type": "function", "function": asdict(spec)}) for spec in specs]
        return [_overhead(tool_manual=bool(specs), tool=len(specs), parameter=parameters), *map(self._text, texts)]

    def _request(self, request: Request) -> Amounts:
        messages = [part for message in request.messages for part in self._message(message)]
        return _total([_PROMPT, *self._tools(request.tools), *messages])


def _key(text: str) -> tuple[int, int]:
    return hash(text), len(text)  # Not the text itself, which may be megabytes.


def _total(parts: list[Amounts]) -> Amounts:
    return [sum(column) for column in zip(*parts, strict=True)]


def _compact_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
