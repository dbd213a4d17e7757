"""Prose that surrounds the facts. Its numbers never fall in the ranges that facts use."""

import re
from random import Random

SLOTS = {
    "who": "local historians|the trustees|several volunteers|visiting students|the regional council|early critics|"
    "long-time supporters|independent reviewers|the maintenance staff|two journalists|the neighbours|later writers",
    "papers": "letters|account books|meeting minutes|newspaper cuttings|drawings|inspection reports|diaries|contracts",
    "topic": "funding|public access|routine upkeep|training|record keeping|safety|publicity|insurance|transport|"
    "long-term planning|the winter schedule|relations with suppliers|the cost of repairs|recruitment",
    "quality": "modest|uneven|careful|ambitious|controversial|practical|slow|thorough|expensive|well documented",
    "when": "in the spring|after a long delay|during a wet autumn|over the following decade|within a few months|"
    "at the end of the season|soon afterwards|in quieter times",
    "result": "a written plan|a public meeting|a small exhibition|a new set of rules|an appeal for donations|"
    "a second survey|a printed guide|a change of approach",
    "few": "two|three|four|five|six|seven|nine|a dozen",
    "room": "gallery|chapel|library|kitchen|orchard|stair|gatehouse|cellar|courtyard|long corridor",
    "weather": "rain|fog|sleet|a bitter wind|thin snow|a heavy stillness|distant thunder",
    "mood": "uneasy|silent|weary|watchful|pale|restless|grave|distracted",
    "thing": "candle|letter|mirror|ledger|cloak|clock|lantern|casket|prayer book|glove",
    "folk": "the housekeeper|the old groom|the curate|my cousin|the sexton|a pedlar|the widow|the steward",
}

ARTICLE = """\
According to {who}, the work on {topic} was {quality} but worth the trouble.
The surviving {papers} say little about {topic}, and what they do say is hard to interpret.
In {year}, {who} asked for {result}, which followed {when}.
Much of what is known about {it} comes from {papers} collected by {who}.
Opinion on {topic} has always been divided, with {who} calling the arrangements {quality}.
A review in {year} listed {few} concerns, of which {topic} was the most pressing.
Nothing came of the proposal until {who} returned to it {when}.
Interest in {it} grew {when}, helped by {result}.
It took {few} attempts to settle the question of {topic}.
Those who have read the {papers} describe the period as {quality}.
The debate ended with {result}, although {who} were not wholly satisfied.
Compared with similar cases, the approach to {topic} looks {quality}.
About {small} people took part in the discussion, and most wanted {result}.
For {who}, the story of {it} is above all one of {topic}.
Copies of the {papers} were sorted and catalogued in {year}.
Progress on {topic} was {quality} at first and improved {when}.
One account, written {when}, blames the difficulties on {topic}.
There is still no agreement among {who} on how much {topic} mattered.
The budget for {topic} rose by {small} percent in {year} and has changed little since.
Anyone who wants the details should begin with the {papers}, which fill {few} boxes.""".splitlines()

STORY = """\
All that evening there was {weather} about the {room}, and {folk} would not go near it.
{it} stood a long while in the {room}, {mood} and unwilling to speak.
I found the {thing} where {folk} had left it, and did not dare to move it.
We were {few} at table, and every one of us was {mood}.
It was {folk} who first remarked that the {thing} had been taken from the {room}.
Toward midnight came {weather}, and with it a sound like a step in the {room}.
"You must not ask me about the {thing}," said {folk}, looking {mood}.
For {few} days {it} did not leave the {room}.
I wrote to {folk} {when}, but had no reply.
The {thing} lay upon the sill, and beyond the glass was nothing but {weather}.
Nobody could say why {it} had grown so {mood}.
They tell me that the {room} was shut up {when}, and the {thing} sold.""".splitlines()

HEADINGS = "Background|Early years|Organisation|Funding|Reception|Later changes|Records|Disputes|Recent work|Outlook"


def sentence_case(text: str) -> str:
    return text[0].upper() + text[1:]


def sentences(random: Random, patterns: list[str], subject: str, count: int) -> list[str]:
    def fill(slot: re.Match[str]) -> str:
        match slot[1]:
            case "it":
                return subject
            case "year":
                return str(random.randint(1950, 2019))
            case "small":
                return str(random.randint(11, 60))
            case name:
                return random.choice(SLOTS[name].split("|"))

    return [sentence_case(re.sub(r"\{(\w+)\}", fill, pattern)) for pattern in random.sample(patterns, count)]


def prose(random: Random, patterns: list[str], subject: str, tokens: int, facts: list[str]) -> list[str]:
    """Paragraphs of about `tokens` in all, with each fact inside a paragraph of its own, anywhere in the text."""
    room = tokens * 4.6 - sum(map(len, facts))
    paragraphs: list[list[str]] = []
    while room > 0 or len(paragraphs) < len(facts):
        paragraphs.append(sentences(random, patterns, subject, random.randint(3, 5) if tokens > 600 else 2))
        room -= sum(map(len, paragraphs[-1]))
    for paragraph, fact in zip(random.sample(paragraphs, len(facts)), facts, strict=True):
        paragraph.insert(random.randint(0, len(paragraph)), fact)
    return [" ".join(paragraph) for paragraph in paragraphs]
