"""Samples of the Berkeley Function Calling Leaderboard (Apache-2.0), matched by the rules of its AST check."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.thesis.tasks import SEED, Task
from lessy_tui.evals.checks import MadeCall

INSTRUCTIONS = "Call a function if one fits the user's request. If none fits, call nothing and say so."
FILES = {"simple": "BFCL_v4_simple_python.json", "irrelevance": "BFCL_v4_irrelevance.json"}
SAMPLE = 20
JSON_TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}
PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}


def _rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def _schema(node: dict[str, Any]) -> dict[str, Any]:
    schema = {**node, "type": JSON_TYPES.get(node["type"], node["type"])}
    if "items" in node:
        schema["items"] = _schema(node["items"])
    if "properties" in node:
        schema["properties"] = {name: _schema(child) for name, child in node["properties"].items()}
    return schema


def _identifier(name: str) -> str:
    """BFCL does the same for the many APIs that allow no dots."""
    return name.replace(".", "_")


def load(folder: Path) -> list[Task]:
    """Of each category, 20 to report (held out, and run by the baselines) and 20 others to tune on."""
    truths = {row["id"]: row["ground_truth"][0] for row in _rows(folder / "answers_simple_python.json")}
    tasks = []
    for kind, file in FILES.items():
        for place, row in enumerate(Random(SEED).sample(_rows(folder / file), 2 * SAMPLE)):
            functions = [
                {**function, "name": _identifier(function["name"]), "parameters": _schema(function["parameters"])}
                for function in row["function"]
            ]
            task = Task(
                id=row["id"],
                kind=kind,
                prompt=row["question"][0][-1]["content"],
                held_out=place < SAMPLE,
                sample=place < SAMPLE,
                instructions=INSTRUCTIONS,
                tools=tuple(function["name"] for function in functions),
                functions=functions,
                accepted={_identifier(name): values for name, values in truths.get(row["id"], {}).items()},
            )
            tasks.append(task)
    return tasks


def _standard(text: str) -> str:
    return re.sub(r"[ ,./\-_*^]", "", text).lower().replace("'", '"')


def _same(given: Any, accepted: Any) -> bool:
    if isinstance(given, str) and isinstance(accepted, str):
        return _standard(given) == _standard(accepted)
    if isinstance(given, list) and isinstance(accepted, list):
        return len(given) == len(accepted) and all(map(_same, given, accepted))
    if isinstance(given, dict) and isinstance(accepted, dict):
        return not _wrong_keys(given, accepted)
    return bool(given == accepted)


def _wrong_keys(given: dict[str, Any], accepted: dict[str, list[Any]]) -> list[str]:
    """An empty string among the accepted values means that the key may be left out."""
    missing = [key for key, values in accepted.items() if key not in given and "" not in values]
    return missing + [
        key for key, value in given.items() if not any(_same(value, option) for option in accepted.get(key, []))
    ]


def failures(task: Task, calls: Sequence[MadeCall]) -> list[str]:
    if not task.accepted:
        return [f"{call.name} was called" for call in calls]
    if len(calls) != 1 or calls[0].name not in task.accepted:
        return [f"expected one call of {next(iter(task.accepted))}, got {[call.name for call in calls]}"]
    given, accepted = calls[0].arguments, task.accepted[calls[0].name]
    schema = next(function["parameters"] for function in task.functions if function["name"] == calls[0].name)
    wrong = {*_wrong_keys(given, accepted), *(key for key in schema.get("required", []) if key not in given)}
    for key in given.keys() - wrong:
        # BFCL also allows the type of its own answers, which is a string where they name a variable.
        types = (*PYTHON_TYPES[schema["properties"][key]["type"]], *(type(v) for v in accepted[key] if v != ""))
        if type(given[key]) not in types:
            wrong.add(key)
    return [f"{key} is {given.get(key)!r}, not one of {accepted.get(key, [])}" for key in sorted(wrong)]
