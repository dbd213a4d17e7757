"""Turns a download into text: a page, a feed, JSON or a document."""

import json
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

from w3lib.encoding import html_to_unicode

from lessy_tui.documents import feed_text, html_text, kinds
from lessy_tui.documents.document import Reading
from lessy_tui.documents.download import Download
from lessy_tui.documents.file_text import PACKED
from lessy_tui.documents.json_text import json_text
from lessy_tui.documents.read import read
from lessy_tui.errors import LessyError
from lessy_tui.text import decode, with_newlines

_MEDIA = re.compile(r"(?:image|audio|video|font)/(?!svg)")
MAX_TAGS = 1_000_000  # Each costs hundreds of bytes once parsed.


@dataclass(frozen=True)
class Page:
    url: str
    title: str
    text: str
    is_feed: bool = False
    feed_links: list[str] = field(default_factory=list)


def to_page(fetched: Download, wanted: str, limit: int | None = None, reading: Reading | None = None) -> Page:
    """Goes by the content where it can, since servers often give the wrong type."""
    url = fetched.url
    name = unquote(urlsplit(url).path.rstrip("/").rpartition("/")[2]) or urlsplit(url).netloc
    is_document = name.lower().endswith((*kinds.MAIL, ".ipynb")) and "html" not in fetched.media_type
    if is_document or fetched.body.startswith(PACKED):
        document = read(fetched.body, name, reading or Reading())
        return Page(url, document.title, document.markdown())
    text = "\0" if _MEDIA.match(fetched.media_type) else _decoded(fetched)
    if "\0" in text[:2000]:
        raise LessyError(f"It is not text, but {fetched.media_type or 'binary data'}.")
    if text.count("<") > MAX_TAGS:
        raise LessyError(f"It is over the limit of {MAX_TAGS:,} tags.")

    def as_feed(feed: feed_text.Feed) -> Page:
        return Page(url, *feed_text.feed_text(feed, url, wanted, limit), is_feed=True)

    if feed_text.is_xml_feed(text):
        return as_feed(feed_text.xml_feed(fetched.body, fetched.charset))
    if (data := _json_in(text)) is not None:
        return as_feed(feed_text.json_feed(data)) if feed_text.is_json_feed(data) else Page(url, name, json_text(data))
    if "html" in fetched.media_type or kinds.starts_as_html(text):
        page = html_text.page_text(text, url, wanted)
        empty = "This page has no text. It may need JavaScript, which is not run."
        return Page(url, page.title or name, page.text or empty, feed_links=page.feed_links)
    return Page(url, name, with_newlines(text).strip("\n") or "This page is empty.")


def _decoded(fetched: Download) -> str:
    if not fetched.charset and not re.search("html|xml", fetched.media_type) and fetched.body.lstrip()[:1] != b"<":
        return decode(fetched.body, f"It is not text, but {fetched.media_type or 'binary data'}.")
    header = f"text/html; charset={fetched.charset}" if fetched.charset else None
    return html_to_unicode(header, fetched.body, url=fetched.url)[1]


def _json_in(text: str) -> Any:
    try:
        return json.loads(text) if text.lstrip()[:1] in ("{", "[") else None
    except ValueError:
        return None
