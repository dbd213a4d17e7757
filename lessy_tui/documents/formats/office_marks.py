"""What anydoc would drop from an office file, written into that file's text before it is read.

Powers and indices go between noncharacters, which `resolved` then turns into notation.
"""

import io
import re
import zipfile
from collections.abc import Callable

from lxml import etree

from lessy_tui.documents import notation
from lessy_tui.documents.document import within_tag_limit
from lessy_tui.documents.formats.archive import Archive
from lessy_tui.documents.formats.cell_styles import spell_out_styles

UP, DOWN, END, SLIDE, TAB = "\ufdd1", "\ufdd2", "\ufdd3", "\ufdd4", "\ufdd5"

_MEDIA = re.compile(r"(?i)(?:^|/)(?:media|pictures|thumbnails|embeddings|fonts)/")
_WORTH_PARSING: tuple[bytes, ...] = (b"vertAlign", b"baseline=", b":position ", b":vanish", b' hidden="')
_WORTH_PARSING += (b":sym ", b'"Symbol"', b"noBreakHyphen", b"ffData", b";[Red]", b"<strike")
_WORTH_PARSING += (b"</f><v/", b"</f><v /", b"</f><v></v>", b"</f></c>")
_SLIDE_PART = re.compile(r"ppt/slides/[^/]+\.xml")
_SCRIPT = re.compile(f"([{UP}{DOWN}])([^{UP}{DOWN}{END}]*){END}")
_RTF_SCRIPT = re.compile(
    rb"\\(super|sub|(?:up|dn)(?:[4-9]|[1-9]\d)(?= [^\\{} ]{1,4}[\\}]))(?![a-z0-9]) ?"
    rb"((?:[^\\{}]|\\'..|\\u-?\d+ ?|\\(?!nosupersub|plain|par|cell|chftn|sub|super|up0|dn0)[a-z]+-?\d* ?)*+)"
)
_RTF_SYMBOL_FONT = re.compile(rb"\{\\f(\d+)(?:[^{};]|\{\\\*[^{}]*\})*?\bSymbol;")
_POSITIONS = {"superscript": UP, "subscript": DOWN}
# The Symbol font's signs, by the codes that Word stores for them.
_SYMBOLS = {0xB1: "±", 0xB4: "×", 0xB8: "÷", 0xA3: "≤", 0xB3: "≥", 0xB0: "°", 0xB9: "≠", 0xBB: "≈", 0x2D: "−"}
_SYMBOLS |= {0xA5: "∞", 0xAE: "→", 0xB7: "•", 0xD7: "·", 0xD6: "√"}
_SYMBOLS |= dict(zip(range(0x61, 0x7B), "αβχδεφγηιϕκλμνοπθρστυϖωξψζ", strict=True))
_SYMBOLS |= dict(zip(range(0x41, 0x5B), "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True))
_WINGDINGS = {0xFE: "[x]", 0xFD: "[x]", 0x78: "[x]", 0xA8: "[ ]", 0x6F: "[ ]", 0xFC: "✓", 0xFB: "✗"}
_SLIDE_SHAPE = (
    '<sp xmlns="{}" xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"><nvSpPr><cNvPr id="0" name=""/>'
    f"<cNvSpPr/><nvPr/></nvSpPr><spPr/><txBody><a:bodyPr/><a:p><a:r><a:t>{SLIDE}</a:t></a:r></a:p></txBody></sp>"
)
_ODP_FRAME = (
    '<frame xmlns="{}" xmlns:t="urn:oasis:names:tc:opendocument:xmlns:text:1.0">'
    f"<text-box><t:p>{SLIDE}</t:p></text-box></frame>"
)


def resolved(text: str) -> str:
    text = text.replace(TAB, "\t")
    if END not in text:
        return text
    for mark in (UP, DOWN):  # One power may be stored as several runs.
        while (joined := re.sub(f"({mark}[^{END}]*){END}{mark}", r"\1", text)) != text:
            text = joined
    text = re.sub(f"{UP}(\\d+){END}[/⁄]{DOWN}(\\d+){END}", r" \1/\2", text)

    def written(script: re.Match[str]) -> str:
        write: Callable[[str, str], str] = notation.raised if script[1] == UP else notation.lowered
        return write(script[2], script.string[script.end() : script.end() + 1])

    return re.sub(f"[{UP}{DOWN}{END}]", "", _SCRIPT.sub(written, text))


def marked_rtf(data: bytes) -> bytes:
    def mark(script: re.Match[bytes]) -> bytes:
        opening = UP if script[1].startswith((b"super", b"up")) else DOWN
        return rb"{\uc1\u%d?}%s{\uc1\u%d?}" % (ord(opening) - 65536, script[2], ord(END) - 65536)

    def signs(run: re.Match[bytes]) -> bytes:
        codes = re.sub(rb"\\'([0-9a-fA-F]{2})", lambda escape: bytes([int(escape[1], 16)]), run[2])
        return run[1] + rb"{\uc1%s}" % b"".join(rb"\u%d?" % ord(_SYMBOLS.get(code, chr(code))) for code in codes)

    if font := _RTF_SYMBOL_FONT.search(data):
        end = font.end()
        in_font = rb"(\\f%s(?!\d)(?:\\[a-z]+-?\d*)* ?)((?:[^\\{}\r\n]|\\'[0-9a-fA-F]{2})+)" % font[1]
        data = data[:end] + re.sub(in_font, signs, data[end:])
    return _RTF_SCRIPT.sub(mark, data)


def marked_archive(archive: Archive) -> bytes:
    """A copy without pictures, so that the limit on expansion covers all that anydoc is given."""
    names = sorted(name for name in archive.names if not _MEDIA.search(name))
    archive.reserve(names)
    styles = _script_styles(archive)
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as packed:
        for name in names:
            data = archive.read(name)
            if name.endswith(".xml"):
                within_tag_limit(data)
            has_slides = bool(_SLIDE_PART.fullmatch(name)) or (name == "content.xml" and b":presentation>" in data)
            is_styled = any(f'"{style}"'.encode() in data for style in styles)
            if name.endswith(".xml") and (has_slides or is_styled or any(sign in data for sign in _WORTH_PARSING)):
                root = archive.parsed(name, data)
                _settle_hidden(root)
                _write_symbol_font(root)
                _mark_scripts(root, styles)
                if name == "xl/styles.xml":
                    spell_out_styles(root)
                _write_signs(root)
                if has_slides:
                    _mark_slides(root)
                data = etree.tostring(root, encoding="utf-8")
            if name == "word/document.xml":
                data = data.replace(b"<w:tab/>", f"<w:t>{TAB}</w:t>".encode())
            packed.writestr(name, data)
    return copy.getvalue()


def attribute(element: etree._Element | None, name: str) -> str:
    """In whichever namespace it is."""
    pairs = [] if element is None else element.items()
    return next((str(value) for key, value in pairs if str(key).rpartition("}")[2] == name), "")


def _script_styles(archive: Archive) -> dict[str, str]:
    """The mark for each style that raises or lowers text."""
    marks = {}
    for name in archive.names & {"word/styles.xml", "styles.xml", "content.xml"}:
        data = archive.read(name)
        if b"vertAlign" not in data and b"text-position" not in data:
            continue
        for style in archive.parsed(name, data).iter("{*}style"):
            position = attribute(style.find("{*}text-properties"), "text-position").partition(" ")[0]
            if mark := _POSITIONS.get(attribute(style.find("{*}rPr/{*}vertAlign"), "val")) or _mark_for(position):
                marks[attribute(style, "styleId") or attribute(style, "name")] = mark
    return marks


def _mark_for(shift: str) -> str:
    """`shift` is `super`, `sub`, or an amount such as `33%` or `-25000`."""
    if shift == "sub" or shift.startswith("-"):
        return DOWN
    return UP if shift.strip("0.%") else ""


def _mark_scripts(root: etree._Element, styles: dict[str, str]) -> None:
    for properties in root.iter("{*}rPr"):
        position = attribute(properties.find("{*}vertAlign"), "val")
        shift = attribute(properties.find("{*}position"), "val")  # Half-points. A slight one only aligns the text.
        is_short = sum(len(text.text or "") for text in properties.itersiblings("{*}t")) <= 4
        if position:
            mark = _POSITIONS.get(position)
        elif is_short and re.fullmatch(r"-?(?:[4-9]|[1-9]\d)", shift):
            mark = _mark_for(shift)
        else:
            mark = _mark_for(properties.get("baseline", "")) or styles.get(
                attribute(properties.find("{*}rStyle"), "val")
            )
        for text in properties.itersiblings("{*}t") if mark else ():
            text.text = f"{mark}{text.text or ''}{END}"
    for span in root.iter("{*}span") if styles else ():
        if (mark := styles.get(attribute(span, "style-name"))) and span.text:
            span.text = f"{mark}{span.text}{END}"


def _settle_hidden(root: etree._Element) -> None:
    """Rows that a filter hides are still data. Word's hidden text is not, and would run into the words beside it."""
    for line in root.iter("{*}row", "{*}col"):
        line.attrib.pop("hidden", "")
    for flag in root.iterfind(".//{*}r/{*}rPr/{*}vanish"):
        if attribute(flag, "val") not in ("0", "false", "off"):
            for text in next(flag.iterancestors()).itersiblings("{*}t"):
                text.text = ""


def _write_symbol_font(root: etree._Element) -> None:
    """In that font, the m of 50 mg is a µ."""
    for properties in root.iter("{*}rPr"):
        font = attribute(properties.find("{*}rFonts"), "ascii") or attribute(properties.find("{*}latin"), "typeface")
        for text in properties.itersiblings("{*}t") if font == "Symbol" else ():
            plain = (ord(each) - 0xF000 if "\uf020" <= each <= "\uf0ff" else ord(each) for each in text.text or "")
            text.text = "".join(_SYMBOLS.get(code, chr(code)) for code in plain)


def _write_signs(root: etree._Element) -> None:
    for element in list(root.iter("{*}noBreakHyphen", "{*}sym", "{*}ffData", "{*}f")):
        name = etree.QName(element)
        parent = element.getparent()
        if parent is None or not name.namespace or "/math" in name.namespace:
            continue
        text = etree.Element(f"{{{name.namespace}}}t")
        if name.localname == "f":
            _show_formula(parent, element)
        elif name.localname == "ffData":
            text.text = _field_value(element)
            parent.addprevious(text)
        else:
            text.text = "-" if name.localname == "noBreakHyphen" else _symbol(element)
            parent.replace(element, text)


def _show_formula(cell: etree._Element, formula: etree._Element) -> None:
    """A workbook that a program wrote may hold no results, and such a cell is not an empty one."""
    if etree.QName(cell).localname == "c" and formula.text and cell.get("t") != "str" and not cell.findtext("{*}v"):
        etree.strip_elements(cell, "{*}v")
        etree.SubElement(cell, f"{{{etree.QName(cell).namespace}}}v").text = f"={formula.text}"
        cell.set("t", "str")


def _symbol(element: etree._Element) -> str:
    code = attribute(element, "char")[-2:]
    signs = {"Symbol": _SYMBOLS, "Wingdings": _WINGDINGS}.get(attribute(element, "font"), {})
    return signs.get(int(code, 16), "□") if re.fullmatch("[0-9a-fA-F]{2}", code) else "□"


def _field_value(field: etree._Element) -> str:
    """Of one of Word's older check boxes and drop-down lists."""
    if (box := field.find("{*}checkBox")) is not None:
        state = box.find("{*}checked") if box.find("{*}checked") is not None else box.find("{*}default")
        return notation.checkbox(state is not None and attribute(state, "val") not in ("0", "false", "off"))
    entries = field.findall("{*}ddList/{*}listEntry")
    chosen = attribute(field.find("{*}ddList/{*}result"), "val") or "0"
    return attribute(entries[int(chosen)], "val") if chosen.isdecimal() and int(chosen) < len(entries) else ""


def _mark_slides(root: etree._Element) -> None:
    """Each slide ends with a mark, so that one with no title is counted too."""
    root.set("show", "1")
    for shapes in root.iter("{*}spTree"):
        shapes.append(etree.fromstring(_SLIDE_SHAPE.format(etree.QName(shapes).namespace)))
    for page in root.iterfind(".//{*}presentation/{*}page"):
        page.append(etree.fromstring(_ODP_FRAME.format(etree.QName(page).namespace)))
