"""A scripted Ollama over real HTTP, which also speaks the OpenAI dialect under /v1."""

import json
import math
import re
import threading
import zlib
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "scripted:latest"
EMBEDDER = "nomic-embed-text:latest"
UNSCRIPTED = "Nothing was scripted."


@dataclass
class Reply:
    text: str = ""
    thinking: str = ""
    calls: list = field(default_factory=list)  # (name, arguments)
    delay: float = 0.0  # Before each chunk.
    status: int = 200  # Any other status is sent with `error` and no stream.
    error: str = ""  # Under status 200: an error line after the text.
    done: bool | str = True  # False: the stream just ends. A string is the reason, such as "length".
    tokens: int | None = None  # The completion count, where it differs from what was shown.
    hold: threading.Event | None = None  # After the text, the stream waits for this.
    garbage: bytes = b""  # A raw line after the text.
    drop: bool = False  # After the text, the connection breaks.
    cached: int | None = None  # How many of the prompt's tokens the server says it had cached.
    deltas: list = field(default_factory=list)  # OpenAI's dialect only: more deltas, sent as they are.
    finishes: bool = True  # OpenAI's dialect only. False: no `finish_reason` before `[DONE]`.


@dataclass
class Model:
    capabilities: list = field(default_factory=lambda: ["completion", "tools"])
    window: int = 32768
    parameters: int = 12_000_000_000
    family: str = "llama"
    digest: str = "a" * 64
    gpu_share: float = 1.0
    info: dict = field(default_factory=dict)  # More `model_info`, shown under `verbose`.


@dataclass
class Received:
    path: str
    body: dict
    headers: dict


def render(body):
    parts = [f"<tools>{json.dumps(body['tools'], ensure_ascii=False)}</tools>\n"] if body.get("tools") else []
    for message in body["messages"]:
        calls = json.dumps(message["tool_calls"], ensure_ascii=False) if message.get("tool_calls") else ""
        parts.append(f"<{message['role']}>\n{message.get('content') or ''}{calls}\n")
    return "".join(parts) + "<assistant>\n"


def count(text):
    return math.ceil(len(text.encode()) / 4)


def embed(text):
    vector = [1e-6] * 256
    for word in re.findall(r"\w+", re.sub(r"^search_\w+: ", "", text).lower()):
        vector[zlib.crc32(word.encode()) % 256] += 1
    length = math.hypot(*vector)
    return [value / length for value in vector]


def pieces(text):
    return re.findall(r"\s*\S{1,8}|\s+", text)


def schema_of(body):
    schema = body.get("format") or body.get("response_format", {}).get("json_schema", {}).get("schema")
    return schema if isinstance(schema, dict) else {}


def tagged(name):
    return name if ":" in name else f"{name}:latest"


