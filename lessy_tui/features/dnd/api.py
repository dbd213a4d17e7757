"""Requests to the API, answered from disk where possible."""

import asyncio
import contextlib
import hashlib
import json
import re
import time
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

from lessy_tui.core.tool import ToolError
from lessy_tui.paths import cache_dir, private_dir
from lessy_tui.saving import replace_file

UNAVAILABLE = "The D&D reference is not available now."
_FRESH_SECONDS = 30 * 24 * 3600
_MISSING_SECONDS = 600
_AT_ONCE = 4


@dataclass(frozen=True)
class Listed:
    collection: str
    index: str
    name: str


class Srd:
    def __init__(self, url: str) -> None:
        url = url.rstrip("/").removesuffix("/api")
        self._base = url if re.search(r"/api/\d{4}$", url) else f"{url}/api/2014"
        self._turns = asyncio.Semaphore(_AT_ONCE)

    def address(self, entry: Listed) -> str:
        return f"{re.sub(r'//[^/]*@', '//', self._base)}/{entry.collection}/{quote(entry.index)}"

    async def listing(self, collection: str, filters: dict[str, str] | None = None) -> list[Listed]:
        """Empty for a collection that the server lacks."""
        reply = await self._get(f"{collection}?{urlencode(filters, safe=',')}" if filters else collection)
        return [
            Listed(collection, str(row["index"]), str(row["name"]))
            for row in reply.get("results") or []
            if isinstance(row, dict) and "index" in row and "name" in row
        ]

    async def entry(self, listed: Listed) -> dict[str, Any]:
        if not (found := await self._get(f"{listed.collection}/{quote(listed.index, safe='')}")):
            raise ToolError(f"The D&D API lists {listed.name}, but has no entry for it.", "There is no such entry.")
        return found

    async def _get(self, path: str) -> dict[str, Any]:
        url = f"{self._base}/{path}"
        file = cache_dir() / "dnd" / f"{hashlib.sha256(url.encode()).hexdigest()[:32]}.json"
        kept: dict[str, Any] | None = None
        with contextlib.suppress(OSError, ValueError, TypeError):
            kept = dict(json.loads(file.read_bytes()))
            if time.time() - file.stat().st_mtime < (_FRESH_SECONDS if kept else _MISSING_SECONDS):
                return kept
        try:
            async with self._turns:
                reply = await _request(url)
        except ToolError:
            if kept is None:
                raise
            return kept
        with contextlib.suppress(OSError):  # A cache that cannot be written only costs time.
            private_dir(file.parent)
            replace_file(file, json.dumps(reply).encode())
        return reply


async def _request(url: str) -> dict[str, Any]:
    from lessy_tui.documents.download import Policy, StatusError, download

    check = "Check the network, and dnd.url in config.yaml."
    try:
        return {**json.loads((await download(url, Policy(allow_private=True, seconds=15))).body)}
    except ToolError as error:
        if isinstance(error, StatusError) and error.status == 404:
            return {}
        raise ToolError(f"The D&D API did not answer. {str(error).rstrip('.')}. {check}", UNAVAILABLE) from error
    except (ValueError, TypeError) as error:
        raise ToolError(f"The D&D API's reply is not the JSON it should be. {check}", UNAVAILABLE) from error
