"""Markdown as the plain data that `document.typ` lays out."""

import re
from collections.abc import Sequence
from typing import Any

from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

Node = dict[str, Any]

_MAX_NESTING = 7  # Deeper lists and quotes are flattened: they would leave no room on the line.
_SHORT_CELL = 16
_LONG_RUN = re.compile(r"[!-~]{40}(?=[!-~])")
_STYLES = {"strong": "bold", "em": "italic", "s": "struck"}
_TASKS = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}


def blocks(tokens: Sequence[Token]) -> list[Node]:
    return _blocks(SyntaxTreeNode(tokens), 0)


def as_typed(text: str) -> list[Node]:
    return [{"type": "paragraph", "runs": [{"text": breakable(text.expandtabs(4))}]}]


def breakable(text: str) -> str:
    """Let a hash or a very long word wrap, where it would run off the page."""
    return _LONG_RUN.sub("\\g<0>\u200b", text)


def _blocks(parent: SyntaxTreeNode, depth: int) -> list[Node]:
    nodes: list[Node] = []
    for node in parent.children:
        match node.type:
            case "paragraph":
                nodes.append({"type": "paragraph", "runs": _runs(node)})
            case "heading":
                nodes.append({"type": "heading", "level": int(node.tag[1]), "runs": _runs(node)})
            case "fence" | "code_block":
                text = breakable(node.content.removesuffix("\n"))
                nodes.append({"type": "code", "text": text, "language": next(iter(node.info.split()), None)})
            case "hr":
                nodes.append({"type": "rule"})
            case "table":
                nodes.append(_table(node))
            case "blockquote" if depth < _MAX_NESTING:
                nodes.append({"type": "quote", "blocks": _blocks(node, depth + 1)})
            case "bullet_list" | "ordered_list" if depth < _MAX_NESTING:
                numbers = [int(item.info) for item in node.children] if node.type == "ordered_list" else None
                items = [_blocks(item, depth + 1) for item in node.children]
                nodes.append({"type": "list", "numbers": numbers, "items": items})
            case _:
                nodes += _blocks(node, depth + 1)
    return nodes


def _runs(node: SyntaxTreeNode) -> list[Node]:
    runs: list[Node] = []

    def walk(parent: SyntaxTreeNode, style: Node) -> None:
        for child in parent.children:
            if child.type in ("softbreak", "hardbreak"):
                runs.append({"text": "\n"})
            elif child.type == "code_inline":
                runs.append({**style, "text": breakable(child.content), "code": True})
            elif child.type == "text":
                runs.append({**style, "text": breakable(child.content)})
            elif child.type == "link" and (address := child.attrs.get("href")):
                walk(child, {**style, "link": str(address)[:2000]})
                if child.markup != "autolink" and runs and address != runs[-1]["text"]:
                    runs.append({"text": breakable(str(address)[:300]), "footnote": True})  # Paper has no links.
            else:
                walk(child, {**style, _STYLES[child.type]: True} if child.type in _STYLES else style)

    walk(node, {})
    if runs and node.parent and node.parent.type == "list_item" and (box := _TASKS.get(runs[0]["text"][:4])):
        runs[0]["text"] = box + runs[0]["text"][4:]
    return runs


def _table(table: SyntaxTreeNode) -> Node:
    rows = [row for part in table.children for row in part.children]
    cells = [[_runs(cell) for cell in row.children] for row in rows]
    lengths = [max(sum(len(run["text"]) for run in cell) for cell in column) for column in zip(*cells, strict=True)]
    return {
        "type": "table",
        "rows": cells,
        "align": [str(cell.attrs.get("style", "start")).rpartition(":")[2] for cell in rows[0].children],
        "widths": _widths(lengths),
    }


def _widths(lengths: list[int]) -> list[float]:
    """Each column's share of the spare width; 0 is for one that takes just what it needs."""
    padding = 3
    if sum(lengths) + padding * len(lengths) <= 90:
        return [0] * len(lengths)
    if sum(length + padding for length in lengths if length <= _SHORT_CELL) > 55:
        return [(length + padding) ** 0.6 for length in lengths]
    return [0 if length <= _SHORT_CELL else length**0.6 for length in lengths]
