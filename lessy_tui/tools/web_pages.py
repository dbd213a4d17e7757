"""Reads an address for a model: asks where it came from, downloads it, and turns what came into text."""

import asyncio
import json
import re
import threading
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

from w3lib.encoding import html_to_unicode

from lessy_tui.errors import LessyError
from lessy_tui.harness.events import Source
from lessy_tui.harness.links import with_scheme
from lessy_tui.harness.tool import Approval, ToolContext, ToolError, ToolOutput
from lessy_tui.library.document import PAGE_TURN, Reading
from lessy_tui.library.read import read
from lessy_tui.text import one_line, printable, with_newlines
from lessy_tui.tools import feed_text, html_text
from lessy_tui.tools.download import Download, Policy, download, web_address
from lessy_tui.tools.file_text import PACKED
from lessy_tui.tools.json_text import json_text

_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body)\b", re.IGNORECASE)
_MEDIA = re.compile(r"(?:image|audio|video|font)/(?!svg)")
_LONGEST_SHOWN_URL = 140
MAX_TAGS = 1_000_000  # Each costs hundreds of bytes once parsed.
READING_SECONDS = 120  # A scanned PDF takes seconds a page.


@dataclass(frozen=True)
class Page:
    url: str
    title: str
    text: str
    is_feed: bool = False
    feed_links: list[str] = field(default_factory=list)

    def output(self) -> ToolOutput:
        title = one_line(self.title, 150)
        heading = f"{title} <{self.url}>" if len(self.url) <= _LONGEST_SHOWN_URL else title
        return ToolOutput(f"{heading}\n{printable(self.text)}", sources=[Source(title, self.url)])


async def approved_url(ctx: ToolContext, url: str) -> str:
    """Comes before any lookup, since the name of a host can itself carry a message out."""
    url = with_scheme(url)
    address = web_address(url)
    if ctx.module.allow_composed_urls or ctx.url_is_known(url):
        return url
    detail = f"{address}\nThis address did not come from you, the module or a tool result."
    if not await ctx.approve(Approval("url", "Fetch an address that the model composed?", detail)):
        raise ToolError(
            f"{one_line(url)} was not fetched: the model composed this address, and it was not approved. "
            "Put it in your message, or set allow_composed_urls in the module.",
            "Only addresses from the user or from tool results can be fetched.",
        )
    return url


async def read_page(ctx: ToolContext, url: str, wanted: str, limit: int | None = None) -> Page:
    fetched = await download(url, Policy(ctx.config.web.allow_hosts, ctx.allow_private))
    abandoned = threading.Event()

    def stop_if_abandoned(done: int, total: int) -> None:
        if abandoned.is_set():
            raise LessyError("It was stopped.")

    try:
        async with asyncio.timeout(READING_SECONDS):
            return await asyncio.to_thread(to_page, fetched, wanted, limit, Reading(on_page=stop_if_abandoned))
    except TimeoutError as error:
        message = f"Reading {one_line(fetched.url)} took over {READING_SECONDS} s. Add it to the library instead."
        raise ToolError(message, "The page is too large.") from error
    except (LessyError, RecursionError) as error:
        cause = "It is nested too deeply." if isinstance(error, RecursionError) else str(error)
        raise ToolError(f"{one_line(fetched.url)} could not be read. {cause}", "The page could not be read.") from error
    finally:
        abandoned.set()


def to_page(fetched: Download, wanted: str, limit: int | None = None, reading: Reading | None = None) -> Page:
    """Goes by the content where it can, since servers often give the wrong type."""
    url = fetched.url
    name = unquote(urlsplit(url).path.rstrip("/").rpartition("/")[2]) or urlsplit(url).netloc
    if fetched.body.startswith(PACKED):
        document = read(fetched.body, name, reading or Reading())
        return Page(url, document.title, "\n\n".join(block.text for block in document.blocks).replace(PAGE_TURN, " "))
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
    if "html" in fetched.media_type or _HTML.match(text):
        title, body = html_text.page_text(text, url, wanted)
        empty = "This page has no text. It may need JavaScript, which is not run."
        return Page(url, title or name, body or empty, feed_links=html_text.feed_links(text[:200_000], url))
    return Page(url, name, with_newlines(text).strip("\n") or "This page is empty.")


def _decoded(fetched: Download) -> str:
    header = f"text/html; charset={fetched.charset}" if fetched.charset else None
    return html_to_unicode(header, fetched.body, url=fetched.url)[1]


def _json_in(text: str) -> Any:
    try:
        return json.loads(text) if text.lstrip()[:1] in ("{", "[") else None
    except ValueError:
        return None
