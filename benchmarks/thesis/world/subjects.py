"""The kinds of thing that the web has pages about, and how those pages state each fact."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Family:
    title: str
    summary: str
    facts: dict[str, tuple[str, str]]  # Attribute: the sort of its value, and the sentence that gives it.


FAMILIES = {
    "lighthouse": Family(
        "{} Lighthouse",
        "a stone lighthouse that guards a rocky northern approach",
        {
            "steps": ("hundreds", "The spiral staircase of {it} has {value} steps."),
            "lit": ("year", "The lamp of {it} was first lit in {value}."),
            "keeper": ("person", "The first keeper of {it} was {value}."),
            "island": ("name", "The granite for {it} was quarried on the island of {value}."),
        },
    ),
    "viaduct": Family(
        "{} Viaduct",
        "a railway viaduct that crosses a deep wooded valley",
        {
            "length": ("hundreds", "From end to end, {it} is {value} metres long."),
            "opened": ("year", "In {value}, {it} was opened to traffic."),
            "designer": ("person", "The engineer {value} designed {it}."),
            "river": ("name", "Beneath the central arch of {it} flows the river {value}."),
        },
    ),
    "observatory": Family(
        "{} Observatory",
        "an astronomical observatory on a dry mountain ridge",
        {
            "altitude": ("thousands", "The main dome of {it} stands at an altitude of {value} metres."),
            "founder": ("person", "The astronomer {value} founded {it}."),
            "plates": ("thousands", "The archive of {it} holds {value} photographic plates."),
            "comet": ("name", "The only comet discovered at {it} is named {value}."),
        },
    ),
    "company": Family(
        "{} Instruments",
        "a family firm that makes barometers and surveying tools",
        {
            "staff": ("hundreds", "Today {it} employs {value} people."),
            "founded": ("year", "A single workshop was all that {it} had when it was founded in {value}."),
            "chief": ("person", "The chief executive of {it} is {value}."),
            "town": ("name", "The headquarters of {it} are in the town of {value}."),
        },
    ),
    "software": Family(
        "{}DB",
        "an open-source database for time series",
        {
            "port": ("thousands", "By default, {it} listens on port {value}."),
            "connections": ("hundreds", "Out of the box, {it} accepts at most {value} simultaneous connections."),
            "author": ("person", "The original author of {it} is {value}."),
            "codename": ("name", "The latest release of {it} has the codename {value}."),
        },
    ),
    "festival": Family(
        "{} Festival",
        "a yearly festival of folk music and street theatre",
        {
            "visitors": ("thousands", "Last summer {it} drew {value} visitors."),
            "began": ("year", "Parish records show that {it} was first held in {value}."),
            "director": ("person", "The artistic director of {it} is {value}."),
            "prize": ("name", "The best performer at {it} receives the {value} Cup."),
        },
    ),
    "abbey": Family(
        "{} Abbey",
        "a former monastery known for its library and its gardens",
        {
            "manuscripts": ("hundreds", "The library of {it} preserves {value} manuscripts."),
            "fire": ("year", "A fire destroyed the west wing of {it} in {value}."),
            "architect": ("person", "The architect {value} rebuilt the cloister of {it}."),
            "bell": ("name", "The largest bell of {it} is called {value}."),
        },
    ),
    "person": Family(
        "{}",
        "the subject of this short biography",
        {
            "birthplace": ("name", "{it} was born in the village of {value}."),
            "school": ("name", "As a student, {it} attended {value} College."),
            "memoir": ("hundreds", "The memoir that {it} wrote runs to {value} pages."),
        },
    ),
}

SIDE_PAGES = [
    ("forum", "{it}: questions and answers", "Readers trade opinions and memories about {it}."),
    ("photos", "{it} in pictures", "A gallery of images of {it}, sent in by readers."),
    ("magazine", "Why everyone is talking about {it}", "Our columnist on the lasting appeal of {it}."),
]

NEWS = {
    "ferry": ("hundreds", "{it} ferry returns to service", "After a refit it can carry {value} passengers."),
    "mayor": ("person", "{it} elects a new mayor", "{value} won after a recount."),
    "hoard": ("thousands", "Coin hoard found near {it}", "A farmer ploughed up {value} silver coins."),
    "school": ("hundreds", "New school opens in {it}", "It has places for {value} pupils."),
    "race": ("person", "Upset at the {it} marathon", "The winner was {value}."),
    "storm": ("name", "Storm closes {it} harbour", "Boats were diverted to {value}."),
    "orchard": ("hundreds", "Volunteers replant {it} orchard", "They put in {value} pear trees."),
}

TALES = {
    "horse": ("name", "{it} kept a grey mare named {value}, and would ride no other."),
    "debt": ("hundreds", "It came out at last that {it} owed the miller {value} crowns."),
    "key": ("person", "Before dawn {it} gave the key of the crypt to {value}, and spoke of it to nobody."),
    "ship": ("name", "{it} had sailed home aboard the {value}, a brig of evil reputation."),
    "portrait": ("year", "The portrait of {it} bore the date {value} in one corner."),
    "physician": ("person", "When the fever came, {it} would see no physician but {value}."),
}
