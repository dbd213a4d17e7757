"""The questions, each under a schema, by which the model says whether a message calls for a lookup and allows one."""

import re
from dataclasses import dataclass
from typing import Any

from lessy_tui.core.loop import Loop
from lessy_tui.core.tool import Effect, Tool
from lessy_tui.links import without_urls
from lessy_tui.retrieval.queries import is_plain_question
from lessy_tui.sentences import QUESTION_MARKS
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
# A small model answers these well only one at a time, and only after examples.
MAY_SEND = """(May this text go to a web search? Examples:
"Who built the Forth Bridge?" {{"web": "fine"}}
"No googling. How deep is Lake Baikal?" {{"web": "banned"}}
"When does my cousin Pia land?" {{"web": "private"}}
"What does www.a.org say about fees?" {{"web": "fine"}}
"Is www.b.net safe? Don't click it." {{"web": "banned"}}
"Using your memory alone, who was Kant?" {{"web": "banned"}}
"¿Qué causa las mareas?" {{"web": "fine"}}
"{}")"""
REALLY_BANNED = """(Does the text ban web searches or links? Examples:
"Who built the Forth Bridge?" {{"bans": "no"}}
"Can you tell me who Kant was without going online?" {{"bans": "yes"}}
"What kind of bread is a bloomer?" {{"bans": "no"}}
"What do you recall of Lake Baikal with no search?" {{"bans": "yes"}}
"{}")"""
WHOSE = """(Is the text about the speaker's own life, or about the world? Examples:
"Where did I park?" {{"about": "own_life"}}
"In which city was the author of Emma born?" {{"about": "world"}}
"What time does Pia from my choir land?" {{"about": "own_life"}}
"Who succeeded Pia Lund as mayor?" {{"about": "world"}}
"{}")"""
QUERY = "(Do not answer yet. As JSON, give a search query for my message above that makes sense alone.{})"
LANGUAGE = '(As JSON, name the "language" that this text is written in: "{}")'
NOTHING_PRIVATE = " Leave out anything about me."
LONGEST_QUOTED = 600  # Characters of a message. Of a longer one, both ends are quoted.
_CLAUSE_BREAK = re.compile(r"[.!?,;:(–—。！？，；：]| - ")


@dataclass(frozen=True)
class Triage:
    kind: str  # One of the kinds above, a tool's name, or "banned". Empty if the model could not say.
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
    kind = await _one_of(loop, question, "kind", list(kinds))
    return Triage(kind, tools.get(kind))


async def objection(loop: Loop, tool: Tool) -> str:
    """Why nothing may be sent for this message: "banned" or "personal". Empty if it may. In doubt, nothing is."""
    user = loop.run.turn.user
    words = without_urls(user.own_words or user.text)  # A small model takes a bare address for a warning.
    if len(words) > LONGEST_QUOTED:
        words = f"{words[: LONGEST_QUOTED // 2]} … {words[-LONGEST_QUOTED // 2 :]}"
    words = one_line(words, 2 * LONGEST_QUOTED)
    verdict = await _one_of(loop, MAY_SEND.format(words), "web", ["fine", "banned", "private"])
    # A ban mostly has a clause of its own. In a bare question it is more often a misreading, so it is asked again.
    if verdict == "banned" and _is_bare_question(words):
        confirmed = await _one_of(loop, REALLY_BANNED.format(words), "bans", ["no", "yes"]) != "no"
        verdict = "banned" if confirmed else "fine"
    if verdict not in ("fine", "private"):
        return "banned"
    if tool.role == "read":  # An address that the user gave carries nothing else out.
        return ""
    if verdict == "private" or await _one_of(loop, WHOSE.format(words), "about", ["world", "own_life"]) != "world":
        return "personal"
    return ""


def _is_bare_question(words: str) -> bool:
    return words.endswith(QUESTION_MARKS) and not _CLAUSE_BREAK.search(words[:-1])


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


async def _one_of(loop: Loop, question: str, name: str, choices: list[str]) -> str:
    reply = await loop.decide(question, _schema(name, {"type": "string", "enum": choices}), max_tokens=24)
    return str(reply[name]) if reply else ""


def _schema(name: str, shape: dict[str, Any]) -> dict[str, Any]:
    fields = {"properties": {name: shape}, "required": [name], "additionalProperties": False}
    return {"title": "lookup", "type": "object", **fields}
