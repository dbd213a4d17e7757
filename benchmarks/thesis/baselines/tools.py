"""The tools that both baselines get, as a competent user of either library would write them."""

from collections.abc import Callable
from typing import Any

import feedparser
import httpx
import trafilatura

from benchmarks.thesis.world.content import BASE_URL, World
from benchmarks.thesis.world.index import Index, best

PAGE_CHARACTERS = 6000  # About a third of the window.
STATISTICS = (
    "name size type armor_class hit_points speed strength dexterity constitution intelligence wisdom charisma "
    "damage_resistances damage_immunities senses languages challenge_rating"
)


def _get(url: str, **parameters: str) -> httpx.Response:
    if not url.startswith(BASE_URL + "/"):
        raise ValueError("that address cannot be reached; use one from the user or from web_search")
    return httpx.get(url, params=parameters or None, trust_env=False).raise_for_status()


def web_search(query: str) -> str:
    """Search the web. Returns titles, URLs and snippets; read a result with web_fetch.

    Args:
        query: What to search for.
    """
    results = _get(f"{BASE_URL}/search", q=query, format="json").json()["results"][:5]
    return "\n\n".join(f"{hit['title']}\n{hit['url']}\n{hit['content']}" for hit in results) or "No results."


def web_fetch(url: str, page: int = 1) -> str:
    """Read the main text of a web page.

    Args:
        url: The address of the page.
        page: Which part of a long page to read, from 1.
    """
    body = _get(url).text
    text = trafilatura.extract(body) or body
    parts = [text[start : start + PAGE_CHARACTERS] for start in range(0, len(text), PAGE_CHARACTERS)]
    page = min(max(page or 1, 1), len(parts))
    return parts[page - 1] + (f"\n[Part {page} of {len(parts)}]" if len(parts) > 1 else "")


def read_rss_feed(url: str) -> str:
    """List the items of an RSS or Atom feed.

    Args:
        url: The address of the feed.
    """
    entries = feedparser.parse(_get(url).content).entries[:30]
    lines = [f"- {entry.title}: {entry.get('summary', '')[:200]} ({entry.link})" for entry in entries]
    return "\n".join(lines) or "That is not a feed. Use web_fetch for pages."


def dnd5eapi(name: str) -> str:
    """Get the stat block of a D&D monster.

    Args:
        name: The monster's name.
    """
    matches = _get(f"{BASE_URL}/api/2014/monsters", name=name.replace("-", " ").strip()).json()["results"]
    if not matches:
        return "No monster has that name."
    monster: dict[str, Any] = _get(BASE_URL + min(matches, key=lambda match: len(match["name"]))["url"]).json()
    lines = [f"{key.replace('_', ' ')}: {monster[key]}" for key in STATISTICS.split()]
    return "\n".join(lines + [f"{action['name']}: {action['desc']}" for action in monster["actions"]])


def toolkit(world: World) -> dict[str, Callable[..., str]]:
    passages = [f"[{title}] {paragraph}" for title, paragraphs in world.books.items() for paragraph in paragraphs]
    index = Index(passages)

    def local_document_search(query: str) -> str:
        """Search the user's library of books. Returns the best passages.

        Args:
            query: What to search for.
        """
        return "\n\n".join(passages[place] for place in best(index.scores(query), 5)) or "No passages."

    return {tool.__name__: tool for tool in (web_search, web_fetch, read_rss_feed, dnd5eapi, local_document_search)}
