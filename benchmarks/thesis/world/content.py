"""The pages, feeds, monsters and books. Each `add_` method plants one fact among near misses."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from benchmarks.thesis.world.filler import ARTICLE, STORY, prose, sentence_case
from benchmarks.thesis.world.index import Index, best
from benchmarks.thesis.world.invent import Inventor, key_of
from benchmarks.thesis.world.subjects import FAMILIES, NEWS, SIDE_PAGES, TALES

# Fixed, because addresses are part of the prompts, and a run at temperature 0 should repeat.
HOST, PORT = "127.0.0.1", 8471
BASE_URL = f"http://{HOST}:{PORT}"
FEED_ITEMS = 25
ABILITIES = ("strength", "dexterity", "constitution", "intelligence", "wisdom", "charisma")


@dataclass(frozen=True)
class Page:
    path: str
    title: str
    snippet: str
    paragraphs: list[str]
    popularity: float = 1.0


@dataclass(frozen=True)
class Planted:
    subject: str
    answer: str = ""
    decoys: list[str] = field(default_factory=list)
    url: str = ""


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


class World:
    def __init__(self, seed: int) -> None:
        self.invent = Inventor(seed)
        self.random = self.invent.random
        self.pages: dict[str, Page] = {}
        self.feeds: dict[str, list[Page]] = {}
        self.monsters: dict[str, dict[str, Any]] = {}
        self.books: dict[str, list[str]] = {}

    @cached_property
    def _indexes(self) -> tuple[Index, Index]:
        pages = self.pages.values()
        return Index([page.title for page in pages]), Index([" ".join(page.paragraphs) for page in pages])

    def search(self, query: str) -> list[Page]:
        """Ten results, by the query's words in title and text, weighted by a page's popularity."""
        pages = list(self.pages.values())
        titles, texts = (index.scores(query) for index in self._indexes)
        scores = [(title + text) * page.popularity for page, title, text in zip(pages, titles, texts, strict=True)]
        return [pages[place] for place in best(scores, 10)]

    def _add_page(self, site: str, subject: str, title: str, snippet: str, text: list[str], popularity: float) -> Page:
        page = Page(f"/{site}/{slug(subject)}", title, snippet, text, popularity)
        self.pages[page.path] = page
        return page

    def _add_article(self, family: str, subject: str, facts: list[str], tokens: int) -> Page:
        opening = f"{subject} is {FAMILIES[family].summary}."
        text = prose(self.random, ARTICLE, subject, tokens, facts)
        extra = self.random.choice(facts) if self.random.random() < 0.5 else "History, key facts and further reading."
        return self._add_page("wiki", subject, subject, f"{opening} {extra}", [opening, *text], 1.0)

    def _values(self, family: str) -> dict[str, str]:
        return {attribute: self.invent.value(sort) for attribute, (sort, _) in FAMILIES[family].facts.items()}

    @staticmethod
    def _facts(family: str, subject: str, values: dict[str, str]) -> list[str]:
        facts = FAMILIES[family].facts
        return [sentence_case(facts[name][1].format(it=subject, value=value)) for name, value in values.items()]

    def add_subject(self, family: str, attribute: str, tokens: int, *, stated: bool = True) -> Planted:
        """An article, two on lookalikes, one on a namesake, and three pages on the subject that lack the fact."""
        name = self.invent.name()
        subject = FAMILIES[family].title.format(name)
        values = self._values(family)
        answer = values[attribute] if stated else values.pop(attribute)
        facts = self._facts(family, subject, values)
        decoys = []
        for _ in range(2):
            rival, rival_values = FAMILIES[family].title.format(self.invent.lookalike(name)), self._values(family)
            self._add_article(family, rival, self._facts(family, rival, rival_values), self.random.randint(300, 1200))
            decoys.append(key_of(rival_values[attribute]))
            if tokens >= 2000:
                aside = self._facts(family, rival, {attribute: rival_values[attribute]})[0]
                facts.append(f"{rival} is sometimes confused with it. {aside}")
        article = self._add_article(family, subject, facts, tokens)

        other = self.random.choice([other for other in FAMILIES if other not in (family, "person")])
        namesake = FAMILIES[other].title.format(name)
        self._add_article(other, namesake, self._facts(other, namesake, self._values(other)), 500)
        for site, title, snippet in SIDE_PAGES:
            lead = snippet.format(it=subject)
            text = [lead, *prose(self.random, ARTICLE, subject, self.random.randint(300, 900), [])]
            self._add_page(site, subject, title.format(it=subject), lead, text, self.random.uniform(0.8, 1.45))
        return Planted(subject, answer, decoys, BASE_URL + article.path)

    def add_biography(self, person: str, attribute: str) -> Planted:
        """The person's page, and those of two others with the same first name."""
        found = []
        for who in (person, *(f"{person.split()[0]} {self.invent.lookalike(key_of(person))}" for _ in range(2))):
            values = self._values("person")
            self._add_article("person", who, self._facts("person", who, values), self.random.randint(300, 1200))
            found.append(values[attribute])
        return Planted(person, found[0], found[1:])

    def add_feed(self, topic: str) -> Planted:
        """The wanted item is in the last two fifths, and earlier ones report the same kind of news."""
        wanted = self.random.randint(FEED_ITEMS * 3 // 5, FEED_ITEMS - 1)
        topics = [list(NEWS)[place % len(NEWS)] for place in range(FEED_ITEMS)]
        self.random.shuffle(topics)
        topics[wanted] = topic
        stories = [(kind, self.invent.name(), self.invent.value(NEWS[kind][0])) for kind in topics]
        items = []
        for kind, town, value in stories:
            _, headline, summary = (part.format(it=town, value=value) for part in NEWS[kind])
            text = [f"{headline}. {summary}", *prose(self.random, ARTICLE, town, 300, [])]
            items.append(self._add_page("news", town, headline, "Regional news in brief.", text, 0.8))
        path = f"/feeds/{slug(self.invent.name())}.xml"
        self.feeds[path] = items
        _, town, answer = stories.pop(wanted)
        return Planted(town, answer, [key_of(value) for kind, _, value in stories if kind == topic], BASE_URL + path)

    def add_monster(self, statistic: str) -> Planted:
        """A monster, an elder of its kind and a lookalike."""
        name, kind = self.invent.name(), self.invent.pick("Stalker Drake Wight Hound Golem Serpent")
        names = [f"{name} {kind}", f"Elder {name} {kind}", f"{self.invent.lookalike(name)} {kind}"]
        armors, speeds = self.random.sample(range(21, 25), 3), self.random.sample(range(35, 96, 10), 3)
        found = []
        for monster, armor, speed in zip(names, armors, speeds, strict=True):
            hit_points, language = self.invent.value("hundreds"), self.invent.name()
            self.monsters[slug(monster)] = self._stat_block(monster, armor, int(hit_points), speed, language)
            found.append({"armor": armor, "hit_points": hit_points, "fly": speed, "language": language}[statistic])
        return Planted(names[0], str(found[0]), [str(value) for value in found[1:]])

    def _stat_block(self, name: str, armor: int, hit_points: int, fly: int, language: str) -> dict[str, Any]:
        bite = "Melee Weapon Attack: +9 to hit, reach 5 ft., one target. Hit: 14 (2d8 + 5) piercing damage."
        return {
            "index": slug(name),
            "name": name,
            "size": self.invent.pick("Medium Large Huge"),
            "type": self.invent.pick("monstrosity aberration fiend"),
            "alignment": "neutral evil",
            "armor_class": [{"type": "natural", "value": armor}],
            "hit_points": hit_points,
            "hit_dice": f"{hit_points // 50 + 8}d12",
            "speed": {"walk": "30 ft.", "fly": f"{fly} ft."},
            **{ability: self.random.randint(6, 20) for ability in ABILITIES},
            "proficiencies": [],
            "damage_vulnerabilities": [],
            "damage_resistances": [self.invent.pick("cold fire acid")],
            "damage_immunities": ["poison"],
            "condition_immunities": [],
            "senses": {"darkvision": "60 ft.", "passive_perception": 14},
            "languages": language,
            "challenge_rating": 12,
            "xp": 8400,
            "special_abilities": [{"name": "Patient", "desc": "It has advantage on initiative after an hour at rest."}],
            "actions": [{"name": "Multiattack", "desc": "It bites twice."}, {"name": "Bite", "desc": bite}],
            "url": f"/api/2014/monsters/{slug(name)}",
        }

    def add_book(self, detail: str) -> Planted:
        """A tale in which the same things are told of three characters."""
        people = [self.invent.person() for _ in range(3)]
        values = [{name: self.invent.value(sort) for name, (sort, _) in TALES.items()} for _ in people]
        text = []
        for person, own in zip(people, values, strict=True):
            facts = [TALES[name][1].format(it=person, value=value) for name, value in own.items()]
            text += prose(self.random, STORY, person, 1200, facts)
        self.books[f"The {self.invent.pick('House Curse Heir Shadow')} of {self.invent.name()}"] = text
        place = self.random.randrange(len(people))
        answer = values.pop(place)[detail]
        return Planted(people[place], answer, [key_of(own[detail]) for own in values])
