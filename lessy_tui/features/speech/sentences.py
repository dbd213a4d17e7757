"""Turns streamed Markdown into the sentences that are worth saying aloud."""

import re

from lessy_tui.links import without_urls
from lessy_tui.markup.formulas import FORMULA, readable
from lessy_tui.sentences import SENTENCE_END
from lessy_tui.text import printable, well_formed

_LONGEST = 400
# A sentence ends only once the next has begun. A list's number and a card's back, `??`, end none.
_END = re.compile(rf"\n|(?<!\b\d)(?<!\?)(?:{SENTENCE_END.pattern})(?:(?=\S)|(?<=[^ ]))")
_FENCE = re.compile(r"[\s>]*(?:[-*+] |\d+[.)] )?(`{3,}(?=[^`]*$)|~{3,})")
_RANKS = {"A": "ace", "K": "king", "Q": "queen", "J": "jack"}
_SUITS = {"♠": "spades", "♥": "hearts", "♦": "diamonds", "♣": "clubs"}
_CARD = re.compile(r"\b(10|[2-9AKQJ]) ?([♠♥♦♣])\ufe0f?")
_UNSPOKEN = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"\?\?[\s*_`\\]*[\[(][^\])]*[\])]|\?\?(?<!\w..)", "a face-down card"),
        (r"!?\[([^\]]*)\]\([^)]*\)", r"\1"),
        (r"^[\s>]*(?:#+|[-*+]|\d+[.)])? ", ""),
        (r"(?<=\d)\*\*(?=\d)", " ^ "),
        (r"(?<=\d) ?\* ?(?=\d)", " × "),
        (r"`[^`]{40,}`| ?\[\^?\d+(?:, ?\d+)*\]|\[[ x]\]|</?\w+/?>|[*`~\\<>]|(?<!\w)_+|_+(?!\w)|^\s*\||\|\s*$", ""),
        (r"\s*\|\s*", ", "),
        (r"[_\U0001f300-\U0001faff\u2600-\u27bf\ufe0f]", " "),
    )
]


class Sentences:
    def __init__(self) -> None:
        self._text = ""
        self._fence = ""  # The marks that opened the code block, while inside one.

    def feed(self, chunk: str) -> list[str]:
        return self._take(chunk)

    def flush(self) -> list[str]:
        return self._take("\n")

    def _take(self, text: str) -> list[str]:
        self._text += text
        sentences = []
        while end := self._next_end():
            piece, self._text = self._text[:end], self._text[end:]
            fence = _FENCE.match(piece)
            if self._fence:
                if fence and fence[1].startswith(self._fence) and not piece[fence.end() :].strip():
                    self._fence = ""
            elif fence:
                self._fence = fence[1]
            elif spoken := _spoken(piece):
                sentences.append(spoken)
        return sentences

    def _next_end(self) -> int:
        if self._fence or _FENCE.match(self._text[:_LONGEST].partition("\n")[0]):
            return self._text.find("\n") + 1
        if end := _END.search(self._text, 0, _LONGEST):
            return end.end()
        return (self._text.rfind(" ", 0, _LONGEST) + 1 or _LONGEST) if len(self._text) > _LONGEST else 0


def _spoken(markdown: str) -> str:
    text = FORMULA.sub(lambda formula: readable(formula[0]), printable(markdown))
    text = _CARD.sub(lambda card: f"{_RANKS.get(card[1], card[1])} of {_SUITS[card[2]]}", text)
    for step, (pattern, replacement) in enumerate(_UNSPOKEN):
        text = pattern.sub(replacement, without_urls(text) if step == 2 else text)
    return well_formed(" ".join(text.split())) if re.search(r"[^\W_]", text) else ""
