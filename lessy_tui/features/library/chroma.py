"""Opens Chroma, in a folder or on a server, and turns its failures into messages."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import httpx

from lessy_tui.errors import LessyError
from lessy_tui.text import one_line

if TYPE_CHECKING:
    from chromadb.api.client import Client

_ANSWER_SECONDS = 10
_WORK_SECONDS = 120


class ChromaFailed(LessyError):
    pass


def shown(place: Path | str) -> str:
    """With no password in it."""
    if isinstance(place, Path):
        return str(place)
    parts = urlsplit(_with_scheme(place))
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/")


def _with_scheme(url: str) -> str:
    return url if "://" in url else f"http://{url}"


@contextmanager
def explained(place: Path | str) -> Iterator[None]:
    """Around calls to Chroma only: its client raises plain `Exception` and `ValueError` too."""
    try:
        yield
    except BaseException as error:
        is_panic = type(error).__name__ == "PanicException"  # From its Rust half. The class cannot be imported.
        if isinstance(error, LessyError) or not (is_panic or isinstance(error, Exception)):
            raise
        cause = one_line(str(error).replace(str(place), shown(place))) or type(error).__name__
        advice = (
            "" if isinstance(place, Path) else " Check that the server runs, as with `chroma run`, at that address."
        )
        raise ChromaFailed(f"Chroma at {shown(place)} failed: {cause.rstrip('.')}.{advice}") from error


def open_client(place: Path | str) -> Client:
    # Chroma would otherwise obey a `.env` file in the folder that Lessy happens to start in.
    options: dict[str, Any] = {"anonymized_telemetry": False, "_env_file": None}
    client: Any
    with explained(place):
        import chromadb
        from chromadb.api.shared_system_client import SharedSystemClient
        from chromadb.config import Settings

        if isinstance(place, Path):
            try:
                client = chromadb.PersistentClient(place, Settings(**options))
            except BaseException:
                SharedSystemClient._identifier_to_system.pop(str(place), None)  # Or no later try could succeed.
                raise
        else:
            url = _with_scheme(place).rstrip("/")
            # Its client has no timeout, and talks to the server before one can be set.
            trust = ssl.create_default_context() if url.startswith("https") else False
            httpx.get(f"{url}/api/v2/heartbeat", timeout=_ANSWER_SECONDS, verify=trust).raise_for_status()
            client = chromadb.HttpClient(f"{url}/api/v2", settings=Settings(**options))
            client._server._session.timeout = _WORK_SECONDS
    opened: Client = client
    return opened
