"""Where a sentence ends."""

import re

_ABBREVIATIONS = ("Mr", "Mrs", "Ms", "Dr", "St", "Mt", "Prof", "Capt", "vs", "e.g", "i.e")
_NOT_ABBREVIATED = "".join(rf"(?<!\b{re.escape(word)}\.)" for word in _ABBREVIATIONS)

QUESTION_MARKS = ("?", "？", "؟")
SENTENCE_END = re.compile(rf"""[.!?](?<!\b[A-Z]\.){_NOT_ABBREVIATED}["'”’»)\]*_]*+\s++(?![a-z])|[。！？]+[”」』]?""")
"""The closing mark, and the space after it. A small letter next shows that the sentence goes on."""


def sentences(text: str) -> list[str]:
    """A line break ends one too."""
    found = []
    for line in text.splitlines():
        start = 0
        for end in SENTENCE_END.finditer(line):
            found.append(line[start : end.end()])
            start = end.end()
        found.append(line[start:])
    return [sentence.strip() for sentence in found if sentence.strip()]


def has_question_mark(text: str) -> bool:
    return any(mark in text for mark in QUESTION_MARKS)
