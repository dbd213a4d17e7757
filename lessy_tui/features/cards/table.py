"""A deck and the piles dealt from it. A card is its code in the Deck of Cards API, such as `AS` or `0H`."""

import random
import re
from dataclasses import dataclass, field

from lessy_tui.core.tool import ToolError
from lessy_tui.text import one_line

RANKS = "A234567890JQK"
SUITS = {"S": "♠", "H": "♥", "D": "♦", "C": "♣"}
PACK = [rank + suit for suit in SUITS for rank in RANKS]
JOKERS = ["X1", "X2"]
LOOSE = ""
"""The pile of cards that were drawn to no hand."""
DISCARD = "discard"

_RANK_NAMES = "ace two three four five six seven eight nine ten jack queen king"
_RANK_OF = dict(zip(_RANK_NAMES.split(), RANKS, strict=True)) | {"10": "0", "t": "0"}
_WRITTEN = re.compile(
    rf"({'|'.join(_RANK_OF)}|[02-9ajqk])\s*(?:of\s*)?(spades?|hearts?|diamonds?|clubs?|[shdc♠♥♦♣])|x[12]|joker ?2?"
)


def refusal(message: str) -> ToolError:
    """The model can act on these, so it reads the same words as the user."""
    return ToolError(message, message)


def parse_cards(written: list[str]) -> list[str]:
    """`AS,0H`, `10♥` or `Queen of Spades`."""
    text = re.sub(r"\[hidden\]|\ufe0f", "", " ".join(written).lower())
    if rest := re.sub(r"\band\b|[\s,;]", "", _WRITTEN.sub("", text)):
        raise refusal(f"`{one_line(rest, 30)}` is not a card. Write cards like AS, 10H or Q♠.")
    letters = {symbol: letter for letter, symbol in SUITS.items()}
    return [
        (_RANK_OF.get(card[1], card[1]) + letters.get(card[2], card[2][0])).upper()
        if card[1]
        else JOKERS[card[0].endswith("2")]
        for card in _WRITTEN.finditer(text)
    ]


def is_down(card: str) -> bool:
    return card.endswith("*")


def points(card: str) -> int:
    """In blackjack, with an ace as 1."""
    return 0 if card[0] == "X" else min(RANKS.index(card[0]) + 1, 10)


def total(cards: list[str]) -> int:
    hard = sum(map(points, cards))
    return hard + 10 if hard <= 11 and any(card[0] == "A" for card in cards) else hard


def is_blackjack(cards: list[str]) -> bool:
    return len(cards) == 2 and total(cards) == 21


def card_text(card: str) -> str:
    name = "Joker" if card[0] == "X" else card[0].replace("0", "10") + SUITS[card[1]]
    return f"{name}[Hidden]" if is_down(card) else name


def hand_text(name: str, cards: list[str]) -> str:
    """The total counts only the cards that are face up, so it gives no hidden one away."""
    if not cards:
        return f"{name}: no cards"
    up = [card for card in cards if not is_down(card)]
    score = f"{'soft ' if total(up) != sum(map(points, up)) else ''}{total(up)}"
    if len(up) < len(cards):
        score = f"showing {score}" if up else "none showing"
    else:
        score = "total 21, blackjack" if is_blackjack(cards) else f"total {score}{', bust' if total(up) > 21 else ''}"
    return f"{name}: {', '.join(map(card_text, cards))}. {score.capitalize()}."


@dataclass
class Table:
    stock: list[str]  # The top card is first.
    piles: dict[str, list[str]] = field(default_factory=dict)  # The top card is last. `*` marks one face down.

    @classmethod
    def load(cls, stored: dict[str, str]) -> Table:
        piles = {name: re.findall(r"\w\w\*?", cards) for name, cards in stored.items()}
        return cls(piles.pop("*"), piles)

    def dump(self) -> dict[str, str]:
        return {name: "".join(cards) for name, cards in {"*": self.stock, **self.piles}.items() if cards or name == "*"}

    @property
    def hands(self) -> dict[str, list[str]]:
        return {name: cards for name, cards in self.piles.items() if cards and name not in (LOOSE, DISCARD)}

    def pile(self, name: str) -> list[str]:
        if not self.piles.get(name):
            raise refusal(f"`{name}` has no cards. Hands with cards: {', '.join(self.hands) or 'none'}.")
        return self.piles[name]

    def put(self, name: str, cards: list[str], face_down: bool = False) -> list[str]:
        cards = [card[:2] + "*" * face_down for card in cards]
        self.piles.setdefault(name, []).extend(cards)
        return cards

    def draw(self, count: int, rng: random.Random) -> list[str]:
        """When the stock runs short, the discards are shuffled and go under it."""
        discards = self.piles.get(DISCARD, [])
        if count > len(self.stock) + len(discards):
            left = len(self.stock) + len(discards)
            raise refusal(f"No cards were drawn: only {left} are left. The action `shuffle` brings them all back.")
        if count > len(self.stock):
            self.stock += [card[:2] for card in rng.sample(self.piles.pop(DISCARD), len(discards))]
        cards, self.stock = self.stock[:count], self.stock[count:]
        return cards

    def pick(self, cards: list[str], names: list[str]) -> list[str]:
        """Take each card out of the first of these piles that holds it."""
        for card in cards:
            places = [(name, held) for name in names for held in self.piles.get(name, []) if held[:2] == card]
            if not places:
                raise refusal(f"{card_text(card)} is not among the cards that can be moved.")
            name, held = places[0]
            self.piles[name].remove(held)
        return cards

    def gather(self, names: list[str]) -> list[str]:
        return [card[:2] for name in names for card in self.piles.pop(name, [])]
