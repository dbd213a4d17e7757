"""RSS, RDF, Atom and JSON feeds, as one line an item."""

import html
import io
import json
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from lessy_tui.documents.html_text import absolute, plain
from lessy_tui.links import without_tracking
from lessy_tui.retrieval.passages import GAP, rank, select
from lessy_tui.text import counted, one_line

_ROOT = re.compile(r"<(?![?!])([\w:]+)")
_SUMMARIES = 3600  # Characters for all summaries together, so that a longer feed has shorter ones.
_SHORTEST_SUMMARY, _LONGEST_SUMMARY = 120, 600
_LONGEST_CONTENT = 20_000
_ITEMS_IN_FULL = 3


@dataclass(frozen=True)
class Item:
    title: str
    link: str
    day: str
    markup: str
    id: str = ""  # The publisher's, which stays when the item is edited.


@dataclass(frozen=True)
class Feed:
    title: str
    site: str
    items: list[Item]


def is_xml_feed(text: str) -> bool:
    root = _ROOT.search(re.sub(r"<!--.*?-->", "", text[:4000], flags=re.DOTALL))
    return bool(root and root[1].lower().rpartition(":")[2] in ("rss", "feed", "rdf"))


def is_json_feed(data: Any) -> bool:
    return isinstance(data, dict) and "jsonfeed.org" in str(data.get("version")) and isinstance(data.get("items"), list)


def feed_in(body: bytes, charset: str | None) -> Feed | None:
    """None if it is something else."""
    try:
        data = json.loads(body)
    except ValueError, RecursionError:
        parsed = _parsed_xml(body, charset)
        return _as_feed(parsed) if parsed.get("version") else None
    return json_feed(data) if is_json_feed(data) else None


def xml_feed(body: bytes, charset: str | None) -> Feed:
    return _as_feed(_parsed_xml(body, charset))


def _parsed_xml(body: bytes, charset: str | None) -> Any:
    import feedparser

    headers = {"content-type": "application/xml" + (f"; charset={charset}" if charset else "")}
    # Given bytes and no stream, feedparser would first try them as the name of a file.
    return feedparser.parse(
        io.BytesIO(body), response_headers=headers, sanitize_html=False, resolve_relative_uris=False
    )


def _as_feed(parsed: Any) -> Feed:
    items = []
    for entry in parsed.entries:
        when = entry.get("published_parsed") or dict(entry).get("updated_parsed")
        texts = [entry.get("summary", ""), *(content.get("value", "") for content in entry.get("content", []))]
        enclosure = next((link.get("href", "") for link in entry.get("links", [])), "")
        day = f"{when[0]:04}-{when[1]:02}-{when[2]:02}" if when else ""
        markup = next(filter(None, texts), "")
        items.append(Item(_title(entry), entry.get("link") or enclosure, day, markup, entry.get("id", "")))
    return Feed(_title(parsed.feed), parsed.feed.get("link", ""), items)


def _title(parsed: Any) -> str:
    title: str = parsed.get("title", "")
    # RSS does not say whether a title is HTML, and `Vec<T>` is more common in one than markup is.
    return plain(title) if "</" in title else html.unescape(title)


def json_feed(data: dict[str, Any]) -> Feed:
    def first(entry: dict[str, Any], *keys: str) -> str:
        return next((entry[key] for key in keys if entry.get(key) and isinstance(entry[key], str)), "")

    items = [
        Item(
            html.unescape(first(entry, "title")),
            first(entry, "url", "external_url"),
            first(entry, "date_published", "date_modified")[:10],
            html.escape(first(entry, "summary", "content_text")) or first(entry, "content_html"),
            str(entry.get("id") or ""),
        )
        for entry in data["items"]
        if isinstance(entry, dict)
    ]
    return Feed(html.unescape(first(data, "title")), first(data, "home_page_url"), items)


def feed_text(feed: Feed, url: str, wanted: str, limit: int | None) -> tuple[str, str]:
    """The title and the items. Those that bear on `wanted` keep more of their summary."""
    items = feed.items[:limit]
    summaries = [_summary(item) for item in items]
    matches = rank([f"{item.title} {summary}" for item, summary in zip(items, summaries, strict=True)], wanted)
    in_full = {index for index, _ in matches[:_ITEMS_IN_FULL]}
    room = min(_LONGEST_SUMMARY, max(_SHORTEST_SUMMARY, _SUMMARIES // max(1, len(items))))
    # A day that most items share is said once.
    days = Counter(item.day for item in items)
    usual_day = next((day for day, number in days.items() if number > len(items) / 3 and "" not in days), "")
    base = absolute(url, feed.site) or url
    lines = []
    for index, (item, summary) in enumerate(zip(items, summaries, strict=True)):
        if index in in_full:
            summary = " ".join(select(summary, wanted, _LONGEST_SUMMARY, len).text.replace(GAP, "…").split())
        elif len(summary) > room:
            summary = re.sub(r"\s+\S{0,20}$", "", summary[:room]) + "…"
        words = " — ".join(filter(None, (one_line(item.title, 300), summary)))
        link = without_tracking(absolute(base, item.link)) if item.link else ""
        day = f"({item.day})" if item.day and item.day != usual_day else ""
        lines.append(" ".join(filter(None, (f"{index + 1}.", words, day, link))))
    about = counted(len(feed.items), "item")
    if len(items) < len(feed.items):
        about = f"{len(items)} of {about}"
    if usual_day:
        about += f", of {usual_day} unless dated" if len(days) > 1 else f", of {usual_day}"
    return f"{one_line(feed.title, 120) or 'Feed'} ({about})", "\n".join(lines)


def _summary(item: Item) -> str:
    markup = item.markup[:_LONGEST_CONTENT].strip()
    only_a_link = markup.startswith("<a ") and markup.find("</a>") == len(markup) - 4
    summary = "" if only_a_link and item.title else plain(markup)
    return "" if summary == item.title.strip() else summary
