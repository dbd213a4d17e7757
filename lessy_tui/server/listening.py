"""Runs the routes on a loopback port until a signal comes."""

import asyncio
import errno
import socket
from collections.abc import Collection

import uvicorn

from lessy_tui.errors import LessyError
from lessy_tui.server.app import make_app
from lessy_tui.server.service import Service


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        why = "Another program has it" if error.errno == errno.EADDRINUSE else error.strerror
        raise LessyError(f"Lessy cannot listen on port {port}. {why}. Choose another with --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each reply's last piece waits 40 ms.
    return listener


class Server(uvicorn.Server):
    def __init__(self, service: Service, key: str, host_names: Collection[str] = ()) -> None:
        self._service = service
        self._stopping = asyncio.Event()
        app = make_app(service, key, host_names, self._stopping)
        settings = uvicorn.Config(
            app, ws="none", lifespan="off", log_level="warning", proxy_headers=False, timeout_graceful_shutdown=5
        )
        super().__init__(settings)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._stopping.set()  # Running turns store what they have, and their callers are told.
        await super().shutdown(sockets)
        await self._service.close()
