import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from lessy_tui.core.tool import ToolError
from lessy_tui.features.dnd.tools import dnd5eapi

MONSTERS = [
    "Wolf",
    "Ember Wolf",
    "Moss Harpy",
    *(f"{age} Teal Drake" for age in ("Young", "Adult", "Elder", "Ancient")),
]
INVENTED = {
    "monsters": [
        {"name": name, "armor_class": [{"type": "natural", "value": 13}], "hit_points": 75, "challenge_rating": n / 4}
        for n, name in enumerate(MONSTERS)
    ],
    "spells": [
        {"name": name, "level": n, "school": {"index": "e", "name": "Evocation"}}
        for n, name in enumerate(["Fly", "Sunflare"])
    ],
    "magic-items": [{"name": "Wand of Sunflares", "cost": {"quantity": 5, "unit": "gp"}, "desc": ["It glows."]}],
}


def serve(site, collections):
    for collection, entries in collections.items():
        entries = [{"index": entry["name"].lower().replace(" ", "-")} | entry for entry in entries]

        def listing(request, entries=entries):
            for key, values in parse_qsl(urlsplit(request.path).query):
                entries = [
                    e for e in entries if (e[key]["name"] if key == "school" else f"{e[key]:g}") in values.split(",")
                ]
            request.reply(json.dumps({"results": [{"index": e["index"], "name": e["name"]} for e in entries]}))

        site.routes[f"/api/2014/{collection}"] = listing
        for entry in entries:
            site.add(f"/api/2014/{collection}/{entry['index']}", json.dumps(entry))


@pytest.fixture
def ask(site, context):
    async def call(name="", **arguments):
        return (await dnd5eapi.run(context(web={}, dnd={"url": site.url}), {"name": name, **arguments})).text

    return call


async def test_loose_names(site, ask):
    serve(site, INVENTED)
    for name in (
        "ember wolves",
        "ember-wolf",
        "EMBERWOLF",
        "embr wolf",
        "wolf, ember",
        "What is the fly speed of an ember wolf?",
    ):
        assert (await ask(name)).startswith(
            "Ember Wolf\nArmor Class 13 (natural armor)\nHit Points 75\nChallenge Rating 1/4"
        )
    assert (await ask("embr wolf", level=0)).startswith("Ember Wolf")
    assert (await ask("an ember wolf and a moss harpy")).count("Hit Points") == 2
    assert "Level 0" not in await ask("Does sunflare hit those who fly?")
    assert (await ask("harpies", collection="spells")).startswith("Moss Harpy")
    assert (await ask("sun flare", level=3)).startswith("Sunflare, Level 1 Evocation spell")
    assert await ask("How much is a wand of sunflares?") == "Wand of Sunflares\nCost: 5 gp\nIt glows."
    assert "(4):\nYoung Teal Drake; Adult" in await ask("teal drake")
    assert 'No entry is named "granite wolf"' in await ask("granite wolf")
    assert (await ask("zeppelin")).startswith("The SRD has no entry")


async def test_filters(site, ask):
    serve(site, INVENTED)
    for found in (await ask(challenge_rating="1/4-1/2"), await ask("monsters of CR 0.25 to 0.5")):
        assert "(2):\nEmber Wolf; Moss Harpy\n" in found
    assert "(1):\nWolf\n" in await ask(challenge_rating=0)
    assert "(1):\nFly\n" in await ask("spells", level=0, school="evocation")
    with pytest.raises(ToolError, match="challenge rating is"):
        await ask(challenge_rating="hard")


async def test_the_cache_spares_the_server_and_belongs_to_it(site, ask, context, dead_url):
    serve(site, INVENTED)
    first = await ask("ember wolf")
    site.requests.clear()
    assert await ask("ember wolves") == first and site.requests == []
    with pytest.raises(ToolError, match=r"dnd\.url"):
        await dnd5eapi.run(context(dnd={"url": dead_url}), {"name": "ember wolf"})


async def test_the_real_srd(site, ask, cases):
    from lessy_tui.features.dnd.blocks import describe

    data = {
        kind: json.loads((cases / f"dnd/5e-SRD-{kind.title()}.json").read_bytes())
        for kind in ("monsters", "spells", "conditions")
    }
    serve(site, data)
    for monster in data["monsters"]:
        block = describe("monsters", monster)
        assert f"\nArmor Class {monster['armor_class'][0]['value']}" in block
        assert f"\nHit Points {monster['hit_points']} " in block
    assert all(spell["range"] in describe("spells", spell) for spell in data["spells"])
    expected = {
        "winter wolves": "Winter Wolf,",
        "ice mephits": "Ice Mephit,",
        "How many hit points does an adult red dragon have?": "Adult Red Dragon,",
        "What is the darkvision range of zombies?": "Zombie,",
        "what's the range of the firebal spell": "Fireball,",
        "werewolves": "Werewolf,",
        "magic missle": "Magic Missile,",
        "poisoned condition": "Poisoned\n",
        "lich stats": "Lich,",
    }
    assert {name: (await ask(name))[: len(start)] for name, start in expected.items()} == expected
