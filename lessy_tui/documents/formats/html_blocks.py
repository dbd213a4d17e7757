"""Writes a readable HTML tree as Markdown."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from lxml import etree
from lxml.html import HtmlElement

from lessy_tui.documents.document import Block, code_block, tidy
from lessy_tui.documents.formats import html_tables
from lessy_tui.documents.notation import list_number
from lessy_tui.documents.tables import check_size, table_blocks

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCK_TAGS = {
    *("p", "div", "ul", "ol", "dl", "li", "dt", "dd", "table", "tr", "td", "th", "caption", "blockquote", "pre"),
    *("section", "article", "main", "header", "footer", "nav", "aside", "figure", "figcaption", "address"),
    *("details", "summary", "form", "fieldset", "legend", "textarea", "hr", "center", *_HEADINGS),
}
_LIST_STYLE = re.compile(r"list-style(?:-type)?\s*:\s*(lower|upper)-(alpha|latin|roman)")
_LANGUAGE = re.compile(r"\blang(?:uage)?-([\w+#-]+)")
_BREAK = "\ufdd0"  # A noncharacter, for `<br>`.
_DEEPEST_TABLE = 20

Link = tuple[str, str]
"""An address as it is written, and its label."""


@dataclass
class Piece:
    """A paragraph, a heading, one item of a list, a table or a stretch of code."""

    text: str
    element: HtmlElement  # The innermost block around it.
    kind: Literal["prose", "lines", "code", "table"] = "prose"
    level: int = 0
    marker: str = ""  # Of an item, with its indent.
    links: list[Link] = field(default_factory=list)
    is_menu: bool = False

    @property
    def linked_share(self) -> float:
        return sum(len(label) for _, label in self.links) / len(self.text)


def pieces_of(root: HtmlElement) -> list[Piece]:
    return _Writer(root).write()


def blocks_of(pieces: Iterable[Piece]) -> list[Block]:
    """Items that follow each other become one list."""
    groups: list[list[Piece]] = []
    for piece in pieces:
        if groups and piece.kind == groups[-1][0].kind == "lines":
            groups[-1].append(piece)
        else:
            groups.append([piece])
    return [Block("\n".join(p.marker + p.text for p in group), group[0].level, group[0].kind) for group in groups]


@dataclass
class _List:
    style: str  # Empty for bullets.
    number: int = 1
    step: int = 1


class _Writer:
    def __init__(self, root: HtmlElement, depth: int = 0) -> None:
        self._root, self._depth = root, depth
        self._pieces: list[Piece] = []
        self._open = [root]
        self._lists: list[_List] = []
        self._parts: list[str] = []
        self._links: list[Link] = []
        self._marker: str | None = None
        self._heading: HtmlElement | None = None
        self._menus = self._cells = self._table_characters = 0

    def write(self) -> list[Piece]:
        walk = etree.iterwalk(self._root, events=("start", "end"))
        for event, element in walk:
            if event == "end":
                self._leave(element)
            elif self._enter(element):
                self._parts.append(element.text or "")
            else:
                walk.skip_subtree()
        self._close()
        return self._pieces

    def _enter(self, element: HtmlElement) -> bool:
        """False if the element has been written whole."""
        tag = element.tag
        if tag == "br":
            self._parts.append(_BREAK)
        elif tag == "a" and (address := element.get("href")):
            self._links.append((address, " ".join(element.text_content().split())))
        elif tag in _BLOCK_TAGS and self._heading is not None:
            self._parts.append(" ")
        elif tag in _BLOCK_TAGS:
            self._close()
            self._open.append(element)
            return self._enter_block(element)
        elif tag == "code" and self._open[-1].tag != "p" and "\n" in element.text_content().strip():
            self._close()
            self._code(element)
            return False
        return True

    def _enter_block(self, element: HtmlElement) -> bool:
        tag = element.tag
        if tag == "pre":
            self._code(element)
            return False
        if tag == "table":
            return not self._table(element)
        if tag in _HEADINGS:
            self._heading = element
        elif tag in ("ul", "ol"):
            self._lists.append(_list(element))
        elif tag == "li":
            self._marker = self._item_marker(element)
        elif tag in ("dt", "dd"):
            self._marker = "" if tag == "dt" else ": "
        elif tag == "nav":
            self._menus += 1
        return True

    def _leave(self, element: HtmlElement) -> None:
        if element is self._open[-1] and element is not self._root:
            self._close()
            self._open.pop()
            self._heading = None
            if element.tag in ("ul", "ol"):
                self._lists.pop()
            elif element.tag in ("li", "dt", "dd"):
                self._marker = None
            elif element.tag == "nav":
                self._menus -= 1
        if element.tail and element is not self._root:
            self._parts.append(element.tail)

    def _close(self) -> None:
        raw = "".join(self._parts)
        self._parts.clear()
        if not raw or raw.isspace():
            return
        level = 0 if self._heading is None else _HEADINGS[self._heading.tag]
        lines = filter(None, map(tidy, raw.split(_BREAK)))
        if level:
            self._add(" ".join(lines), level=level)
        elif self._marker is not None:
            self._add("\n  ".join(lines), "lines")
        else:  # Old pages part their paragraphs with two breaks.
            for paragraph in re.split(rf"{_BREAK}\s*{_BREAK}", raw):
                self._add("\n".join(filter(None, map(tidy, paragraph.split(_BREAK)))))

    def _add(self, text: str, kind: Literal["prose", "lines", "code", "table"] = "prose", level: int = 0) -> None:
        if not text:
            return
        marker = self._marker or ""
        if marker and kind in ("code", "table"):  # A step that is only code keeps its number.
            self._pieces.append(Piece(marker.strip(), self._open[-1], "lines", is_menu=self._menus > 0))
            marker = ""
        links = [link for link in self._links if kind == "table" or link[1][:20] in text]
        self._links = [link for link in self._links if kind != "table" and link[1][:20] not in text][-20:]
        if level and not marker.endswith(". "):  # A heading keeps a step's number, but needs no bullet.
            marker = ""
        self._pieces.append(Piece(text, self._open[-1], kind, level, marker, links, self._menus > 0))
        self._marker = None

    def _item_marker(self, item: HtmlElement) -> str:
        indent = "  " * min(max(len(self._lists) - 1, 0), 8)
        if not self._lists or not self._lists[-1].style:
            return f"{indent}- "
        counter = self._lists[-1]
        number = _integer(item.get("value"), counter.number)
        counter.number = number + counter.step
        return f"{indent}{list_number(number, counter.style)}. "

    def _code(self, element: HtmlElement) -> None:
        parts = []
        for event, inner in etree.iterwalk(element, events=("start", "end")):
            if event == "start":
                parts.append("\n" if inner.tag == "br" else inner.text or "")
            elif inner is not element:
                if inner.tag in _BLOCK_TAGS and not "".join(parts[-3:]).endswith("\n"):
                    parts.append("" if (inner.tail or "").startswith("\n") else "\n")
                parts.append(inner.tail or "")
        classes = " ".join(each.get("class", "") for each in (element, *element[:1]))
        language = _LANGUAGE.search(classes)
        if (code := "".join(parts)).strip():
            self._add(code_block(code, language[1] if language else "").text, "code")

    def _table(self, table: HtmlElement) -> bool:
        """False for a layout, whose cells are read as blocks."""
        rows = html_tables.rows_of(table)
        if self._depth > _DEEPEST_TABLE or not html_tables.holds_data(table, rows):
            return False
        for caption in table.iterchildren("caption"):
            self._add(self._cell_text(caption))
        grid = html_tables.grid(rows, self._cell_text)
        self._cells += sum(map(len, grid))
        for block in table_blocks(grid, html_tables.head_rows(rows)):
            self._table_characters += len(block.text)
            check_size(self._cells, self._table_characters)
            self._add(block.text, block.kind)
        return True

    def _cell_text(self, cell: HtmlElement) -> str:
        if not len(cell):
            return str(cell.text or "")
        pieces = _Writer(cell, self._depth + 1).write()
        self._links += (link for piece in pieces for link in piece.links)
        return " ".join(piece.marker + piece.text for piece in pieces)


def _list(element: HtmlElement) -> _List:
    if element.tag == "ul":
        return _List("")
    style = element.get("type", "1")
    if named := _LIST_STYLE.search(element.get("style", "")):
        style = "i" if named[2] == "roman" else "a"
        style = style.upper() if named[1] == "upper" else style
    if element.get("reversed") is not None:
        return _List(style, _integer(element.get("start"), len(element.findall("li"))), -1)
    return _List(style or "1", _integer(element.get("start"), 1))


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"\s*-?[0-9]{1,9}\s*", text) else default
