import asyncio
import gzip
import ssl
import threading

import pytest
import trustme

from lessy_tui.core.tool import ToolError
from lessy_tui.documents import download as downloads
from lessy_tui.documents.download import Policy, download, is_public, web_address

LOOPBACK = Policy(["127.0.0.1"])
PRIVATE = """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.9 224.0.0.1 :: ::1
fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:7f00:1::"""


def test_which_addresses_are_public():
    assert [address for address in PRIVATE.split() if is_public(address)] == []
    assert all(map(is_public, ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"]))


@pytest.mark.parametrize("url", ["file:///notes.txt", "ftp://a.test/x", "http://", "http://a.test:99999", "http://[x]"])
def test_only_whole_web_addresses_pass(url):
    with pytest.raises(ToolError, match=r"address"):
        web_address(url)


async def test_a_private_address_is_refused_before_any_connection(site, lookups):
    for url in (site.add("/", "secret"), f"http://inside.test:{site.server_port}/"):
        with pytest.raises(ToolError, match=r"web\.allow_hosts"):
            await download(url, Policy())
    assert site.requests == []


@pytest.mark.parametrize("policy", [LOOPBACK, Policy(allow_private=True)])
async def test_each_redirect_is_checked(site, lookups, policy):
    site.add("/end", "here")
    assert (await download(site.add("/near", status=302, location="/end"), policy)).url == f"{site.url}/end"
    away = site.add("/away", status=302, location=f"http://inside.test:{site.server_port}/end")
    with pytest.raises(ToolError, match=r"inside\.test is not a public"):
        await download(away, policy)
    with pytest.raises(ToolError, match="redirects more than"):
        await download(site.add("/loop", status=302, location="/loop"), policy)


async def test_https_connects_to_the_checked_address_and_verifies_the_name(site, lookups, monkeypatch):
    authority, server_side, client_side = (
        trustme.CA(),
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
        ssl.create_default_context(),
    )
    authority.issue_cert("named.test").configure_cert(server_side)
    authority.configure_trust(client_side)
    monkeypatch.setattr(downloads, "_trusted_roots", lambda: client_side)
    site.socket = server_side.wrap_socket(site.socket, server_side=True)
    site.add("/", "safe", content_length="4")
    policy = Policy(["named.test", "other.test"])
    assert (await download(f"https://named.test:{site.server_port}/", policy)).body == b"safe"
    assert lookups.count("named.test") == 1
    assert site.requests[0].headers["host"] == f"named.test:{site.server_port}"
    with pytest.raises(ToolError, match="CERTIFICATE"):
        await download(f"https://other.test:{site.server_port}/", policy)


async def test_size_counts_after_decompression(site):
    url = site.add("/", gzip.compress(b"a" * 2_000_000), content_encoding="gzip")
    assert len((await download(url, LOOPBACK)).body) == 2_000_000
    with pytest.raises(ToolError, match="limit of 1 MB"):
        await download(url, Policy(["127.0.0.1"], max_bytes=1_000_000))


async def test_a_slow_page_runs_into_the_limit_or_is_cancelled(site):
    arrived, released = threading.Event(), threading.Event()
    site.routes["/"] = lambda request: (request.reply("start"), arrived.set(), released.wait(20))
    task = asyncio.create_task(download(site.url, LOOPBACK))
    await asyncio.to_thread(arrived.wait, 20)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    with pytest.raises(ToolError, match=r"limit of 0\.1 s"):
        await download(site.url, Policy(["127.0.0.1"], seconds=0.1))
    released.set()


async def test_errors_leave_out_logins_and_queries(site, dead_url):
    for base in (site.url, dead_url):
        with pytest.raises(ToolError) as caught:
            await download(base.replace("//", "//me:hunter2@") + "/gone?key=hunter2", LOOPBACK)
        assert "/gone" in str(caught.value) and "hunter2" not in str(caught.value)
