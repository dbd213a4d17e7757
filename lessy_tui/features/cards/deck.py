"""`deck_of_cards`: a local deck with the actions of the Deck of Cards API, and with blackjack's sums done."""

import difflib
import random
import re
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from lessy_tui.core.define import tool
from lessy_tui.core.tool import Effect, ToolContext, ToolOutput
from lessy_tui.features.cards import table as card_table
from lessy_tui.features.cards.table import DISCARD, LOOSE, Table, card_text, hand_text, is_blackjack, refusal, total

Action = Literal["new", "draw", "deal", "hit", "stand", "reveal", "list", "clear", "shuffle", "add", "take", "return"]

DEALER, PLAYER = "dealer", "player"
_SAME_HAND = {"house": DEALER, "user": PLAYER, "discards": DISCARD, "deck": LOOSE}
_ID_LETTERS = "abcdefghijkmnpqrstuvwxyz23456789"
_ID_LENGTH = 12


def _hand_names(written: str) -> list[str]:
    if re.search("[♠♥♦♣]", written):  # Small models put the cards of a hand where its name belongs.
        return []
    words = (re.findall(r"[^\W_]+", part) for part in re.split(r",| and ", written.casefold()))
    names = (re.sub(r"^the |(?: s)? (?:hand|pile)$", "", " ".join(part)[:40]) for part in words)
    return list(dict.fromkeys(filter(None, (_SAME_HAND.get(name, name) for name in names))))


def _with_points(cards: list[str]) -> str:
    def one(card: str) -> str:
        worth = {"A": " (1 or 11)", **dict.fromkeys("JQK", " (10)")}.get(card[0], "")
        return card_text(card) + ("" if card_table.is_down(card) else worth)

    return ", ".join(map(one, cards))


def _outcome(player: list[str], dealer: list[str]) -> str:
    if total(player) > 21:
        return "loses"
    mine, theirs = ((total(cards) * (total(cards) <= 21), is_blackjack(cards)) for cards in (player, dealer))
    return "ties (push)" if mine == theirs else "wins" if mine > theirs else "loses"


@dataclass
class _Move:
    """One call. Each action changes the table and returns the lines to report."""

    table: Table
    rng: random.Random
    hands: list[str]
    count: int
    face_down: bool
    cards: list[str]
    remaining: bool

    @property
    def _players(self) -> list[str]:
        return [name for name in self.table.hands if name != DEALER]

    def _hand(self) -> str:
        if len(self.hands) != 1:
            raise refusal("Name one hand in `hand`.")
        return self.hands[0]

    def _show(self, names: list[str]) -> list[str]:
        return [hand_text(name, self.table.piles.get(name, [])) for name in names]

    def _loose(self) -> list[str]:
        loose = self.table.piles.get(LOOSE)
        return [f"Drawn to no hand, so in no total: {_with_points(loose[-12:])}."] if loose else []

    def new(self) -> list[str]:
        return ["Shuffled a new deck. No cards are drawn yet."]

    def draw(self) -> list[str]:
        lines = []
        for name in self.hands or [LOOSE]:
            drawn = self.table.put(name, self.table.draw(self.count, self.rng), self.face_down)
            lines.append(f"Drew {_with_points(drawn)}{f' for {name}' if name else ''}.")
        return lines + self._show(self.hands) + (self._loose() if self.hands else [])

    def deal(self) -> list[str]:
        names = [*([name for name in self.hands if name not in (DEALER, DISCARD)] or [PLAYER]), DEALER]
        self.table.put(DISCARD, self.table.gather([LOOSE, *self.table.hands]))
        for second in (False, True):
            for name in names:
                self.table.put(name, self.table.draw(1, self.rng), face_down=second and name == DEALER)
        return ["Dealt a new round.", *self._show(names)]

    def hit(self) -> list[str]:
        if not self.hands and len(self._players) > 1:
            raise refusal(f"Say which hand hits: {', '.join(self._players)}.")
        self.hands, self.count = self.hands or self._players, 1
        for name in self.hands:
            if total(self.table.piles.get(name, [])) > 21:
                raise refusal(f"No card was drawn: {name} is bust. The action `deal` starts a new round.")
        return self.draw()

    def stand(self) -> list[str]:
        if DEALER not in self.table.hands or not self._players:
            return ["No round was dealt to named hands. Draw the dealer's cards with `draw`.", *self._loose()]
        self.table.put(DEALER, self.table.gather([DEALER]))
        dealer, players = self.table.piles[DEALER], [self.table.piles[name] for name in self._players]
        contested = any(total(cards) <= 21 and not is_blackjack(cards) for cards in players)
        while contested and total(dealer) < 17:
            self.table.put(DEALER, self.table.draw(1, self.rng))
        outcomes = [f"{name} {_outcome(self.table.piles[name], dealer)}" for name in self._players]
        return [f"The round is over: {', '.join(outcomes)}.", *self._show([*self._players, DEALER])]

    def reveal(self) -> list[str]:
        for name in [name for name in self.hands if name in self.table.piles] or list(self.table.piles):
            self.table.piles[name] = [card[:2] for card in self.table.piles[name]]
        self.hands = []
        return self.list_()

    def list_(self) -> list[str]:
        return self._show(self.hands) or self._show(list(self.table.hands)) + self._loose() or ["No cards are out."]

    def clear(self) -> list[str]:
        cards = self.table.put(DISCARD, self.table.gather(self.hands or [LOOSE, *self.table.hands]))
        return [f"Discarded {len(cards)} cards."]

    def shuffle(self) -> list[str]:
        if piles := [name for name in self.hands if self.table.piles.get(name)]:
            for name in piles:
                self.rng.shuffle(self.table.piles[name])
            return [f"Shuffled {', '.join(piles)}."]
        self.table.stock += [] if self.remaining else self.table.gather(list(self.table.piles))
        self.rng.shuffle(self.table.stock)
        return ["Shuffled the cards that are left." if self.remaining else "Shuffled all cards back into the deck."]

    def add(self) -> list[str]:
        name = self._hand()
        others = [LOOSE, *(other for other in self.table.piles if other != name), name]
        if not self.cards:
            raise refusal("Name the drawn cards to add in `cards`.")
        self.table.put(name, self.table.pick(self.cards, others), self.face_down)
        return self._show([name])

    def take(self) -> list[str]:
        name = self._hand()
        pile = self.table.pile(name)
        if self.count > len(pile):
            raise refusal(f"No cards were taken: {name} has only {len(pile)}.")
        taken = self.table.pick(self.cards, [name]) if self.cards else [pile.pop() for _ in range(self.count)]
        return [f"Took {_with_points(self.table.put(LOOSE, taken, self.face_down))} from {name}.", *self._show([name])]

    def return_(self) -> list[str]:
        if self.cards:
            cards = self.table.pick(self.cards, self.hands or list(self.table.piles))
        else:
            cards = self.table.gather(self.hands or [LOOSE if LOOSE in self.table.piles else DISCARD])
        self.table.stock += cards
        return [f"Put {len(cards)} cards back under the deck."]


