"""JSON schemas that leave a model no way to write a bad call, and the reading of such a reply."""

import json
from collections.abc import Sequence
from typing import Any

from lessy_tui.core.backend import ToolSpec

ANSWER = ToolSpec("answer", "Reply to the user.", {"type": "object", "properties": {}})
ANSWER_WITH_TEXT = ToolSpec(
    "answer",
    ANSWER.description,
    {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
)


RUN_OR_SHOW = (
    "(First, a side question. Does my message above ask you to do something for which you must run {tools} now, "
    'or only to write out what such a call looks like? Reply {{"call": "run"}} or {{"call": "example"}}.)'
)
RUN_OR_SHOW_SCHEMA = {
    "type": "object",
    "properties": {"call": {"type": "string", "enum": ["run", "example"]}},
    "required": ["call"],
    "additionalProperties": False,
}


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


def parsed(content: str) -> object:
    try:
        return json.loads(content.strip().removeprefix("```json").strip("`"), strict=False)
    except ValueError, RecursionError:
        return None


def partial_json(content: str) -> object:
    """As much as can be read of JSON that may be cut off. None if it is not JSON."""
    from pydantic_core import from_json

    try:
        return from_json(content.strip().removeprefix("```json").strip("`"), allow_partial="trailing-strings")
    except ValueError:
        return None


def mismatch(data: object, schema: dict[str, Any]) -> str:
    """Why `data` does not fit `schema`. Empty if it does."""
    from jsonschema import Draft202012Validator
    from referencing import Registry

    # With a registry of its own, a `$ref` to an address is never fetched.
    error = next(iter(Draft202012Validator(schema, registry=Registry()).iter_errors(data)), None)
    return f"{error.json_path}: {error.message[:200]}" if error else ""


def is_exactly(content: str, name: str, arguments: dict[str, Any]) -> bool:
    return parsed(content) == {"name": name, "arguments": arguments}


def chosen_answer(content: str) -> str | None:
    """The text of a reply that chose `answer`, which may be empty. None for any other reply."""
    match parsed(content):
        case {"name": "answer", "arguments": {"text": str(text)}} | {"answer": str(text)}:
            return text
        case {"name": "answer"}:
            return ""
    return None
