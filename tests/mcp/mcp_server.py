"""A real MCP server: over stdio, or over HTTP if given `http`."""

import os
import socket
import sys

import uvicorn
from mcp.server import MCPServer
from pydantic import BaseModel

server = MCPServer("shapes")


class Box(BaseModel):
    width: int
    height: int


@server.tool()
def area(box: Box) -> int:
    """The area of a box."""
    return box.width * box.height


@server.tool()
def pid() -> int:
    return os.getpid()


@server.tool()
def crash() -> None:
    print(f"out of fuel, with {os.environ['TOKEN']}", file=sys.stderr, flush=True)
    os._exit(1)


if "http" in sys.argv or "sse" in sys.argv:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    app = server.sse_app(sse_path="/mcp") if "sse" in sys.argv else server.streamable_http_app()
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
else:
    server.run()
