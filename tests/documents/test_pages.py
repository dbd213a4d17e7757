import json

import pytest

from lessy_tui.core.approvals import approval_for
from lessy_tui.core.tool import ToolError
from lessy_tui.features.web.feeds import read_rss_feed
from lessy_tui.features.web.fetch import web_fetch
from lessy_tui.features.web.sources import read_source
from lessy_tui.retrieval.passages import select

PROSE = "".join(
    f"<p>Paragraph {n} tells of the harbour, the mill, and the long road between them.</p>" for n in range(40)
)
STRUCTURE = """<h2>Data</h2><p>Use a_b * 2 in <b>bold</b>, and see <a href="/next">the next page</a> for the rest.</p>
<table><tr><th>Name</th><th>Feet</th></tr><tr><td>Velmora</td><td>4471</td></tr></table>
<ul><li>first item</li><li>second item</li></ul><pre>def f():\n    pass</pre>"""


def feed(number):
    items = "".join(
        f"<item><title>Story {n} &amp; Vec&lt;T&gt;</title><link>/s/{n}?utm_source=rss</link>"
        f"<description>&lt;p&gt;{'Calm seas today. ' * 30}Keeper of tower{n}: number {n * 7}.</description></item>"
        for n in range(1, number + 1)
    )
    return f"<rss version='2.0'><channel><title>News</title>{items}</channel></rss>"


@pytest.mark.parametrize("prose", ["", PROSE])
async def test_a_page_keeps_its_structure_and_loses_its_menus(site, context, prose):
    markup = (
        f"<title>Towers</title><nav><a href=/>Home</a></nav><article>{prose}{STRUCTURE}</article><script>x</script>"
    )
    output = await web_fetch.run(context(), {"url": site.add("/p", markup)})
    assert output.text.startswith(f"Towers <{site.url}/p>\n")
    assert f"## Data\n\nUse a_b * 2 in bold, and see the next page for the rest. <{site.url}/next>" in output.text
    assert "| Name | Feet |\n|---|---|\n| Velmora | 4471 |" in output.text
    assert "- first item\n- second item" in output.text and "def f():\n    pass" in output.text
    assert "Home" not in output.text
    assert [source.ref for source in output.sources] == [f"{site.url}/p"]


async def test_an_index_keeps_its_links_and_unclosed_tags_lose_nothing(site, context):
    index = "<body><ul>" + "".join(f"<li><a href=/p{n}>Tower number {n}</a>" for n in range(300))
    assert (
        f"\n- Tower number 250 <{site.url}/p250>\n"
        in (await web_fetch.run(context(), {"url": site.add("/", index)})).text
    )
    assert (await web_fetch.run(context(), {"url": site.add("/", "<div>" * 1500 + "deep")})).text.endswith("\ndeep")


async def test_a_line_outside_the_article_is_added_only_if_it_is_asked_about(site, context):
    url = site.add("/", f"<body><article>{PROSE}</article><footer>Ferry tickets cost 12 crowns.</footer></body>")
    assert "12 crowns" not in (await web_fetch.run(context(request="Where is the mill?"), {"url": url})).text
    output = await web_fetch.run(context(), {"url": url, "find": "ferry ticket"})
    assert "12 crowns" in output.written()


@pytest.mark.parametrize(
    ("body", "kind", "expected"),
    [
        ("<p>“Señor”</p>".encode("cp1252"), "text/html; charset=iso-8859-1", "“Señor”"),
        ("<meta charset=gbk><p>灯塔很高</p>".encode("gbk"), "text/html", "灯塔很高"),
        ("a <b>\r\nsé\x1b[2J".encode("utf-16"), "text/plain", "a <b>\nsé"),
        ('{"a": "\\u00e9"}', "text/html", '{"a": "é"}'),
        ("", "text/html", "This page has no text. It may need JavaScript, which is not run."),
    ],
)
async def test_kinds_and_encodings(site, context, body, kind, expected):
    assert (await web_fetch.run(context(), {"url": site.add("/", body, kind)})).text.partition("\n")[2] == expected


@pytest.mark.parametrize(
    ("body", "kind"),
    [(b"\x89PNG", "image/png"), (b"%PDF-1.4 torn", ""), ("[" * 99_999, "")],
    ids=["image", "pdf", "json"],
)
async def test_what_cannot_be_read_says_so(site, context, body, kind):
    with pytest.raises(ToolError, match="could not be read"):
        await web_fetch.run(context(), {"url": site.add("/", body, kind)})


