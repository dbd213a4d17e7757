"""One HTML file with no script, which loads nothing."""

from functools import cache
from html import escape
from pathlib import Path

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from lessy_tui.sessions.export.document import Document
from lessy_tui.sessions.export.parser import markdown_parser

_PAGE = """<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{style}
</style>
</head>
<body>
{body}
</body>
</html>
"""
_formatter = HtmlFormatter(nowrap=True)


def to_html(document: Document) -> str:
    parser = markdown_parser()
    parser.options["highlight"] = _highlighted
    title = escape(document.title)
    body = [] if document.standalone else [f"<header><h1>{title}</h1><p>{escape(document.subtitle)}</p></header>"]
    for entry in document.entries:
        body.append(f'<section class="{entry.kind}" dir="auto">')
        if entry.speaker and not document.standalone:
            body.append(f'<p class="speaker">{escape(entry.speaker)}</p>')
        typed = entry.kind == "user"
        body.append(f'<p class="typed">{escape(entry.text)}</p>' if typed else parser.render(entry.text))
        body += [f'<p class="note">{escape(note)}</p>' for note in entry.notes]
        body.append("</section>")
    formatters = (HtmlFormatter(style=name, nobackground=True) for name in ("xcode", "nord"))
    light, dark = (formatter.get_style_defs("pre") for formatter in formatters)  # type: ignore[no-untyped-call]
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    style += f"{light}\n@media screen and (prefers-color-scheme: dark) {{\n{dark}\n}}"
    return _PAGE.format(title=title, style=style, body="\n".join(body))


def _highlighted(code: str, language: str, _attributes: str) -> str:
    """An empty result leaves the escaping to the parser."""
    lexer = _lexer(language)
    return highlight(code, lexer, _formatter) if lexer else ""


@cache
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language)
    except ClassNotFound:
        return None
