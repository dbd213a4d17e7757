"""What Excel shows only by a cell's colour or font, written into that cell's number format."""

import re

from lxml import etree

_UNSIGNED_RED = re.compile(r"^([^;]*;\[Red\])(?=(?:\[[^]]*\]|[^-(;\[])*(?:;|$))")
_BUILT_IN = {"1": "0", "2": "0.00", "3": "#,##0", "4": "#,##0.00", "9": "0%", "10": "0.00%", "14": "yyyy-mm-dd"}
_BUILT_IN |= {"0": "General", "49": "General"}
_FIRST_FREE_ID = 10_000


def spell_out_styles(styles: etree._Element) -> None:
    space = f"{{{etree.QName(styles).namespace}}}"
    if (formats := styles.find(f"{space}numFmts")) is None:
        styles.insert(0, formats := etree.Element(f"{space}numFmts"))
    for each in formats:
        each.set("formatCode", _UNSIGNED_RED.sub(r"\1-", each.get("formatCode", "")))

    codes = _BUILT_IN | {each.get("numFmtId", ""): each.get("formatCode", "") for each in formats}
    fonts = enumerate(styles.iterfind(f"{space}fonts/{space}font"))
    struck = {str(place) for place, font in fonts if _is_on(font.find(f"{space}strike"))}
    for number, style in enumerate(styles.iterfind(f"{space}cellXfs/{space}xf"), _FIRST_FREE_ID):
        if style.get("fontId") in struck and (code := codes.get(style.get("numFmtId", "0"))):
            sections = code.split(";") if code.count(";") == 3 else [*code.split(";"), "@"]
            marked = ";".join(f'"~~"{section}"~~"' for section in sections)
            etree.SubElement(formats, f"{space}numFmt", numFmtId=str(number), formatCode=marked)
            style.set("numFmtId", str(number))


def _is_on(flag: etree._Element | None) -> bool:
    return flag is not None and flag.get("val") not in ("0", "false")
