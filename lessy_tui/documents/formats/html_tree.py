"""HTML as a tree in which the text alone says what a reader sees."""

import re

from lxml import etree
from lxml.html import HtmlElement, HTMLParser

from lessy_tui.documents import notation
from lessy_tui.documents.document import within_tag_limit
from lessy_tui.documents.formats.mathml import tex
from lessy_tui.errors import LessyError

_UNSEEN_TAGS = ("head", "title", "script", "style", "template", "svg", "iframe", "rt", "rp", "datalist")
_UNSEEN_CLASSES = {"pagenum", "pg-boilerplate", "linenos", "lineno", "headerlink", "mw-editsection", "katex-html"}
_FORMULA_CLASSES = {"mwe-math-element", "katex", "MathJax"}
_ROLES = {"table": "table", "grid": "table", "row": "tr", "cell": "td", "gridcell": "td", "rowheader": "th"}
_ROLES |= {"columnheader": "th", "navigation": "nav", "doc-pagebreak": "template"}
_SPAN_STYLES = {
    "template": re.compile(r"display\s*:\s*none"),  # Such as a table's sort key, which would join the number after it.
    "sup": re.compile(r"vertical-align\s*:\s*super"),
    "sub": re.compile(r"vertical-align\s*:\s*sub"),
    "del": re.compile(r"line-through"),
}
_FORMULA_PICTURE = re.compile(r"(?i)\b(?:math|latex|tex|equation|formula)\b")
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe)\b([^<>]*)/>")
_NO_VALUE = ("hidden", "password", "submit", "button", "reset", "image", "search", "file")


def parse(markup: str) -> HtmlElement:
    if markup.lstrip().startswith("<?xml"):  # An HTML parser takes all that follows `<script/>` for the script.
        markup = _SELF_CLOSED.sub(r"<\1\2></\1>", markup)
    parser = HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    data = within_tag_limit(markup.strip().encode(errors="replace"))
    tree: HtmlElement | None = etree.fromstring(data or b"<p>", parser)
    if fatal := parser.error_log.filter_from_fatals():
        raise LessyError(f"Its HTML cannot be read past line {fatal[0].line}: {fatal[0].message}")
    if tree is None:
        return parse("<p>")
    # With no `<body>` tag, the parser leaves the elements that came with HTML5 in the head.
    for head in tree.xpath("head[main|article|section|header|nav|aside|figure]"):
        head.tag = "body"
    return tree


def readable(tree: HtmlElement) -> HtmlElement:
    """Changes `tree`: what is not shown goes, and formulas, powers, struck text and form values become text."""
    _write_formulas(tree)
    _retag(tree)
    for control in list(tree.iter("input", "select", "button")):
        _set_text(control, _value(control))
    etree.strip_elements(tree, *_UNSEEN_TAGS, with_tail=False)
    for picture in tree.iter("img"):
        picture.text = _picture_text(picture)
    for link in tree.iter("a"):
        if _is_note_mark(link):
            link.text = f"[^{link.text}]"
    # Innermost first, for a power of a power.
    for element in reversed(list(tree.iter("sup", "sub"))):
        if element.tag != "span":  # The top of a fraction is written with its bottom.
            _set_text(element, _script(element))
    for element in tree.iter("del", "s", "strike"):
        _strike(element)
    return tree


def _set_text(element: HtmlElement, text: str) -> None:
    element.clear(keep_tail=True)
    element.tag, element.text = "span", text


def _write_formulas(tree: HtmlElement) -> None:
    for math in list(tree.iter("math", "m:math", "mml:math")):
        # Wikis and KaTeX hide the MathML, and show a picture or a heap of spans beside it.
        wrappers = (each for each in math.iterancestors("span", "div") if _FORMULA_CLASSES.intersection(each.classes))
        source = tex(math)
        _set_text(next(wrappers, math), f"${source}$" if source else "")
    for script in list(tree.iter("script")):
        if script.get("type", "").startswith("math/tex"):
            _set_text(script, f"${(script.text or '').strip()}$")


def _retag(tree: HtmlElement) -> None:
    """Gives each element the tag that its role, class or style stands for."""
    for element in tree.xpath(".//body//*[@role or @hidden or @class or @style]"):
        role = element.get("role", "")
        is_hidden = element.get("hidden") not in (None, "until-found") and role != "tabpanel"
        if is_hidden or not _UNSEEN_CLASSES.isdisjoint(element.get("class", "").split()):
            element.tag = "template"
        elif element.get("class") in ("frac", "sfrac", "fraction"):  # Or 1 and ½ would read as 11/2.
            element.text = f" {element.text or ''}"
        elif role in _ROLES:
            element.tag = _ROLES[role]
        elif element.tag == "span" and (style := element.get("style")):
            element.tag = next((tag for tag, pattern in _SPAN_STYLES.items() if pattern.search(style)), "span")


def _value(control: HtmlElement) -> str:
    if control.tag == "button":  # One in a heading folds a section, and holds its name.
        is_label = next(control.iterancestors("h2", "h3", "h4", "h5", "dt", "th"), None) is not None
        return str(control.text_content()) if is_label else ""
    if control.tag == "select":
        return f" {', '.join(option.text_content() for option in control.xpath('.//option[@selected]'))} "
    kind = control.get("type", "").lower()
    if kind in ("checkbox", "radio"):
        return f" {notation.checkbox(control.get('checked') is not None)} "
    return "" if kind in _NO_VALUE else f" {control.get('value', '')} "


def _picture_text(picture: HtmlElement) -> str:
    """The words for a picture that stands for a formula or for the value of a cell."""
    words = picture.get("alt", "").strip()
    if words and _FORMULA_PICTURE.search(picture.get("class", "")):
        return f"${words}$"
    cell = next(picture.iterancestors("td", "th"), None) if words else None
    return f" {words} " if cell is not None and len(cell) < 4 and not cell.text_content().strip() else ""


def _is_note_mark(link: HtmlElement) -> bool:
    """A linked number that touches the word before it. A style sheet raises it."""
    if len(link) or not (link.text or "").isdecimal() or "#" not in link.get("href", ""):
        return False
    before, parent = link.getprevious(), link.getparent()
    text = parent.text if before is None else before.tail or before.text_content()
    return parent.tag != "sup" and bool(text) and not text[-1].isspace() and text[-1] not in "[("


def _script(element: HtmlElement) -> str:
    text, following = str(element.text_content()), element.tail or ""
    before = element.getprevious()
    is_note = element.find(".//a[@href]") is not None or element.getparent().get("href", "").startswith("#")
    if element.tag == "sub":
        over = before is not None and before.tag == "sup" and (before.tail or "").strip() in ("/", "⁄")
        if over:  # A fraction. The space keeps it from the whole number before it.
            _set_text(before, f" {before.text_content()}")
            before.tail = "/"
            return text
        return notation.lowered(text, following)
    if is_note and text.strip().isalnum():
        return f"[^{text.strip()}]"
    return notation.raised(text, following)


def _strike(element: HtmlElement) -> None:
    """Each stretch by itself, since a mark cannot span paragraphs."""
    for inner in element.iter():
        inner.text = notation.struck(inner.text or "")
        if inner is not element:
            inner.tail = notation.struck(inner.tail or "")
