import json
import os
import shutil
import socket
import sqlite3
import subprocess
from contextlib import closing

import ddgs
import pytest
from ddgs.exceptions import DDGSException

from lessy_tui.core.approvals import approval_for
from lessy_tui.core.tool import ToolError
from lessy_tui.features.web.search import web_search
from lessy_tui.features.web.search_results import short_query

HITS = [
    {"title": f"Lighthouse {n}", "url": f"https://site{n}.test/", "content": f"A lighthouse, number {n}. " * 20}
    for n in range(12)
]
HITS[8] = {"title": "<b>Velmora</b> light", "url": "https://v.test/?utm_source=x", "content": "The Velmora lighthouse."}
pytestmark = pytest.mark.usefixtures("lookups")
QUERY = {"query": "Velmora lighthouse height"}


async def test_one_search_brings_the_best_paragraphs_of_its_pages(site, context):
    filler = "".join(f"<p>{f'The ferry number {n} leaves the quay at dawn. ' * 8}</p>" for n in range(30))
    fact = "The Velmora lighthouse has a height of 61 metres."
    hits = [{"title": f"Page {n}", "url": site.add(f"/{n}", f"<html>{filler}</html>")} for n in range(6)]
    hits[4]["url"] = site.add("/light", f"<html><article>{filler}<p>{fact}</p>{filler}</article></html>")
    hits.append({"title": "Gone", "url": f"{site.url}/gone", "content": "The Velmora lighthouse is white."})
    site.add("/search", json.dumps({"results": [*hits, hits[0], {"url": None}]}))
    output = await web_search.run(context(web={"searxng_url": site.url, "allow_hosts": ["127.0.0.1"]}), QUERY)
    best = {passage.source.title: passage.text for passage in output.passages[:2]}
    assert fact in best["Page 4"]
    assert best["Gone"] == "The Velmora lighthouse is white."
    assert len(output.written()) < 6000


async def test_hits_on_private_addresses_are_not_opened(site, context):
    hit = {"title": "Router", "url": site.add("/admin", "secret"), "content": "A Velmora lighthouse."}
    site.add("/search", json.dumps({"results": [hit]}))
    output = await web_search.run(context(web={"searxng_url": site.url}), QUERY)
    assert [passage.text for passage in output.passages] == ["A Velmora lighthouse."]
    assert len(site.requests) == 1


@pytest.mark.parametrize(
    ("body", "status", "fix"),
    [
        ("Forbidden", 403, "search.formats"),
        ("Slow down", 429, "server.limiter"),
        ('{"results": [], "unresponsive_engines": [["bing", "timeout"]]}', 200, "bing: timeout"),
        ("<html>", 200, "web.searxng_url"),
        ("", 500, "web.searxng_url"),
    ],
)
async def test_failures_name_the_fix(site, context, body, status, fix):
    site.add("/search", body, status=status)
    with pytest.raises(ToolError, match=fix):
        await web_search.run(context(web={"searxng_url": site.url}), QUERY)


async def test_an_outside_engine_is_asked_only_after_a_yes(context, monkeypatch):
    sent = []

    class Engine:
        def text(self, query, max_results):
            sent.append(query)
            if query != QUERY["query"]:
                raise DDGSException(query)
            return [{"title": "Velmora", "href": "https://v.test/", "body": "Tall."}]

    monkeypatch.setattr(ddgs, "DDGS", Engine)
    assert (await approval_for(web_search, context(), QUERY)).kind == "search"
    assert sent == []
    assert "https://v.test/" in (await web_search.run(context(web={}), QUERY)).written()
    with pytest.raises(ToolError, match="rate limit"):
        await web_search.run(context(), {"query": "rate limit"})


def test_a_pasted_message_is_cut_to_its_question():
    message = (
        "Dear all,\n" + "my salary is private and so is this line.\n" * 30 + "How tall is the old Velmora lighthouse?"
    )
    assert short_query(message) == "How tall is the old Velmora lighthouse?"
    assert short_query('!!g "the who" site:a.test') == 'g "the who" site:a.test'
    assert short_query("!!.net !\x01!g a != b") == ".net g a != b"


@pytest.mark.skipif(not shutil.which("searx-run"), reason="needs searx, as Debian packages it")
async def test_a_real_searx_with_an_offline_engine(context, tmp_path):
    with closing(sqlite3.connect(tmp_path / "pages.db")) as database, database:
        database.execute("CREATE TABLE pages (title, url, content)")
        database.executemany("INSERT INTO pages VALUES (:title, :url, :content)", HITS)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    engine = {
        "name": "pages",
        "engine": "sqlite",
        "shortcut": "p",
        "timeout": 20,
        "database": str(tmp_path / "pages.db"),
    }
    settings = {
        "general": {"debug": False, "instance_name": "test"},
        "brand": {},
        "search": {"safe_search": 0, "autocomplete": "", "default_lang": "", "ban_time_on_fail": 0},
        "server": {"port": port, "bind_address": "127.0.0.1", "secret_key": "test", "base_url": False},
        "ui": {
            "static_path": "/usr/share/python3-searx/static",
            "templates_path": "/usr/share/python3-searx/templates",
            "default_theme": "oscar",
            "default_locale": "",
        },
        "outgoing": {"request_timeout": 20},
        "engines": [engine | {"query_str": "SELECT * FROM pages WHERE :query != ''"}],
        "locales": {"en": "English"},
        "doi_resolvers": {"none": "https://doi.test/"},
        "default_doi_resolver": "none",
    }
    (tmp_path / "settings.yml").write_text(json.dumps(settings))
    environment = os.environ | {"SEARX_SETTINGS_PATH": str(tmp_path / "settings.yml"), "PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(["searx-run"], env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as searx:
        try:
            log = b""
            while b"Running on" not in log and (line := searx.stdout.readline()):
                log += line
            assert searx.poll() is None and b"Running on" in log, log.decode()
            output = await web_search.run(context(web={"searxng_url": f"http://127.0.0.1:{port}"}), QUERY)
        finally:
            searx.kill()
    assert output.passages[0].source.ref == "https://v.test/"
