"""EPUB 2 and 3, in the order of the spine."""

import posixpath
from urllib.parse import unquote

from lxml import etree

from lessy_tui.documents.document import Block, Document, tidy
from lessy_tui.documents.formats.archive import Archive
from lessy_tui.documents.formats.html_blocks import blocks_of, pieces_of
from lessy_tui.documents.formats.html_tree import parse, readable
from lessy_tui.documents.formats.plain import without_licence
from lessy_tui.errors import LessyError
from lessy_tui.text import decode

_PUBLISHER_PAGES = {"titlepage", "halftitlepage", "imprint", "colophon", "copyright-page", "toc", "cover"}


def read_epub(archive: Archive) -> Document:
    rootfile = archive.xml("META-INF/container.xml").find(".//{*}rootfile")
    package_path = "" if rootfile is None else rootfile.get("full-path", "")
    package = archive.xml(package_path or "package file")
    items = {item.get("id"): item for item in package.iterfind(".//{*}item")}
    spine = [
        _resolve(package_path, item.get("href", ""))
        for reference in package.iterfind(".//{*}itemref")
        if (item := items.get(reference.get("idref"))) is not None and "html" in item.get("media-type", "html")
    ]
    archive.reserve(spine)
    if "META-INF/encryption.xml" in archive.names:
        locked = archive.xml("META-INF/encryption.xml").iterfind(".//{*}CipherReference")
        if {unquote(part.get("URI", "")) for part in locked} & set(spine):
            raise LessyError("It is locked with DRM, so its text cannot be read.")

    labels = _labels(archive, package_path, list(items.values()))
    blocks: list[Block] = []
    for path in spine:
        page = parse(decode(archive.read(path), f"Its part {path} is not text."))
        kinds = {kind for part in page.iterfind("body/*") for kind in part.get("epub:type", "").split()}
        if not kinds or not kinds <= _PUBLISHER_PAGES:
            chapter = blocks_of(piece for piece in pieces_of(readable(page)) if not piece.is_menu)
            if path in labels and not any(block.level for block in chapter[:3]):
                blocks.append(Block(labels[path], 2))
            blocks += chapter
    title, author = (tidy(package.findtext(f".//{{*}}{name}") or "") for name in ("title", "creator"))
    return Document(without_licence(blocks), title, author)


def _labels(archive: Archive, package_path: str, items: list[etree._Element]) -> dict[str, str]:
    """The table of contents' name for each file, for chapters whose headings are only styled paragraphs."""
    links: list[tuple[str, str]] = []
    for item in items:
        path = _resolve(package_path, item.get("href", ""))
        is_contents = "dtbncx" in item.get("media-type", "") or "nav" in item.get("properties", "").split()
        if not is_contents or path not in archive.names:
            continue
        contents = etree.fromstring(archive.read(path), etree.XMLParser(resolve_entities=False, recover=True))
        for link in () if contents is None else contents.iter("{*}a", "{*}content"):
            label = link if link.get("href") else next(link.itersiblings(preceding=True), link)
            target = _resolve(path, link.get("href") or link.get("src", ""))
            links.append((target, tidy("".join(map(str, label.itertext())))))
    return {target: label for target, label in reversed(links) if label and not label.isdecimal()}


def _resolve(base: str, href: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(base), unquote(href.partition("#")[0])))
