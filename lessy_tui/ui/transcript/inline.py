"""Markdown within a paragraph: emphasis, code and links."""

import re
from functools import cache
from typing import TYPE_CHECKING

from lessy_tui.text import printable
from lessy_tui.ui.transcript.lines import Roles, Span, Spans

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_MAY_BE_MARKED = re.compile(r"[*_`~\[<&\\$]")
_ADDRESS = re.compile(r"(https?://[^\s<>]*[^\s<>.,;:!?'\")\]])")
_OPENERS = {"strong_open": "strong", "em_open": "emphasis", "s_open": "struck", "link_open": "link"}


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    from lessy_tui.markup.rules import keep_characters

    class AddressesAsWritten(MarkdownIt):
        def normalizeLink(self, url: str) -> str:
            return url

        def normalizeLinkText(self, link: str) -> str:
            return link

    return AddressesAsWritten("commonmark", {"html": False}).enable("strikethrough").use(keep_characters)


def _text(text: str, roles: Roles) -> list[Span]:
    # An entity can spell a control character, so decoded text is cleaned again.
    parts = _ADDRESS.split(printable(text).replace("\t", " "))
    return [Span(part, (*roles, "link") if index % 2 else roles) for index, part in enumerate(parts) if part]


def _address(address: object, label: str, roles: Roles) -> list[Span]:
    """A link's target, unless its label already is that."""
    target = str(address or "")
    return [] if target in ("", label, f"mailto:{label}") else _text(f" ({target})", (*roles, "muted"))


def inline_spans(source: str, roles: Roles = ()) -> Spans:
    if not _MAY_BE_MARKED.search(source):
        return tuple(_text(source, roles))
    spans: list[Span] = []
    address: object = ""
    label_start = 0
    for token in _parser().parseInline(source)[0].children or ():
        if token.type == "link_open":
            address, label_start = token.attrs["href"], len(spans)
        if token.nesting > 0:
            roles = (*roles, _OPENERS[token.type])
        elif token.nesting < 0:
            roles = roles[:-1]
            if token.type == "link_close":
                spans += _address(address, "".join(span.text for span in spans[label_start:]), roles)
        elif token.type == "code_inline":
            spans.append(Span(token.content, (*roles, "literal")))
        elif token.type == "image":
            spans += _text(f"Image: {token.content}".strip(": "), (*roles, "emphasis"))
            spans += _address(token.attrs["src"], "", roles)
        else:
            spans += _text("\n" if token.type.endswith("break") else token.content, roles)
    return tuple(spans)


def open_marks(source: str) -> list[str]:
    """The marks that seem to be opened and not yet closed, outermost first."""
    if not _MAY_BE_MARKED.search(source):
        return []
    from lessy_tui.markup.emphasis import find_marks

    return find_marks(source).unclosed


def is_open_formula(source: str) -> bool:
    if not source.startswith(("$$", "\\[")):
        return False
    from lessy_tui.markup.formulas import opens_formula

    return opens_formula(source)


def closed(source: str) -> str:
    """A line that is still being written, with its marks closed, so that asterisks do not flash by."""
    source = source.rstrip("*`~ ")
    return source + "".join(reversed(open_marks(source)))
