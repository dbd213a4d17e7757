"""PDF through Typst. The text goes in as data and is never read as Typst code."""

import json
import locale
import re
import unicodedata
from pathlib import Path

import typst

from lessy_tui.errors import LessyError
from lessy_tui.sessions.export.document import Document
from lessy_tui.sessions.export.layout import as_typed, blocks, breakable
from lessy_tui.sessions.export.parser import markdown_parser

_LETTER_PAPER = ("_US", "_CA", "_MX", "_PH", "_United States")
_HEADING = re.compile(r"^#{1,6} .*", re.MULTILINE)
_EMOJI_PARTS = re.compile("[\u200d\ufe0e\ufe0f\u20e3\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")
# Symbols that carry meaning in answers, as the built-in fonts can draw them.
_STAND_INS = {"✅": "✓", "❌": "✗", "❎": "✗", "⭐": "★", "❗": "!", "❓": "?", "➕": "+", "➖": "−"}


def to_pdf(document: Document) -> tuple[bytes, list[str]]:
    template = Path(__file__).with_name("document.typ")
    compiler = typst.Compiler(root=template.parent)
    missing = _without_glyph(compiler, json.dumps(document, ensure_ascii=False))
    data = _as_data(document, {character for character in missing if unicodedata.category(character) == "So"})
    try:
        pdf = compiler.compile(template.read_bytes(), sys_inputs={"document": data}, pdf_tags=False)
    except typst.TypstError as error:
        raise LessyError(f"Cannot lay this out as a PDF ({error.message}). Export it as HTML instead.") from error
    assert isinstance(pdf, bytes)
    letters = "".join(sorted(character for character in missing if character.isalpha()))
    warning = (
        f"No installed font has {letters[:8]}{'…' if len(letters) > 8 else ''}, so the PDF shows boxes there. "
        "Install one that does (Noto covers every script) and export again, or export as HTML."
    )
    return pdf, [warning] if letters else []


def _as_data(document: Document, missing_symbols: set[str]) -> str:
    """A symbol that no font has is given by name, or dropped where it only adorns a heading."""
    stand_ins = {ord(symbol): _stand_in(symbol) for symbol in missing_symbols}
    ornaments = dict.fromkeys(ord(symbol) for symbol in missing_symbols - _STAND_INS.keys())
    parser = markdown_parser()
    entries = []
    for entry in document.entries:
        text = _HEADING.sub(lambda heading: heading[0].translate(ornaments), entry.text)
        text = _EMOJI_PARTS.sub("", text) if missing_symbols else text
        nodes = as_typed(text) if entry.kind == "user" else blocks(parser.parse(text))
        entries.append(entry._asdict() | {"text": nodes, "notes": [*map(breakable, entry.notes)]})
    paper = "us-letter" if (locale.getlocale()[0] or "").endswith(_LETTER_PAPER) else "a4"
    changes = {"title": document.title.translate(ornaments).strip(), "entries": entries, "paper": paper}
    return json.dumps(document._asdict() | changes, ensure_ascii=False).translate(stand_ins)


def _without_glyph(compiler: typst.Compiler, text: str) -> set[str]:
    """Typst draws a box in silence, but under PDF/A it names each character that no font has."""
    unusual = {character for character in set(text) if not character.isascii() and character.isprintable()}
    probe = b"#for character in sys.inputs.characters.codepoints() [#character #parbreak()]"
    try:
        compiler.compile(probe, sys_inputs={"characters": "".join(unusual)}, pdf_standards=["a-2b"])
    except typst.TypstError as error:
        return unusual.intersection(re.findall('"(.)"', error.diagnostic))
    return set()


def _stand_in(symbol: str) -> str:
    name = unicodedata.name(symbol, "?")
    if name.startswith("REGIONAL INDICATOR"):  # Two of these make a flag.
        return name[-1]
    return _STAND_INS.get(symbol, f"[{name.lower()}]")
