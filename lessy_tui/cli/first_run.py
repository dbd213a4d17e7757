"""Finds a server and a model before the app opens."""

from collections.abc import Iterator
from contextlib import contextmanager

from lessy_tui.config import Config


@contextmanager
def ready_server(config: Config, *, yes: bool, chat: bool = True) -> Iterator[Config]:
    yield config