class ScriptedOllama(ThreadingHTTPServer):
    """Change `models`, `pullable` and `version` at will. `routes` maps a path to `body -> (status, JSON)`."""

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.model = MODEL
        self.version = "0.33.0"
        self.models = {MODEL: Model(), EMBEDDER: Model(["embedding"], 2048, 137_000_000, "nomic-bert", "e" * 64)}
        self.pullable = {}
        self.loaded = {}
        self.routes = {}
        self.replies = deque()
        self.default = UNSCRIPTED  # The reply once the script has run out.
        self.chats = []
        self.lookups = []  # Requests under a schema titled "lookup". They stay out of `chats` and `replies`.
        self.decisions = deque()  # The replies to those, as dicts.
        self.readings = []  # Requests for one token, which only have the prompt read. They stay out of `chats`.
        self.reading = Reply(".")  # The reply to those.
        self.requests = []
        self.cancelled = threading.Event()  # Set when a client hangs up during a reply.
        self.closing = threading.Event()
        self.blobs = {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *replies):
        self.replies.extend(replies)

    def next_reply(self, body):
        if 1 in (body.get("max_tokens"), body.get("options", {}).get("num_predict")):
            self.readings.append(body)
            return self.reading
        if (schema := schema_of(body)).get("title") == "lookup":
            self.lookups.append(body)
            no_lookup = {"search": ""} if "search" in schema.get("properties", {}) else {"kind": "greeting"}
            return Reply(json.dumps(self.decisions.popleft() if self.decisions else no_lookup))
        self.chats.append(body)
        reply = self.replies.popleft() if self.replies else self.default
        reply = reply(body) if callable(reply) else reply
        return Reply(reply) if isinstance(reply, str) else reply

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_HEAD(self):
        self.send_response(200 if self.path.rpartition("/")[2] in self.server.blobs else 404)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def receive_blob(self):
        data = b""
        while size := int(self.rfile.readline(), 16):
            data += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        self.server.blobs[self.path.rpartition("/")[2]] = data
        self.respond(201, {})

    def do_POST(self):
        if self.path.startswith("/api/blobs/"):
            self.receive_blob()
            return
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server, body = self.server, json.loads(raw or "{}")
        if server.closing.is_set():
            raise ConnectionError
        server.requests.append(Received(self.path, body, {key.lower(): value for key, value in self.headers.items()}))
        route = getattr(self, "route" + self.path.replace("/", "_"), None)
        self.model = server.models.get(tagged(body.get("model", "")))
        if self.path in server.routes:
            self.respond(*server.routes[self.path](body))
        elif route is None:
            self.refuse(404, "404 page not found")
        elif "model" in body and self.model is None and self.path not in ("/api/pull", "/api/create"):
            self.refuse(404, f"model '{body['model']}' not found")
        else:
            route(body)

    do_GET = do_DELETE = do_POST

    def route_api_version(self, body):
        self.respond(200, {"version": self.server.version})

    def route_api_tags(self, body):
        self.respond(200, {"models": [self.listing(name) for name in self.server.models]})

    def route_api_ps(self, body):
        models = [
            self.listing(name) | {"size_vram": int(8e9 * self.server.models[name].gpu_share), "context_length": window}
            for name, window in self.server.loaded.items()
        ]
        self.respond(200, {"models": models})

    def listing(self, name):
        model = self.server.models[name]
        details = {"family": model.family, "parameter_size": f"{model.parameters / 1e9:g}B"}
        return {"name": name, "model": name, "size": int(8e9), "digest": model.digest, "details": details}

    def route_api_show(self, body):
        model = self.model
        info = {
            "general.architecture": model.family,
            "general.parameter_count": model.parameters,
            f"{model.family}.context_length": model.window,
        }
        self.respond(
            200, {"capabilities": model.capabilities, "model_info": info | ((body.get("verbose") and model.info) or {})}
        )

    def route_api_pull(self, body):
        name = tagged(body["model"])
        self.begin()
        self.line({"status": "pulling manifest"})
        if name in self.server.pullable:
            for completed in (0, 500, 1000):
                self.line(
                    {"status": "pulling aaaaaaaaaaaa", "digest": "sha256:a", "total": 1000, "completed": completed}
                )
            self.server.models[name] = self.server.pullable[name]
            self.line({"status": "success"})
        else:
            self.line({"error": "pull model manifest: file does not exist"})
        self.chunk(b"")

    def route_api_create(self, body):
        self.server.models[tagged(body["model"])] = Model(["embedding"]) if "modules.json" in body["files"] else Model()
        self.respond(200, {"status": "success"})

    def route_api_delete(self, body):
        del self.server.models[tagged(body["model"])]
        self.respond(200, {})

    def route_api_embed(self, body):
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        if body.get("truncate") is False and any(count(text) > self.model.window for text in texts):
            return self.refuse(400, "the input length exceeds the context length")
        return self.respond(200, {"embeddings": [embed(text) for text in texts]})

    def route_api_chat(self, body):
        window = min(body.get("options", {}).get("num_ctx", 4096), self.model.window)
        self.server.loaded[tagged(body["model"])] = window
        for key, capability in (("tools", "tools"), ("think", "thinking")):
            if body.get(key) and capability not in self.model.capabilities:
                return self.refuse(400, f"{body['model']} does not support {capability}")
        if not body.get("messages"):
            return self.respond(200, {"done": True, "done_reason": "load"})
        if body.get("_debug_render_only"):
            return self.respond(200, {"done": False, "_debug_info": {"rendered_template": render(body)}})
        if count(render(body)) > window:
            return self.refuse(400, "the input length exceeds the context length")
        reply = self.server.next_reply(body)
        messages = [{"thinking": piece} for piece in pieces(reply.thinking)]
        messages += [{"content": piece} for piece in pieces(reply.text)]
        for index, (name, arguments) in enumerate(reply.calls):
            call = {"id": f"call_{index}", "function": {"index": index, "name": name, "arguments": arguments}}
            messages.append({"tool_calls": [call]})
        written = len(messages) if reply.tokens is None else reply.tokens
        end = {
            "done": True,
            "done_reason": "stop" if reply.done is True else reply.done,
            "prompt_eval_count": count(render(body)),
            "eval_count": written,
            "eval_duration": written * 10**7,
        }
        if reply.cached is not None:
            end["prompt_eval_cached_count"] = reply.cached
        lines = [{"message": {"role": "assistant", "content": ""} | message, "done": False} for message in messages]
        return self.play(reply, lines, [end])

    def route_v1_models(self, body):
        models = [{"id": name, "max_model_len": model.window} for name, model in self.server.models.items()]
        self.respond(200, {"object": "list", "data": models})

    def route_v1_embeddings(self, body):
        self.respond(200, {"data": [{"index": i, "embedding": embed(text)} for i, text in enumerate(body["input"])]})

    def route_v1_chat_completions(self, body):
        if count(render(body)) > self.model.window:
            return self.refuse(400, f"This model's maximum context length is {self.model.window} tokens.")
        reply = self.server.next_reply(body)
        deltas = [{"reasoning_content": piece} for piece in pieces(reply.thinking)]
        deltas += [{"content": piece} for piece in pieces(reply.text)]
        for index, (name, arguments) in enumerate(reply.calls):
            text = arguments if isinstance(arguments, str) else json.dumps(arguments)
            deltas.append({"tool_calls": [{"index": index, "id": f"call_{index}", "function": {"name": name}}]})
            deltas += [{"tool_calls": [{"index": index, "function": {"arguments": part}}]} for part in pieces(text)]
        deltas += reply.deltas
        reason = ("tool_calls" if reply.calls else "stop") if reply.done is True else reply.done
        usage = {"prompt_tokens": count(render(body)), "completion_tokens": reply.tokens or len(deltas)}
        if reply.cached is not None:
            usage["prompt_tokens_details"] = {"cached_tokens": reply.cached}
        last = {"delta": {}, "finish_reason": reason if reply.finishes else None}
        end = [{"choices": [last]}, {"choices": [], "usage": usage}, "[DONE]"]
        return self.play(reply, [{"choices": [{"delta": delta}]} for delta in deltas], end)

    def play(self, reply, lines, end):
        if reply.status != 200:
            return self.refuse(reply.status, reply.error)
        try:
            self.begin()
            for line in lines:
                if reply.delay:
                    self.server.closing.wait(reply.delay)
                self.line(line)
            while reply.hold and not reply.hold.wait(0.02) and not self.server.closing.is_set():
                continue
            if reply.drop or self.server.closing.is_set():
                raise ConnectionError
            if reply.garbage:
                self.chunk(reply.garbage + b"\n")
            for line in [{"error": reply.error}] if reply.error else end if reply.done else []:
                self.line(line)
            return self.chunk(b"")
        except ConnectionError:
            self.server.cancelled.set()
            raise

    def begin(self):
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()

    def line(self, value):
        text = value if isinstance(value, str) else json.dumps(value)
        self.chunk((f"data: {text}\n\n" if self.path.startswith("/v1") else f"{text}\n").encode())

    def chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def refuse(self, status, message):
        self.respond(status, {"error": {"message": message} if self.path.startswith("/v1") else message})

    def respond(self, status, value):
        data = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format, *args):
        pass
