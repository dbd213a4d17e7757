"""Markdown that is safe to open in any viewer: the model's HTML and pictures stay text."""

import re

from markdown_it import MarkdownIt

from lessy_tui.sessions.conversation import Entry
from lessy_tui.sessions.export.document import Document
from lessy_tui.sessions.export.parser import LINE_BREAK

_SPECIAL = re.compile(r"[\\`*\[\]<]|(?<!\w)_|_(?!\w)")
_LIVE = re.compile(
    rf"\\.|(?<!`)(`+)(?!`).{{1,1000}}?(?<!`)\1(?!`)|<https?://[^\s<>]*>|{LINE_BREAK.pattern}"
    r"|(?P<live><(?=[a-z/!?])|!(?=\[))",
    re.IGNORECASE,
)
_viewer = MarkdownIt("js-default", {"html": True})
_text_only = MarkdownIt("js-default").disable("inline")


def to_markdown(document: Document) -> str:
    parts = [] if document.standalone else [f"# {_literal(document.title)}", f"*{_literal(document.subtitle)}*"]
    for entry in document.entries:
        parts += _entry(entry, document.standalone)
    return "\n\n".join(part for part in parts if part) + "\n"


def _entry(entry: Entry, standalone: bool) -> list[str]:
    speaker = f"## {_literal(entry.speaker)}" if entry.speaker and not standalone else ""
    notes = "  \n".join(f"> {_literal(note)}" for note in entry.notes)
    return [speaker, _defused(entry.text), notes]


def _defused(text: str) -> str:
    lines = text.strip("\n").rstrip().split("\n")
    code: set[int] = set()
    for token in _text_only.parse("\n".join([*lines, "", "."])):
        if token.type in ("fence", "code_block") and token.map:
            code.update(range(*token.map))
            if token.map[1] > len(lines) + 1:  # Left open, it would swallow the rest of the file.
                code.add(len(lines))
                lines.append(token.markup)
    safe = "\n".join(line if number in code else _LIVE.sub(_escape, line) for number, line in enumerate(lines))
    if ("<" in safe or "![" in safe) and _is_live(safe):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        return f"{fence}\n{text}\n{fence}"
    return safe


def _escape(found: re.Match[str]) -> str:
    return {"<": "&lt;", "!": "!\u200b"}.get(found["live"], found[0])


def _is_live(text: str) -> bool:
    """Escaping goes line by line, and a parser has the last word on whether that was enough."""
    tokens = (token for block in _viewer.parse(text) for token in (block, *(block.children or ())))
    return any(
        token.type in ("image", "html_block", "html_inline") and not LINE_BREAK.fullmatch(token.content.strip())
        for token in tokens
    )


def _literal(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)
