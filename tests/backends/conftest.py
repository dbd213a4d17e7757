import socket

import pytest

from lessy_tui.backends import connection
from lessy_tui.backends.connect import connected
from lessy_tui.settings.config import BackendConfig


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(connection, "BUSY_PAUSES", (0, 0))


@pytest.fixture
async def server(ollama):
    async with connected(BackendConfig(url=ollama.url)) as server:
        yield server


@pytest.fixture
def dead_url():
    """Bound, so that nothing else takes the port, but not listening."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"
