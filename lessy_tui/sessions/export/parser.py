"""The Markdown that exports understand: no HTML, no pictures, and links to the web only."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from lessy_tui.markup.rules import keep_characters
from lessy_tui.markup.table_rows import fit_row
from lessy_tui.text import printable

LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)  # The only way to break a line in a table.

_SCHEMES = ("http://", "https://", "mailto:")


def markdown_parser() -> MarkdownIt:
    # Single line breaks are kept, since models write stat blocks and verse with them.
    # A line such as `[1]: Smith` stays too, where Markdown would take it for a link's definition and drop it.
    parser = MarkdownIt("js-default", {"breaks": True}).disable("reference").use(keep_characters)
    parser.core.ruler.after("block", "whole_rows", _keep_whole_rows)
    parser.core.ruler.after("block", "numbers", _keep_numbers)
    parser.inline.ruler.push("line_break", _read_line_break)
    parser.core.ruler.push("defuse", _defuse)
    return parser


def _read_line_break(state: StateInline, silent: bool) -> bool:
    if not (found := LINE_BREAK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("hardbreak", "br", 0)
    state.pos = found.end()
    return True


def _keep_whole_rows(state: StateCore) -> None:
    """The parser drops the cells past a table's last column."""
    lines = state.src.split("\n")
    cells: list[Token] = []
    for before, token in pairwise(state.tokens):
        if before.type == "td_open":
            cells.append(token)
        elif token.type == "tr_close" and cells and cells[0].map:
            for cell, text in zip(cells, fit_row(lines[cells[0].map[0]].lstrip("> \t"), len(cells)), strict=True):
                cell.content = text
            cells = []


def _keep_numbers(state: StateCore) -> None:
    """Markdown would count on from a list's first number, and so turn the years 1914 and 1939 into 1914 and 1915."""
    expected: dict[int, int] = {}  # By the level of the items.
    for token in state.tokens:
        if token.type == "ordered_list_open":
            expected[token.level + 1] = int(token.attrs.get("start", 1))
        elif token.type == "list_item_open" and token.info:
            if int(token.info) != expected[token.level]:
                token.attrs["value"] = int(token.info)
            expected[token.level] = int(token.info) + 1


def _defuse(state: StateCore) -> None:
    for block in state.tokens:
        if block.children:
            tokens = (part for token in block.children for part in _picture_as_link(token))
            block.children = list(_web_links_only(tokens))


def _web_links_only(tokens: Iterable[Token]) -> Iterator[Token]:
    """Any other address follows its label as text."""
    address = ""
    for token in tokens:
        if token.type == "link_open" and not str(token.attrs["href"]).lower().startswith(_SCHEMES):
            address = unquote(str(token.attrs.pop("href")))
        yield token
        if token.type == "link_close" and address:
            yield Token("text", "", 0, content=f" ({printable(address)})")
            address = ""


def _picture_as_link(token: Token) -> list[Token]:
    if token.type != "image":
        return [token]
    return [
        Token("link_open", "a", 1, attrs={"href": token.attrs["src"]}),
        Token("text", "", 0, content=f"[image: {token.content or token.attrs['src']}]"),
        Token("link_close", "a", -1),
    ]
