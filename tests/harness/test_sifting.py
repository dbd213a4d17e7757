"""What a guided model is shown of a page, whatever the page's layout and the question's wording."""

import pytest

from lessy_tui.backends.server import ModelMissing
from lessy_tui.harness.guided.detours import detour_of
from lessy_tui.harness.guided.grounding import invented, relabels
from lessy_tui.harness.guided.meaning import Meaning
from lessy_tui.harness.guided.question import read_question
from lessy_tui.harness.guided.scoring import MOST_EMBEDDED
from lessy_tui.harness.guided.sifting import sift
from lessy_tui.harness.sentences import sentences

RARE = {"Orne", "Harl", "Tove", "Askel", "Skarvik", "Brandt", "Lessy"}


def question(text):
    return read_question(text, RARE.__contains__)


async def sifted(text, *pages, server=None):
    return await sift(pages, question(text), Meaning(server, "embedder"))


class Synonyms:
    """An embedder that knows one pair of words."""

    def __init__(self):
        self.read = 0

    async def embed(self, model, texts):
        self.read += sum(map(len, texts))
        return [[1.0, 0.1] if "tall" in text or "Height" in text else [0.0, 1.0] for text in texts]


@pytest.mark.parametrize(
    "page",
    [
        "Orne Bridge\n| Arches | 17 |\n| Lamps | 31 |",
        "Orne Bridge\nLamps: 31\nArches: 17",
        "Orne Bridge\n- Lamps\n- 31\n- Arches\n- 17",
        "Orne Bridge\n## Lamps\n31 in all.\n## Arches\nThere are 17.",
        "Orne Bridge\nHow many lamps?\nThere are 31.\nHow many arches?\nThere are 17.",
        "Orne Bridge\nIts arches are much admired. There are 17 of them. Lamps line it, 31 in all.",
        "Orne Bridge\nNearby stands Harl Bridge. It has 31 arches.\nThe span rests on 17 arches.",
        "Bridges\n| Name | Lamps | Arches |\n|---|---|---|\n| Harl Bridge | 5 | 31 |\n| Orne Bridge | 31 | 17 |",
        "Bridges\n| Part | Harl Bridge | Orne Bridge |\n|---|---|---|\n| Arches | 31 | 17 |\n| Lamps | 5 | 31 |",
        "Bridges\n## Harl Bridge\nIt has 31 arches.\n## Orne Bridge\nIt has 17 arches.",
        "notes.txt\nAfter the great flood, Orne Bridge was rebuilt and given\nno fewer than 17 arches.",
    ],
)
async def test_a_fact_is_found_in_any_layout_and_its_neighbours_are_left_out(page):
    found = await sifted("How many arches does Orne Bridge have?", page)
    shown = " ".join(each.text for each in found.best)
    assert (found.is_sure, "17" in shown, "31" in shown) == (True, True, False)


async def test_a_namesake_does_not_answer_for_the_subject():
    pages = "Orne Castle\nIt opened in 1850.", "Orne Bridge\nIt is grey.\nHarl Bridge opened in 1902."
    assert not (await sifted("When did Orne Bridge open?", *pages)).best


async def test_a_relative_on_the_subjects_own_page_is_no_lookalike():
    page = "Tove Askel\nHer father was Karl Askel.\nHer son, Jon Askel, lives in Harl.\nShe lives in Skarvik."
    assert (await sifted("Who was the father of Tove Askel?", page)).best[0].text == "Her father was Karl Askel."
    assert [each.text for each in (await sifted("Where does Tove Askel live?", page)).best] == ["She lives in Skarvik."]


async def test_the_embedder_finds_a_synonym_and_reads_only_so_much_of_a_long_page():
    filler = "\n".join(f"The fence was mended on {number} wet mornings by the same people." for number in range(3000))
    server = Synonyms()
    found = await sifted("How tall is Orne Bridge?", f"Orne Bridge\nLamps: 31\n{filler}\nHeight: 17 m", server=server)
    assert (found.is_sure, [each.text for each in found.best]) == (True, ["Height: 17 m"])
    assert server.read < 1.1 * MOST_EMBEDDED


async def test_with_no_embedder_the_facts_of_the_right_kind_are_left_to_the_model():
    class Lacking:
        async def embed(self, model, texts):
            raise ModelMissing("No such model.")

    found = await sifted("How tall is Orne Bridge?", "Orne Bridge\nIt is grey.\nHeight: 17 m", server=Lacking())
    assert (found.is_sure, found.best[0].text) == (False, "Height: 17 m")


