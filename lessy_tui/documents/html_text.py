"""The text of a web page, with the headings, rows and links that passages are chosen by."""

import re
import warnings
from dataclasses import dataclass, field
from urllib.parse import urldefrag, urljoin

from lxml import etree, html

from lessy_tui.links import without_tracking
from lessy_tui.retrieval.words import rank, terms
from lessy_tui.text import one_line

# Tags are HTML's, or those of the tree that trafilatura returns.
_BLOCKS = re.compile(
    r"p|div|h[1-6]|head|ul|ol|dl|list|li|item|dt|dd|table|tr|row|caption|blockquote|quote|pre|section|article|main"
    r"|header|footer|nav|aside|figure|figcaption|address|details|summary|form|fieldset|hr|center"
)
_UNSEEN = "//head|//title|//script|//style|//template|//svg|//select|//button|//iframe|//*[@hidden]"
_FURNITURE = "//nav|//footer|//*[@role='navigation']"
_FEED_LINKS = "//link[contains(@type,'rss') or contains(@type,'atom') or contains(@type,'feed+json')]/@href"
_SHORT_PAGE = 1200  # Characters. Below this there is too little to tell an article from its surroundings.
_HUGE_PAGE = 1_500_000  # Above this the surroundings are a trifle, and finding them takes seconds.
_LINKS_IN_PLACE = 2
_MOST_EXTRAS = 6
_DEEPEST = 200  # Unclosed tags can nest deeper than Python recurses.


@dataclass
class _Writer:
    base: str
    blocks: list[str] = field(default_factory=list)
    set_aside: dict[str, str] = field(default_factory=dict)  # Links of crowded blocks, by address.
    _pieces: list[str] = field(default_factory=list)
    _links: dict[str, str] = field(default_factory=dict)
    _prefix: str = ""
    _depth: int = 0

    def write(self, root: etree._Element) -> list[str]:
        self._children(root, inline=False)
        self._end_block()
        return self.blocks

    def _children(self, node: etree._Element, inline: bool) -> None:
        if self._depth > _DEEPEST:
            self._pieces.append(" ".join(map(str, node.itertext())))
            return
        self._depth += 1
        self._pieces.append(node.text or "")
        for child in node:
            if isinstance(child.tag, str):
                self._element(child, child.tag, inline)
            self._pieces.append(child.tail or "")
        self._depth -= 1

    def _element(self, node: etree._Element, tag: str, inline: bool) -> None:
        if tag in ("a", "ref"):
            self._link(node)
        is_code = tag == "pre" or (tag == "code" and "\n" in _text_in(node).strip())
        if not (is_code or tag in ("br", "lb", "td", "th", "cell") or _BLOCKS.fullmatch(tag)):
            self._children(node, inline)
        elif inline:
            self._pieces.append(" ")
            self._children(node, inline)
            self._pieces.append(" ")
        elif is_code:
            self._end_block()
            self.blocks.append("```\n" + _text_in(node).strip("\n").rstrip() + "\n```")
        elif tag in ("tr", "row") and len(node) > 1 and node.find(".//table") is None:
            self._row(node)
        else:
            self._end_block()
            level = node.get("rend", "h2") if tag == "head" else tag
            if re.fullmatch(r"h[1-6]", level):
                self._prefix = "#" * int(level[1]) + " "
            elif tag in ("li", "item", "dt", "dd"):
                self._prefix = "- "
            self._children(node, inline=self._prefix.startswith("#"))
            self._end_block()
            self._prefix = ""

    def _row(self, row: etree._Element) -> None:
        self._end_block()
        cells = [cell for cell in row if cell.tag in ("td", "th", "cell")]
        for cell in cells:
            self._pieces.append(" | ")
            self._children(cell, inline=True)
        self._pieces.append(" |")
        is_head = all(cell.tag == "th" or cell.get("role") == "head" for cell in cells)
        self._end_block()
        if is_head and cells:
            self.blocks[-1] += "\n" + "|---" * len(cells) + "|"

    def _link(self, node: etree._Element) -> None:
        label = one_line(_text_in(node), 80)
        target = (node.get("href") or node.get("target") or "").strip()
        if len(label) > 1 and target and len(target) < 300 and (url := absolute(self.base, target)):
            url = without_tracking(urldefrag(url).url)
            if url != urldefrag(self.base).url and url != label:
                self._links.setdefault(url, label)

    def _end_block(self) -> None:
        text = " ".join("".join(self._pieces).split())
        self._pieces.clear()
        if text:
            if len(self._links) <= _LINKS_IN_PLACE:
                text += "".join(f" <{url}>" for url in self._links)
            else:
                self.set_aside |= self._links
            self.blocks.append(self._prefix + text)
            self._links, self._prefix = {}, ""


