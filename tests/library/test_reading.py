import shutil
import textwrap
import unicodedata
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lessy_tui.documents.document import Reading
from lessy_tui.documents.formats import archive, ocr
from lessy_tui.documents.read import plain_text, read
from lessy_tui.errors import LessyError
from lessy_tui.features.library import chunk
from tests.support.books import LIGHTHOUSE, docx, epub, pdf, prose, scanned, zipped

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")


def passages(data, name="book.txt"):
    return list(chunk.passages(read(data.encode() if isinstance(data, str) else data, name, Reading())))


def test_wraps_are_joined_and_chapters_kept():
    first, second = passages(LIGHTHOUSE)
    assert (first.chapter, second.chapter) == ("Chapter 1: The Lamp", "Chapter 2: The Visitor")
    assert "great lamp, as he had done" in first.text
    assert "shutters.\n\nNobody" in first.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\r\n", "\r", " \n"])
def test_a_book_reads_the_same_however_it_was_saved(encoding, newline):
    assert passages(LIGHTHOUSE.replace("\n", newline).encode(encoding)) == passages(LIGHTHOUSE)


def test_accents_ligatures_and_escapes_are_made_plain():
    text = unicodedata.normalize("NFD", "The café\u00a0was \ufb01ne \x1b[31mand so\u00adber.")
    assert passages(text)[0].text == "The café was fine and sober."


def test_gutenberg_licence_and_contents_are_left_out():
    contents = "".join(f"Chapter {n}\n\n" for n in (1, 2, 3))
    text = (
        "Title: The Rock\nAuthor: Anonymous\n\n*** START OF THE PROJECT GUTENBERG EBOOK THE ROCK ***\n\n"
        f"Produced by some\nvolunteers\n\n{contents}{LIGHTHOUSE}\n"
        "Chapter 3\n\nIt was _very_ late. [Illustration: a boat]\n\n"
        "*** END OF THE PROJECT GUTENBERG EBOOK THE ROCK ***\nYou may copy it."
    )
    document = read(text.encode(), "pg1.txt", Reading())
    assert (document.title, document.author) == ("The Rock", "Anonymous")
    assert [p.text for p in passages(text)] == [p.text for p in passages(LIGHTHOUSE)] + [
        "Chapter 3\n\nIt was very late."
    ]


def test_broken_words_are_mended_and_real_hyphens_stay():
    text = (
        "The night-watch had waited on the wall for many long min-\nutes when the second night-\n"
        "watch came up from the gate with a lamp and an Anglo-\nSaxon grammar under his arm."
    )
    assert "minutes when the second night-watch came" in passages(text)[0].text
    assert "Anglo-Saxon" in passages(text)[0].text


def printed_pages(count=8):
    body = prose(1, 2 * count).replace("\n\n", " ")
    lines = textwrap.wrap(body, 70)
    pages = [lines[start : start + 15] for start in range(0, len(lines), 15)]
    heads = [f"{n}   THE ROCK" if n % 2 == 0 else f"A TALE OF THE SEA   {n}" for n in range(40, 40 + len(pages))]
    return body, heads, pages


@pytest.mark.parametrize("form", ["pdf", "form feeds", "unmarked", "numbers alone", "feet"])
def test_running_heads_and_page_numbers_are_dropped(form):
    body, heads, pages = printed_pages()
    headed = [[head, "", *page] for head, page in zip(heads, pages, strict=True)]
    data = {
        "pdf": lambda: pdf(headed),
        "form feeds": lambda: "\f".join("\n".join(page) for page in headed),
        "unmarked": lambda: "\n\n".join("\n".join(page) for page in headed),
        "numbers alone": lambda: "\n\n".join("\n".join([*page, "", str(n)]) for n, page in enumerate(pages, 1)),
        "feet": lambda: pdf([["The Rock", *page, f"Page {n} of 9"] for n, page in enumerate(pages, 1)]),
    }[form]()
    assert " ".join(" ".join(p.text for p in passages(data)).split()) == body


def test_lines_that_only_look_like_running_heads_stay():
    song = "\n\n".join(f"We hauled the net at dawn, boys, number {n}.\n\nHeave away!" for n in range(5))
    assert plain_text(song.encode(), "song.txt").count("Heave away!") == 5
    forms = [[f"Locker {n} holds {n * 7} oars."] for n in range(1, 9)]
    assert [(p.page, p.text) for p in passages(pdf(forms))] == [(n, page[0]) for n, page in enumerate(forms, 1)]


def test_pdf_passages_know_their_pages_and_bookmarks():
    pages = [
        ["Tides", "The tide turned at noon."],
        [],
        ["The gulls left at once, and", "so did the"],
        ["herring boats."],
    ]
    found = passages(pdf(pages, [("Tides", 0), ("Birds", 2)]))
    assert [(p.chapter, p.page, p.last_page) for p in found] == [("Tides", 1, 1), ("Birds", 3, 4)]


@needs_tesseract
def test_a_scan_is_read_and_a_stopped_one_goes_on(monkeypatch):
    data = scanned(pdf([["The keeper trimmed the wick at dusk."], ["A sailor knocked at the door."]]))

    def stop(done, total):
        if done == total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        read(data, "scan.pdf", Reading(on_page=stop))
    monkeypatch.setattr(ocr, "recognise", None)
    assert [(p.page, p.text) for p in passages(data)] == [
        (1, "The keeper trimmed the wick at dusk."),
        (2, "A sailor knocked at the door."),
    ]


