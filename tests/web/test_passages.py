import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lessy_tui.retrieval.passages import GAP, rank, select, split, terms

NOUNS = ["harbour", "mill", "archive", "council", "river", "bridge", "market", "tower", "garden", "school", "ferry"]
VERBS = ["borders", "supplies", "overlooks", "replaced", "serves", "shelters", "funds", "predates"]


def count(text):
    return len(text.encode()) // 4 + 1


def sentences(number, seed=1):
    pick = random.Random(seed).choice
    return [f"The old {pick(NOUNS)} {pick(VERBS)} the {pick(NOUNS)} near the {pick(NOUNS)}." for _ in range(number)]


def paragraphs(number, seed=1):
    return [" ".join(sentences(5, seed * 10_000 + index)) for index in range(number)]


def buried(filler, needle, separator):
    place = len(filler) * 2 // 3
    return "Title\n" + separator.join([*filler[:place], needle, *filler[place:]])


def names(number):
    pick = random.Random(2).choice
    return ["".join(pick("bdgklmnprst") + pick("aeiou") for _ in range(4)).title() for _ in range(number)]


LIGHTHOUSE = "How tall is the Velmora lighthouse?"
FACT = "The Velmora lighthouse is 4471 feet tall."
RECORDS = [{"name": name, "height": 100 + index, "kind": "lighthouse"} for index, name in enumerate(names(2500))]
RECORDS.insert(1700, {"name": "Velmora", "height": 4471, "kind": "lighthouse"})
ROWS = [f"| {record['name']} | lighthouse | {record['height']} |" for record in RECORDS]
CHATTER = [
    f"Visitors ask how tall the Velmora lighthouse is. {text} The Velmora lighthouse looks tall."
    for text in sentences(1200)
]
SECTIONS = [
    f"## {name}\n\n{paragraphs(1, index)[0]}\n\n{paragraphs(1, -index)[0]}\n\nThe lighthouse is {height} feet tall."
    for index, (name, height) in enumerate((record["name"], record["height"]) for record in RECORDS[1500:1800])
]
PAGES = {
    "paragraphs": (buried(paragraphs(600), FACT, "\n\n"), LIGHTHOUSE),
    "one paragraph": (buried(sentences(3000), FACT, " "), LIGHTHOUSE),
    "no punctuation": (buried(sentences(3000), FACT, " ").replace(".", "").lower(), LIGHTHOUSE),
    "table": ("Title\n| Name | Kind | Height |\n|---|---|---|\n" + "\n".join(ROWS), LIGHTHOUSE),
    "list": (
        buried([f"- The {name} lighthouse is 12 feet tall." for name in names(3000)], f"- {FACT}", "\n"),
        LIGHTHOUSE,
    ),
    "packed json": (json.dumps(RECORDS, separators=(",", ":")), LIGHTHOUSE),
    "indented json": (json.dumps(RECORDS, indent=2), LIGHTHOUSE),
    "shared words": (buried(CHATTER, "Surveyors put the Velmora lighthouse at 4471 feet.", "\n\n"), LIGHTHOUSE),
    "a refrain": (
        buried(
            [f"{text} Much is said of who lives in Velmora." for text in paragraphs(600)],
            "Velmora has 4471 souls.",
            " ",
        ),
        "How many people live in Velmora?",
    ),
    "under a heading": ("Title\n" + "\n\n".join(SECTIONS), LIGHTHOUSE),
    "next paragraph": (
        buried(paragraphs(600), f"{sentences(1)[0]} Then comes the Velmora lighthouse.\n\nIt rises 4471 feet.", "\n\n"),
        LIGHTHOUSE,
    ),
    "another form of the word": (
        buried([f"Velmora is dear. {text}" for text in paragraphs(600)], "Ship 4471 founded Velmora.", "\n\n"),
        "Who was the founder of Velmora?",
    ),
    "chinese": (
        buried(["这座城市的历史非常悠久，河边有许多古老的桥梁和市场。"] * 2000, "维尔莫拉灯塔的高度是4471米。", ""),
        "维尔莫拉灯塔有多高？",
    ),
}


@pytest.mark.parametrize("budget", [250, 1500])
@pytest.mark.parametrize("kind", PAGES)
def test_the_answer_survives_the_cut(kind, budget):
    page, question = PAGES[kind]
    selection = select(page, question, budget, count)
    assert "4471" in selection.text
    assert count(selection.text) <= budget
    assert 0 < selection.kept < selection.total
    assert GAP in selection.text


def test_a_row_comes_with_the_head_of_its_table_and_a_passage_with_its_heading():
    assert "| Name | Kind | Height |" in select(*PAGES["table"], 100, count).text
    assert "## Velmora" in select(*PAGES["under a heading"], 100, count).text
    rows = "\n".join(f"{record['name']},{record['height']}" for record in RECORDS)
    assert "name,height" in select(f"File\nname,height\n{rows}", LIGHTHOUSE, 100, count).text


def test_the_sentence_after_the_match_is_kept_wherever_the_break_falls():
    for shift in range(8):
        filler = sentences(900 + shift * 2)
        page = buried(filler, "Next is the Velmora lighthouse. Builders stopped at 4471 feet.", " ")
        assert "4471" in select(page, LIGHTHOUSE, 250, count).text


def test_what_fits_is_whole():
    selection = select("Title\n\nShort.", "anything", 100, count)
    assert selection.text == "Title\n\nShort."
    assert selection.kept == selection.total


@pytest.mark.parametrize("query", ["", "https://example.org/harbour", "zeppelins"])
def test_with_no_match_the_start_is_kept(query):
    page = buried(paragraphs(100), "This page has a summary.", "\n\n")
    text = select(page, query, 300, count).text
    assert page.startswith(text.removesuffix(f"\n{GAP}"))
    assert count(text) > 200


def test_parts_cover_the_text_once_and_then_end():
    lines = [f"Entry {index} of the harbour log notes calm weather and little else that day." for index in range(60)]
    parts = [select("Log\n" + "\n\n".join(lines), "entry 31", 200, count, part) for part in range(1, 15)]
    assert lines[31] in parts[0].text
    assert [sum(line in part.text for part in parts) for line in lines] == [1] * 60
    assert (parts[-1].text, parts[-1].kept) == ("Log", 0)


def test_a_budget_below_one_passage_keeps_the_matching_sentence():
    assert "4471" in select(*PAGES["one paragraph"], 22, count).text


PIECES = st.sampled_from(
    ["# ", "\n", "\n\n", "| a |", "|---|", "word ", "Two. ", "灯塔", "```", "x" * 90, "},", " " * 50]
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(PIECES, max_size=120).map("".join), st.integers(1, 200), st.integers(1, 3))
def test_never_over_budget_and_splitting_loses_nothing(text, budget, part):
    assert count(select(text, "word two 灯塔", budget, count, part).text) <= budget
    assert "".join("".join(split(text)).split()) == "".join(text.split())


def test_terms_and_rank():
    assert terms("The Wolves' CAFÉS were running") == ["wolv", "cafe", "run"]
    assert terms("灯塔高度") == ["灯塔", "塔高", "高度"]
    assert [index for index, _ in rank(["a red hen", "nothing", "the red foxes ran"], "red fox")] == [2, 0]
    assert rank([], "fox") == rank([""], "fox") == []
