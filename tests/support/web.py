import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lessy_tui.core.module import Module
from lessy_tui.core.tool import ToolContext
from lessy_tui.settings.config import Config


class Site(ThreadingHTTPServer):
    """A route is a body, or a function of the request. Routes are tried with the query and then without."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.routes, self.requests = {}, []

    def add(self, path, body=b"", kind="text/html", status=200, **headers):
        self.routes[path] = lambda request: request.reply(body, kind, status, **headers)
        return self.url + path

    def handle_error(self, request, client_address):
        pass


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append(self)
        route = self.server.routes.get(self.path) or self.server.routes.get(self.path.partition("?")[0])
        with suppress(ConnectionError):
            route(self) if route else self.reply("Not Found", "text/plain", 404)

    do_POST = do_GET

    def reply(self, body, kind="application/json", status=200, **headers):
        self.send_response(status)
        for name, value in {"content_type": kind, **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body.encode() if isinstance(body, str) else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site():
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def dead_url():
    """A port of our own where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def lookups(monkeypatch):
    """Every name resolves to loopback, so no test reaches a name server or another machine."""
    names, resolve = [], socket.getaddrinfo

    def to_loopback(host, *arguments, **options):
        names.append(host.decode() if isinstance(host, bytes) else host)
        return resolve("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", to_loopback)
    return names


@pytest.fixture
def context():
    def make(*, known=True, request="", module=None, **settings):
        config = Config.model_validate({"web": {"allow_hosts": ["127.0.0.1"]}} | settings)
        return ToolContext(config, Module(name="Test", **module or {}), lambda url: known, request)

    return make
