"""Downloads from addresses that strangers may have chosen: public hosts only, within limits of size and time."""

import asyncio
import ipaddress
import socket
import ssl
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import httpx

from lessy_tui.core.tool import ToolError
from lessy_tui.text import one_line

MAX_BYTES = 25_000_000
MAX_SECONDS = 30.0
MAX_REDIRECTS = 10
_CONNECT_SECONDS = 6.0
_HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; Lessy)",
    "Accept": "text/html,application/xml;q=0.9,*/*;q=0.8",
    "Accept-Encoding": "gzip",
    "Accept-Language": "en,*;q=0.5",
}
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_PROTOCOL_ASSIGNMENTS = ipaddress.ip_network("192.0.0.0/24")  # Older Pythons call most of it global.


@dataclass(frozen=True)
class Policy:
    allow_hosts: Sequence[str] = ()
    allow_private: bool = False  # For the host that was asked for, and not for one that it redirects to.
    max_bytes: int = MAX_BYTES
    seconds: float = MAX_SECONDS


@dataclass(frozen=True)
class Download:
    url: str  # After redirects, with no login in it.
    body: bytes
    media_type: str
    charset: str | None


class StatusError(ToolError):
    def __init__(self, url: httpx.URL, status: int) -> None:
        answer = f"{status} {httpx.codes.get_reason_phrase(status)}".strip()
        super().__init__(f"{_shown(url)} answered {answer}.", f"The page is not available ({answer}).")
        self.status = status


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv4Address):
        return ip.is_global and not ip.is_multicast and ip not in _PROTOCOL_ASSIGNMENTS
    if inner := ip.ipv4_mapped or ip.sixtofour or (ip in _NAT64 and ipaddress.IPv4Address(ip.packed[-4:])):
        return is_public(str(inner))
    return ip.is_global and ip in _GLOBAL_UNICAST


def web_address(url: str | httpx.URL) -> httpx.URL:
    """Raises ToolError for anything but a whole http(s) address. Sends nothing."""
    brief = "That is not an http or https address."
    try:
        address = httpx.URL(url)
        whole = address.scheme in ("http", "https") and address.host and (address.port or 0) < 65536
    except (httpx.InvalidURL, ValueError) as error:
        raise ToolError(f"This is not a web address: {one_line(str(error))}", brief) from error
    if not whole:
        raise ToolError(f"Only http and https addresses are fetched, and {_shown(address)} is not one.", brief)
    return address


async def download(url: str, policy: Policy) -> Download:
    address = web_address(url)
    allowed = {host.strip().lower() for host in policy.allow_hosts}
    if policy.allow_private:
        allowed.add(address.host)
    try:
        async with (
            asyncio.timeout(policy.seconds),
            httpx.AsyncClient(transport=_Guard(allowed), headers=_HEADERS, trust_env=False) as client,
        ):
            return await _follow(client, client.build_request("GET", address), policy.max_bytes)
    except TimeoutError as error:
        message = f"{_shown(address)} took longer than the limit of {policy.seconds:g} s."
        raise ToolError(message, "The site took too long to answer.") from error
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, zlib.error) as error:
        message = f"{_shown(address)} could not be read: {one_line(str(error)) or type(error).__name__}"
        raise ToolError(message, "The site could not be reached.") from error


async def _follow(client: httpx.AsyncClient, request: httpx.Request, max_bytes: int) -> Download:
    # httpx would follow redirects too, but reads the body of each without limit.
    for _ in range(MAX_REDIRECTS + 1):
        response = await client.send(request, stream=True)
        try:
            if response.next_request:
                request = response.next_request
                continue
            if not response.is_success:
                raise StatusError(request.url, response.status_code)
            return Download(
                str(request.url.copy_with(userinfo=b"")),
                await _body(response, max_bytes),
                response.headers.get("content-type", "").partition(";")[0].strip().lower(),
                response.charset_encoding,
            )
        finally:
            await response.aclose()
    raise ToolError(f"{_shown(request.url)} redirects more than {MAX_REDIRECTS} times.", "The page is not available.")


async def _body(response: httpx.Response, max_bytes: int) -> bytes:
    too_large = ToolError(
        f"{_shown(response.url)} is larger than the limit of {max_bytes / 1e6:g} MB.", "The page is too large."
    )
    announced = response.headers.get("content-length", "")
    if announced.isdecimal() and int(announced) > max_bytes:
        raise too_large
    # httpx would expand each chunk in full before its size could be checked.
    packed = response.headers.get("content-encoding", "").strip().lower() not in ("", "identity", "none")
    expander = zlib.decompressobj(zlib.MAX_WBITS | 32)
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += expander.decompress(chunk, max_bytes + 1 - len(body)) if packed else chunk
        if max(len(body), response.num_bytes_downloaded) > max_bytes:
            raise too_large
    return bytes(body)


class _Guard(httpx.AsyncBaseTransport):
    """Looks each host up once and connects to the address that it checked, so a second answer cannot differ."""

    def __init__(self, allowed: set[str]) -> None:
        self._allowed = allowed

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url = web_address(request.url)
        *others, last = await self._addresses(url)
        for address in others:
            try:
                return await _send(request, address)
            except httpx.ConnectError, httpx.ConnectTimeout:
                continue
        return await _send(request, last)

    async def _addresses(self, url: httpx.URL) -> list[str]:
        try:
            found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
        except socket.gaierror as error:
            message = f"The host {url.host} was not found. Check the address and the network."
            raise ToolError(message, "The site was not found.") from error
        addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
        if self._allowed.isdisjoint((url.host, url.netloc.decode())) and not all(map(is_public, addresses)):
            raise ToolError(
                f"{url.host} is not a public address. To allow it, add it to web.allow_hosts in config.yaml.",
                "That address is private and is not fetched.",
            )
        return addresses


async def _send(request: httpx.Request, address: str) -> httpx.Response:
    trust = await asyncio.to_thread(_trusted_roots) if request.url.scheme == "https" else False
    # No connection is kept: the next host at this address must show a certificate of its own.
    transport = httpx.AsyncHTTPTransport(verify=trust, limits=httpx.Limits(max_keepalive_connections=0))
    extensions = {"sni_hostname": request.url.raw_host.decode(), "timeout": {"connect": _CONNECT_SECONDS}}
    pinned = httpx.Request("GET", request.url.copy_with(host=address), headers=request.headers, extensions=extensions)
    return await transport.handle_async_request(pinned)


@cache
def _trusted_roots() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _shown(url: httpx.URL) -> str:
    """Without the login and the query, either of which may hold a key."""
    return one_line(str(url.copy_with(userinfo=b"", query=None)))
