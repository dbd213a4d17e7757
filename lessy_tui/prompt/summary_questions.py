"""What the model is asked for a summary, and the reading of its replies.

Where it is to quote the user, the schema lists the user's lines: given a free string, a small model copies the
question.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from lessy_tui.calls.schemas import partial_json
from lessy_tui.prompt.user_words import plain

MOST_RULES = 16  # That the model may quote, or is asked about, at once.
LONGEST_CHOICE = 20_000  # Characters of all the lines in one schema. Beyond that, the model quotes freely.

_PAUSE = "Pause the conversation and write notes on it for yourself, as JSON.\n"
_RULES = (
    '"rules": copy the user\'s messages that say how you are to behave from then on, that cancel such an order, or '
    "that tell you something to keep about the user. Leave out ordinary questions and requests.\n"
)
_NOTES = (
    '"notes": tell in at most {} words what the conversation has been about, with the names, numbers and decisions '
    "that will matter later, and what is still open. Include what your earlier notes say. Leave out how you were "
    "told to behave, which is kept elsewhere."
)
REVIEW, NOTES_ALONE = _PAUSE + _RULES + _NOTES, _PAUSE + _NOTES
RECHECK = (
    "Step out of the conversation. The user gave these orders:\n{}\n"
    'Reply as JSON. For each order, "closest" is the later message of the user\'s that has most to do with it, and '
    '"effect" is what that message does to the order.'
)
CHANGES, UNRELATED = "ends or changes the order", "is about something else"


@dataclass
class Review:
    """What the model made of the conversation."""

    quotes: list[str] = field(default_factory=list)
    notes: str = ""
    is_whole: bool = False  # It listed all the rules that it meant to.


def review_schema(lines: Sequence[str]) -> dict[str, Any]:
    rules = {"type": "array", "items": _one_of(lines, LONGEST_CHOICE), "maxItems": MOST_RULES if lines else 0}
    return _object(rules=rules, notes={"type": "string"})


def notes_schema() -> dict[str, Any]:
    return _object(notes={"type": "string"})


def read_review(reply: str) -> Review:
    """The reply may be cut off, and a server may have applied no schema."""
    written = partial_json(reply)
    if not isinstance(written, dict):
        return Review(notes=reply)
    rules, notes = written.get("rules"), written.get("notes")
    quotes = [rule for rule in rules if isinstance(rule, str)] if isinstance(rules, list) else []
    is_whole = isinstance(rules, list) and len(rules) < MOST_RULES and isinstance(notes, str)
    return Review(quotes, notes if isinstance(notes, str) else "", is_whole)


def recheck(later_lines: dict[str, list[str]]) -> tuple[str, dict[str, Any]]:
    """The question and its schema, given the lines that came after each rule.

    A missed cancellation revives an order, so the model must name a line for each, and only then judge it.
    """
    room = LONGEST_CHOICE // len(later_lines)
    verdicts = {
        plain(rule): _object(closest=_one_of(lines, room), effect={"enum": [CHANGES, UNRELATED]})
        for rule, lines in later_lines.items()
    }
    return RECHECK.format("\n".join(f"- {rule}" for rule in later_lines)), _object(**verdicts)


def read_recheck(reply: str) -> list[str]:
    """The lines that the model did not find unrelated."""
    written = partial_json(reply)
    verdicts = [each for each in written.values() if isinstance(each, dict)] if isinstance(written, dict) else []
    return [str(each.get("closest", "")) for each in verdicts if each.get("effect") != UNRELATED]


def _one_of(lines: Sequence[str], room: int) -> dict[str, Any]:
    if not 0 < sum(map(len, lines)) <= room:
        return {"type": "string"}
    return {"type": "string", "enum": list(dict.fromkeys(map(plain, lines)))}


def _object(**properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
