"""Word documents: paragraphs, headings, tables and notes."""

import re
from collections.abc import Iterator

from lxml import etree

from lessy_tui.documents.document import Block, Document, tidy
from lessy_tui.documents.formats.archive import Archive
from lessy_tui.documents.headings import mark_headings

_CHARACTERS = {"tab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}


def read_docx(archive: Archive) -> Document:
    body = archive.xml("word/document.xml")
    styles = _style_names(archive)
    title = author = ""
    if "docProps/core.xml" in archive.names:
        core = archive.xml("docProps/core.xml")
        title, author = (tidy(core.findtext(f"{{*}}{name}") or "") for name in ("title", "creator"))

    blocks: list[Block] = []
    for element, text in _paragraphs(body):
        style = _attribute(element.find("{*}pPr/{*}pStyle"), "val")
        style = styles.get(style, style).lower()
        heading = re.fullmatch(r"heading ?([1-9])", style)
        if style == "title":
            title = text
        if not style.startswith("toc"):
            blocks.append(Block(text, int(heading[1]) if heading else 0))
    if not any(block.level for block in blocks):
        blocks = mark_headings([block.text for block in blocks])
    for name in ("word/footnotes.xml", "word/endnotes.xml"):
        if name in archive.names and (notes := [Block(text) for _, text in _paragraphs(archive.xml(name))]):
            blocks += [Block("Notes", 1), *notes]
    return Document(blocks, title, author)


def _paragraphs(root: etree._Element) -> Iterator[tuple[etree._Element, str]]:
    """Each paragraph, and each table row as one line."""
    etree.strip_elements(root, "{*}Fallback", "{*}moveFrom")  # Second copies of text boxes and of moved text.
    walk = etree.iterwalk(root, events=("start",), tag=("{*}p", "{*}tr"))
    for _, element in walk:
        walk.skip_subtree()
        if text := " | ".join(map(_text, element.findall("{*}tc") or [element])).strip("| "):
            yield element, text


def _text(element: etree._Element) -> str:
    parts = element.iter("{*}t", "{*}p", *(f"{{*}}{name}" for name in _CHARACTERS))
    return tidy("".join(part.text or _CHARACTERS.get(etree.QName(part).localname, " ") for part in parts))


def _style_names(archive: Archive) -> dict[str, str]:
    """A style's id is in the writer's language, but its name is in English."""
    if "word/styles.xml" not in archive.names:
        return {}
    styles = archive.xml("word/styles.xml").iterfind("{*}style")
    return {_attribute(style, "styleId"): _attribute(style.find("{*}name"), "val") for style in styles}


def _attribute(element: etree._Element | None, name: str) -> str:
    return "" if element is None else element.get(f"{{{etree.QName(element).namespace}}}{name}", "")
