"""Which tools a request is for, and which of a small model's arguments the request bears out."""

import re
from collections.abc import Sequence
from typing import Any

from lessy_tui.harness.backend import ToolSpec
from lessy_tui.harness.events import ToolCall
from lessy_tui.harness.guided.cues import NUMBER_WORDS
from lessy_tui.harness.guided.names import stems
from lessy_tui.harness.words import words

FITS = 0.25  # The share of a tool's name and description that a request must have.
PLAINLY_FITS = 0.7  # Then one number may be implied, as by "a fair coin".
_ANY_TOOL = stems(
    "calculate compute find get determine retrieve give given return based using use specific specified certain "
    "particular function value information provide tell want need know like help"
)
_NUMBER = re.compile(rf"\d+(?:[.,]\d+)*|\b(?:{'|'.join(NUMBER_WORDS)}|dozen|hundred|twice|half)\b", re.I)


def _topics(text: str) -> set[str]:
    return {stem for stem in stems(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)) - _ANY_TOOL if not stem.isdigit()}


def fit(spec: ToolSpec, request: str) -> float:
    """From 0 to 1. A tool that needs more numbers than the request has cannot be meant."""
    properties = spec.parameters.get("properties", {})
    needed = [name for name in spec.parameters.get("required", ()) if name in properties]
    lacking = sum(properties[name].get("type") in ("integer", "number") for name in needed) - len(
        _NUMBER.findall(request)
    )
    asked = _topics(request)
    share = sum(len(own & asked) / len(own) for own in map(_topics, (spec.name, spec.description)) if own) / 2
    return share if lacking <= (1 if share >= PLAINLY_FITS else 0) else 0


def is_ordered(spec: ToolSpec, request: str) -> bool:
    """Whether a sentence opens with the verb in the tool's name: "Roll 2d6"."""
    return bool(re.search(rf"(?i)(?:^|[.!?]\s+){re.escape(spec.name.partition('_')[0])}\s", request))


def mentions(spec: ToolSpec, request: str) -> int:
    """How many of the request's words the tool's whole description has."""
    meanings = (
        str(each.get("description", ""))
        for name, each in spec.parameters.get("properties", {}).items()
        if name != "query"
    )
    return len(_topics(" ".join([spec.name, spec.description, *meanings])) & _topics(request) - {"searc", "look"})


def spelled_out(spec: ToolSpec, request: str) -> dict[str, Any] | None:
    """The whole call, if it is one choice from a list and the request is little but that choice: "hit"."""
    required, said = spec.parameters.get("required", ()), words(request)
    if len(required) != 1 or _NUMBER.search(request) or {"not", "no", "t", "if"} & set(said) or "?" in request:
        return None
    choices = spec.parameters["properties"][required[0]].get("enum", ())
    named = [word for word in said if word in choices]
    is_bare = stems(request) <= stems(" ".join([spec.description, *named[:1], "now"]))
    return {required[0]: named[0]} if len(named) == 1 and is_bare else None


def opening_move(spec: ToolSpec, brief: str) -> dict[str, Any] | None:
    """The call that a description gives for a topic ("Blackjack: deal starts a round"), if `brief` is on that topic."""
    advice, required = re.search(r"(\w+): (\w+) ", spec.description), spec.parameters.get("required", ())
    if not advice or len(required) != 1 or advice[1].casefold() not in words(brief):
        return None
    return {required[0]: advice[2]} if advice[2] in spec.parameters["properties"][required[0]].get("enum", ()) else None


def grounded(spec: ToolSpec, arguments: dict[str, Any], told: str) -> dict[str, Any]:
    """Under a schema, small models fill in every option. Those that nothing in `told` asks for are dropped."""
    required = spec.parameters.get("required", ())
    said = stems(told) | set(words(told))
    numbers = {text.replace(",", "").lower() for text in _NUMBER.findall(told)}
    numbers |= {str(place) for place, word in enumerate(NUMBER_WORDS) if word in numbers}

    def has_ground(name: str, value: Any) -> bool:
        if isinstance(value, bool):
            return bool(_topics(name)) and _topics(name) <= said
        if isinstance(value, int | float):
            return bool({f"{abs(value):g}", str(abs(value)), f"{abs(value) * 100:g}"} & numbers)
        if isinstance(value, list | dict):
            return any(has_ground(name, item) for item in (value.values() if isinstance(value, dict) else value))
        return bool(own := stems(str(value))) and 2 * len(own & said) > len(own) - 1

    kept = {name: value for name, value in arguments.items() if name in required or has_ground(name, value)}
    return kept if required else kept or dict(list(arguments.items())[:1])


def unused(spec: ToolSpec, made: Sequence[ToolCall]) -> ToolSpec:
    """The spec without the choices that earlier calls took, since small models repeat themselves."""
    properties = dict(spec.parameters.get("properties", {}))
    for name in spec.parameters.get("required", ()):
        taken = [call.arguments.get(name) for call in made if call.name == spec.name]
        if left := [choice for choice in properties.get(name, {}).get("enum", ()) if choice not in taken]:
            properties[name] = {**properties[name], "enum": left}
    return ToolSpec(spec.name, spec.description, {**spec.parameters, "properties": properties})
