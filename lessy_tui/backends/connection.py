"""HTTP to a model server: retries, patience, and every failure as a BackendError."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import cached_property, partial
from typing import Any

import httpx
import msgspec

from lessy_tui.backends.refusals import refusal
from lessy_tui.backends.server import ServerDown
from lessy_tui.core.backend import BackendError, Chunk
from lessy_tui.errors import in_words
from lessy_tui.settings.address import Address
from lessy_tui.text import one_line

BUSY_PAUSES = (0.25, 0.75, 2.0)
CONNECT_SECONDS = 5.0
ANSWER_SECONDS = 30.0  # For a request that runs no model.
LOAD_SECONDS = 300.0
SLOWEST_BYTES_PER_SECOND = 12  # About 3 tokens a second: a large model that reads on a CPU.
STALL_SECONDS = 60.0
LONGEST_CALL_TOKENS = 1000
PROBE_EVERY_SECONDS = 15.0
LONGEST_LINE = 16_000_000
# llama.cpp hangs up without notice after a stream, and after five idle seconds.
_NO_REUSE = {"connection": "close"}
_LIMITS = httpx.Limits(max_connections=100, keepalive_expiry=2)


class Connection:
    def __init__(self, address: Address, authorization: str, fix_when_down: str, health_path: str | None) -> None:
        """`health_path` is a route that answers at once however busy the model is, if the server has one."""
        self.url = address.url
        self._address = address
        self._authorization = authorization
        self._fix_when_down = fix_when_down
        self._health_path = health_path

    def new_client[T](self, make: Callable[..., T]) -> T:
        """`make` takes the options of an httpx client."""
        try:
            return make(**self._client_options())
        except ImportError, ValueError, httpx.InvalidURL:
            raise BackendError(
                f"The proxy in ALL_PROXY, HTTP_PROXY or HTTPS_PROXY cannot be used to reach {self.url}. "
                "Name an http:// proxy there, or set NO_PROXY=* to go direct."
            ) from None
        except OSError as error:
            raise BackendError(
                f"The certificates that SSL_CERT_FILE or SSL_CERT_DIR names cannot be read: {in_words(error)}"
            ) from None

    def _client_options(self) -> dict[str, Any]:
        return {
            # Loading the certificates takes longer than the rest of start-up, and plain HTTP never uses them.
            "verify": self._address.scheme == "https",
            "trust_env": not self._address.is_local,
            "mounts": {"all://": httpx.AsyncHTTPTransport(limits=_LIMITS)} if self._is_local_https else None,
            "limits": _LIMITS,
            "follow_redirects": False,
            "timeout": httpx.Timeout(None, connect=CONNECT_SECONDS),
            "auth": self._authorize,
        }

    @property
    def _is_local_https(self) -> bool:
        """These skip the proxy, but still need the certificates that the environment names."""
        return self._address.is_local and self._address.scheme == "https"

    def _authorize(self, request: httpx.Request) -> httpx.Request:
        # The ollama package adds OLLAMA_API_KEY whatever the host is.
        request.headers.pop("authorization", None)
        if self._authorization:
            request.headers["authorization"] = self._authorization
        return request

    @cached_property
    def _client(self) -> httpx.AsyncClient:
        return self.new_client(partial(httpx.AsyncClient, headers={"content-type": "application/json"}))

    async def close(self) -> None:
        if client := self.__dict__.pop("_client", None):
            await client.aclose()

    async def fetch(self, path: str, body: dict[str, Any] | None = None, seconds: float | None = None) -> bytes:
        """A GET, or a POST of `body`."""
        async with self.waiting(seconds or ANSWER_SECONDS):
            response = await self._send(path, _encode(body) if body else None, _model_of(body))
            try:
                return await response.aread()
            finally:
                await response.aclose()

    async def ask[T](
        self, shape: type[T], path: str, body: dict[str, Any] | None = None, seconds: float | None = None
    ) -> T:
        return self.decode(shape, await self.fetch(path, body, seconds), _model_of(body))

    async def has(self, path: str) -> bool:
        async with self.waiting(ANSWER_SECONDS):
            return (await self._client.head(self.url + path)).is_success

    async def upload(self, path: str, parts: AsyncIterator[bytes]) -> None:
        async with self.waiting(None):
            response = await self._client.post(self.url + path, content=parts)
        if not response.is_success:
            raise self.refusal(response.status_code, response.text, "")

    async def generate(
        self, path: str, body: dict[str, Any], read_line: Callable[[bytes], Chunk | None]
    ) -> AsyncGenerator[Chunk]:
        content = _encode(body)
        first_token_seconds = LOAD_SECONDS + len(content) / SLOWEST_BYTES_PER_SECOND
        async with self.waiting(first_token_seconds):
            response = await self._send(path, content, _model_of(body), _NO_REUSE)
        lines = self._lines(response)
        began, received = 0.0, 0
        stall_seconds = STALL_SECONDS
        try:
            while True:
                async with self.waiting(stall_seconds if received else first_token_seconds):
                    line = await anext(lines, None)
                if line is None:
                    return
                if (chunk := read_line(line)) is None:
                    continue
                began = began or time.monotonic()
                if received and "tools" in body:
                    # Ollama is silent while the model writes a tool call, so a slow model gets longer.
                    stall_seconds = max(STALL_SECONDS, (time.monotonic() - began) / received * LONGEST_CALL_TOKENS)
                received += 1
                yield chunk
        finally:
            await lines.aclose()
            await response.aclose()

    async def _lines(self, response: httpx.Response) -> AsyncGenerator[bytes]:
        # Not `aiter_lines`, which also splits on characters that JSON strings may hold.
        rest = b""
        try:
            async for data in response.aiter_bytes():
                *lines, rest = (rest + data).split(b"\n")
                for line in lines:
                    if line.strip():
                        yield line
                if len(rest) > LONGEST_LINE:
                    raise self._garbage(rest)
        except httpx.ReadError, httpx.RemoteProtocolError:
            # If the server lives on, this is a stream that just ended, and worth another try.
            if not await self._answers():
                raise
        else:
            if rest.strip():
                yield rest

    async def _send(
        self, path: str, content: bytes | None, model: str, headers: dict[str, str] | None = None
    ) -> httpx.Response:
        request = self._client.build_request(
            "POST" if content else "GET", self.url + path, content=content, headers=headers
        )
        pauses = iter(BUSY_PAUSES)
        while not (response := await self._client.send(request, stream=True)).is_success:
            try:
                text = (await response.aread()).decode(errors="replace")
            finally:
                await response.aclose()
            if response.status_code not in (429, 503) or (pause := next(pauses, None)) is None:
                with suppress(ValueError, RecursionError):
                    text = _error_text(json.loads(text))
                raise self.refusal(response.status_code, text, model)
            await asyncio.sleep(pause)
        return response

    def decode[T](self, shape: type[T], data: bytes, model: str = "") -> T:
        try:
            value = json.loads(data.decode(errors="replace"))
            if b"\\ud" in data or b"\\uD" in data:
                value = json.loads(_encode(value))
            if isinstance(value, dict) and value.get("error"):
                raise self.refusal(200, _error_text(value), model)
            return msgspec.convert(value, shape)
        except ValueError, RecursionError, msgspec.ValidationError:
            raise self._garbage(data) from None

    def refusal(self, status: int, text: str, model: str) -> BackendError:
        return refusal(status, self._without_key(text), model, self.url)

    def _garbage(self, data: bytes) -> BackendError:
        start = one_line(self._without_key(data[:10_000].decode(errors="replace")), 80)
        return BackendError(
            f"The server at {self.url} sent something that is not a reply ({start}). "
            "Try again; if it goes on, check backend.url and backend.kind in config.yaml."
        )

    def _without_key(self, text: str) -> str:
        keys = self._authorization.partition(" ")[2], self._address.login.partition(":")[2]
        for key in filter(None, keys):
            text = text.replace(key, "[key]")
        return text

    @asynccontextmanager
    async def waiting(self, seconds: float | None) -> AsyncIterator[None]:
        """Wait up to `seconds` for a server at work, but give up early on one that has frozen."""
        with self._translated():
            async with asyncio.timeout(seconds) as limit:
                watch = asyncio.create_task(self._expire_when_frozen(limit))
                try:
                    yield
                finally:
                    watch.cancel()

    async def _expire_when_frozen(self, limit: asyncio.Timeout) -> None:
        while self._health_path:
            await asyncio.sleep(PROBE_EVERY_SECONDS)
            if not await self._answers() and not limit.expired():
                limit.reschedule(0)
                return

    async def _answers(self) -> bool:
        try:
            await self._client.get(self.url + (self._health_path or "/"), timeout=ANSWER_SECONDS)
        except httpx.HTTPError:
            return False
        return True

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            raise ServerDown(f"The server at {self.url} has stalled. Try again, or restart it.") from None
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, ConnectionError) as error:
            cause = f" ({error})" if "SSL" in str(error) or isinstance(error, httpx.ProxyError) else ""
            raise ServerDown(f"Cannot connect to {self.url}{cause}. {self._fix_when_down}") from None
        except httpx.HTTPError:
            raise ServerDown(f"The connection to {self.url} broke off. {self._fix_when_down}") from None


def _encode(value: object) -> bytes:
    """Lone surrogates, which UTF-8 cannot carry, become question marks."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str).encode(errors="replace")


def _model_of(body: dict[str, Any] | None) -> str:
    return str(body.get("model", "")) if body else ""


def _error_text(value: object) -> str:
    if not isinstance(value, dict):
        return str(value)
    if inner := value.get("error") or value.get("detail"):
        return _error_text(inner)
    return str(value.get("message") or value)
