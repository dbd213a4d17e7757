import json

import pytest

from lessy_tui.core import events as ev
from lessy_tui.features.dnd.claims import claims_in, mentions
from lessy_tui.features.dnd.difficulty import Party
from lessy_tui.features.dnd.stat_block import CREDIT, stat_block
from lessy_tui.sessions.export.parser import markdown_parser
from tests.dnd.test_dnd import serve
from tests.support.harness import chatting, text_of

BITE = {"name": "Bite", "desc": "Melee Weapon Attack: +4 to hit, reach 5 ft. Hit: 7 (2d4 + 2) piercing damage."}
COMMON = {"size": "Large", "type": "beast", "armor_class": [{"type": "natural", "value": 13}], "actions": [BITE]}
MONSTERS = [
    COMMON | {"name": "Ember Wolf", "hit_points": 75, "challenge_rating": 0.5, "speed": {"walk": "50 ft."}},
    COMMON | {"name": "Moss Harpy", "hit_points": 9, "challenge_rating": 0.25, "strength": 7},
    COMMON | {"name": "Teal Drake", "hit_points": 90, "challenge_rating": 3},
]
PARTY = json.dumps({"characters": 3, "levels": [2], "fights": 1})
PLANNER = {"name": "Planner", "allowed_tools": ["plan_encounters"], "steps": ["plan_encounters"]}


def plan(wolves):
    monsters = [{"name": "Ember Wolf", "count": wolves}]
    return json.dumps({"encounters": [{"title": "The Burnt Ford", "monsters": monsters}]})


def it_is(choice):
    return json.dumps({"it_is": choice})


@pytest.fixture
def dnd(site):
    serve(site, {"monsters": MONSTERS})
    return {"url": site.url}


@pytest.mark.parametrize(
    ("levels", "monsters", "adjusted", "difficulty"),
    [
        ([2, 2, 2], [700, 700], 2100, "deadly"),
        ([2, 2, 2], [100, 100, 100], 600, "deadly"),
        ([3, 3, 3, 2], [200, 100, 100, 100], 1000, "hard"),
        ([1, 1], [50], 75, "easy"),
        ([1] * 6, [200], 100, "trivial"),
        ([5] * 4, [50] * 15, 3000, "hard"),
    ],
)
def test_difficulty(levels, monsters, adjusted, difficulty):
    assert (Party(levels).adjusted_xp(monsters), Party(levels).difficulty(monsters)) == (adjusted, difficulty)


async def test_the_adventure_takes_its_numbers_from_the_api(ollama, dnd):
    prose = (
        "# Ash\n\n## Scene 1: Burnt Ford\nThree gaunt wolves (57 hit points, AC 13) wait. The gate has AC 19.\n\n"
        "## Rewards\nA potion restores 7 hit points.\n\n| Monster | HP |\n|---|---|\n| Ember Wolf | 58 |\n"
    )
    ollama.script(json.dumps({"place": "A ford.", "mood": "Grim.", "secret": "It burnt.", "books": "None."}))
    ollama.script(PARTY, plan(6), plan(2), prose, it_is("Ember Wolf"), it_is("something else"), it_is("all of them"))
    async with chatting(dnd=dnd) as chat:
        answer = await chat.say("Three characters of level 2 meet a teal drake", "Adventure")
        assert "Sent back. Stay under 600" in text_of(ollama.chats[3])
        assert "Teal Drake is in no fight" in chat.of(ev.Answer)[1].text
        assert "Ford\n\n**Medium encounter:** 2 × Ember Wolf (CR 1/2). 200 XP." in answer.text
        assert "Two gaunt wolves (75 hit points, AC 13) wait. The gate has AC 19." in answer.text
        assert "restores 7 hit points" in answer.text and "58" not in answer.text and "57" not in chat.streamed
        assert answer.text.endswith(f"{stat_block(MONSTERS[0])}\n\n{CREDIT}")
        assert len(answer.notes) == 2 and "Moss Harpy" not in answer.text
        assert answer.unverified_urls == []


async def test_a_fight_that_stays_deadly_is_thinned_out(ollama, dnd):
    ollama.script(PARTY, plan(8), plan(7), plan(6))
    async with chatting(PLANNER, dnd=dnd) as chat:
        answer = await chat.say("Ember wolves")
    assert "| 2 × Ember Wolf (CR 1/2) | 200 | 300 | Medium |" in answer.text
    assert "so use them: Ember Wolf." in text_of(ollama.chats[1])
    assert "stayed deadly" in chat.of(ev.Notice)[0].message


async def test_a_trivial_fight_gets_more_monsters(ollama, dnd):
    ollama.script(PARTY, plan(1))
    async with chatting(PLANNER, dnd=dnd) as chat:
        answer = await chat.say("Ember wolves")
    assert "| 2 × Ember Wolf (CR 1/2) |" in answer.text


async def test_without_the_api_or_a_plan_the_cause_is_named(ollama, dead_url):
    writer = {"name": "Writer", "allowed_tools": ["stat_blocks"], "steps": ["stat_blocks"]}
    async with chatting(PLANNER, writer, dnd={"url": dead_url}) as chat:
        assert "dnd.url" in (await chat.say("Wolves")).message
        assert "plan_encounters must come first" in (await chat.say("Write", "Writer")).message
    assert ollama.chats == []


def test_numbers_are_found_as_they_are_written():
    text = "**HP:** 57, AC 13 HP 20, CR 1/2, speed of 40 ft., +6 to hit for 2d4+2 fire damage, a DC 9 Wisdom save"
    wrong = {(claim.stat.name, claim.value) for claim in claims_in(text) if not claim.fits(MONSTERS[0])}
    assert wrong == {
        *(("full hit points", "57"), ("full hit points", "20")),
        *(("speed", "40"), ("attack bonus", "+6"), ("saving throw DC", "9")),
    }
    found = mentions("Dire wolves, a wolf and the harpy's nest", ["Wolf", "Dire Wolf", "Moss Harpy"])
    assert [name for _, _, name in found] == ["Dire Wolf", "Wolf", "Moss Harpy"]


def test_every_real_monster_gets_a_whole_block(cases):
    parser = markdown_parser()
    for monster in json.loads((cases / "dnd/5e-SRD-Monsters.json").read_bytes()):
        page = parser.render(stat_block(monster))
        assert f"<strong>Hit Points</strong> {monster['hit_points']} (" in page
        assert f"<strong>Armor Class</strong> {monster['armor_class'][0]['value']}" in page
        assert (page.count("<blockquote>"), page.count("<td")) == (1, 6)
