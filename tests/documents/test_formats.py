import base64
import json
import random
from email.message import EmailMessage
from pathlib import Path

import pytest

from lessy_tui.documents.document import Reading
from lessy_tui.documents.file_text import as_text
from lessy_tui.documents.formats import archive
from lessy_tui.documents.read import plain_text, read
from lessy_tui.errors import LessyError
from lessy_tui.features.library import chunk
from lessy_tui.text import decode
from tests.support.books import docx, pdf, zipped

SAMPLES = Path(__file__).with_name("samples")
NOISE = base64.b64encode(random.Random(1).randbytes(900)).decode()


def passages(data, name):
    return list(chunk.passages(read(data.encode() if isinstance(data, str) else data, name, Reading())))


def sample(name):
    return plain_text((SAMPLES / name).read_bytes(), name)


def test_word_keeps_numbered_headings_signs_and_form_values():
    text = sample("lease.docx")
    assert "# Article 2 Notice" in text and "## 2.1 Sub\n\n(a) x\n(b) y" in text
    assert "Fee ~~40~~ 65 H₂O 10^-6 Sea Otter [x] 5±2-3" in text
    assert "\n    send()" in text


def test_a_power_set_by_a_style_survives():
    styles = '<w:style w:type="character" w:styleId="Up"><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style>'
    body = '<w:p><w:r><w:t>10</w:t></w:r><w:r><w:rPr><w:rStyle w:val="Up"/></w:rPr><w:t>6</w:t></w:r></w:p>'
    assert plain_text(docx(body, styles), "a.docx") == "10^6"
    assert sample("note.odt") == "# Head\n\n10^6"
    rtf = rb"{\rtf1\ansi 10{\super 6} a\super 2\nosupersub  b {\strike x} H{\sub\f1 2}O\par}"
    assert plain_text(rtf, "a.doc") == plain_text(b"\xef\xbb\xbf\n" + rtf, "a.rtf") == "10^6 a^2 b ~~x~~ H₂O"


def test_slides_are_cited_by_number_even_without_a_title():
    found = passages((SAMPLES / "deck.pptx").read_bytes(), "deck.pptx")
    assert [each.chapter for each in found] == ["Slide 1: One", "Slide 2", "Slide 4: Four"]
    assert found[0].text.endswith("> note") and found[1].text.endswith("10^6")
    assert sample("deck.odp") == "# Slide 1\n\none\n\n# Slide 2\n\ntwo"


def test_sheets_are_cited_by_name_and_show_values_as_formatted():
    first, second = passages((SAMPLES / "stock.xlsx").read_bytes(), "stock.xlsx")
    assert (first.chapter, second.chapter) == ("Sheet Stock", "Sheet Two")
    assert "Title\n\n| Item | Share | Date | Sum | Price |" in first.text
    assert "| rope | 15% | 2024-01-02 | =1+2 | 1,234.57 € |\n| rope | 0.3 | | | |" in first.text


def test_pdf_tables_code_and_marks():
    text = sample("layout.pdf")
    assert "H₂O and 10^-6, x^(2)y, the 1st fee ~~40 euros~~ 65 euros. Under lined." in text
    # One with no lines and figures set to the right, and one with lines around its head only.
    assert (
        text.count("| Boat | Fee | Deposit |\n|---|---|---|\n| Dinghy | | 15 |\n| Yacht | 40 | |\n| | 7 | 1,200.50 |")
        == 2
    )
    assert "| North | Long rope of the best hemp | 12 |\n| North | Nails | 7 |" in text
    assert "| Ann | keeps a very long boat at the far quay | 12 |\n| Bo | none | |\n| Cy | | 9 |" in text
    assert "```\nfor n in range(3):\n    send(n)\nclose()\n```" in text
    assert text.count("|---|\n") == 4  # Neither justified prose nor a list is a table.


def test_a_total_at_the_foot_of_a_page_is_no_page_number():
    assert plain_text(pdf([["Total due:", "40"], ["Paid.", "2"]]), "a.pdf").split() == ["Total", "due:", "40", "Paid."]


