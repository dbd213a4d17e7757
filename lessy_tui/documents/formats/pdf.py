"""PDF: the text layer where there is one, OCR where there is not."""

import hashlib
import math
import os
import re
import shutil
import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import pypdfium2 as pdfium

from lessy_tui.documents.document import PAGE_TURN, Block, Document, Reading, tidy
from lessy_tui.documents.formats import ocr
from lessy_tui.documents.formats.pdf_layout import page_lines
from lessy_tui.documents.reflow import reflow
from lessy_tui.errors import LessyError
from lessy_tui.paths import cache_dir

MAX_PAGES = 20_000

_PDFIUM = threading.Lock()  # PDFium allows one caller at a time in a process.
_MADE_UP_TITLE = re.compile(r"(?i)^(untitled|\(anonymous\)|unknown|microsoft word\b.*|document\d*|.*\.\w{2,4})$")
_STAMP_CHARS = 100  # A scan may carry this much real text: a page number, a library's stamp.
_OCR_DPI = 300
_MAX_PIXELS = 40_000_000

Lines = Sequence[str | Block]


def read_pdf(data: bytes, reading: Reading) -> Document:
    try:
        with _PDFIUM:
            pdf = pdfium.PdfDocument(data)
        try:
            return _read(pdf, data, reading)
        finally:
            with _PDFIUM:
                pdf.close()
    except pdfium.PdfiumError as error:
        cause = "needs a password" if "password" in str(error).lower() else "is damaged or cut short"
        raise LessyError(f"The PDF {cause}.") from error


def _read(pdf: pdfium.PdfDocument, data: bytes, reading: Reading) -> Document:
    with _PDFIUM:
        pdf.init_forms()  # Before any page is loaded.
        total = len(pdf)
        title, author = (tidy(pdf.get_metadata_value(key)) for key in ("Title", "Author"))
        outline = [
            (page, Block(tidy(mark.get_title()), mark.level + 1))
            for mark in pdf.get_toc()
            if mark.level < 3 and (target := mark.get_dest()) and (page := target.get_index()) is not None
        ]
    if total > MAX_PAGES:
        raise LessyError(f"It has {total:,} pages, and the limit is {MAX_PAGES:,}.")

    pages: list[Lines] = []
    scans: list[int] = []
    for index in range(total):
        lines, is_scan = _text_layer(pdf, index)
        pages.append(lines)
        if is_scan:
            scans.append(index)
        reading.on_page(index + 1 - len(scans), total)

    warning = ""
    if scans and ocr.available():
        _recognise_scans(pdf, hashlib.sha256(data + reading.language.encode()).hexdigest(), scans, pages, reading)
    elif len(scans) * 2 > total:
        raise LessyError(f"It is a scan, and reading a scan needs Tesseract. {ocr.HOW_TO_GET}")
    elif scans:
        warning = f"{len(scans)} of its {total} pages are pictures, left out for want of Tesseract. {ocr.HOW_TO_GET}"

    blocks = reflow(pages)
    if len(outline) > 1:
        blocks = _follow_outline(blocks, outline)
    title, author = _MADE_UP_TITLE.sub("", title), re.sub(r"(?i)^\(?(anonymous|unknown)\)?$", "", author)
    return Document(blocks, title, author if title else "", paged=True, warning=warning)


def _text_layer(pdf: pdfium.PdfDocument, index: int) -> tuple[Lines, bool]:
    """The page's text, and whether the page is a picture of text instead."""
    with _PDFIUM:
        page = pdf[index]
        lines = page_lines(page)
        text = _text_of(lines)
        is_scan = False
        if len(text.strip()) < _STAMP_CHARS:
            boxes = [image.get_bounds() for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])]
            covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
            is_scan = bool(boxes) and (not text.strip() or covered > 0.5 * math.prod(page.get_size()))
        page.close()
    return lines, is_scan


def _text_of(lines: Lines) -> str:
    return "\n".join(line if isinstance(line, str) else line.text for line in lines)


def _recognise_scans(pdf: pdfium.PdfDocument, key: str, scans: list[int], pages: list[Lines], reading: Reading) -> None:
    folder = cache_dir() / "ocr" / key
    workers = min(os.cpu_count() or 1, 8)
    running: deque[tuple[int, Future[str]]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for started, index in enumerate(scans, 1):
            saved = folder / f"{index}.txt"
            if saved.exists():
                running.append((index, pool.submit(saved.read_text, "utf-8", "replace")))
            else:
                running.append((index, pool.submit(ocr.recognise, *_picture(pdf, index), reading.language, saved)))
            while running and (len(running) >= workers or started == len(scans)):
                finished, text = running.popleft()
                recognised = text.result().rstrip()
                if len(recognised) > len(_text_of(pages[finished])):
                    pages[finished] = recognised.splitlines()
                reading.on_page(len(pages) - len(scans) + started - len(running), len(pages))
    shutil.rmtree(folder, ignore_errors=True)


def _picture(pdf: pdfium.PdfDocument, index: int) -> tuple[bytes, int]:
    """The page as a grey PGM image, and its dots per inch."""
    with _PDFIUM:
        page = pdf[index]
        scale = min(_OCR_DPI / 72, math.sqrt(_MAX_PIXELS / max(math.prod(page.get_size()), 1)))
        bitmap = page.render(scale=scale, grayscale=True)
        image = b"P5 %d %d 255\n" % (bitmap.stride, bitmap.height) + bytes(bitmap.buffer)
        bitmap.close()
        page.close()
    return image, round(scale * 72)


def _follow_outline(blocks: list[Block], outline: list[tuple[int, Block]]) -> list[Block]:
    """The PDF's own bookmarks as headings: each at the line that repeats it, or else at the top of its page."""
    starts: list[int] = []
    on_page: dict[int, list[int]] = {}
    page = 0
    for index, block in enumerate(blocks):
        starts.append(page + len(block.text) - len(block.text.lstrip(PAGE_TURN)))
        on_page.setdefault(starts[-1], []).append(index)
        page += block.text.count(PAGE_TURN)
        block.level = 0

    inserted: dict[int, list[Block]] = {}
    for page, heading in outline:
        nearby = on_page.get(page) or on_page.get(page + 1)
        if not nearby or not heading.text:
            continue
        wanted = re.findall(r"\w+", heading.text.casefold())
        same = [index for index in nearby if re.findall(r"\w+", blocks[index].text[:200].casefold()) == wanted]
        if same:
            blocks[same[0]].level = heading.level
        else:
            inserted.setdefault(nearby[0], []).append(heading)

    result = []
    for index, block in enumerate(blocks):
        if headings := inserted.get(index):
            text = block.text.lstrip(PAGE_TURN)
            headings[0].text = block.text[: len(block.text) - len(text)] + headings[0].text
            block.text = text
        result += [*(headings or ()), block]
    return result
