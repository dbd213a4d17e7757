"""Small books, written for the tests, and the files that hold them."""

import io
import random
import zipfile

LIGHTHOUSE = """\
Chapter 1

The Lamp

The keeper climbed the stairs at dusk and trimmed the wick of the great lamp, as
he had done on every evening since the café on the quay closed its shutters.

Nobody had rowed out to the rock for eleven weeks, and the biscuits were soft.

Chapter 2

The Visitor

A drowned sailor knocked at the door in the small hours and asked, with great
courtesy, whether he might dry his boots by the stove.
"""

ORCHARD = """\
The pears ripened a month early that year, and the wasps grew drunk on them.

My aunt buried a silver thimble under the oldest tree, and would not say why.
"""


def prose(seed, paragraphs):
    """Nonsense in which no two paragraphs are alike."""
    chance = random.Random(seed)
    words = ["".join(chance.choices("bdfgklmnprstvaeiou", k=6)) for _ in range(300)]

    def sentence():
        return " ".join(chance.choices(words, k=12)).capitalize() + "."

    return "\n\n".join(" ".join(sentence() for _ in range(8)) for _ in range(paragraphs))


def zipped(parts):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return data.getvalue()


def epub(chapters, title="The Rock", more=None):
    """`chapters` maps file names to XHTML bodies, in the order of the spine."""
    items = "".join(
        f'<item id="i{n}" href="{name.replace(" ", "%20")}" media-type="application/xhtml+xml"/>'
        for n, name in enumerate(chapters)
    )
    spine = "".join(f'<itemref idref="i{n}"/>' for n in range(len(chapters)))
    package = (
        '<package xmlns="http://www.idpf.org/2007/opf" xmlns:dc="http://purl.org/dc/elements/1.1/">'
        f"<metadata><dc:title>{title}</dc:title><dc:creator>Anonymous</dc:creator></metadata><manifest>{items}"
        f'<item id="ncx" href="toc.ncx" media-type="application/x-dtbncx+xml"/></manifest>'
        f"<spine>{spine}</spine></package>"
    )
    page = '<?xml version="1.0" encoding="utf-8"?><html><head><title/><script src="a.js"/></head><body>{}</body></html>'
    parts = {f"book/{name}": page.format(body) for name, body in sorted(chapters.items())}
    container = '<container><rootfiles><rootfile full-path="book/package.opf"/></rootfiles></container>'
    return zipped({"META-INF/container.xml": container, "book/package.opf": package} | parts | (more or {}))


def docx(body, styles=""):
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    return zipped(
        {
            "word/document.xml": f"<w:document {space}><w:body>{body}</w:body></w:document>",
            "word/styles.xml": f"<w:styles {space}>{styles}</w:styles>",
        }
    )


def pdf(pages, bookmarks=()):
    """`pages` are lists of lines, and `bookmarks` pairs of a title and a page's index."""
    first_mark = 5 + 2 * len(pages)
    kids = " ".join(f"{5 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R /Outlines 4 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        f"<< /First {first_mark} 0 R >>" if bookmarks else "<< >>",
    ]
    for n, lines in enumerate(pages):
        stream = "BT /F 12 Tf 16 TL 50 760 Td " + " ".join(f"({line}) '" for line in lines) + " ET"
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {6 + 2 * n} 0 R"
            " /Resources << /Font << /F 3 0 R >> >> >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    for n, (title, page) in enumerate(bookmarks, 1):
        following = f"/Next {first_mark + n} 0 R" * (n < len(bookmarks))
        objects.append(f"<< /Title ({title}) /Dest [{5 + 2 * page} 0 R /Fit] {following} >>")
    out, offsets = io.StringIO(), []
    out.write("%PDF-1.4\n")
    for number, body in enumerate(objects, 1):
        offsets.append(out.tell())
        out.write(f"{number} 0 obj\n{body}\nendobj\n")
    start, table = out.tell(), "".join(f"{offset:010} 00000 n \n" for offset in offsets)
    out.write(f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n{table}")
    out.write(f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{start}\n%%EOF\n")
    return out.getvalue().encode()


def scanned(data):
    """The same PDF with each page as a picture."""
    import pypdfium2 as pdfium

    scan, saved = pdfium.PdfDocument.new(), io.BytesIO()
    for original in pdfium.PdfDocument(data):
        page, image = scan.new_page(612, 792), pdfium.PdfImage.new(scan)
        image.set_bitmap(original.render(scale=2, grayscale=True))
        image.set_matrix(pdfium.PdfMatrix().scale(612, 792))
        page.insert_obj(image)
        page.gen_content()
    scan.save(saved)
    return saved.getvalue()