def test_a_scan_without_tesseract_says_how_to_get_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(LessyError, match=r"needs Tesseract.*apt install"):
        passages(scanned(pdf([["Words."]])))


def test_epub_follows_its_spine_and_names_chapters():
    contents = "<ncx><navPoint><navLabel><text>Dawn</text></navLabel><content src='c%2010.xhtml#a'/></navPoint></ncx>"
    chapters = {"c2.xhtml": "<h2>Dusk</h2><p>The <i>lamp</i>&nbsp;was lit.</p>", "c 10.xhtml": "<p>It went out.</p>"}
    found = passages(epub(chapters, more={"book/toc.ncx": contents}), "x.epub")
    assert [(p.chapter, p.text) for p in found] == [
        ("Dusk", "Dusk\n\nThe lamp was lit."),
        ("Dawn", "Dawn\n\nIt went out."),
    ]


def test_docx_keeps_headings_runs_and_tables():
    cell = "<w:tc><w:p><w:r><w:t>{}</w:t></w:r></w:p></w:tc>"
    body = (
        '<w:p><w:pPr><w:pStyle w:val="berschrift1"/></w:pPr><w:r><w:t>Stores</w:t></w:r></w:p>'
        "<w:p><w:r><w:t>Bis</w:t></w:r><w:del><w:r><w:delText>x</w:delText></w:r></w:del><w:r><w:t>cuits</w:t></w:r></w:p>"
        f"<w:tbl><w:tr>{cell.format('Oil')}{cell.format('9 casks')}</w:tr></w:tbl>"
    )
    body = f"<w:p><w:r><w:t>Inventory</w:t></w:r></w:p>{body}"
    styles = '<w:style w:type="paragraph" w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>'
    assert passages(docx(body, styles), "x.docx")[1:] == [
        chunk.Chunk("Stores\n\nBiscuits\n\n| Oil | 9 casks |\n|---|---|", "Stores")
    ]


def test_markdown_and_html_give_their_chapters():
    markdown = "# Bestiary\n\n## Wolves\n\n### Winter\n\nIt has **cold** [breath](http://x.test).\n"
    assert passages(markdown, "b.md")[0].chapter == "Wolves › Winter"
    assert passages(markdown, "b.md")[0].text.endswith("It has **cold** [breath](http://x.test).")
    html = "<html><nav>Home</nav><script>x()</script><h1>Wolves</h1>They<br>howl.<footer>(c)"
    assert plain_text(html.encode(), "page") == "# Wolves\n\nThey\nhowl."


@pytest.mark.parametrize(
    ("data", "name", "cause"),
    [
        (b"", "a.txt", "no text"),
        (b" \r\n", "a.md", "no text"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "a.txt", "not a kind of file"),
        (pdf([["Words."]])[:60], "a.pdf", "damaged"),
        (pdf([[]]), "a.pdf", "no text"),
        (b"<div>Words." * 5000, "a.html", "cannot be read past"),
        (b"<html>Not found</html>", "a.pdf", "named .pdf"),
        (epub({"a.xhtml": "<p>Words.</p>"})[:200], "a.epub", "damaged"),
        (zipped({"META-INF/container.xml": "<container/>"}), "a.epub", "incomplete"),
        (zipped({"word/document.xml": "<a><b>"}), "a.docx", "damaged"),
        (
            epub({"a.xhtml": ""}, more={"META-INF/encryption.xml": '<e><CipherReference URI="book/a.xhtml"/></e>'}),
            "a.epub",
            "DRM",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, name, cause):
    with pytest.raises(LessyError, match=cause):
        read(data, name, Reading())


@pytest.mark.parametrize("make", [lambda text: epub({"a.xhtml": text}), docx])
def test_expansion_past_the_limit_is_refused_unread(make, monkeypatch):
    monkeypatch.setattr(archive, "MAX_TEXT_BYTES", 2**20)
    data, opened, real_open = make("a" * 2**21), [], zipfile.ZipFile.open
    monkeypatch.setattr(zipfile.ZipFile, "open", lambda self, part: opened.append(part) or real_open(self, part))
    with pytest.raises(LessyError, match="expands to more than 1 MB"):
        read(data, "a", Reading())
    assert all(part.file_size < 2**20 for part in opened)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(
        st.sampled_from(["word ", "End. ", "\n\n", "灯塔守护者。", "x" * 700, "\f", "Dr. ", "灯" * 300]), max_size=80
    )
)
def test_packing_loses_nothing_and_keeps_its_bound(parts):
    text = "".join(parts)
    pieces = chunk.pack(text, 500)
    assert "".join(pieces) == text
    assert max(map(chunk.size, pieces)) <= 500 * 4 / 3


def test_the_sample_books(cases):
    def sample(name):
        return passages((cases / "books" / name).read_bytes(), name)

    dracula = sample("dracula.txt")
    assert len({p.chapter.partition(":")[0] for p in dracula if p.chapter.startswith("CHAPTER")}) == 27
    assert not any("Gutenberg" in p.text for p in dracula)
    assert "Celæno" in sample("lovecraft_dunwich_horror.txt")[0].text
    assert list(dict.fromkeys(p.chapter for p in sample("jekyll_and_hyde.epub")))[1] == "Search for Mr. Hyde"
    assert "it was minutes and minutes" in sample("huck_finn_p22_scan_ocr.pdf")[0].text
