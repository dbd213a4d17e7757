"""A fake Ollama that streams scripted Markdown at a set rate."""

import json
import random
import re
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import monotonic as now
from typing import Any

MODEL, CONTEXT = "bench:latest", 32768
WORDS = """the a of to and in is that for with when each this it can request buffer cache stream
function returns value thread parser latency memory configuration terminal because before after
should usually simple larger reads writes handles errors results implementation queue""".split()  # noqa: SIM905


def markdown_blocks(rng: random.Random) -> Iterator[str]:
    def words(low: int, high: int) -> str:
        return " ".join(rng.choices(WORDS, k=rng.randint(low, high)))

    def sentence() -> str:
        mark = rng.choice(["", "", "**", "`"])
        return f"{words(3, 7).capitalize()} {mark}{words(1, 2)}{mark} {words(3, 7)}."

    while True:
        name = rng.choice(["load", "parse", "merge", "flush"])
        body = "".join(f"        total += {name}_row(item, {i})  # {words(1, 3)}\n" for i in range(rng.randint(2, 6)))
        rows = "".join(f"\n| {words(1, 1)} | {rng.randint(1, 999)} | {words(2, 4)} |" for _ in range(4))
        yield f"## {words(2, 4).title()}"
        yield " ".join(sentence() for _ in range(3))
        yield "\n".join(f"- {sentence()}" for _ in range(3))
        yield f"```python\ndef {name}(items):\n    total = 0\n    for item in items:\n{body}    return total\n```"
        yield " ".join(sentence() for _ in range(4))
        yield f"| Name | Count | Notes |\n|---|---|---|{rows}"


def one_block(shape: str, rng: random.Random) -> str:
    """A single block of 1,000 lines."""
    rows = [" ".join(rng.choices(WORDS, k=5)) for _ in range(1000)]
    return {
        "code": "```python\n" + "".join(f"total += row({i})  # {row}\n" for i, row in enumerate(rows)) + "```",
        "list": "\n".join(f"- **{i}** {row}" for i, row in enumerate(rows)),
        "table": "| Name | Notes |\n|---|---|\n" + "\n".join(f"| {i} | {row} |" for i, row in enumerate(rows)),
        "paragraph": " ".join(f"{row} **and** {row}." for row in rows),
    }[shape]


def word_pieces(text: str) -> list[str]:
    return re.findall(r" ?\w{1,6}| ?[^\w\s]{1,3}|\s+", text + "\n\n")


class Turn:
    """One scripted exchange; the reply is `length` word pieces, the last one the marker."""

    def __init__(self, seed: int, length: int, rate: float = 0) -> None:
        self.prompt, self.marker, self.rate = f"go{seed:04}", f"END{seed:04}X", rate
        self.began = self.ended = 0.0
        self.tokens: list[str] = []
        for block in markdown_blocks(random.Random(seed)):
            pieces = word_pieces(block)
            if len(self.tokens) + len(pieces) >= length:
                break
            self.tokens += pieces
        filler = random.Random(seed).choices(WORDS, k=length - len(self.tokens) - 1)
        self.tokens += [f"{word} " for word in filler] + [self.marker]

    def end_with_block(self, shape: str) -> None:
        """Be the last tokens of one long block instead. Its start arrives all at once."""
        pieces, timed = word_pieces(one_block(shape, random.Random(0))), len(self.tokens) - 2
        self.tokens = ["".join(pieces[:-timed]), *pieces[-timed:], self.marker]

    def claims(self, request: dict[str, Any]) -> bool:
        """Tell the turn itself from side requests: renders, warm-ups, titles and choices under a schema.

        A client may break the reply off and ask for it again.
        """
        last = json.dumps((request.get("messages") or [request.get("prompt")])[-1]).lower()
        limit = (request.get("options") or {}).get("num_predict", request.get("max_tokens"))
        side = request.get("_debug_render_only") or "title" in last or limit in range(100)
        return self.prompt in last and not (side or request.get("format"))

    def play(self) -> Iterator[str]:
        self.began = now()
        for index, token in enumerate(self.tokens):
            if self.rate:
                time.sleep(max(0, self.began + index / self.rate - now()))
            if token == self.marker:
                self.ended = now()
            yield token