@pytest.mark.parametrize(
    "wording",
    [
        "Where was Orne Bridge's mason born?",
        "Where was the mason of Orne Bridge born?",
        "Orne Bridge had a mason. Where was she born?",
        "Find the mason who built Orne Bridge, and say where that person was born.",
    ],
)
async def test_a_described_subject_is_named_and_the_rest_is_asked_of_it(wording):
    detour = detour_of(question(wording))
    links = await sift(["Orne Bridge\nMason: Tove Askel"], detour.first, Meaning(None, ""))
    onward = detour.onward(links.best[0])
    assert (onward.subject.name, "born" in onward.asked, "mason" in onward.asked) == ("Tove Askel", True, False)


@pytest.mark.parametrize("wording", ["Who was Orne Bridge's first mason?", "What is Orne Bridge's sister bridge?"])
async def test_a_description_that_is_the_whole_question_leads_nowhere_else(wording):
    detour = detour_of(question(wording))
    if detour:
        links = await sift(["Orne Bridge\nFirst mason: Tove Askel"], detour.first, Meaning(None, ""))
        detour = detour.onward(links.best[0])
    assert detour is None


@pytest.mark.parametrize(
    ("message", "is_lookup"),
    [
        ("Askel nods and follows me to Skarvik.", False),
        ("When the gate opens, I sneak past Askel.", False),
        ("I search the room for Askel.", False),
        ("I want to attack Askel.", False),
        ("I want to know the length of Orne Bridge.", True),
        ("Determine the owner of Orne Bridge.", True),
        ("Orne Bridge owner", True),
    ],
)
def test_a_move_in_a_game_is_no_lookup(message, is_lookup):
    assert question(message).wants_lookup == is_lookup


def test_a_count_may_not_be_passed_off_as_something_else():
    assert relabels("The door code is 80.", "It has 80 wide windows.")
    assert not relabels("It has 80 windows.", "It has 80 wide windows.")


def test_sentences_end_at_stops_and_lines_but_not_at_abbreviations():
    parts = [
        "Dr. J. Askel came, e.g. by sea.",
        '"Why?" she asked.',
        "“No.”",
        "It was late.",
        "what now?",
        "好。",
        "End",
    ]
    assert sentences(f"{' '.join(parts[:-1])}\nEnd") == parts


@pytest.mark.parametrize(
    ("place", "item"), [("top story", "A"), ("second item", "B"), ("3rd post", "C"), ("last entry", "D")]
)
async def test_an_item_is_picked_by_its_place(place, item):
    found = await sifted(f"What is the {place} about?", "News\n1. A\n2. B\n3. C\n4. D")
    assert [each.text for each in found.best] == [item]


async def test_other_items_of_a_feed_stay_out_even_if_they_have_the_questions_words():
    feed = "News\n1. Harl fair — 31 people came.\n2. Orne fair — A crowd of 17."
    assert [each.text for each in (await sifted("How many people came to Orne?", feed)).best] == [
        "Orne fair — A crowd of 17."
    ]


@pytest.mark.parametrize(
    "wording",
    [
        "Tove Askel sent me this. How many arches does the bridge have?",
        "I am in Skarvik with Tove Askel. How many arches does Orne have?",
        "Hey Lessy, how many arches are there?",
    ],
)
async def test_a_name_on_the_way_to_the_question_is_not_its_subject(wording):
    assert [each.text for each in (await sifted(wording, "Orne Bridge\nArches: 17")).best] == ["Arches: 17"]


async def test_an_address_stays_if_it_is_what_is_asked_for():
    found = await sifted("What is the link to the Orne story?", "News\n1. Orne reopens https://example.org/orne")
    assert found.best[0].text.endswith("https://example.org/orne")


@pytest.mark.parametrize(
    ("name", "is_invented"), [("Skarvik Hall", False), ("Skarvok Hall", True), ("Orne Hall", True)]
)
def test_a_name_that_is_misspelt_or_pieced_together_is_invented(name, is_invented):
    assert bool(invented(f"At {name}.", "Orne news\nShe teaches at Skarvik Hall.", "Where?")) == is_invented


@pytest.mark.parametrize(
    ("wording", "asked", "wants"),
    [
        ("Height of Orne Bridge?", "heigh", "number"),
        ("Who is the CEO of Orne Bridge?", "ceo", "person"),
        ("Orne Bridge HQ location", "hq", "name"),
        ("Quiz time: the mason of Orne Bridge was called ____.", "mason", "name"),
        ("Since when has Orne Bridge stood?", "stood", "year"),
        ("I heard that Orne Bridge spans a river. Which one?", "river", "name"),
        ("Orne Bridge, no summary needed, just the width", "width", "number"),
    ],
)
def test_what_is_asked_is_told_from_its_subject(wording, asked, wants):
    read = question(wording)
    assert (read.subject.name, asked in read.asked, read.wants, read.is_narrow) == ("Orne Bridge", True, wants, True)
