"""Serves each page at its own address, behind a BM25 search that answers as SearXNG does."""

import html
import json
import math
import re
import threading
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

RESULTS = 10
SNIPPET = 200


def tokens(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


class Site(ThreadingHTTPServer):
    """Its search shares no code with Lessy's ranker."""

    def __init__(self, pages: dict[str, str]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.titles = pages, list(pages)
        self.removed: set[str] = set()
        self.requests: list[str] = []
        self._postings: dict[str, dict[str, int]] = defaultdict(dict)
        self._lengths = {}
        for title, text in pages.items():
            found = tokens(f"{title} {text}")
            self._lengths[title] = len(found)
            for word, count in Counter(found).items():
                self._postings[word][title] = count
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def address(self, title: str) -> str:
        return f"{self.url}/p/{self.titles.index(title)}"

    def search(self, query: str) -> list[str]:
        mean = sum(self._lengths.values()) / len(self._lengths)
        scores: dict[str, float] = defaultdict(float)
        for word in sorted(set(tokens(query))):
            holders = self._postings.get(word, {})
            weight = math.log(1 + (len(self.pages) - len(holders) + 0.5) / (len(holders) + 0.5))
            for title, count in holders.items():
                scores[title] += weight * count * 2.2 / (count + 1.2 * (0.25 + 0.75 * self._lengths[title] / mean))
        return sorted(scores.keys() - self.removed, key=lambda title: (-scores[title], title))[:RESULTS]

    def hits(self, query: str) -> list[dict[str, str]]:
        return [
            {"title": title, "url": self.address(title), "content": self.pages[title][:SNIPPET]}
            for title in self.search(query)
        ]

    def title_at(self, path: str) -> str | None:
        number = path.rpartition("/p/")[2]
        title = self.titles[int(number)] if number.isdecimal() and int(number) < len(self.titles) else None
        return None if title in self.removed else title


class Handler(BaseHTTPRequestHandler):
    server: Site

    def do_GET(self) -> None:
        self.server.requests.append(self.path)
        address = urlsplit(self.path)
        if address.path == "/search":
            query = parse_qs(address.query).get("q", [""])[0]
            self._reply(json.dumps({"results": self.server.hits(query)}), "application/json")
        elif title := self.server.title_at(address.path):
            body = "".join(f"<p>{html.escape(line)}</p>" for line in self.server.pages[title].splitlines() if line)
            name = html.escape(title)
            self._reply(f"<html><title>{name}</title><body><article><h1>{name}</h1>{body}</article></body></html>")
        else:
            self.send_error(404)

    def _reply(self, text: str, kind: str = "text/html") -> None:
        self.send_response(200)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
