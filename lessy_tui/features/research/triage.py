"""The questions, each under a schema, by which the model says whether a message calls for a lookup, and for what."""

from dataclasses import dataclass
from typing import Any

from lessy_tui.core.loop import Loop
from lessy_tui.core.tool import Effect, Tool
from lessy_tui.links import without_urls
from lessy_tui.retrieval.queries import is_plain_question
from lessy_tui.text import one_line

SORT = "(Before you reply, classify my message above as JSON. Kinds:\n{})"
KNOWLEDGE = "asks for a fact, name, date or place"
ABOUT_AN_ADDRESS = {
    "knowledge": "asks something that the page at the address may tell",
    "reading": "read, summarize or review the page at the address",
}
OTHER_KINDS = {
    "personal": "about my own life, or asks advice",
    "editing": "uses text or data that I gave you",
    "writing": "write or invent something",
    "game": "a move in a game",
    "math": "maths, logic or code",
    "greeting": "hello, thanks, or about you",
}
QUERY = "(Do not answer yet. As JSON, give a search query for my message above that makes sense alone.{})"
LANGUAGE = '(As JSON, name the "language" that this text is written in: "{}")'
NOTHING_PRIVATE = " Leave out anything about me."


@dataclass(frozen=True)
class Triage:
    kind: str  # One of the kinds above, a tool's name, or an objection. Empty if the model could not say.
    tool: Tool | None = None  # Set if there is something to look up.


async def triage(loop: Loop, searchers: list[Tool], reader: Tool | None) -> Triage:
    """`reader` is given if the message holds an address."""
    kinds: dict[str, str] = {}
    tools: dict[str, Tool] = {}
    if reader:
        kinds, tools = dict(ABOUT_AN_ADDRESS), dict.fromkeys(ABOUT_AN_ADDRESS, reader)
    elif searchers:
        general, *others = sorted(searchers, key=lambda tool: not sends(tool))
        kinds = {"knowledge": KNOWLEDGE} | {tool.spec.name: tool.spec.description for tool in others}
        tools = {"knowledge": general} | {tool.spec.name: tool for tool in others}
    kinds |= OTHER_KINDS
    question = SORT.format("\n".join(f"{kind}: {meaning}" for kind, meaning in kinds.items()))
    kind = await one_of(loop, question, "kind", list(kinds))
    return Triage(kind, tools.get(kind))


async def first_query(loop: Loop, tool: Tool) -> str:
    """A short first message as it is. Otherwise the model words it, so that nothing pasted leaves the machine."""
    run, user = loop.run, loop.run.turn.user
    follows = user.kind == "typed" and any(run.history.visible(user))
    if user.own_words and is_plain_question(user.own_words) and not follows and not run.turn.has_outside_text:
        return user.own_words
    return await search_words(loop, QUERY.format(NOTHING_PRIVATE if sends(tool) else ""))


async def search_words(loop: Loop, question: str) -> str:
    reply = await loop.decide(question, _schema("search", {"type": "string"}), max_tokens=60)
    return str(reply["search"]).strip() if reply else ""


async def language_of(loop: Loop, text: str) -> str:
    if not (sample := one_line(without_urls(text), 100)):
        return ""
    reply = await loop.decide(LANGUAGE.format(sample), _schema("language", {"type": "string"}), max_tokens=16)
    name = str(reply["language"]).strip() if reply else ""
    return name if len(name.split()) <= 2 else ""  # Now and then the model copies the text instead.


def sends(tool: Tool) -> bool:
    return Effect.SENDS in tool.effects


async def one_of(loop: Loop, question: str, name: str, choices: list[str]) -> str:
    reply = await loop.decide(question, _schema(name, {"type": "string", "enum": choices}), max_tokens=24)
    return str(reply[name]) if reply else ""


def _schema(name: str, shape: dict[str, Any]) -> dict[str, Any]:
    fields = {"properties": {name: shape}, "required": [name], "additionalProperties": False}
    return {"title": "lookup", "type": "object", **fields}
