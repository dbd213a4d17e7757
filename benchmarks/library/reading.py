"""Reading time beside markitdown's, and what checking a folder adds to a search."""

import asyncio
import io
import textwrap
import time
from collections.abc import Callable
from functools import partial
from statistics import median

import click

from benchmarks.library.common import scratch, show_failures
from lessy_tui.documents.read import plain_text
from lessy_tui.features.library import indexing
from lessy_tui.features.library.updating import before_search
from lessy_tui.settings.config import Config
from tests.support import books

_WORD_PARTS = {
    "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>',
    "word/styles.xml": '<styles xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main"/>',
}


def _sections(paragraphs: int) -> list[tuple[list[str], list[list[str]]]]:
    """Each has twenty paragraphs and a table."""
    texts = books.prose(1, paragraphs).split("\n\n")
    table = [[f"{row * column}" for column in range(1, 5)] for row in range(1, 9)]
    return [(texts[start : start + 20], table) for start in range(0, paragraphs, 20)]


def html(paragraphs: int) -> bytes:
    parts = ["<html><body><nav>", *(f"<a href='/{n}'>Menu {n}</a>" for n in range(30)), "</nav><article>"]
    for texts, table in _sections(paragraphs):
        parts.append("<h2>Section</h2>")
        parts += (f"<p><b>{t[:20]}</b>{t[20:99]}<a href='/a'>{t[99:120]}</a>{t[120:]}<sup>2</sup></p>" for t in texts)
        parts += ["<table>", *(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in table), "</table>"]
    return "".join([*parts, "</article></body></html>"]).encode()


def docx(paragraphs: int) -> bytes:
    def run(text: str, style: str = "") -> str:
        return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'

    parts = []
    for texts, table in _sections(paragraphs):
        power = run("2", '<w:vertAlign w:val="superscript"/>')
        parts += (f"<w:p>{run(text[:20], '<w:b/>')}{run(text[20:])}{power}</w:p>" for text in texts)
        rows = ("".join(f"<w:tc><w:p>{run(cell)}</w:p></w:tc>" for cell in row) for row in table)
        parts += ["<w:tbl>", *(f"<w:tr>{row}</w:tr>" for row in rows), "</w:tbl>"]
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    body = f"<w:document {space}><w:body>{''.join(parts)}</w:body></w:document>"
    return books.zipped(_WORD_PARTS | {"word/document.xml": body})


def pdf(paragraphs: int) -> bytes:
    lines = textwrap.wrap(books.prose(1, paragraphs), 80)
    return books.pdf([lines[start : start + 40] for start in range(0, len(lines), 40)])


def _milliseconds(job: Callable[[], object]) -> float:
    def once() -> float:
        start = time.process_time()
        job()
        return time.process_time() - start

    return 1000 * min(once() for _ in range(3))


@click.command()
def reading() -> None:
    """Processor time for 62,000 words and for a tenth of that. Needs `pip install markitdown[docx]`."""
    from markitdown import StreamInfo
    from markitdown.converters import DocxConverter, HtmlConverter

    others = {"docx": DocxConverter(), "html": HtmlConverter()}  # Without the time that it takes to tell the kind.
    makers: dict[str, Callable[[int], bytes]] = {
        "docx": docx,
        "html": html,
        "pdf": pdf,
        "md": lambda paragraphs: books.prose(1, paragraphs).encode(),
        "txt": lambda paragraphs: books.prose(1, paragraphs).encode(),
        "csv": lambda paragraphs: "".join(f"{n},rope,A{n},12\n" for n in range(24 * paragraphs)).encode(),
    }
    print("| Kind | 6,200 words | 62,000 words | markitdown | Share |\n|---|---|---|---|---|")
    for kind, make in makers.items():
        data = make(650)
        small, large = (_milliseconds(partial(plain_text, each, f"a.{kind}")) for each in (make(65), data))
        comparison = " | |"
        if other := others.get(kind):
            theirs = _milliseconds(lambda: other.convert(io.BytesIO(data), StreamInfo(charset="utf-8")))  # noqa: B023
            comparison = f" {theirs:.0f} ms | {large / theirs:.2f} |"
        print(f"| {kind} | {small:.0f} ms | {large:.0f} ms |{comparison}")


@click.command()
def folders() -> None:
    """The check before a search, over unchanged files."""
    config = Config(embedding_model="none")

    async def check(collection: str) -> float:
        start = time.perf_counter()
        await before_search(config, collection, show_failures)
        return 1000 * (time.perf_counter() - start)

    for count in (500, 5000):
        for number in range(count):
            (scratch(f"{count}/{number // 50}") / f"{number}.md").write_text(
                f"# Note {number}\n\nIt is number {number}."
            )
        start = time.perf_counter()
        asyncio.run(indexing.add(config, str(count), [str(scratch(str(count)))], show_failures))
        added = time.perf_counter() - start
        times = [asyncio.run(check(str(count))) for _ in range(15)]
        print(f"{count} files: added by keywords in {added:.1f} s, checked in {median(times):.0f} ms (median)")
