"""Which pieces of a page are its main text.

trafilatura finds the article, but drops linked cells, list numbers and more as it writes it. So its text only marks
the pieces to keep, and what stands among those is kept as well, unless it is only links.
"""

import re
import warnings
from copy import deepcopy

from lxml.html import HtmlElement

from lessy_tui.documents.formats.html_blocks import Piece

_SHORT_PAGE = 1200  # Characters. Below this there is too little to tell an article from its surroundings.
_LONG_PAGE = 100_000  # Above this the surroundings are a trifle, and finding them is slow.
_FEWEST_LINKS = 8  # A page with fewer is a document, and has no site around it.
_PROBE = 30
_MOSTLY = 0.6
_LABEL = re.compile(r"[^\d|`$]{1,25}")


def main_pieces(tree: HtmlElement, pieces: list[Piece]) -> list[Piece]:
    content = [piece for piece in pieces if not piece.is_menu and not _in_site_footer(piece)]
    length = sum(len(piece.text) for piece in content)
    if not _SHORT_PAGE < length < _LONG_PAGE or sum(len(piece.links) for piece in pieces) < _FEWEST_LINKS:
        return content or pieces
    article = _article_text(tree)
    found = [_occurs(piece, article) for piece in content]
    sure = [index for index, piece in enumerate(content) if found[index] and len(piece.text) > 2 * _PROBE]
    if not sure:
        return content
    frame = _common_ancestor([content[index].element for index in sure])
    inside = set(frame.iter())
    is_declared = frame.tag == "article" or next(frame.iterancestors("article"), None) is not None
    keep = []
    for index, piece in enumerate(content):
        between = sure[0] <= index <= sure[-1]
        if between or piece.element in inside:
            keep.append(found[index] or _is_data(piece) or ((between or is_declared) and _says_something(piece)))
        else:
            keep.append(piece.kind == "table" and piece.linked_share < _MOSTLY / 2)
    for index in reversed(range(max(sure[0] - 1, 0), len(content) - 1)):  # A heading shares the fate of what it heads.
        piece = content[index]
        if piece.level and keep[index + 1] and not piece.links:
            keep[index] = True
        elif not (keep[index + 1] or found[index]) and _LABEL.fullmatch(piece.text):
            keep[index] = False
    return [piece for piece, kept in zip(content, keep, strict=True) if kept]


def _in_site_footer(piece: Piece) -> bool:
    around = [each.tag for each in (piece.element, *piece.element.iterancestors("footer", "article", "blockquote"))]
    return "footer" in around and "article" not in around and "blockquote" not in around


def _article_text(tree: HtmlElement) -> str:
    """With no white space. Empty where there is no article, as on an index of links."""
    # Importing it warns of a proxy library that only its own downloader would need.
    warnings.filterwarnings("ignore", "SOCKS support")
    from trafilatura import bare_extraction
    from trafilatura.settings import Document

    found = bare_extraction(deepcopy(tree), include_comments=False, include_links=True, include_formatting=True)
    if not isinstance(found, Document) or len(found.body.findall(".//*")) < 2:
        return ""
    return "".join("".join(map(str, found.body.itertext())).split())


def _occurs(piece: Piece, article: str) -> bool:
    """By a few samples, since trafilatura may have dropped a word."""
    text = piece.text
    if piece.kind == "code":
        text = text.partition("\n")[2].rstrip("`")
    elif piece.kind == "table":
        text = text.replace("|---", "").replace("|", "")
    letters = "".join(text.split())
    last = max(len(letters) - _PROBE, 0)
    samples = {letters[start : start + _PROBE] for start in (0, last // 2, last)}
    return 2 * sum(sample in article for sample in samples) >= len(samples)


def _common_ancestor(elements: list[HtmlElement]) -> HtmlElement:
    """The innermost element around all of these, and never one of them."""
    around_last = set(elements[-1].iterancestors())
    return next((each for each in elements[0].iterancestors() if each in around_last), elements[0])


def _is_data(piece: Piece) -> bool:
    if piece.kind in ("table", "code") or piece.text.startswith("$") or piece.element.tag in ("dt", "pre"):
        return True
    in_definitions = next(piece.element.iterancestors("dl"), None) is not None
    return (in_definitions or piece.marker.endswith(". ")) and _says_something(piece)


def _says_something(piece: Piece) -> bool:
    """Whether it has words or figures of its own, and is not just a way to other pages."""
    if piece.linked_share < _MOSTLY:
        return True
    return _letters(piece.text) > sum(_letters(label) for _, label in piece.links) and piece.kind == "lines"


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))
