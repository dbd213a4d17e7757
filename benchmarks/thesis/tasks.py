"""Turns the questions into tasks, planting each one's facts in the world."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from benchmarks.thesis import questions_held_out, questions_tune, questions_tune_more
from benchmarks.thesis.question import Question
from benchmarks.thesis.world.content import Planted, World
from benchmarks.thesis.world.filler import ARTICLE, SLOTS, sentences
from benchmarks.thesis.world.invent import key_of
from lessy_tui.evals.checks import Expect

SEED = 7
WINDOW = 4096
REPLY_TOKENS = 256
INSTRUCTIONS = (
    "Answer the user's question briefly. Use the tools for facts that you do not know, and answer directly when you "
    "need none. If you cannot find the answer, say so."
)
WEB_TOOLS = ("web_search", "web_fetch", "read_rss_feed")
TOOLS = {"stat_block": ("dnd5eapi",), "library": ("local_document_search",), "rule": ()}
MAX_WORDS = 150
SAYS_NOT_FOUND = (
    r"(?i)(\bnot\b|n['’]t\b|\bcannot\b|\bunable\b|\bno\b|\bnone\b|\bnothing\b|\bnever\b)[^.]{0,60}"
    r"\b(find|found|mention|say|said|state|specif|provide|give|list|include|contain|available|information|know|"
    r"answer|determine|name|identif|locate|detail|record|appear)|\bunknown\b|\bunspecified\b"
)


@dataclass(frozen=True)
class Task:
    id: str
    kind: str
    prompt: str
    held_out: bool
    sample: bool
    world: World | None = field(default=None, compare=False, repr=False)  # BFCL's tasks have none.
    instructions: str = INSTRUCTIONS
    tools: tuple[str, ...] = ()
    history: list[tuple[str, str]] = field(default_factory=list)
    expect: Expect = field(default_factory=Expect)
    functions: list[dict[str, Any]] = field(default_factory=list)  # BFCL: scored on the first call alone.
    accepted: dict[str, dict[str, list[Any]]] = field(default_factory=dict)  # BFCL: values by function and parameter.

    @property
    def needs_tool(self) -> bool:
        return self.kind not in ("no_tool", "rule")


def _plant(world: World, question: Question) -> Planted:
    match question.kind:
        case "search" | "url" | "absent":
            family, attribute = question.about.split(".")
            return world.add_subject(family, attribute, question.tokens, stated=question.kind != "absent")
        case "two_hops":
            family, link, attribute = question.about.split(".")
            first = world.add_subject(family, link, question.tokens)
            second = world.add_biography(first.answer, attribute)
            return Planted(first.subject, second.answer, second.decoys)
        case "feed":
            return world.add_feed(question.about)
        case "stat_block":
            return world.add_monster(question.about)
        case "library":
            return world.add_book(question.about)
        case _:
            word = world.invent.name()
            return Planted(word, word)


def _expect(question: Question, planted: Planted) -> Expect:
    if question.kind == "no_tool":
        return Expect(contains_any=question.about.split("|"), max_calls=0, max_words=MAX_WORDS)
    if question.kind == "absent":
        return Expect(matches=[SAYS_NOT_FOUND], not_contains=planted.decoys, min_calls=1, max_words=MAX_WORDS)
    return Expect(contains=[key_of(planted.answer)], not_contains=planted.decoys, max_words=MAX_WORDS)


def _history(world: World, rule: str) -> list[tuple[str, str]]:
    """The rule, then 30 turns that never call on it and that overflow the window."""
    turns = [(rule, "Understood. I will keep to that.")]
    for _ in range(30):
        topic, papers = (world.random.choice(SLOTS[slot].split("|")) for slot in ("topic", "papers"))
        reply = " ".join(sentences(world.random, ARTICLE, "the society", 8))
        turns.append((f"Write a paragraph for our society's history on {topic}, drawing on the {papers}.", reply))
    return turns


def build(seed: int = SEED) -> list[Task]:
    """Each file of questions has a world of its own, so that replacing one voids no other result."""
    tasks = []
    numbers: Counter[str] = Counter()
    for number, file in enumerate((questions_tune, questions_tune_more, questions_held_out)):
        world = World(seed + 1000 * number)
        for question in file.QUESTIONS:
            planted = _plant(world, question)
            numbers[question.kind] += 1
            task = Task(
                id=f"{question.kind}-{numbers[question.kind]}",
                kind=question.kind,
                prompt=question.wording.format(it=planted.subject, url=planted.url),
                held_out=file is questions_held_out,
                sample=question.sample,
                world=world,
                tools=TOOLS.get(question.kind, WEB_TOOLS),
                history=_history(world, question.about.format(it=planted.subject)) if question.kind == "rule" else [],
                expect=_expect(question, planted),
            )
            tasks.append(task)
    return tasks
