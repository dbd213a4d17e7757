"""Web addresses in text, and when two of them are the same."""

import ipaddress
import re
from collections.abc import Collection
from urllib.parse import unquote, urlsplit

_URL = re.compile(
    r"""(?:https?://(?:\[[0-9a-f:.]+\])?|(?<![\w./@-])www\.)"""
    r"""(?:[^\s<>"`\[\]{}|\\\x00-\x1f“”‘«»…，。；：！？、（）「」【】]|\[[\w-]*\](?!\())*""",
    re.IGNORECASE,
)
_LOCAL_SUFFIXES = (".local", ".localhost", ".lan", ".home", ".internal", ".arpa")
_CITATION = re.compile(r"\[\d+\]$")
_TRACKING = re.compile(r"utm_\w+=|(?:fbclid|gclid|msclkid|mc_cid|mc_eid)=")


def find_urls(text: str) -> list[str]:
    """Each address once, in order, without the punctuation and Markdown around it."""
    urls = (_trimmed(found[0]) for found in _URL.finditer(text))
    return list(dict.fromkeys(url for url in urls if url.partition("://" if "://" in url else ".")[2]))


def without_urls(text: str) -> str:
    return _URL.sub(" ", text)


def with_scheme(url: str) -> str:
    """`example.org/a` as `https://example.org/a`."""
    url = url.strip().strip("<>")
    return (
        url if re.match(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", url, re.IGNORECASE) else f"https://{url.lstrip('/')}"
    )


def url_key(url: str) -> str:
    """Equal for addresses that differ only in http or https, `www.`, escapes, a last slash or a fragment.

    The query is kept whole, since anything added to it would reach the server.
    """
    try:
        parts = urlsplit(with_scheme(url))
        port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    except ValueError:
        return url
    if parts.scheme not in ("http", "https"):
        return url
    login = parts.netloc.rpartition("@")[0]
    host = (parts.hostname or "").removeprefix("www.")
    query = f"?{unquote(parts.query)}" if parts.query else ""
    return f"{login}{'@' if login else ''}{host}{port}{unquote(parts.path).removesuffix('/')}{query}"


def without_tracking(url: str) -> str:
    """Drop the parameters that only tell a site where its visitor came from."""
    address, _, query = url.partition("?")
    query, mark, fragment = query.partition("#")
    kept = "&".join(pair for pair in query.split("&") if not _TRACKING.match(pair))
    return f"{address}{'?' if kept else ''}{kept}{mark}{fragment}"


def _trimmed(url: str) -> str:
    depth = 0
    for bracket in re.finditer(r"[()]", url):
        depth += 1 if bracket[0] == "(" else -1
        if depth < 0:
            url = url[: bracket.start()]
            break
    return _CITATION.sub("", url.rstrip(".,;:!?*'’~(")).rstrip(".,;")


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def is_private_source(source: str, allowed_hosts: Collection[str]) -> bool:
    """A file, or an address that is plainly local. Other names meet the download guard when they resolve."""
    if not is_url(source):
        return True
    host = ""
    try:
        host = urlsplit(source).hostname or ""
        local = not ipaddress.ip_address(host).is_global
    except ValueError:
        local = "." not in host or host.endswith(_LOCAL_SUFFIXES)
    return local and host not in allowed_hosts
