"""Follows pages that redirect with `<meta http-equiv="refresh">`, under the guards of any other redirect."""

import time
from dataclasses import replace
from urllib.parse import urldefrag

from w3lib.html import get_meta_refresh

from lessy_tui.core.tool import ToolError
from lessy_tui.documents.download import MAX_REDIRECTS, Download, Policy, download, web_address
from lessy_tui.links import is_url
from lessy_tui.text import one_line

_HEAD_BYTES = 30_000
_STUB_BYTES = 3000
_LONGEST_WAIT = 10  # Seconds. A page with text that waits longer means to be read, and then to reload or log out.


async def download_page(url: str, policy: Policy) -> Download:
    deadline = time.monotonic() + policy.seconds
    fetched = await download(url, policy)
    if policy.allow_private:  # That leave is for the host that was asked for, and no other.
        policy = replace(policy, allow_hosts=[*policy.allow_hosts, web_address(url).host], allow_private=False)
    for _ in range(MAX_REDIRECTS):
        if not (target := _target(fetched)):
            return fetched
        fetched = await download(target, replace(policy, seconds=round(max(deadline - time.monotonic(), 0.1), 1)))
    raise ToolError(f"{one_line(fetched.url)} redirects more than {MAX_REDIRECTS} times.", "The page is not available.")


def _target(fetched: Download) -> str:
    if fetched.media_type not in ("text/html", "application/xhtml+xml", ""):
        return ""
    wait, target = get_meta_refresh(fetched.body[:_HEAD_BYTES].decode(errors="replace"), fetched.url)
    if wait is None or not target or (wait > _LONGEST_WAIT and len(fetched.body) > _STUB_BYTES):
        return ""
    is_reload = urldefrag(target).url == urldefrag(fetched.url).url
    return "" if is_reload or not is_url(target) else target
