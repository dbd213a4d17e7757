import random

import pytest

from lessy_tui.features.cards.mask import CardGate, mask_cards

FACE_DOWN = {
    "9♠[Hidden]": "??[Hidden]",
    "**10♥** [hidden]": "**??** [hidden]",
    "K♦\ufe0f(Hidden)": "??(Hidden)",
    "[7♣, Q♠[Hidden]]": "[7♣, ??[Hidden]]",
    "Nine of Spades [Hidden]": "?? [Hidden]",
    "the **queen of hearts**[HIDDEN].": "the **??**[HIDDEN].",
    "0H[Hidden]": "??[Hidden]",
    "9 of Spades[Hidden]": "??[Hidden]",
    r"\[7♣, 9♠\[Hidden\]\]": r"\[7♣, ??\[Hidden\]\]",
    "`A♠` *(face down)*": "`??` *(face down)*",
    "♠9[Hidden]": "??[Hidden]",
    "10 ♦ [Hidden]": "?? [Hidden]",
    "Nine of Spades (9♠) [Hidden]": "?? [Hidden]",
    "A♠ (1 or 11)[Hidden]": "??[Hidden]",
    "[K, 10[Hidden]]": "[K, ??[Hidden]]",
    "[9♠][Hidden]": "[??][Hidden]",
    "9♠ - [Hidden]": "?? - [Hidden]",
    "7♣ 9♠[Hidden]": "7♣ ??[Hidden]",
    "[Hidden: 10♠]": "[Hidden: ??]",
    "[Hidden]9♠": "[Hidden]??",
    r"$9\spadesuit$[Hidden]": "$??$[Hidden]",
    "底牌是黑桃9[Hidden]": "底牌是??[Hidden]",
    "Hole card (9♠) [Hidden]": "Hole card (??) [Hidden]",
    "[9♠ - Hidden]": "[?? - Hidden]",
    "🂡[Hidden]": "??[Hidden]",
    "Joker[Hidden]": "??[Hidden]",
}
FACE_UP = [
    "You drew 9♠",
    "I reveal my hole card: 9♠!",
    "[7♣, [Hidden]]",
    "Dealer: [7♣] [Hidden]",
    "Dealer: [Hidden] 7♣",
    "I show 7♣ (hidden card to come)",
    "[Card1, Card2[Hidden]]",
    "[K♠, 5♦] (15)",
    "See [the rules](https://example.org) now (or never).",
    "rows[hidden] and a [hidden] attribute",
]


def streamed(chunks, cut_off=False):
    gate = CardGate()
    return "".join(map(gate.feed, chunks)) + gate.flush(cut_off)


@pytest.mark.parametrize(("text", "masked"), [*FACE_DOWN.items(), *((text, text) for text in FACE_UP)])
def test_the_same_is_shown_at_every_split(text, masked):
    assert mask_cards(text) == masked == mask_cards(masked) == streamed(text)
    assert {streamed([text[:split], text[split:]]) for split in range(len(text))} == {masked}


def test_random_tables_stream_as_they_mask():
    rng = random.Random(3)
    parts = [*FACE_DOWN, *FACE_UP, " ", ", ", "\n", "[", "(", "9", "♠", "Hidden", "]", "**", " of ", "a"]
    for _ in range(400):
        text = "".join(rng.choices(parts, k=rng.randint(1, 8)))
        text = text[: rng.randint(1, len(text))]
        cuts = sorted(rng.choices(range(len(text)), k=8))
        chunks = [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
        assert streamed(chunks) == mask_cards(text), text
        assert streamed(text, cut_off=True) == mask_cards(text, cut_off=True), text


@pytest.mark.parametrize("mark", ["[Hidden]", " (hidden)", r"\[Hidden\]"])
def test_a_reply_cut_inside_the_mark_keeps_the_card_down(mark):
    for end in range(len(mark) + 1):
        text = f"I hold 7♣ and 9♠{mark[:end]}"
        assert "9" not in mask_cards(text, cut_off=True) + streamed(text, cut_off=True)
        assert ("9" in mask_cards(text)) == (not mark[:end].strip())


def test_prose_is_hardly_held():
    prose = "The ten travellers met in 1897, (so they say) and nobody spoke of the king or his nine castles."
    gate, shown = CardGate(), ""
    for count, character in enumerate(prose, 1):
        shown += gate.feed(character)
        assert count - len(shown) <= 10
    assert shown == prose


def test_text_with_no_mark_comes_back_whole_and_at_once():
    rng = random.Random(5)
    for _ in range(300):
        text = "".join(rng.choices([*"[]()*_` \n,a9♠K\\<{", "ten", " of ", "](http://a)"], k=30)) + " done."
        assert "".join(map(CardGate().feed, text)) == text
