"""Markdown, cut into its blocks and otherwise left as it was written."""

import re

from markdown_it import MarkdownIt

from lessy_tui.documents.document import Block, Document, code_block, only_top_heading, tidy, tidy_lines

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n((?:[\w-]+:.*\n)(?:.*\n){0,100}?)---[ \t]*\n")
_NAMING_FIELD = re.compile(r"^(title|author): *[\"']?(.*?)[\"']?[ \t]*\n", re.M)
# Without HTML, since a note that mentions `<script>` is not opening one.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "reference"])


def read_markdown(text: str) -> Document:
    fields: dict[str, str] = {}
    others = ""
    if front := _FRONT_MATTER.match(text):
        fields, others = dict(_NAMING_FIELD.findall(front[1])), tidy_lines(_NAMING_FIELD.sub("", front[1])).strip()
        text = text[front.end() :]
    blocks = markdown_blocks(text)
    title = tidy(fields.get("title", "")) or only_top_heading(blocks)
    if others:  # Tags and dates are facts too.
        blocks.insert(1 if blocks and blocks[0].level else 0, Block(others, kind="lines"))
    return Document(blocks, title, tidy(fields.get("author", "")))


def markdown_blocks(text: str) -> list[Block]:
    text = tidy_lines(text)
    lines = text.split("\n")
    tokens = _PARSER.parse(text)
    blocks = []
    for index, token in enumerate(tokens):
        if token.level or not token.map or token.type == "hr":
            continue
        written = "\n".join(lines[token.map[0] : token.map[1]]).rstrip()
        if token.type == "heading_open":
            blocks.append(Block(tidy(tokens[index + 1].content), int(token.tag[1])))
        elif token.type == "fence":
            blocks.append(code_block(token.content, token.info.strip().replace("`", "")))
        elif token.type == "table_open":
            blocks.append(Block(written, kind="table"))
        else:
            blocks.append(Block(written, kind="prose" if token.type == "paragraph_open" else "lines"))
    return [block for block in blocks if block.text]