NO_LOOKUP = json.dumps({"kind": "chat"})
STAMP = "2025-01-01T00:00:00Z"
DETAILS = {"parent_model": "", "format": "gguf", "family": "llama", "families": ["llama"],
           "parameter_size": "8B", "quantization_level": "Q4_K_M"}  # fmt: skip
CARD = {"details": DETAILS, "modified_at": STAMP, "capabilities": ["completion", "tools"]}
ENTRY = {**CARD, "name": MODEL, "model": MODEL, "size": 2**32, "digest": "b" * 64}
STATIC: dict[str, Any] = {
    "/": "Ollama is running",
    "/api/version": {"version": "0.20.0"},
    "/api/tags": {"models": [ENTRY]},
    "/api/ps": {"models": [{**ENTRY, "size_vram": 2**32, "context_length": CONTEXT,
                            "expires_at": "2099-01-01T00:00:00Z"}]},
    "/api/show": {**CARD, "modelfile": "", "template": "{{ .Prompt }}", "parameters": f"num_ctx {CONTEXT}",
                  "model_info": {"general.architecture": "llama", "llama.context_length": CONTEXT}},
    "/v1/models": {"object": "list", "data": [{"id": MODEL, "object": "model", "created": 0, "owned_by": "library"}]},
}  # fmt: skip


def packet(path: str, text: str, stream: bool, counts: tuple[int, int] | None = None) -> str:
    """One message in the dialect of `path`; `counts` (prompt, reply) makes it the last."""
    message = {"role": "assistant", "content": text}
    body: dict[str, Any] = {"model": MODEL}
    if path.startswith("/v1"):
        choice = {"index": 0, "delta" if stream else "message": message, "finish_reason": counts and "stop"}
        body |= {"id": "bench", "object": "chat.completion" + ".chunk" * stream, "created": 1, "choices": [choice]}
        if counts:
            body["usage"] = {"prompt_tokens": counts[0], "completion_tokens": counts[1], "total_tokens": sum(counts)}
        return f"data: {json.dumps(body)}\n\n" + "data: [DONE]\n\n" * bool(counts) if stream else json.dumps(body)
    body |= {"message": message} if path == "/api/chat" else {"response": text}
    if counts:
        body |= {"done_reason": "stop", "prompt_eval_count": counts[0], "eval_count": counts[1], "load_duration": 1}
        body |= {"prompt_eval_duration": 10**7, "eval_duration": counts[1] * 10**7, "total_duration": counts[1] * 10**7}
    return json.dumps(body | {"created_at": STAMP, "done": bool(counts)}) + "\n"


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    server: FakeOllama

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path, request, turn = self.path.split("?")[0], json.loads(raw or "{}"), self.server.turn
        if path not in ("/api/chat", "/api/generate", "/v1/chat/completions"):
            self.respond(200 if path in STATIC else 404, json.dumps(STATIC.get(path, {"error": "not found"})))
        elif not request.get("stream", path.startswith("/api")):
            self.respond(200, packet(path, "Bench", False, (len(raw) // 4, 1)))
        else:
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream" if path.startswith("/v1") else "application/x-ndjson")
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            count = 0
            aside = NO_LOOKUP if request.get("format") else "Bench"
            for token in turn.play() if turn and turn.claims(request) else [aside]:
                self.chunk(packet(path, token, True))
                count += 1
            self.chunk(packet(path, "", True, (len(raw) // 4, count)))
            self.chunk("")

    do_GET = do_HEAD = do_POST

    def respond(self, status: int, text: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else text.encode())

    def chunk(self, text: str) -> None:
        self.wfile.write(f"{len(text):x}\r\n{text}\r\n".encode())

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass


class FakeOllama(ThreadingHTTPServer):
    turn: Turn | None = None

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()
