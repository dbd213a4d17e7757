"""HTML, and Markdown by way of HTML."""

import re

import lxml.html
from lxml import etree

from lessy_tui.documents.document import Block, Document, tidy, within_tag_limit
from lessy_tui.documents.formats.plain import GUTENBERG_END, GUTENBERG_START
from lessy_tui.errors import LessyError

_BLOCKS = {
    *("p", "div", "li", "dt", "dd", "tr", "pre", "blockquote", "section", "article", "header", "footer"),
    *("table", "caption", "figcaption", "ul", "ol", "hr", "main", "aside", "details", "summary", "address"),
}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_NOT_TEXT = etree.XPath(
    "//script | //style | //nav | //template | //noscript | //svg | //select | //button | //rt"
    " | //*[@role='navigation' or @role='doc-pagebreak' or @class='pagenum' or contains(@class, 'pg-boilerplate')]"
)
_SITE_FRAME = etree.XPath("//*[self::footer or self::aside][not(ancestor::article or ancestor::section)]")
_FRONT_MATTER = re.compile(r"\A---\s*\n((?:\w+:.*\n)(?:.*\n){0,100}?)---\s*\n")


def read_markdown(text: str) -> Document:
    from markdown_it import MarkdownIt

    front = _FRONT_MATTER.match(text)
    fields = dict(re.findall(r"^(title|author): *[\"']?(.*?)[\"']?\s*$", front[1], re.M)) if front else {}
    html = MarkdownIt("commonmark").enable("table").render(text[front.end() if front else 0 :])
    blocks = blocks_of(parse(html))
    return Document(blocks, tidy(fields.get("title", "")) or _only_top_heading(blocks), tidy(fields.get("author", "")))


def read_html(text: str) -> Document:
    root = parse(text)
    title = re.sub(r"(?i)^The Project Gutenberg e-?Book of | \| .*", "", tidy(root.findtext(".//title") or ""))
    author = root.find(".//meta[@name='author']")
    _empty(_SITE_FRAME(root))
    main = root.find(".//main")
    blocks = without_licence(blocks_of(root if main is None else main, skip_menus=True))
    return Document(
        blocks, title or _only_top_heading(blocks), "" if author is None else tidy(author.get("content", ""))
    )


def parse(text: str) -> etree._Element:
    """The page, with scripts, menus and printed page numbers emptied."""
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(within_tag_limit(text.strip().encode()) or b"<p>", parser)
    if fatal := parser.error_log.filter_from_fatals():
        raise LessyError(f"Its HTML cannot be read past line {fatal[0].line}: {fatal[0].message}")
    if root is None:
        return etree.Element("html")
    _empty(_NOT_TEXT(root))
    return root


def _empty(elements: object) -> None:
    assert isinstance(elements, list)
    for element in elements:
        element.clear(keep_tail=True)


def blocks_of(root: etree._Element, skip_menus: bool = False) -> list[Block]:
    blocks: list[Block] = []
    parts: list[str] = []
    level = linked = 0

    def close() -> None:
        nonlocal linked
        text = tidy("".join(parts)).strip("| ")
        if text and not (skip_menus and not level and linked > 0.9 * len(text)):
            blocks.append(Block(text, level))
        parts.clear()
        linked = 0

    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if element.tag in _HEADINGS or (element.tag in _BLOCKS and not level):
            close()
            level = _HEADINGS.get(element.tag, 0) if event == "start" else 0
        if event == "end":
            parts += [" | " if element.tag in ("td", "th") else "", element.tail or ""]
        elif element.tag == "head":
            walk.skip_subtree()
        else:
            parts.append(" " if element.tag == "br" else element.text or "")
            if element.tag == "a" and element.get("href"):
                linked += len(tidy("".join(map(str, element.itertext()))))
    close()
    return blocks


def without_licence(blocks: list[Block]) -> list[Block]:
    start = next((index + 1 for index, block in enumerate(blocks) if GUTENBERG_START.search(block.text)), 0)
    end = next((index for index, block in enumerate(blocks) if GUTENBERG_END.match(block.text)), None)
    return blocks[start:end]


def _only_top_heading(blocks: list[Block]) -> str:
    tops = [block for block in blocks if block.level == 1]
    return tops[0].text if len(tops) == 1 and tops[0] is blocks[0] else ""