def _text_in(node: etree._Element) -> str:
    inner = (("\n" if child.tag in ("br", "lb") else _text_in(child)) + (child.tail or "") for child in node)
    return (node.text or "") + "".join(inner)


def absolute(base: str, link: str) -> str:
    """Empty unless `link` leads to a web page."""
    try:
        url = urljoin(base, link.strip())
    except ValueError:
        return ""
    return re.sub(r"\s", "%20", url) if url.lower().startswith(("http://", "https://")) else ""


def _parse(markup: str) -> html.HtmlElement:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    tree: html.HtmlElement | None = etree.fromstring(markup.encode(errors="replace") or b" ", parser)
    if tree is None:
        return html.Element("html")
    # With no `<body>` tag, the parser leaves the elements that came with HTML5 in the head.
    for head in tree.xpath("head[main|article|section|header|nav|aside|figure]"):
        head.tag = "body"
    return tree


def _drop(tree: html.HtmlElement, path: str) -> html.HtmlElement:
    for node in tree.xpath(path):
        if node.getparent() is not None:
            node.drop_tree()
    return tree


def plain(markup: str) -> str:
    """A piece of HTML as one line."""
    if "<" not in markup and "&" not in markup:
        return " ".join(markup.split())
    tree = _drop(_parse(markup), _UNSEEN)
    for node in tree.iter("p", "div", "br", "li", "td", "h1", "h2", "h3", "h4"):
        node.text, node.tail = f" {node.text or ''}", f" {node.tail or ''}"
    return " ".join(tree.text_content().split())


def feed_links(markup: str, url: str) -> list[str]:
    return [link for href in _parse(markup).xpath(_FEED_LINKS) if (link := absolute(url, href))]


def page_text(markup: str, url: str, wanted: str = "") -> tuple[str, str]:
    """The title and the main text. Other lines and links of the page follow it if they bear on `wanted`."""
    tree = _parse(markup)
    title = one_line(tree.xpath("string((//title[not(ancestor::svg)])[1])") or tree.xpath("string(//h1)"), 150)
    base = absolute(url, tree.xpath("string(//base/@href)")) or url
    everything = _Writer(base).write(_drop(tree, _UNSEEN)) if wanted and len(markup) < _HUGE_PAGE else []
    length = len(" ".join(_drop(tree, f"{_UNSEEN}|{_FURNITURE}").text_content()[: _HUGE_PAGE * 2].split()))
    main = _main_content(markup, base) if length > _SHORT_PAGE and len(markup) < _HUGE_PAGE else None
    writer = _Writer(base)
    blocks = writer.write(tree if main is None else main)
    if blocks and blocks[0].lstrip("# ") == title and len(blocks) > 1:
        del blocks[0]
    text = _joined(blocks)
    links = [f"- {label} <{url}>" for url, label in writer.set_aside.items()]
    sections = {
        "Elsewhere on the page": _missed(everything, blocks, wanted),
        "Links": [links[index] for index, _ in rank(list(writer.set_aside.values()), wanted)[:_MOST_EXTRAS]],
    }
    return title, text + "".join(f"\n\n# {name}\n\n{_joined(lines)}" for name, lines in sections.items() if lines)


def _main_content(markup: str, url: str) -> etree._Element | None:
    # Importing it warns of a proxy library that only its own downloader would need.
    warnings.filterwarnings("ignore", "SOCKS support")
    from trafilatura import bare_extraction
    from trafilatura.settings import Document

    found = bare_extraction(
        _parse(markup), url=url, include_comments=False, include_links=True, include_formatting=True
    )
    # Where it finds no article, as on an index of links, it returns all the text as one bare paragraph.
    return found.body if isinstance(found, Document) and len(found.body.findall(".//*")) > 1 else None


def _missed(everything: list[str], main: list[str], wanted: str) -> list[str]:
    """Blocks outside the main text that hold words of the question which no block inside holds together."""
    asked = set(terms(wanted))
    known = set(main)
    outside = [block for block in dict.fromkeys(everything) if block not in known]
    matches = [outside[index] for index, _ in rank(outside, wanted)[: _MOST_EXTRAS * 3]]
    covered = {frozenset(asked.intersection(terms(block))) for block in main} if matches else set()
    return [block for block in matches if not any(asked.intersection(terms(block)) <= inside for inside in covered)][
        :_MOST_EXTRAS
    ]


def _joined(blocks: list[str]) -> str:
    """Rows and list items stand on consecutive lines."""
    pieces = []
    for before, block in zip(["", *blocks], blocks, strict=False):
        pieces += ["\n" if block[:2] == before[:2] and block[:2] in ("- ", "| ") else "\n\n", block]
    return "".join(pieces[1:])
