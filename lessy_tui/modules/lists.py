"""The items of the list in an answer, for `for_each`."""

import re

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from lessy_tui.sentences import sentences

# Lists that a reader sees as such, though CommonMark does not.
_ROUND_BULLET = re.compile(r"^([ \t]*)[•●◦▪‣][ \t]*", re.MULTILINE)
_BOLD_NUMBER = re.compile(r"^([ \t]*)\*\*(\d+[.)])(?:\*\*|[ \t]+(?=\S)([^\n]*?)\*\*)", re.MULTILINE)
_BOLD_LABEL = re.compile(r"^\*\*[^\W\d]+ (\d{1,2})(?:[.:]\*\*|\*\*[.:])", re.MULTILINE)  # As in **Question 1:**
_FIRST_MARKER = re.compile(r"^( *)(?:[-*+]|\d+[.)]|#+) ", re.MULTILINE)

_NUMBERED = re.compile(r"(?:\w+ )?\d{1,3}[.):]\s*")
_BOLD = re.compile(r"(?<![\w*])\*\*(?=\S)([^*]+)\*\*")


def items_in(answer: str) -> list[str]:
    """Numbered headings, else a numbered list, else bullets, else the sentences that are questions."""
    text = _BOLD_NUMBER.sub(r"\1\2 \3", _ROUND_BULLET.sub(r"\1- ", answer.expandtabs(4)))
    text = _BOLD_LABEL.sub(r"\1.", text)
    if first := _FIRST_MARKER.search(text):  # An indented list would be read as code.
        text = re.sub(rf"(?m)^ {{0,{len(first[1])}}}", "", text)
    blocks = SyntaxTreeNode(MarkdownIt("commonmark").disable(["lheading", "html_block"]).parse(text)).children
    if len(blocks) == 1 and blocks[0].type == "fence":
        return items_in(blocks[0].content)
    found = _sections(blocks) or _list_items(blocks) or _questions(blocks)
    return list(dict.fromkeys(filter(None, (_BOLD.sub(r"\1", item).strip() for item in found))))


def _sections(blocks: list[SyntaxTreeNode]) -> list[str]:
    """Each numbered heading with what stands under it."""
    numbered = {block for block in blocks if block.type == "heading" and _NUMBERED.match(_heading(block))}
    if not numbered:
        return []
    level = min(block.tag for block in numbered)
    sections: list[list[str]] = []
    inside = False
    for block in blocks:
        if block.type == "heading" and block.tag <= level:
            inside = block in numbered
            if inside:
                sections.append([_NUMBERED.sub("", _heading(block), count=1)])
        elif inside:
            sections[-1].append(_text(block))
    return ["\n".join(filter(None, section)) for section in sections]


def _list_items(blocks: list[SyntaxTreeNode]) -> list[str]:
    kind = "ordered_list" if any(block.type == "ordered_list" for block in blocks) else "bullet_list"
    items = [item for block in blocks if block.type == kind for item in block.children]
    if len(items) == 1 and len(inner := items[0].children) > 1 and _text(inner[0]).rstrip("*").endswith(":"):
        return _list_items(inner[1:]) or [_text(items[0])]  # The one item only introduces the list inside it.
    found: list[str] = []
    lists = [place for place, block in enumerate(blocks) if block.type == kind]
    # Numbers that count on past paragraphs own them. The last item owns as many blocks as the one before it.
    is_spread = kind == "ordered_list" and len(lists) > 1 and all(blocks[at].attrs.get("start") for at in lists[1:])
    owned = range(lists[0], 2 * lists[-1] - lists[-2]) if is_spread else range(0)
    for place, (previous, block) in enumerate(zip([None, *blocks], blocks, strict=False)):
        if block.type == kind:
            found += map(_text, block.children)
        elif (block.type == "bullet_list" and previous and previous.type == kind) or (
            place in owned and block.type != "heading"
        ):
            found[-1] += f"\n{_text(block)}"  # Details that were not indented under their number.
        elif block.type == "blockquote" and not items:
            found += _list_items(block.children)
    return found


def _questions(blocks: list[SyntaxTreeNode]) -> list[str]:
    found = (sentence.strip('"“”*_') for block in blocks for sentence in sentences(_text(block)))
    return [sentence for sentence in found if sentence.endswith(("?", "？", "؟"))]


def _heading(block: SyntaxTreeNode) -> str:
    return _BOLD.sub(r"\1", _text(block))


def _text(block: SyntaxTreeNode) -> str:
    if block.type == "inline":
        return " ".join(line.strip() for line in block.content.splitlines())
    if block.type in ("fence", "code_block"):
        return f"{block.markup}{block.info}\n{block.content}{block.markup}".strip("\n")
    if block.type in ("bullet_list", "ordered_list"):
        return "\n".join(f"- {_text(item)}" for item in block.children)
    return "\n".join(map(_text, block.children))
