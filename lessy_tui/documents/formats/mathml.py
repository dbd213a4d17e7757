"""A MathML formula as TeX."""

from lxml import etree

_SHAPES = {
    "mfrac": r"\frac{{{0}}}{{{1}}}",
    "msup": "{0}^{{{1}}}",
    "msub": "{0}_{{{1}}}",
    "msubsup": "{0}_{{{1}}}^{{{2}}}",
    "mover": "{0}^{{{1}}}",
    "munder": "{0}_{{{1}}}",
    "munderover": "{0}_{{{1}}}^{{{2}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
}
_SEPARATORS = {"mtable": r" \\ ", "mtr": " & ", "mfenced": ", "}
_DEEPEST = 100


def tex(math: etree._Element) -> str:
    """The author's own TeX, where the formula carries it."""
    notes = [note.text for note in math.iter("annotation") if "tex" in note.get("encoding", "").lower()]
    source = (next(filter(None, notes), "") or math.get("alttext") or _written(math, 0)).strip()
    for style in (r"{\displaystyle", r"{\textstyle"):
        if source.startswith(style) and source.endswith("}"):
            source = source[len(style) : -1].strip()
    return source


def _written(node: etree._Element, depth: int) -> str:
    tag = str(node.tag).rpartition(":")[2]
    if tag.startswith("annotation") or tag == "mphantom" or depth > _DEEPEST:
        return ""
    parts = [_written(child, depth + 1) for child in node]
    if tag in _SHAPES:
        return _SHAPES[tag].format(*parts, "", "", "")
    inner = (node.text or "").strip() + _SEPARATORS.get(tag, "").join(parts)
    if tag == "mfenced":
        return node.get("open", "(") + inner + node.get("close", ")")
    if tag in ("mtext", "mspace"):
        return f" {inner} "
    return rf"\sqrt{{{inner}}}" if tag == "msqrt" else inner
