"""Tells a call from other JSON, under whichever keys a model family puts the name and the arguments."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lessy_tui.core.backend import ToolSpec
from lessy_tui.suggest import fold

NAME_KEYS = ("name", "tool_name", "function_name", "tool", "function", "recipient_name", "action", "command", "call")
ARGUMENT_KEYS = (
    *("arguments", "parameters", "args", "params", "input", "inputs", "kwargs"),
    *("action_input", "tool_input", "tool_args", "tool_arguments", "function_args"),
)
WRAPPER_KEYS = ("tool_calls", "tool_call", "function_calls", "function_call", "function", "tool_uses", "calls", "tool")
ASIDE_KEYS = ("id", "type", "index", "call_id", "tool_call_id", "thought", "reasoning", "role", "content")


@dataclass
class Draft:
    """A call as it was written, before it is checked."""

    name: str
    arguments: Any = None
    unnamed: Sequence[Any] = ()
    problem: str = ""
    raw: str = ""
    notation: str = ""  # "json", "python" or "xml". Empty for any other.


class Offered:
    """The tools on offer, by any spelling of their names."""

    def __init__(self, specs: Sequence[ToolSpec]) -> None:
        self.specs = {spec.name: spec for spec in specs}
        self._folded = {fold(spec.name.replace(".", "")): spec for spec in specs}

    def find(self, name: str) -> ToolSpec | None:
        if name in self.specs:
            return self.specs[name]
        name = re.sub(r"<.*|:\d+$|\(\)$|\.call$", "", name[:200].strip(" \n`*\"'[]"), flags=re.DOTALL)
        return self._folded.get(fold(name.replace(".", ""))) or self._folded.get(fold(re.split(r"[.:/]|__", name)[-1]))


def drafts_in(value: Any, offered: Offered, marked: bool) -> list[Draft]:
    """The calls that `value` is, or none if it is other data. A `marked` value follows a tool-call token."""
    if isinstance(value, list):
        groups = [drafts_in(item, offered, marked) if isinstance(item, dict) else [] for item in value]
        if any(groups):
            return [draft for group in groups for draft in group or [Draft("", problem="it names no tool")]]
    if not isinstance(value, dict):
        return []
    keys = {key.lower(): key for key in value}
    beside = {key: value[key] for key in ARGUMENT_KEYS if key in value}
    for key in (keys[key] for key in WRAPPER_KEYS if key in keys):
        inner = beside | value[key] if isinstance(value[key], dict) else value[key]
        if drafts := drafts_in(inner, offered, marked or key.endswith(("_call", "_calls"))):
            return drafts
    arguments_key = next((keys[key] for key in ARGUMENT_KEYS if key in keys), None)
    name_keys = [keys[key] for key in (*NAME_KEYS, "type") if isinstance(value.get(keys.get(key)), str)]
    name_key = next((key for key in name_keys if offered.find(value[key])), None)
    if name_key is None and len(value) == 1:
        ((name, arguments),) = value.items()
        if isinstance(arguments, dict) and (spec := offered.find(name)):
            return [Draft(name, arguments)] if marked or arguments.keys() <= _parameters(spec) else []
    if not name_keys:
        return []
    name_key = name_key or name_keys[0]
    name, spec = value[name_key], offered.find(value[name_key])
    rest = {key: item for key, item in value.items() if key not in (name_key, arguments_key)}
    strangers = {key for key in rest if key.lower() not in ASIDE_KEYS} - _parameters(spec)
    if arguments_key is None:
        flat = {key: item for key, item in rest.items() if key.lower() not in ASIDE_KEYS or key in _parameters(spec)}
        return [Draft(name, flat)] if marked or (spec and not strangers) else []
    arguments = value[arguments_key]
    if not marked and (_is_schema(arguments) or (strangers and (not spec or "description" in strangers))):
        return []
    if not marked and not spec and not _reads_as_call(name, name_key, arguments_key, arguments):
        return []
    return [Draft(name, arguments)]


def _parameters(spec: ToolSpec | None) -> set[str]:
    return set(spec.parameters.get("properties") or ()) if spec else set()


def _is_schema(arguments: Any) -> bool:
    """True of a tool's definition, which has the keys of a call."""
    properties = arguments.get("properties") if isinstance(arguments, dict) else None
    return isinstance(properties, dict) and all(
        isinstance(item, dict) and "value" not in item for item in properties.values()
    )


def _reads_as_call(name: str, name_key: str, arguments_key: str, arguments: Any) -> bool:
    """With no token before it and no tool of that name, only the usual form counts as a call."""
    usual = arguments_key in ("arguments", "action_input") or "tool" in name_key or "_" in name
    return usual and isinstance(arguments, dict) and bool(re.fullmatch(r"[\w.-]+", name))