def test_pdf_forms():
    text = sample("form.pdf")
    assert all(
        row in text for row in ("Name: | Sea Otter", "Member: | [x]", "Paid: | [ ]", "Kind: | Yacht", "berth: 14")
    )


@pytest.mark.parametrize(
    ("name", "head", "row"),
    [
        ("a.csv", "item,count\n", "rope {0},{0}\n"),
        ("a.csv", "Stock in May\n\nitem;count\n", '"rope {0}";{0}\n'),
        ("a.csv", ",Exported\n\nitem,count\n", "rope {0},{0}\n"),
        ("a.tsv", "item\tcount\n", "rope {0}\t{0}\n"),
        ("a.md", "| item | count |\n|---|---|\n", "| rope {0} | {0} |\n"),
        ("a.org", "| item | count |\n|-+-|\n", "| rope {0} | {0} |\n"),
        ("a.html", "<table><tr><th>item<th>count", "<tr><td>rope {0}<td>{0}"),
    ],
)
def test_a_cut_table_repeats_its_head_and_loses_no_row(name, head, row):
    found = passages(head + "".join(map(row.format, range(400))), name)
    assert len(found) > 4
    assert all("| item | count |\n|---|---|\n| rope" in each.text for each in found)
    rows = [line for each in found for line in each.text.splitlines() if "rope" in line]
    assert rows == [f"| rope {n} | {n} |" for n in range(400)]


def test_csv_keeps_its_values_as_written_and_is_cited_by_line():
    assert plain_text(b'a;b;c\n1,5;;007\n"x\ny";2;3\n', "a.csv").endswith("| 1,5 | | 007 |\n| x y | 2 | 3 |")
    for each in passages("item,line\n" + "".join(f"rope,{n}\n" for n in range(2, 900)), "a.csv")[1:]:
        numbers = [line.split()[-2] for line in each.text.splitlines()[2:]]
        assert each.chapter == f"lines {numbers[0]}–{numbers[-1]}"
    assert plain_text(b"price\n1,5\n2\n", "a.csv").endswith("| 1,5 |\n| 2 |")
    with pytest.raises(LessyError, match="line 2 is never closed"):
        plain_text(b'a,b\n"x,1\ny,2\n', "a.csv")


def test_code_keeps_its_lines_and_is_cited_by_them():
    lines = ["", *(f"    total += {n}" if n % 7 else "" for n in range(2, 500))]
    found = passages("\n".join(lines), "sum.py")
    assert len(found) > 3
    for each in found:
        first, last = map(int, each.chapter.removeprefix("lines ").split("–"))
        assert each.text == "```py\n" + "\n".join(lines[first - 1 : last]).strip("\n") + "\n```"


@pytest.mark.parametrize(
    "lines",
    [
        "rope 12\nnails 7\ntar 40",
        "Name: Ann of the harbour office, north quay\nBoat: Sea Otter, registered at the north quay",
        "def send(message, retries=3):\n    for n in range(retries):\n        post(message)",
        "Boat              Fee       Deposit in euros\nDinghy                      15\nYacht             40",
        "2024-01-02 10:00:01 started worker 12 on port 8123\n2024-01-02 10:00:02 stopped worker 12 on port 8123",
    ],
)
def test_a_text_file_keeps_lines_that_are_not_wrapped_prose(lines):
    assert plain_text(f"Notes follow.\n\n{lines}\n".encode(), "a.txt") == f"Notes follow.\n\n{lines}"


def test_markdown_stays_as_it_was_written():
    text = "# Sums\n\n5*6*7 in __init__.py, ~~40~~ 65, $x_i$.\n\n3. third\n4. fourth\n\n<!-- note -->\n\n[a]: http://a.test"
    assert plain_text(text.encode(), "a.md") == text
    assert "tags: [boats]" in plain_text(b"---\ntitle: A\ntags: [boats]\n---\nText", "a.md")
    assert (
        plain_text(f"See ![a](data:image/png;base64,{NOISE})".encode(), "a.md") == "See ![a](data:image/png;base64,[…])"
    )


