"""Org files. Their lists and prose read as they are, so only headings, code and tables are translated."""

import re

from lessy_tui.documents.document import Block, Document, code_block, tidy, tidy_lines
from lessy_tui.documents.tables import table_blocks

_FIELD = re.compile(r"^#\+(title|author):(.*)\n?", re.I | re.M)
_STRUCTURE = re.compile(
    r"^(?P<stars>\*+) +(?P<heading>.+)"
    r"|^[ \t]*#\+begin_(?:src|example) *(?P<language>[\w+-]*).*\n(?P<code>(?:(?![ \t]*#\+(?:begin|end)_).*\n)*+)"
    r"[ \t]*#\+end_.*"
    r"|(?P<table>(?:^[ \t]*\|.*\n?)+)",
    re.I | re.M,
)


def read_org(text: str) -> Document:
    fields = {name.lower(): tidy(value) for name, value in _FIELD.findall(text)}
    text = tidy_lines(_FIELD.sub("", text))
    blocks: list[Block] = []
    start = 0
    for found in _STRUCTURE.finditer(text):
        blocks += _paragraphs(text[start : found.start()])
        start = found.end()
        if found["stars"]:
            blocks.append(Block(tidy(found["heading"]), len(found["stars"])))
        elif found["table"]:
            rows = [row.strip() for row in found["table"].splitlines() if not row.strip().startswith("|-")]
            blocks += table_blocks([row[1:].removesuffix("|").split("|") for row in rows])
        else:
            blocks.append(code_block(found["code"], found["language"]))
    return Document(blocks + _paragraphs(text[start:]), fields.get("title", ""), fields.get("author", ""))


def _paragraphs(text: str) -> list[Block]:
    return [Block(part.strip("\n"), kind="lines") for part in text.split("\n\n") if part.strip()]
