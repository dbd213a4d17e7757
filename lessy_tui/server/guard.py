"""Who may call. Any web page can send requests to loopback, and any user of this machine can."""

import hmac
import re
from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from lessy_tui.server.refusal import Refusal

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
LARGEST_REQUEST = 20_000_000  # Bytes.


class Guard:
    def __init__(self, app: ASGIApp, key: str, host_names: Collection[str] = ()) -> None:
        self._app = app
        self._key = key.encode()
        self._host_names = {*LOOPBACK_NAMES, *(name.lower() for name in host_names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope))
        await (refusal.response() if refusal else self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> Refusal | None:
        host = headers.get("host", "").lower()
        if re.sub(r":\d+$", "", host) not in self._host_names:  # Any port, since a tunnel may have another.
            return Refusal(403, "foreign_host", "The Host header does not name this machine. See --host-name.")
        if headers.get("origin", f"http://{host}").lower() != f"http://{host}":
            return Refusal(403, "foreign_origin", "Web pages may not call Lessy. Call it from a program or a server.")
        scheme, _, key = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(key.strip().encode("latin-1"), self._key):
            message = "The API key is missing or wrong. It is LESSY_API_KEY, or the one that `lessy serve` printed."
            return Refusal(401, "invalid_api_key", message)
        return None


async def limited_body(request: Request) -> bytes:
    too_large = Refusal(413, "request_too_large", f"The request is over the limit of {LARGEST_REQUEST:,} bytes.")
    if int(request.headers.get("content-length", 0)) > LARGEST_REQUEST:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_REQUEST:
            raise too_large
    return bytes(body)
