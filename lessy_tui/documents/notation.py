"""What a document shows by position or style, written so that it survives as text."""

import re

_LOWERED_DIGITS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_ONE_TERM = re.compile(r"[-−+]?(?:\d+|[^\W\d_])")
_NEEDS_NO_MARK = re.compile(r"\[.*\]|[^\w+−-]*")  # A bracketed note, or a sign such as ®.
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
_ROMAN = [(1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl")]
_ROMAN += [(10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")]


def raised(text: str, following: str = "") -> str:
    """`10^6`, `x^(n+1)`. `following` is the text after it, which must not run into it."""
    inner = text.strip()
    if _NEEDS_NO_MARK.fullmatch(inner) or inner in _ORDINAL_ENDINGS:
        return text
    return text.replace(inner, f"^{_grouped(inner, text.partition(inner)[2] + following)}")


def lowered(text: str, following: str = "") -> str:
    """`H₂O`, `x_i`."""
    inner = text.strip()
    if not inner or inner.isdecimal():
        return text.translate(_LOWERED_DIGITS)
    return text.replace(inner, f"_{_grouped(inner, text.partition(inner)[2] + following)}")


def _grouped(text: str, following: str) -> str:
    return text if _ONE_TERM.fullmatch(text) and not following[:1].isalnum() else f"({text})"


def struck(text: str) -> str:
    inner = text.strip()
    return text.replace(inner, f"~~{inner}~~") if inner else text


def checkbox(checked: bool) -> str:
    return "[x]" if checked else "[ ]"


def list_number(number: int, style: str) -> str:
    """`style` is how the first item is numbered: 1, a, A, i or I."""
    if style not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return str(number)
    written = ""
    if style.lower() == "a":
        while number:
            number, letter = divmod(number - 1, 26)
            written = chr(ord("a") + letter) + written
    else:
        for value, letters in _ROMAN:
            times, number = divmod(number, value)
            written += letters * times
    return written.upper() if style.isupper() else written
