"""A web page for a model: its main text, with the links that it may follow."""

import re
from dataclasses import dataclass, replace
from urllib.parse import urldefrag, urljoin

from lessy_tui.documents.document import Block, markdown
from lessy_tui.documents.formats.html import parse_page
from lessy_tui.documents.formats.html_blocks import Piece, blocks_of, pieces_of
from lessy_tui.documents.formats.html_tree import parse, readable
from lessy_tui.links import without_tracking
from lessy_tui.retrieval.words import rank, terms
from lessy_tui.text import one_line

_LINKS_IN_PLACE = 2
_MOST_EXTRAS = 6
_LONGEST_ADDRESS = 300


@dataclass(frozen=True)
class PageText:
    title: str
    text: str
    feed_links: list[str]


def absolute(base: str, link: str) -> str:
    """Empty unless `link` leads to a web page."""
    try:
        url = urljoin(base, link.strip())
    except ValueError:
        return ""
    return re.sub(r"\s", "%20", url) if url.lower().startswith(("http://", "https://")) else ""


def plain(markup: str) -> str:
    """A piece of HTML as one line."""
    if "<" not in markup and "&" not in markup:
        return " ".join(markup.split())
    pieces = pieces_of(readable(parse(markup)))
    return " ".join(word for piece in pieces for word in piece.text.split() if not word.startswith(("```", "|---")))


def page_text(markup: str, url: str, wanted: str = "") -> PageText:
    """Other lines and links of the page follow its main text if they bear on `wanted`."""
    page = parse_page(markup)
    base = absolute(url, page.base) or url
    title = page.title or next((piece.text for piece in page.pieces if piece.level == 1), "")
    repeats_title = len(page.main) > 1 and page.main[0].text == title
    crowded: list[tuple[str, str]] = []
    blocks = blocks_of(_with_links(piece, base, crowded) for piece in page.main[1 if repeats_title else 0 :])

    if missed := _missed(page.pieces, page.main, wanted):
        blocks += [Block("Elsewhere on the page", 1), *blocks_of(_with_links(piece, base, []) for piece in missed)]
    matches = [crowded[index] for index, _ in rank([label for _, label in crowded], wanted)] if wanted else []
    if links := list(_resolved(matches[: 4 * _MOST_EXTRAS], base).items())[:_MOST_EXTRAS]:
        blocks += [Block("Links", 1), Block("\n".join(f"- {label} <{address}>" for address, label in links))]
    feeds = [address for link in page.feeds if (address := absolute(url, link))]
    return PageText(one_line(title, 150), markdown(blocks), feeds)


def _with_links(piece: Piece, base: str, crowded: list[tuple[str, str]]) -> Piece:
    """A few addresses follow their text. More would bury it, so they go to `crowded`, as those of a table do."""
    outward = [link for link in piece.links if not link[0].startswith("#") and len(link[1]) > 1]
    if not outward:
        return piece
    if piece.kind == "table" or len({address for address, _ in outward}) > _LINKS_IN_PLACE:
        crowded += outward
        return piece
    return replace(piece, text=piece.text + "".join(f" <{address}>" for address in _resolved(outward, base)))


def _resolved(links: list[tuple[str, str]], base: str) -> dict[str, str]:
    """The label of each address that leads to another page."""
    found: dict[str, str] = {}
    for link, label in links:
        if len(link) < _LONGEST_ADDRESS and (address := absolute(base, link)):
            address = without_tracking(urldefrag(address).url)
            if address not in (urldefrag(base).url, label):
                found.setdefault(address, one_line(label, 80))
    return found


def _missed(everything: list[Piece], main: list[Piece], wanted: str) -> list[Piece]:
    """Pieces outside the main text that hold words of the question which no piece inside holds together."""
    asked = set(terms(wanted))
    known = {piece.text for piece in main}
    outside = list({piece.text: piece for piece in everything if piece.text not in known}.values()) if asked else []
    matches = [outside[index] for index, _ in rank([piece.text for piece in outside], wanted)[: _MOST_EXTRAS * 3]]
    covered = {frozenset(asked.intersection(terms(text))) for text in known} if matches else set()
    new = [piece for piece in matches if not any(asked.intersection(terms(piece.text)) <= each for each in covered)]
    return new[:_MOST_EXTRAS]
