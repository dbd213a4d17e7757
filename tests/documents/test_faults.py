"""Files that were once misread without a word. Each must give the right text through every way in."""

from pathlib import Path

import pytest

from lessy_tui.documents.document import Reading
from lessy_tui.documents.file_text import document_text
from lessy_tui.documents.read import read
from lessy_tui.features.library.chunk import passages
from lessy_tui.features.web.fetch import web_fetch
from lessy_tui.features.web.sources import read_source

FAULTS = Path(__file__).with_name("faults")
ROTA = "| | Monday | Tuesday |\n|---|---|---|\n| Morning | Ann | Bo |"
DEPOT = "| Depot | Item | Count |\n|---|---|---|\n| North | Rope | 12 |\n| North | Nails | 7 |"
EXPECTED = {
    "sup.html": ["10^6 litres", "40[^2] euros"],
    "sup.pdf": ["83,190^2 people", "10^6 litres"],
    "maths.docx": ["10^6 cells", r"$\frac{1}{2}$ teaspoon"],
    "lease.docx": ["1. Rent\n  1.1 Rent is due monthly.\n  1.2 Late rent", "2. Notice\n  2.1 Clause 1.2"],
    "steps.html": ["1. Call the office.\n2. Pay the fee.\n3. Moor the boat."],
    "code.md": ["```python\nfor n in range(3):\n    # try again\n    send()\nclose()\n```"],
    "letter.rtf": ["The café opens at nine."],
    "mail.eml": ["Your berth is number 14."],
    "mdscript.md": ["a <script> tag", "port 8123"],
    "mdtags.md": ["/home/<user>/keys", "List<String>", "8123", "Fridays"],
    "stock.xlsx": ["Sheet Stock", "| rope | 12 |"],
    "form.pdf": ["Name of boat: Sea Otter"],
    "blanks.pdf": ["| Boat | Fee | Deposit |\n|---|---|---|\n| Dinghy | | 15 |\n| Yacht | 40 | |"],
    "short1.md": ["ä ö ü"],
    "blank.md": [ROTA, "| | | Di |"],
    "rota.docx": [ROTA, DEPOT],
    "rowspan.html": [DEPOT],
    "linkcell.html": ["| Dinghy | 15 euros a night |"],
    "math-long.html": ["The count is $n=42$ in plain", "The count is $n=42$ as a wiki writes it."],
}


def in_library(name):
    return "\n\n".join(each.text for each in passages(read((FAULTS / name).read_bytes(), name, Reading())))


@pytest.mark.parametrize("name", EXPECTED)
async def test_every_way_in_gives_the_right_text(name, site, context):
    data = (FAULTS / name).read_bytes()
    address = site.add(f"/{name}", data, "text/html" if name.endswith(".html") else "application/octet-stream")
    texts = {
        "library": in_library(name),
        "attachment": document_text(data, name),
        "source": (await read_source.run(context(), {"source": str(FAULTS / name)})).text,
        "fetch": (await web_fetch.run(context(), {"url": address})).text,
    }
    for way, text in texts.items():
        for expected in EXPECTED[name]:
            assert expected in text, way


def test_csv_keeps_its_rows():
    assert "| rope | A1 | 12 |\n| nails | B2 | 7 |" in in_library("stock.csv")
    assert "| 王小一 | 30 | 北京 |\n| 李小二 | 25 | 上海 |" in in_library("stock-zh.csv")


async def test_a_meta_refresh_is_followed(site, context):
    moved = site.add("/v2/index.html", "<p>The new manual.")
    output = await web_fetch.run(context(), {"url": site.add("/", (FAULTS / "refresh.html").read_bytes())})
    assert output.text.endswith("The new manual.")
    assert output.sources[0].ref == moved
