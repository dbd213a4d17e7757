"""Has the model say, under a schema, whether a message calls for a lookup."""

from dataclasses import dataclass
from typing import Any

from lessy_tui.core.loop import Loop
from lessy_tui.core.tool import Effect, Tool
from lessy_tui.retrieval.queries import is_plain_question

QUESTION = "(Do not answer yet. Sort my message above, as JSON. The kind is:\n{})"
KINDS = {
    "offline": "I told you not to search, browse or open anything",
    "personal": "about me, my life or people I know",
    "rework": "works on text in this conversation",
    "creative": "write, invent, play or advise",
    "problem": "code, maths or logic",
    "chat": "small talk",
}
FACTS = "a question about real people, places, works or events"
ADDRESS_KINDS = {
    "page_question": "a question that the page at the address may answer",
    "page_task": "read, summarize or review the page at the address",
}
QUERY = "(Do not answer yet. As JSON, give a search query for my message above that makes sense alone.)"
PUBLIC_QUERY = " Leave out anything about me."


@dataclass(frozen=True)
class Triage:
    kind: str  # Empty if the model could not say.
    tool: Tool | None = None  # Set if there is something to look up.


async def triage(loop: Loop, searchers: list[Tool], reader: Tool | None) -> Triage:
    """`reader` is given if the message holds an address."""
    kinds: dict[str, str] = {}
    tools: dict[str, Tool] = {}
    if reader:
        kinds |= ADDRESS_KINDS
        tools |= dict.fromkeys(ADDRESS_KINDS, reader)
    elif searchers:
        general, *others = sorted(searchers, key=lambda tool: Effect.SENDS not in tool.effects)
        kinds |= {"facts": FACTS} | {tool.spec.name: tool.spec.description for tool in others}
        tools |= {"facts": general} | {tool.spec.name: tool for tool in others}
    kinds |= KINDS
    question = QUESTION.format("\n".join(f"{kind}: {meaning}" for kind, meaning in kinds.items()))
    reply = await loop.decide(question, schema_of(kind={"type": "string", "enum": list(kinds)}), max_tokens=24)
    kind = reply["kind"] if reply else ""
    return Triage(kind, tools.get(kind))


async def first_query(loop: Loop, tool: Tool) -> str:
    """A short first message as it is. Otherwise the model words it, so that nothing pasted leaves the machine."""
    run, user = loop.run, loop.run.turn.user
    follows = user.kind == "typed" and any(run.history.visible(user))
    if user.own_words and is_plain_question(user.own_words) and not follows and not run.turn.has_outside_text:
        return user.own_words
    question = QUERY + (PUBLIC_QUERY if Effect.SENDS in tool.effects else "")
    reply = await loop.decide(question, schema_of(search={"type": "string"}), max_tokens=60)
    return str(reply["search"]).strip() if reply else ""


def schema_of(**properties: dict[str, Any]) -> dict[str, Any]:
    shape = {"properties": properties, "required": list(properties), "additionalProperties": False}
    return {"title": "lookup", "type": "object", **shape}
