"""JSON schemas that leave a model no way to write a bad call, and the reading of such a reply."""

import json
from collections.abc import Sequence
from typing import Any

from lessy_tui.harness.backend import ToolSpec

ANSWER = ToolSpec("answer", "Reply to the user.", {"type": "object", "properties": {}})
ANSWER_WITH_TEXT = ToolSpec(
    "answer",
    ANSWER.description,
    {"type": "object", "properties": {"text": {"type": "string", "minLength": 1}}, "required": ["text"]},
)


def call_schema(specs: Sequence[ToolSpec]) -> dict[str, Any]:
    choices = [
        {
            "type": "object",
            "properties": {
                "name": {"type": "string", "enum": [spec.name]},
                "arguments": {"additionalProperties": False, **spec.parameters},
            },
            "required": ["name", "arguments"],
            "additionalProperties": False,
        }
        for spec in specs
    ]
    return choices[0] if len(choices) == 1 else {"anyOf": choices}


def _parsed(content: str) -> object:
    try:
        return json.loads(content.strip().removeprefix("```json").strip("`"), strict=False)
    except (ValueError, RecursionError):
        return None


def is_exactly(content: str, name: str, arguments: dict[str, Any]) -> bool:
    return _parsed(content) == {"name": name, "arguments": arguments}


def chosen_answer(content: str) -> str | None:
    """The text of a reply that chose `answer`, which may be empty. None for any other reply."""
    match _parsed(content):
        case {"name": "answer", "arguments": {"text": str(text)}} | {"answer": str(text)}:
            return text
        case {"name": "answer"}:
            return ""
    return None