async def test_a_large_json_record_keeps_its_name_on_each_line(site, context):
    towers = [{"name": f"tower{n}", "story": "Old. " * 100, "feet": n * 7} for n in range(200)]
    output = await web_fetch.run(context(), {"url": site.add("/", json.dumps({"towers": towers}), "application/json")})
    assert "towers[tower150].feet: 1050" in select(output.text, "How many feet is tower150?", 800, len).text


@pytest.mark.parametrize("tool", [web_fetch, read_rss_feed], ids=["page", "feed"])
async def test_a_composed_address_needs_a_yes_before_any_lookup(context, lookups, tool):
    arguments = {"url": "https://the-conversation.test/"}
    assert (await approval_for(tool, context(known=False), arguments)).kind == "url"
    assert await approval_for(tool, context(known=False, module={"allow_composed_urls": True}), arguments) is None
    assert lookups == []


async def test_a_feed_is_one_line_an_item_and_a_deep_item_can_be_found(site, context):
    url, question = site.add("/rss", feed(200)), "Who is the keeper of tower150?"
    text = (await read_rss_feed.run(context(request=question), {"url": url})).text
    assert len(text.splitlines()) == 201
    assert text == (await web_fetch.run(context(request=question), {"url": url})).text
    assert "150. Story 150 & Vec<T> — " in text
    assert f"number 1050. {site.url}/s/150\n" in select(text, question, 1200, len).text
    assert "(2 of 200 items)" in (await read_rss_feed.run(context(), {"url": url, "limit": 2})).text


async def test_the_feed_tool_follows_a_page_to_its_feed_or_says_there_is_none(site, context):
    site.add("/rss", feed(1))
    page = site.add("/", '<head><link rel="alternate" type="application/rss+xml" href="rss"></head>')
    assert "Story 1" in (await read_rss_feed.run(context(), {"url": page})).text
    with pytest.raises(ToolError, match="not a feed"):
        await read_rss_feed.run(context(), {"url": site.add("/plain", "<p>Hello")})


async def test_sources_read_files_feeds_and_approved_private_addresses(site, context, tmp_path):
    (tmp_path / "a b.txt").write_bytes("\ufeffcafé\r\nnext".encode())
    (tmp_path / "news.xml").write_text(feed(2))
    ctx = context(web={})
    assert (await read_source.run(ctx, {"source": str(tmp_path / "a b.txt")})).text == "a b.txt\ncafé\nnext"
    assert "\n2. Story 2" in (await read_source.run(ctx, {"source": str(tmp_path / "news.xml")})).text
    with pytest.raises(ToolError, match="No such file"):
        await read_source.run(ctx, {"source": str(tmp_path / "gone.txt")})
    assert "Inside" in (await read_source.run(ctx, {"source": site.add("/", "<p>Inside")})).text


async def test_real_pages(site, context, cases):
    wrong, total = [], 0
    for name, expected in json.loads((cases / "pages/expected.json").read_bytes()).items():
        output = await web_fetch.run(context(), {"url": site.add(f"/{name}", (cases / "pages" / name).read_bytes())})
        text = " ".join(output.text.split())
        for key in ("must_contain", "must_not_contain"):
            total += len(expected[key])
            wrong += [each for each in expected[key] if (" ".join(each.split()) in text) != (key == "must_contain")]
    print(f"{total - len(wrong)} of {total} snippets right", wrong)
    assert len(wrong) <= 4


async def test_real_feeds(site, context, cases):
    for name, expected in json.loads((cases / "feeds/expected.json").read_bytes()).items():
        url = site.add(f"/{name}", (cases / "feeds" / name).read_bytes(), "text/xml")
        _, *items = (await read_rss_feed.run(context(), {"url": url})).text.splitlines()
        assert len(items) == expected["entries"], name
        assert items[0].startswith(f"1. {expected['title']}")
        assert items[0].endswith(expected.get("link_resolved", expected["link"]))


async def test_a_real_pdf(site, context, cases):
    pdf = min((cases / "books").glob("*.pdf"), key=lambda path: ("scan" in path.name, path.name))
    output = await web_fetch.run(context(), {"url": site.add("/book", pdf.read_bytes(), "application/octet-stream")})
    assert output.text.count(" the ") > 20
