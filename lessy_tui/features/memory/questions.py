"""The side questions that keep memory true. Each has worked examples, without which a small model says yes to all."""

import json
from collections.abc import Sequence
from typing import Any

from lessy_tui.core.ask import Ask
from lessy_tui.core.backend import Message

MOST_FACTS = 4  # From one turn.
MOST_NUMBERS = 8


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _ask(task: str, examples: Sequence[tuple[str, Any]], question: str, schema: dict[str, Any], tokens: int) -> Ask:
    messages = [Message("system", task)]
    for asked, answered in examples:
        messages += [Message("user", asked), Message("assistant", json.dumps(answered))]
    messages.append(Message("user", question))
    return Ask("decide", schema=schema, messages=tuple(messages), max_tokens=tokens, options={"temperature": 0})


COMPARE = "Say whether the second statement contradicts the first, or adds to it. Reply in JSON."
PAIR = "First: {}\nSecond: {}"
_PAIRS = (
    ("The bridge is intact.", "The bridge collapsed.", "contradicts"),
    ("Ana speaks Dutch.", "Ana speaks Tamil.", "adds"),
    ("Bo is the mayor.", "Bo bought a horse.", "adds"),
    ("The server runs on port 80.", "The server runs on port 443.", "contradicts"),
    ("Cy is in prison.", "Dee is free.", "adds"),
    ("Eli is single.", "Eli married Fay.", "contradicts"),
    ("The red door is shut.", "The blue door is open.", "adds"),
)


def comparison(old: str, new: str) -> Ask:
    examples = [(PAIR.format(first, second), {"second": verdict}) for first, second, verdict in _PAIRS]
    return _ask(COMPARE, examples, PAIR.format(old, new), _object(second={"enum": ["adds", "contradicts"]}), 20)


TAKE_NOTES = (
    "You keep the records of a story or a project. From one message and its reply, note only what is new, as JSON.\n"
    '"numbers": each number of a named character that was given or changed, with its change and its value now.\n'
    '"facts": what must still be known in a month, in short sentences with names. No scenery, none of the numbers, '
    "and nothing that is in the records."
)
TURN = "Records:\n{}\n\nMessage: {}\n\nReply: {}"
# Each is from another story, so that none reads as the start of the real one. A small model copies the last the most.
EXAMPLE_NAMES = frozenset({"odo", "ilka", "wen", "sefa", "tobit", "jory"})
_TURNS: Sequence[tuple[tuple[str, str, str], dict[str, Any]]] = (
    (
        (
            "- Odo is dead.\n- Ilka: arrows: 12",
            "Where do things stand?",
            "Odo drowned, and you have 12 arrows left. Gulls cry overhead.",
        ),
        {"numbers": [], "facts": []},
    ),
    (
        (
            "- The player's character is Wen, a monk.\n- Wen: hit points: 25",
            "I fight the eel.",
            "It bites you for 4 damage and drags Tobit under. He drowns.",
        ),
        {"numbers": [{"name": "Wen", "field": "hit points", "change": -4, "now": 21}], "facts": ["Tobit is dead."]},
    ),
    (
        ("(none)", "I play Sefa, a bard with 30 gold. I hail Jory the ferryman.", "Mist curls. He waves you aboard."),
        {
            "numbers": [{"name": "Sefa", "field": "gold", "change": 0, "now": 30}],
            "facts": ["The player's character is Sefa, a bard.", "Jory is the ferryman."],
        },
    ),
)


def changes(records: Sequence[str], message: str, reply: str) -> Ask:
    text, number = {"type": "string"}, {"type": "integer"}
    row = _object(name=text, field=text, change=number, now=number)
    schema = _object(
        numbers={"type": "array", "items": row, "maxItems": MOST_NUMBERS},
        facts={"type": "array", "items": text, "maxItems": MOST_FACTS},
    )
    examples = [(TURN.format(*turn), notes) for turn, notes in _TURNS]
    listed = "\n".join(f"- {record}" for record in records) or "(none)"
    return _ask(TAKE_NOTES, examples, TURN.format(listed, message, reply), schema, 500)
