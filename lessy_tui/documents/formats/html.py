"""A web page or an HTML file, without the site around its text."""

import re
from dataclasses import dataclass

from lessy_tui.documents.document import Document, only_top_heading, tidy
from lessy_tui.documents.formats.html_blocks import Piece, blocks_of, pieces_of
from lessy_tui.documents.formats.html_main import main_pieces
from lessy_tui.documents.formats.html_tree import parse, readable
from lessy_tui.documents.formats.plain import without_licence

_FEED_LINKS = "//link[contains(@type,'rss') or contains(@type,'atom') or contains(@type,'feed+json')]/@href"


@dataclass(frozen=True)
class Html:
    title: str
    author: str
    base: str  # Addresses are as they were written.
    feeds: list[str]
    pieces: list[Piece]
    main: list[Piece]


def parse_page(markup: str) -> Html:
    tree = parse(markup)
    title = tidy(tree.xpath("string((//title[not(ancestor::svg)])[1])"))
    author = tidy(tree.xpath("string(//meta[@name='author']/@content)"))
    base, feeds = str(tree.xpath("string(//base/@href)")), list(map(str, tree.xpath(_FEED_LINKS)))
    pieces = pieces_of(readable(tree))
    return Html(title, author, base, feeds, pieces, main_pieces(tree, pieces))


def read_html(markup: str) -> Document:
    page = parse_page(markup)
    blocks = without_licence(blocks_of(page.main))
    title = re.sub(r"(?i)^The Project Gutenberg e-?Book of | \| .*", "", page.title)
    return Document(blocks, title or only_top_heading(blocks), page.author)
