"""Serves the world on loopback: a SearXNG-style search, pages, RSS feeds and a dnd5eapi-style service."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from benchmarks.thesis.world.content import BASE_URL, HOST, PORT, Page, World
from benchmarks.thesis.world.filler import HEADINGS

MENU = "".join(f'<li><a href="/{item.lower()}">{item}</a></li>' for item in ("Home", "Topics", "Shop", "About", "Help"))
PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title>
<style>body {{ font-family: serif; max-width: 42em }} .banner {{ position: fixed; bottom: 0 }}</style>
<script>window.queue = window.queue || []; queue.push({{event: "view", at: Date.now()}});</script></head>
<body><header><nav><ul>{menu}</ul></nav></header>
<div class="cookie banner">We use cookies to remember your settings. <button>Accept all</button></div>
<main><article><h1>{title}</h1>
{body}
</article></main>
<aside class="sidebar"><h3>Newsletter</h3><p>Get our best stories every Friday.</p><ul>{menu}</ul></aside>
<footer><p>All rights reserved. <a href="/privacy">Privacy</a> <a href="/terms">Terms</a></p></footer></body></html>"""
MONSTERS = "/api/2014/monsters"


def page_html(page: Page) -> str:
    headings = HEADINGS.split("|")
    blocks = []
    for place, paragraph in enumerate(page.paragraphs):
        if place % 6 == 3:
            blocks.append(f"<h2>{headings[place // 6 % len(headings)]}</h2>")
        blocks.append(f"<p>{escape(paragraph)}</p>")
    return PAGE.format(title=escape(page.title), menu=MENU, body="\n".join(blocks))


def feed_xml(items: list[Page]) -> str:
    entries = "".join(
        f"<item><title>{escape(item.title)}</title><link>{BASE_URL}{item.path}</link>"
        f"<description>{escape(item.paragraphs[0].removeprefix(item.title + '. '))}</description></item>\n"
        for item in items
    )
    channel = f"<title>Regional news</title><link>{BASE_URL}/</link><description>The latest</description>"
    return f'<?xml version="1.0" encoding="utf-8"?>\n<rss version="2.0"><channel>{channel}\n{entries}</channel></rss>'


def _api(world: World, path: str, query: dict[str, str]) -> Any:
    if path == "/search":
        results = [
            {"url": BASE_URL + page.path, "title": page.title, "content": page.snippet, "score": 1 / rank}
            for rank, page in enumerate(world.search(query.get("q", "")), 1)
        ]
        return {"query": query.get("q", ""), "results": results, "answers": [], "unresponsive_engines": []}
    if path == "/api/2014":
        return {"monsters": MONSTERS}
    if path == MONSTERS:
        results = [
            {key: monster[key] for key in ("index", "name", "url")}
            for _, monster in sorted(world.monsters.items())
            if query.get("name", "").lower() in monster["name"].lower()
        ]
        return {"count": len(results), "results": results}
    if path.startswith("/api/2014/") and path.count("/") == 3:
        return {"count": 0, "results": []}
    return world.monsters.get(path.removeprefix(MONSTERS + "/"))


def respond(world: World, target: str, form: str = "") -> tuple[int, str, str]:
    """The status, media type and body for a request."""
    parts = urlsplit(target)
    path = parts.path.rstrip("/")
    if path in world.pages:
        return 200, "text/html", page_html(world.pages[path])
    if path in world.feeds:
        return 200, "application/rss+xml", feed_xml(world.feeds[path])
    if (data := _api(world, path, dict(parse_qsl(parts.query or form)))) is not None:
        return 200, "application/json", json.dumps(data)
    return 404, "text/plain", "Not Found"


@contextmanager
def serving(world: World) -> Iterator[None]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            status, media_type, text = respond(world, self.path, form)
            body = text.encode()
            self.send_response(status)
            self.send_header("Content-Type", f"{media_type}; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, format: str, *args: Any) -> None:
            pass

    world.search("")  # Builds the index before any clock starts.
    with ThreadingHTTPServer((HOST, PORT), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
