"""Splits messages and pages into sentences."""

import re

_ABBREVIATIONS = "Mr Mrs Ms Dr St Mt No Prof Capt Rev Gen Col Sgt vs ft ca approx e.g i.e"
_NOT_ABBREVIATED = "".join(rf"(?<!\b{re.escape(word)}\.)" for word in _ABBREVIATIONS.split())
_BREAK = re.compile(
    rf"(?<=[.!?])(?<!\b[A-Z]\.){_NOT_ABBREVIATED}(?:\s+(?![a-z])|(?:(?<=\w{{4}}\.)|(?<=[!?]))\s+)"
    r"""|(?<=[.!?]["”’)\]])\s+(?=[A-Z"“])|(?<=[。！？])|\n"""
)


def sentences(text: str) -> list[str]:
    """A line break ends one. A full stop before a small letter does so only after a word too long to be cut short."""
    return [sentence for part in _BREAK.split(text) if (sentence := part.strip())]
