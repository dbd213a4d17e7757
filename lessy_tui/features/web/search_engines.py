"""Asks SearXNG or an outside engine, and gives what either found in one form."""

import asyncio
import json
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


def _ddgs(query: str) -> Found:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    try:
        return Found(_hits(DDGS().text(query, max_results=10), "href", "body"))
    except DDGSException as error:
        if str(error).startswith("No results"):
            return Found([])
        raise ToolError(
            f"The search engines did not answer ({one_line(str(error))}). "
            "Check the network and try again, or set web.searxng_url in config.yaml to a SearXNG of your own.",
            UNAVAILABLE,
        ) from error
