import pytest

from lessy_tui.modules.lists import items_in


@pytest.mark.parametrize(
    "answer",
    [
        "1. Old bridge\n2. New road",
        "Here they are:\n1) Old\n   bridge\n2) New\nroad\n\nThat is all.",
        "The plan:\n\n    1. Old bridge\n    2. New road",
        "The plan:\n\t1. Old bridge\n\t2. New road",
        "   - Old bridge\n   - New road",
        "# Plan\n### 1. Old bridge\n### 2. New road\n## Notes\nNone.",
        "## **Part 1: Old bridge**\n## **Part 2: New road**",
        "**1. Old bridge**\n\n**2. New road**",
        "**1.** Old bridge\n**2.** **New** road",
        "• Old bridge\n• New road\n• New road",
        "+ Old bridge\r\n+ New road\r\n",
        "- Parts:\n  - Old bridge\n  - New road",
        "```markdown\n1. Old bridge\n2. New road\n```",
        "> 1. Old bridge\n> 2. New road",
        "1. Old bridge\n2. New road\n\nMind these:\n- time\n- cost",
        "# Budget 2025: two parts\n- Old bridge\n- New road",
        "**Part 1:** Old bridge\n**Part 2:** New road",
    ],
)
def test_a_list_as_models_write_it(answer):
    assert items_in(answer) == ["Old bridge", "New road"]


@pytest.mark.parametrize(
    "answer", ["1. Bridge\n   - age\n2. Road", "1. Bridge\n- age\n2. Road", "### 1. Bridge\n- age\n### 2. Road"]
)
def test_details_stay_with_their_item(answer):
    assert items_in(answer) == ["Bridge\n- age", "Road"]


def test_an_item_keeps_its_code_and_links():
    items = ["Is 2**3**2 in `__init__`?", "Read [it](https://example.com/a_b_c)"]
    assert items_in("\n".join(f"- {item}" for item in items)) == items


def test_a_question_in_prose_is_one_item_whatever_dots_it_has():
    plan = "Two things. How does Node.js handle threads? What changed in Python 3.11?"
    assert items_in(plan) == ["How does Node.js handle threads?", "What changed in Python 3.11?"]


def test_prose_has_no_items():
    assert items_in("It rained in\n1984. Then it stopped.") == []


def test_paragraphs_under_a_number_belong_to_it():
    answer = "**1. The crypt**\n\nThree ghouls.\n\n**2. The tower**\n\nA harpy.\n\nThat is all."
    assert items_in(answer) == ["The crypt\nThree ghouls.", "The tower\nA harpy."]
