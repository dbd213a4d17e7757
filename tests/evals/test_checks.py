import pytest

from lessy_tui.evals.checks import Expect, MadeCall, mentions


@pytest.mark.parametrize(
    ("text", "phrase", "found"),
    [
        ("It is 42m tall.", "42", True),
        ("It is 42.", "42", True),
        ("42.0", "42", True),
        ("142, 420, 42.5 or 0.42", "42", False),
        ("about **4,210** people", "4210", True),
        ("4,210", "210", False),
        ("PARIS’s river", "paris's", True),
        ("a comparison", "Paris", False),
        ("Winter\n wolf", "winter wolf", True),
        ("首都是北京。", "北京", True),
        ("C++ (1985)", "c++", True),
        ("котёл", "кот", False),
        ("Это кот.", "кот", True),
        ("a café", "caf", False),
        ("首都是Paris市", "paris", True),
        ("서울입니다", "서울", True),
        ("It is -42.", "42", False),
        ("pages 40-42", "42", True),
        ("It is −42.", "-42", True),
        ("so **bold**", "**", True),
        ("```sh", "```", True),
        ("SELECT name", "SELECT *", False),
        ("23", "2*3", False),
    ],
)
def test_a_phrase_matches_whole_words_and_numbers(text, phrase, found):
    assert mentions(text, phrase) is found


@pytest.mark.parametrize(
    ("check", "good", "bad"),
    [
        ({"equals": "yes"}, "Yes.", "Yes, but"),
        ({"equals": "2*3"}, "2*3", "23"),
        ({"contains": ["a", "b"]}, "b a", "a"),
        ({"contains_any": ["a", "b"]}, "b", "c"),
        ({"not_contains": ["a"]}, "b", "a b"),
        ({"matches": [r"^\d+$"]}, "12", "12 or so"),
        ({"not_matches": ["http"]}, "none", "http://x"),
        ({"max_words": 2}, "one two", "one two three"),
    ],
)
def test_each_check_on_the_answer(check, good, bad):
    assert Expect(**check).failures(good, []) == []
    assert len(Expect(**check).failures(bad, [])) == 1


def test_no_answer_fails_even_with_no_checks():
    assert Expect().failures(None, []) == ["no answer"]


def test_expected_calls_come_in_order_with_others_between():
    search, roll = MadeCall("search", {"query": "Tall towers", "limit": 3}), MadeCall("roll", {})
    fetch = MadeCall("fetch", {})
    expect = Expect(calls=[{"name": "search", "arguments": {"query": "towers", "limit": 3}}, "fetch"])
    assert expect.failures("", [search, roll, fetch]) == []
    assert expect.failures("", [fetch, search]) == ["no call of fetch after search"]
    assert "no call of search" in expect.failures("", [MadeCall("search", {"query": "towers"}), fetch])[0]
    assert len(Expect(not_called=["roll"], min_calls=2, max_calls=0).failures("", [roll])) == 3


def test_a_number_is_a_phrase_of_a_text_argument():
    expect = Expect(calls=[{"name": "search", "arguments": {"query": 1984}}])
    assert expect.failures("", [MadeCall("search", {"query": "1984 novel"})]) == []
