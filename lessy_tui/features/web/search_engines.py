"""Asks SearXNG or an outside engine, and gives what either found in one form."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from lessy_tui.core.tool import ToolError
from lessy_tui.documents.download import Policy, StatusError, download
from lessy_tui.text import one_line

UNAVAILABLE = "Search is not available now."
_SECONDS = 25
_SEARXNG_REFUSALS = {
    403: "SearXNG refused to answer in JSON (403). Add `json` to `search.formats` in its settings.yml, and restart it.",
    429: "SearXNG's limiter refused the search (429). Set `server.limiter: false` in its settings.yml, "
    "or put this machine on the limiter's pass list.",
}


@dataclass(frozen=True)
class Hit:
    title: str
    url: str
    snippet: str


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    answers: list[str] = field(default_factory=list)


def _hits(results: list[Any], url: str, snippet: str) -> list[Hit]:
    return [
        Hit(str(result.get("title") or ""), str(result.get(url) or ""), str(result.get(snippet) or ""))
        for result in results
        if isinstance(result, dict)
    ]


async def searxng(base: str, query: str) -> Found:
    url = f"{base.rstrip('/').removesuffix('/search')}/search?{urlencode({'q': query, 'format': 'json'})}"
    check = "Check web.searxng_url in config.yaml."
    try:
        reply = json.loads((await download(url, Policy(allow_private=True, seconds=_SECONDS))).body)
        hits = _hits(reply["results"], "url", "content")
        failures = [": ".join(map(str, failure)) for failure in reply.get("unresponsive_engines") or []]
        answers = [each.get("answer") if isinstance(each, dict) else each for each in reply.get("answers") or []]
    except ToolError as error:
        known = _SEARXNG_REFUSALS.get(error.status) if isinstance(error, StatusError) else None
        raise ToolError(known or f"SearXNG did not answer. {str(error).rstrip('.')}. {check}", UNAVAILABLE) from error
    except (ValueError, KeyError, TypeError) as error:
        raise ToolError(f"The search server's reply is not SearXNG's JSON. {check}", UNAVAILABLE) from error
    if failures and not hits and not answers:
        raise ToolError(
            f"SearXNG found nothing, and its engines failed ({one_line('; '.join(failures), 300)}). "
            "Check its network, wait out a rate limit, or enable other engines in its settings.yml.",
            UNAVAILABLE,
        )
    return Found(hits, [str(answer) for answer in answers if answer])


async def outside_engines(query: str) -> Found:
    try:
        return await asyncio.wait_for(asyncio.to_thread(_ddgs, query), _SECONDS)
    except TimeoutError as error:
        raise ToolError(f"The search took longer than the limit of {_SECONDS} s.", UNAVAILABLE) from error


class _Watched:
    """An engine's HTTP client. ddgs takes any status but 200 for a search that found nothing."""

    def __init__(self, client: Any, engine: str, refusals: dict[str, int]) -> None:
        self._client, self._engine, self._refusals = client, engine, refusals

    def __getattr__(self, name: str) -> Any:
        return getattr(self._client, name)

    def request(self, *args: Any, **kwargs: Any) -> Any:
        response = self._client.request(*args, **kwargs)
        if response.status_code not in (200, 404):
            self._refusals[self._engine] = response.status_code
        return response


def _ddgs(query: str) -> Found:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    search, refusals = DDGS(), dict[str, int]()
    # The search uses these same instances. Should a later ddgs keep them elsewhere, only the watch is lost.
    with suppress(AttributeError, TypeError):
        for engine in search._get_engines("text", "auto"):
            engine.http_client = _Watched(engine.http_client, engine.name, refusals)  # type: ignore[assignment]
    try:
        return Found(_hits(search.text(query, max_results=10), "href", "body"))
    except DDGSException as error:
        if refusals:
            statuses = ", ".join(f"{name}: HTTP {status}" for name, status in sorted(refusals.items()))
            cause = f"refused the search ({statuses}), most likely as a rate limit. Wait a minute"
        elif not str(error).startswith("No results"):
            cause = f"did not answer ({one_line(str(error))}). Check the network and try again"
        else:
            return Found([])
        raise ToolError(
            f"The search engines {cause}, or set web.searxng_url in config.yaml to a SearXNG of your own.", UNAVAILABLE
        ) from error
