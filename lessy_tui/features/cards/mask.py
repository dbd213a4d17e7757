"""Keeps a card that is written face down, as `9♠[Hidden]`, off the screen: it shows as `??[Hidden]`."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from regex import Pattern

BACK = "??"

# Every repeat is bounded, so that a match is shorter than _LONGEST and a search is linear.
_LONGEST = 250
_SPACE = r"[ \t\xa0\u2009\u202f\u3000]"
_STYLE = r"(?:[*_`~$\"'”}\u200b-\u200d\u2060\ufe0e\ufe0f]|</?(?:b|i|em|strong|span|code|su[bp])>|\\(?:text|mathrm)\{)"
_GAP = rf"(?:{_STYLE}|{_SPACE}){{0,8}}"
_SYMBOL = (
    r"(?:[♠♥♦♣♤♡♢♧❤]|\\(?:spade|heart|diamond|club)suit|&(?:spades|hearts|diams|clubs);|黑桃|红[桃心]|方[块片]|梅花)"
)
_SUIT = rf"(?:{_SYMBOL}[\ufe0e\ufe0f]?|:?(?:spade|heart|diamond|club)s?:?)"
_FACE = r"(?:ace|king|queen|jack)"
_PIP = r"(?:10|[0-9AKQJT])"
_RANK = rf"(?:{_FACE}|two|deuce|three|four|five|six|seven|eight|nine|ten|{_PIP})"
_START = r"(?<![a-z0-9])"
_CARD = (
    rf"(?:{_START}{_RANK}{_GAP}(?:(?:of|-|/){_GAP})?(?:{_SUIT}|\({_SUIT}\))(?:{_SPACE}?{_SYMBOL}\ufe0f?)?"
    rf"|{_PIP}{_SYMBOL}\ufe0f?|(?<![0-9AKQJ]){_SUIT}{_GAP}{_RANK}(?![a-z0-9])|{_START}(?-i:{_PIP}[SHDCshdc]|X[12])"
    rf"|{_START}(?:{_FACE}|(?:(?:red|black) )?joker)|[\U0001f0a1-\U0001f0df🃏])"
)
_ALSO = rf"(?:{_GAP}\((?:{_CARD}|(?:value:? )?(?:1 or |1/)?\d\d?(?: points)?)\))?"  # As in `Nine of Spades (9♠)`.
_WORD = r"(?:hidden|face[ -]?down|hole card|concealed)"
_SQUARE, _ROUND = r"\\{0,2}[\[【［{<]", r"\\{0,2}[(（]"
_MARK = rf"(?:{_SQUARE}{{1,2}}{_GAP}{_WORD}|{_ROUND}{_GAP}{_WORD}(?: card)?{_GAP}(?:\\?[)）,;]|from|until))"
_CLOSED = rf"(?:{_STYLE}{{0,4}}\\?[\])])?"
_CARD_AND_GAP = (
    rf"(?:(?P<card>{_CARD}{_ALSO})(?:{_GAP}(?:[-–—:)]{_GAP})?|{_CLOSED})|(?P<card>{_START}{_RANK}){_STYLE}{{0,4}})"
)
# `[Hidden: 9♠]` and `[Hidden]9♠`. After `[Hidden] ` and a space comes the card that is face up.
_MARK_FIRST = (
    rf"\[hidden\]\(?(?P<card>{_PIP}{_SYMBOL})"
    rf"|[\[(]hidden(?: card)?(?::{_SPACE}?| - | )\*{{0,2}}(?P<card>{_CARD})\*{{0,2}}[\])\n,]"
)
_MARK_INSIDE = rf"[\[(](?P<card>{_CARD}){_GAP}(?:[-–—:]{_GAP})?{_WORD}[\])]"  # `[9♠ Hidden]`
_MAY_BE_MARKED = re.compile(rf"[\[【［{{<(（]{_GAP}{_WORD}|{_WORD}[\])]", re.IGNORECASE)
_MAY_BE_CUT = re.compile(r"[\[【［{<(（\\][^\])>}\n]{0,30}\Z")


@cache
def _pattern(cut: bool = False) -> Pattern[str]:
    import regex  # Unlike `re`, it can say that a text ends inside a match.

    if cut:
        return regex.compile(rf"{_CARD_AND_GAP}(?:(?P<mark>{_SQUARE}|{_ROUND}|\\\Z)|\Z)", regex.IGNORECASE)
    return regex.compile(rf"{_MARK_FIRST}|{_CARD_AND_GAP}{_MARK}|{_MARK_INSIDE}", regex.IGNORECASE)


def _near_marks(text: str) -> list[list[int]]:
    """The stretches that are worth the full pattern, which is slow."""
    stretches: list[list[int]] = []
    for mark in _MAY_BE_MARKED.finditer(text):
        if not stretches or stretches[-1][1] < mark.start() - _LONGEST:
            stretches.append([mark.start() - _LONGEST, 0])
        stretches[-1][1] = mark.end() + _LONGEST
    return stretches


class CardGate:
    """Masks a stream. It holds back only what may be a card whose mark is still to come."""

    def __init__(self) -> None:
        self._text = "\n"  # The last character that was shown, to look back at, and then what is held.

    def feed(self, chunk: str) -> str:
        text, start, pieces = self._text + chunk, 1, []
        for low, high in _near_marks(text):
            while match := _pattern().search(text, max(start, low), high):
                pieces += [text[start : match.start("card")], BACK]
                start = match.end("card")
        match = _pattern().search(text, max(start, len(text) - _LONGEST), partial=True)
        end = match.start() if match else len(text)
        self._text = text[end - 1 :]
        return "".join(pieces) + text[start:end]

    def flush(self, cut_off: bool = False) -> str:
        """The rest. With `cut_off`, the reply was stopped, so its last card may have lost its whole mark."""
        held = self._text[1:]
        match = _pattern(cut=True).match(self._text, 1) if held else None
        if match and (match["mark"] or (cut_off and not re.fullmatch(_RANK, match["card"], re.IGNORECASE))):
            rest = BACK + self._text[match.end("card") :]
        else:
            rest = (self.feed("\n") + self._text[1:])[:-1] if held else ""
        self._text = "\n"
        return rest


def mask_cards(text: str, cut_off: bool = False) -> str:
    """`text` with each face-down card masked. Pass `cut_off` for a reply that is incomplete."""
    if not (cut_off or _MAY_BE_MARKED.search(text) or _MAY_BE_CUT.search(text[-32:])):
        return text
    gate = CardGate()
    return gate.feed(text) + gate.flush(cut_off)
