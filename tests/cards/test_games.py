import json
import re
from collections import Counter

import pytest

from lessy_tui.core.module import Module
from lessy_tui.core.tool import ToolContext, ToolError
from lessy_tui.features.cards.deck import deck_of_cards
from lessy_tui.features.cards.mask import mask_cards
from lessy_tui.features.cards.table import PACK, Table, hand_text
from lessy_tui.features.dice.tools import roll_dice
from lessy_tui.settings.config import Config


class Game:
    def __init__(self, seed=1, state=None):
        self.context = ToolContext(Config(), Module(name="Dealer"), None, seed=seed, state=dict(state or {}))

    async def call(self, tool, **arguments):
        self.output = await tool.run(self.context, arguments)
        self.context.state |= json.loads(json.dumps(self.output.state))
        return self.output.text

    async def deck(self, action, **arguments):
        return await self.call(deck_of_cards, action=action, **arguments)

    @property
    def table(self):
        return Table.load(self.context.state[f"deck:{self.context.state['deck']}"])


def stacked(cards):
    return Game(state={"deck": "d", "deck:d": {"*": cards}})


def cards_in(text):
    return re.findall(r"(?:10|\w)[♠♥♦♣]", text)


async def test_new_then_draw_as_the_articles_dealer_does():
    game = Game()
    deck_id = re.search(r"deck_id: (\w{12}), remaining: 52", await game.deck("new"))[1]
    assert not game.output.secret
    text = await game.deck("draw", deck_id=deck_id, count=4)
    assert (len(set(cards_in(text))), "remaining: 48" in text, game.output.secret) == (4, True, True)
    assert "total" not in (await game.deck("hit")).lower()  # It cannot know whose the first four are.


async def test_a_fork_deals_the_same_and_another_seed_does_not():
    game = Game()
    await game.deck("deal")
    fork, other = Game(state=game.context.state), Game(seed=2, state=game.context.state)
    hands = [(await each.deck("shuffle"), await each.deck("draw", count=9))[1] for each in (game, fork, other)]
    assert hands[0] == hands[1] != hands[2]


async def test_the_shuffle_is_fair():
    tops = Counter([cards_in(await Game(seed).deck("draw"))[0] for seed in range(2080)])
    assert len(tops) == 52
    assert sum((count - 40) ** 2 / 40 for count in tops.values()) < 88  # Chi-squared, 51 degrees, p = 0.001.


async def test_ids_that_models_mangle_find_the_deck():
    game = Game()
    await game.deck("new")
    first = game.context.state["deck"]
    for written in ("", "<deck_id>", "abc123abc123", first.upper(), first[:-2]):
        assert first in await game.deck("draw", deck_id=written)
    await game.deck("new")
    assert first not in await game.deck("draw", deck_id="YOUR_DECK_ID")
    assert first in await game.deck("draw", deck_id=first[1:])
    with pytest.raises(ToolError, match="There is no deck 000011110000"):
        await game.deck("draw", deck_id="000011110000")


@pytest.mark.parametrize(
    ("cards", "score"),
    [
        ("AS 6H", "Total soft 17."),
        ("AS 6H 0D", "Total 17."),
        ("AS AH 9D", "Total soft 21."),
        ("AS KH", "Total 21, blackjack."),
        ("QS KH 2D", "Total 22, bust."),
        ("7S AH*", "Showing 7."),
    ],
)
def test_totals(cards, score):
    assert hand_text("x", cards.split()).endswith(score)


async def test_nothing_shown_depends_on_the_hole_card():
    games = [stacked(f"2S7C3S{hole}4S") for hole in ("AH", "KD", "0C")]
    for action in ("deal", "list", "hit"):
        assert len({mask_cards(await game.deck(action)) for game in games}) == 1
    assert "dealer: 7♣, A♥. Total soft 18." in await games[0].deck("reveal")


@pytest.mark.parametrize(
    ("stock", "outcome", "dealt"),
    [("KS9CQS7C5H", "loses", 3), ("KS9CQS7C9H", "wins", 3), ("KSAC7S6C5H", "ties", 2), ("KS9CAS7C5H", "wins", 2)],
)
async def test_standing_plays_the_dealers_hand(stock, outcome, dealt):
    game = stacked(stock)
    await game.deck("deal")
    text = await game.deck("stand")
    assert (f"player {outcome}" in text, "Hidden" in text, len(game.table.piles["dealer"])) == (True, False, dealt)


async def test_fifty_hands_neither_lose_nor_double_a_card():
    game = Game()
    for _ in range(50):
        for action in ("deal", "hit", "stand"):
            await game.deck(action)
            table = game.table
            assert sorted(card[:2] for pile in (table.stock, *table.piles.values()) for card in pile) == sorted(PACK)
    assert len(json.dumps(game.output.state)) < 300


async def test_piles():
    game = stacked("AS0HQD2C")
    await game.deck("draw", count=3)
    assert "ann: A♠, 10♥." in await game.deck("add", hand="Ann's hand", cards=["as, 0H"])
    await game.deck("add", hand="ann", cards=["Queen of Diamonds"])
    assert "Took Q♦ (10) from ann" in await game.deck("take", hand="ann")
    with pytest.raises(ToolError, match="2♣ is not among"):
        await game.deck("add", hand="ann", cards=["2♣"])
    with pytest.raises(ToolError, match="only 1 are left"):
        await game.deck("draw", count=2)
    assert "remaining: 1" in await game.deck("shuffle", remaining=True)
    assert "remaining: 3" in await game.deck("return", hand="ann")
    assert "remaining: 4" in await game.deck("shuffle")
    assert "remaining: 108" in await game.deck("new", deck_count=2, jokers=True)


@pytest.mark.parametrize(
    ("notation", "low", "high"),
    [
        ("d6", 1, 6),
        ("Roll 2D4 + 3 fire damage", 5, 11),
        ("3d2kh2", 2, 4),
        ("3d2 drop lowest", 2, 4),
        ("3d2d1", 2, 4),
        ("d4-1 with advantage", 0, 3),
        ("(1d2+1) x 10", 20, 30),
        ("d4r1", 2, 4),
        ("2dF", -2, 2),
        ("d4/2 - d2", -2, 1),
    ],
)
async def test_dice_cover_their_range(notation, low, high):
    game = Game()
    lines = "\n".join([await game.call(roll_dice, notation=notation, times=50) for _ in range(4)]).splitlines()
    totals = [int(line.rpartition("= ")[2]) for line in lines]
    assert (min(totals), max(totals)) == (low, high)


@pytest.mark.parametrize(("edge", "pick"), [("adv", max), ("disadvantage", min)])
async def test_advantage_keeps_the_right_die(edge, pick):
    for line in (await Game().call(roll_dice, notation=f"d20+5 {edge}", times=20)).splitlines():
        kept, dropped, total = map(int, re.search(r"\[(\d+); dropped (\d+)\] \+ 5 = (\d+)", line).groups())
        assert total == pick(kept, dropped) + 5 == kept + 5


async def test_dice_follow_the_session():
    first, second = Game(), Game()
    rolls = [await game.call(roll_dice, notation="9d20") for game in (first, second, first)]
    assert rolls[0] == rolls[1] != rolls[2]


@pytest.mark.parametrize("notation", ["dice", "7", "d0", "9999999d6", "d1!", "d6/0", "(d6", "d6+", "d6 d6", "d6 twice"])
async def test_bad_dice_are_refused(notation):
    with pytest.raises(ToolError, match="Write dice like"):
        await Game().call(roll_dice, notation=notation)
