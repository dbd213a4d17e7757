import pytest

from lessy_tui.core.tool import ToolError
from lessy_tui.documents import tables
from lessy_tui.documents.download import Policy
from lessy_tui.documents.html_text import page_text
from lessy_tui.documents.read import plain_text
from lessy_tui.documents.refresh import download_page
from lessy_tui.errors import LessyError

PROSE = "".join(
    f"<p>Paragraph {n} tells of the harbour, the mill, and the long road between them.</p>" for n in range(20)
)
MENU = "<div class=menu>" + "".join(f"<a href=/m{n}>Menu {n}</a> " for n in range(12)) + "</div>"
CASES = {
    "x<sup>2</sup>y, 10<sup>-6</sup>, 2<sup>n+1</sup>, the 1<sup>st</sup>": "x^(2)y, 10^-6, 2^(n+1), the 1st",
    "H<sub>2</sub>O and 1<sup>1</sup>/<sub>2</sub> cups and ½": "H₂O and 1 1/2 cups and ½",
    "40<a href=#n><sup>2</sup></a> or 40<sup>[3]</sup>": "40[^2] or 40[3]",
    '10<span style="vertical-align: super">6</span>': "10^6",
    "40<a href=#fn3 class=footnote>3</a>, see <a href=#c4>4</a>": "40[^3], see 4",
    "1<span class=frac><span>1</span>⁄<span>2</span></span> cups": "1 1⁄2 cups",
    "<div>Fee: <b>40</b> euros</div><aside>Never above 5 knots.</aside>": "Fee: 40 euros\n\nNever above 5 knots.",
    "<ol><li><a href=#a>Dinghy</a>: 15<li><a href=#b>Yacht</a>: 40</ol>": "1. Dinghy: 15\n2. Yacht: 40",
    "Now <del>40</del><ins>65</ins> euros": "Now ~~40~~65 euros",
    'Rank <span style="display:none">0007</span>12': "Rank 12",
    "Add <math><mfrac><mn>1</mn><mn>2</mn></mfrac></math> cup": r"Add $\frac{1}{2}$ cup",
    'So <script type="math/tex">e^x</script> and <img class=latex alt="a<b">': "So $e^x$ and $a<b$",
    "Boat <input value=Otter> <input type=checkbox checked> <select><option>a<option selected>b</select>": (
        "Boat Otter [x] b"
    ),
    "<ol start=4><li>four<li value=9>nine<ol type=a><li>inner</ol></ol>": "4. four\n9. nine\n  a. inner",
    "<ol reversed type=I><li>two<li>one</ol>": "II. two\nI. one",
    "<dl><dt><a href=/a>Berth</a><dd>A place<dt>Fee<dd>40</dl>": "\n: A place\nFee\n: 40",
    "<pre><div>if a:</div><div>    b()</div></pre>": "```\nif a:\n    b()\n```",
    "<table><tr><th rowspan=2>Boat<th colspan=2>Fee<tr><th>Day<th>Week<tr><td>Yacht<td><td>9|10</table>": (
        "| Boat | Fee / Day | Fee / Week |\n|---|---|---|\n| Yacht | | 9\\|10 |"
    ),
    "<table><tr><td><p>Side<td><table><tr><td>Oil<td>9<tr><td>Tar<td><img alt=None></table></table>": (
        "| Oil | 9 |\n|---|---|\n| Tar | None |"
    ),
    "<div role=table><div role=row><div role=cell>Oil</div><div role=cell>9</div></div></div>": "| Oil | 9 |",
}


@pytest.mark.parametrize("markup", CASES)
def test_what_a_reader_sees_survives_alone_and_within_a_site(markup):
    assert CASES[markup] in plain_text(markup.encode(), "a.html")
    inner = (
        markup if markup.startswith(("<ol", "<dl", "<pre", "<table", "<div")) else f"<p>The office says: {markup}</p>"
    )
    page = f"<html><body>{MENU}<article>{PROSE}{inner}{PROSE.replace('mill', 'inn')}</article></body></html>"
    text = page_text(page, "http://a.test/").text
    assert CASES[markup] in text
    assert "Menu" not in text


def test_a_page_gives_the_library_and_the_web_the_same_text():
    page = f"<html><body>{MENU}<article><h2>Fees</h2>{PROSE}<ol><li>Call</ol></article></body></html>"
    assert plain_text(page.encode(), "a.html") == page_text(page, "http://a.test/").text


def test_merged_cells_cannot_expand_without_limit(monkeypatch):
    monkeypatch.setattr(tables, "MAX_CELLS", 10_000)
    with pytest.raises(LessyError, match="limit of 10,000 cells"):
        plain_text(b"<table>" + b"<tr><td colspan=999 rowspan=99>a<td>b" * 99, "a.html")


def refresh(target, wait=0):
    return f"<html><head><meta http-equiv=refresh content='{wait};url={target}'></head><body>Moved</body></html>"


async def test_a_refresh_is_under_the_guards_of_a_redirect(site, lookups):
    policy = Policy(allow_private=True)
    site.add("/inside", "Private")
    assert (await download_page(site.add("/", refresh("/inside")), policy)).body == b"Private"
    site.requests.clear()
    with pytest.raises(ToolError, match="not a public address"):
        await download_page(site.add("/", refresh(f"http://other.test:{site.server_port}/inside")), policy)
    assert [request.path for request in site.requests] == ["/"]
    site.add("/b", refresh("/a"))
    with pytest.raises(ToolError, match="redirects more than"):
        await download_page(site.add("/a", refresh("/b")), policy)


@pytest.mark.parametrize("page", [refresh("/"), refresh("about:blank"), refresh("/out", 600) + PROSE * 3])
async def test_a_reload_or_a_late_refresh_is_not_followed(site, page):
    assert (await download_page(site.add("/", page), Policy(allow_private=True))).body == page.encode()