def _find_deck(state: dict[str, object], written: str) -> str | None:
    """Models drop, garble and invent ids. Only one that could be any of several decks is refused."""
    ids = [key.removeprefix("deck:") for key in state if key.startswith("deck:")]
    written = written.strip(" `'\"<>").lower()[:64]
    if not ids or written == "new":
        return None
    if written in ids:
        return written
    if near := difflib.get_close_matches(written, ids, 1, 0.6):
        return near[0]
    if len(ids) > 1 and re.fullmatch(rf"(?=.*\d)[a-z0-9]{{{_ID_LENGTH}}}", written):
        raise refusal(f"There is no deck {written}. The current deck_id is {state['deck']}.")
    return str(state["deck"])


@tool(Effect.CHANGES_STATE, repeatable=lambda arguments: arguments["action"] in ("draw", "hit", "take"))
async def deck_of_cards(
    ctx: ToolContext,
    action: Action,
    deck_id: Annotated[str, "Default: the current deck"] = "",
    count: Annotated[int, "Cards to draw", Field(ge=0)] = 1,
    hand: Annotated[str, "Such as player or dealer"] = "",
    face_down: bool = False,
    cards: Annotated[list[str] | None, "To add, take or return"] = None,
    deck_count: Annotated[int, Field(ge=1, le=20)] = 1,
    jokers: bool = False,
    remaining: Annotated[bool, "Shuffle undrawn cards only"] = False,
) -> ToolOutput:
    """A shuffled deck that keeps hands and their totals. Blackjack: deal starts a round, hit gives the player a card,
    stand plays the dealer's hand."""
    if count == 0 and action in ("draw", "take") and not cards:
        raise refusal("`count` must be at least 1.")
    rng, state = ctx.next_random("deck_calls")
    named = card_table.parse_cards(cards or []) if action in ("new", "add", "take", "return") else []
    notes = []
    if found := None if action == "new" else _find_deck(ctx.state, deck_id):
        table = Table.load(ctx.state[f"deck:{found}"])
    else:
        pack = named if named and action == "new" else card_table.PACK + card_table.JOKERS * jokers
        table = Table(rng.sample(pack * deck_count, len(pack) * deck_count))
        notes = [] if action == "new" else ["Shuffled a new deck."]
        found = "".join(rng.choices(_ID_LETTERS, k=_ID_LENGTH))
    move = _Move(table, rng, _hand_names(hand), count, face_down, named, remaining)
    lines = getattr(move, f"{action}_" if action in ("list", "return") else action)()
    return ToolOutput(
        "\n".join([*notes, *lines, f"deck_id: {found}, remaining: {len(table.stock)}"]),
        state={**state, "deck": found, f"deck:{found}": table.dump()},
        secret=action not in ("new", "shuffle"),
    )
