"""No figure is dropped, changed or moved to another column."""

import pytest

from lessy_tui.documents.read import plain_text
from tests.support.books import docx, pdf, zipped

SHEETS = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'.replace(
        "\t", "</w:t><w:tab/><w:t>"
    )


def word(*paragraphs):
    return plain_text(docx("".join(f"<w:p>{each}</w:p>" for each in paragraphs)), "a.docx")


def workbook(sheet, styles):
    def relations(**targets):
        rows = (f'<Relationship Id="{k}" Type="{RELATIONS}/{k}" Target="{v}"/>' for k, v in targets.items())
        space = "http://schemas.openxmlformats.org/package/2006/relationships"
        return f'<Relationships xmlns="{space}">{"".join(rows)}</Relationships>'

    listing = '<sheets><sheet name="A" sheetId="1" r:id="worksheet"/></sheets>'
    parts = {
        "_rels/.rels": relations(officeDocument="xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook {SHEETS} xmlns:r="{RELATIONS}">{listing}</workbook>',
        "xl/_rels/workbook.xml.rels": relations(worksheet="worksheets/sheet1.xml", styles="styles.xml"),
        "xl/worksheets/sheet1.xml": f"<worksheet {SHEETS}>{sheet}</worksheet>",
        "xl/styles.xml": f"<styleSheet {SHEETS}>{styles}</styleSheet>",
    }
    return plain_text(zipped(parts), "a.xlsx")


def test_pages_that_stand_alone_keep_their_heads_and_totals():
    totals = {1041: 400, 1042: 400, 1043: 650}
    pages = [
        [f"Invoice {n}", "Acme Ltd", f"For work on site {n * 7}.", f"Total {sum} euros"] for n, sum in totals.items()
    ]
    text = plain_text(pdf(pages), "a.pdf")
    assert all(f"Invoice {number}" in text for number in totals)
    assert (text.count("Total 400"), text.count("Acme Ltd")) == (2, 1)


@pytest.mark.parametrize("head", ["2025-03-0{}", "Total: {}", "{} MARCH"])
@pytest.mark.parametrize("entry", ["called the plumber about the leak in the kitchen", "It rained all day. " * 20])
def test_a_diary_keeps_its_dates(head, entry):
    text = plain_text("".join(f"{head.format(n)}\n\n{entry}\n\n" for n in (3, 4, 5)).encode(), "a.txt")
    assert all(head.format(n) in text for n in (3, 4, 5))


def test_word_formatting_changes_no_number():
    symbol = '<w:rFonts w:ascii="Symbol"/>'
    assert word(run("50 ") + run("m", symbol) + run("g at ") + run("\uf02d", symbol) + run("20")) == "50 μg at −20"
    assert word(run("10") + run("6", '<w:position w:val="6"/>')) == "10^6"
    assert word(run("40") + run("99", "<w:vanish/>")) == "40"


def test_rtf_formatting_changes_no_number():
    fonts = rb"{\fonttbl{\f0 Times;}{\f1\ftech\fcharset2 Symbol;}}"
    assert plain_text(rb"{\rtf1\ansi%s\f0 50 {\f1 m}g, 10{\up6 6}\par}" % fonts, "a.rtf") == "50 μg, 10^6"


def test_columns_set_with_tabs_stay_columns():
    text = word(run("Item\tDebit\tCredit"), run("Rent\t900"), run("Pay\t\t2000"))
    assert [row.replace(" ", "") for row in text.splitlines()[2:]] == ["|Rent|900||", "|Pay||2000|"]
    assert word(run("Name:\t\tAda")) == "Name: Ada"


def test_a_filtered_row_a_red_loss_and_a_struck_price_survive():
    styles = '<numFmts><numFmt numFmtId="164" formatCode="0.00;[Red]0.00"/></numFmts>'
    styles += "<fonts><font/><font><strike/></font></fonts>"
    styles += '<cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="0" fontId="1"/></cellXfs>'
    rows = '<row r="1"><c r="A1"><v>1</v></c><c r="B1"><v>2</v></c></row>'
    rows += '<row r="2" hidden="1"><c r="A2" s="1"><v>-50</v></c><c r="B2" s="2"><v>40</v></c></row>'
    text = workbook(f'<cols><col min="2" max="2" hidden="1"/></cols><sheetData>{rows}</sheetData>', styles)
    assert text.endswith("| -50.00 | ~~40~~ |")


def test_ditto_marks_join_no_rows():
    text = plain_text(b'Part\tMetal\tCount\nNail\tsteel\t5\nScrew\t"\t7\nBolt\t"\t9\n', "a.tsv")
    assert text.endswith('| Screw | " | 7 |\n| Bolt | " | 9 |')