def test_org():
    text = "#+TITLE: Boats\n* Fees\n** Yachts\n- one\n- two\n#+BEGIN_SRC sh\nls\n  -l\n#+END_SRC\n"
    (found,) = passages(text, "a.org")
    assert found.chapter == "Fees › Yachts"
    assert found.text.endswith("- one\n- two\n\n```sh\nls\n  -l\n```")


def test_a_notebook_gives_text_code_and_results_but_no_pictures():
    outputs = [{"text": ["42\n"]}, {"data": {"image/png": NOISE}}, {"data": {"text/html": "<table><tr><td>a<td>1"}}]
    cells = [
        {"cell_type": "markdown", "source": ["# Sums"]},
        {"cell_type": "code", "source": "f()", "outputs": outputs},
    ]
    notebook = json.dumps({"cells": cells, "metadata": {"language_info": {"name": "python"}}}).encode()
    assert (
        plain_text(notebook, "a.ipynb") == "# Sums\n\n```python\nf()\n```\n\n```output\n42\n```\n\n| a | 1 |\n|---|---|"
    )
    assert as_text(notebook, "a.ipynb") == notebook.decode()


def test_mail_with_attachments_and_a_mailbox():
    message = EmailMessage()
    message["Subject"], message["Date"] = "Größe", "Tue, 02 Jan 2024 10:00:00 +0000"
    message.set_content("Der Liegeplatz kostet 40 €.", charset="cp1252", cte="quoted-printable")
    message.add_attachment((SAMPLES / "note.odt").read_bytes(), "application", "octet-stream", filename="note.odt")
    message.add_attachment(b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "image", "png", filename="boat.png")
    text = plain_text(bytes(message), "no suffix")
    assert all(part in text for part in ("Subject: Größe", "02 Jan 2024", "40 €", "10^6", "boat.png was not read"))
    assert plain_text(b"Content-Transfer-Encoding: base64 \n\nQmVydGggMTQ=", "a.eml") == "Berth 14"
    mailbox = (b"From a@a.test Tue Jan  2 10:00:00 2024\n" + bytes(message) + b"\n") * 2
    assert "Message 2: Größe" in [each.chapter for each in passages(mailbox, "a.mbox")]


@pytest.mark.parametrize(
    ("data", "name", "cause"),
    [
        (b"%!PS-Adobe-3.0\n/a {moveto} def", "a.ps", "PostScript"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "a.msg", "Outlook"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "a.xlsx", "locked"),
        (zipped({"a.txt": "Words"}), "a.zip", "ZIP archive"),
        (zipped({"xl/workbook.xml": "<a><b>"}), "a.xlsx", "damaged"),
        (NOISE.encode(), "a.txt", "base64"),
        (b"{}", "a.ipynb", "not a Jupyter notebook"),
        (b"Content-Type: multipart/encrypted; boundary=b\n\n--b\n\nx\n--b--", "a.eml", "encrypted"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_by_name(data, name, cause):
    with pytest.raises(LessyError, match=cause):
        read(data, name, Reading())


@pytest.mark.parametrize("part", ["xl/worksheets/sheet1.xml", "ppt/slides/slide1.xml", "content.xml"])
def test_each_office_format_is_under_the_limit_on_expansion(part, monkeypatch):
    monkeypatch.setattr(archive, "MAX_TEXT_BYTES", 2**20)
    kind = {"mimetype": "application/vnd.oasis.opendocument.text"} if part == "content.xml" else {}
    with pytest.raises(LessyError, match="expands to more than 1 MB"):
        read(zipped(kind | {part: "a" * 2**21}), "a", Reading())


@pytest.mark.parametrize("text", ["ä ö ü", "5 €", "£40 ½", "20 °C", "item,price\n" + "rope,5 €\n" * 20])
def test_a_few_letters_of_cp1252(text):
    assert decode(text.encode("cp1252")) == text


@pytest.mark.parametrize("text", ["Le café est très bon.", "Ты внимательный редактор.", "灯塔很高。", "One café"])
def test_a_stray_byte_costs_one_character(text):
    assert decode(f"{text} ".encode() + b"\x92 end") == f"{text} \ufffd end"
