"""The Markdown that exports understand: no HTML, no pictures, and links to the web only."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)  # The only way to break a line in a table.

_SCHEMES = ("http://", "https://", "mailto:")


def markdown_parser() -> MarkdownIt:
    # Single line breaks are kept, since models write stat blocks and verse with them.
    parser = MarkdownIt("js-default", {"breaks": True})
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


def _defuse(state: StateCore) -> None:
    for block in state.tokens:
        if block.children:
            block.children = [part for token in block.children for part in _picture_as_link(token)]
            for token in block.children:
                if token.type == "link_open" and not str(token.attrs["href"]).lower().startswith(_SCHEMES):
                    token.attrs.clear()


def _picture_as_link(token: Token) -> list[Token]:
    if token.type != "image":
        return [token]
    return [
        Token("link_open", "a", 1, attrs={"href": token.attrs["src"]}),
        Token("text", "", 0, content=f"[image: {token.content or token.attrs['src']}]"),
        Token("link_close", "a", -1),
    ]
