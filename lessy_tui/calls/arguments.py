"""Fits what a model sent to a tool's schema. A slip with one meaning is repaired, and any other is refused."""

import difflib
import json
import math
import re
from collections.abc import Sequence
from typing import Any

from lessy_tui.calls.envelopes import ARGUMENT_KEYS
from lessy_tui.calls.literals import MAX_DEPTH, Unreadable, number, whole_value
from lessy_tui.core.backend import ToolSpec
from lessy_tui.errors import LessyError
from lessy_tui.suggest import did_you_mean, fold, same_name
from lessy_tui.text import one_line, well_formed

_IN_QUOTE_TOKENS = re.compile(r"(<\|\"\|>|<escape>)(.*)\1", re.DOTALL)  # Gemma's, which a server may leave in.
_NOTHING = ("", "null", "none", "undefined")
_HOW_MANY = re.compile(r"n|k|num|number|count|amount|limit|top_?[kn]|(?:num|number|max|n)_\w+", re.IGNORECASE)
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
_KINDS = {
    "string": "text",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "number": "a number",
    "object": "an object",
    "null": "null",
}
_KEYWORDS: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("enum", "anyOf", "oneOf", "required"), list),
    **dict.fromkeys(("properties", "items"), dict),
    **dict.fromkeys(("minimum", "maximum", "minLength"), (int, float)),
    "type": (str, list),
    "nullable": bool,
    "additionalProperties": (bool, dict),
}


def _sound(schema: Any) -> dict[str, Any]:
    """The keywords that are checked, where they have their usual form. Servers send schemas of every draft."""
    pairs = schema.items() if isinstance(schema, dict) else ()
    return {key: value for key, value in pairs if isinstance(value, _KEYWORDS.get(key, ()))}


def _is(value: Any, kind: str) -> bool:
    if isinstance(value, bool) or value is None:
        return kind == ("null" if value is None else "boolean")
    if isinstance(value, float):
        return kind == "number" and math.isfinite(value)
    types = {"string": str, "integer": int, "number": int, "array": list, "object": dict}
    return isinstance(value, types.get(kind, ()))


def _convert(value: Any, kind: str) -> Any:
    """`value` as another type that it can only mean, or else None."""
    if isinstance(value, str) and kind in ("array", "object") and value.lstrip().startswith(("[", "{")):
        try:
            value = whole_value(value)
        except Unreadable:
            return None
    if kind == "array":
        return value if isinstance(value, list) else [value]
    if kind == "string":
        return str(value) if _is(value, "integer") else None  # 3.10 has become 3.1 by now.
    if kind == "boolean":
        return _TRUTH.get(value.strip().lower()) if isinstance(value, str) else None
    if isinstance(value, str):
        value = number(value.strip())
    if kind == "integer" and isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if _is(value, kind) else None


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in _NOTHING)


def _kinds(schema: dict[str, Any]) -> list[str]:
    declared = schema.get("type", [])
    return [kind for kind in ([declared] if isinstance(declared, str) else declared) if kind in _KINDS]


def _takes(schema: dict[str, Any], blank: str | None) -> bool:
    """Whether a blank is a value of this parameter, as opposed to a way of leaving it out."""
    if blank is None and schema.get("nullable"):
        return True
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return any(_takes(_sound(choice), blank) for choice in choices)
    if "enum" in schema:
        return blank in schema["enum"] or (blank is not None and _option(blank, schema["enum"]) is not None)
    kinds = _kinds(schema)
    return "null" in kinds if blank is None else not kinds or "string" in kinds


def _option(value: Any, options: list[Any]) -> Any:
    """The one option that is `value` in another spelling, or else None."""
    alike = [option for option in options if _spelling(option) == _spelling(value)]
    return alike[0] if len(alike) == 1 else None


def _spelling(value: Any) -> str:
    text = str(value).strip()
    return text if number(text) is not None else fold(text)  # A number's hyphen is its sign.


class _Fitter:
    def __init__(self, drop_unknown: bool = True) -> None:
        self._drop_unknown = drop_unknown
        self.repairs: list[str] = []

    def value(self, value: Any, schema: Any, label: str, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise LessyError(f"`{label}` is nested too deeply.")
        schema = _sound(schema)
        if value is None and schema.get("nullable"):
            return None
        kinds = _kinds(schema)
        if choices := schema.get("anyOf") or schema.get("oneOf"):
            return self._one_of(value, choices, label, depth)
        value = self._clean(value, label)
        if kinds and not any(_is(value, kind) for kind in kinds):
            value = self._clean(self._retyped(value, kinds, label), label)
        if "enum" in schema and value not in schema["enum"]:
            value = self._respelt(value, schema["enum"], label)
        _check_limits(value, schema, label)
        if isinstance(value, list):
            return [self.value(item, schema.get("items"), label, depth + 1) for item in value]
        if isinstance(value, dict):
            return self.members(value, schema, depth + 1, bool(schema.get("properties")))
        return value

    def _respelt(self, value: Any, options: list[Any], label: str) -> Any:
        if (option := _option(value, options)) is None:
            raise LessyError(f"`{label}` must be one of {', '.join(map(str, options))}, not {_shown(value)}.")
        self.repairs.append(f"respelt `{label}`")
        return option

    def _clean(self, value: Any, label: str) -> Any:
        if not isinstance(value, str):
            return value
        clean = well_formed(value)
        while quoted := _IN_QUOTE_TOKENS.fullmatch(clean):
            clean = quoted[2]
        if clean != value:
            self.repairs.append(f"removed stray tokens from `{label}`")
        return clean

    def _retyped(self, value: Any, kinds: list[str], label: str) -> Any:
        if isinstance(value, dict) and "value" in value and value.keys() <= {"value", "type", "description"}:
            value = value["value"]  # The model copied the schema's form.
        elif isinstance(value, dict) and value.keys() == {label}:
            value = value[label]
        elif isinstance(value, list) and len(value) == 1:
            value = value[0]
        for kind in kinds if value is not None else ():
            if (converted := value if _is(value, kind) else _convert(value, kind)) is not None:
                self.repairs.append(f"read `{label}` as {_KINDS[kind]}")
                return converted
        raise LessyError(f"`{label}` must be {_KINDS[kinds[0]]}, not {_shown(value)}.")

    def _one_of(self, value: Any, choices: list[Any], label: str, depth: int) -> Any:
        fits, refusals = [], []
        for choice in choices:
            fitter = _Fitter()
            try:
                fits.append((fitter.value(value, choice, label, depth + 1), fitter.repairs))
            except LessyError as error:
                refusals.append(error)
        if not fits:
            raise refusals[0]
        best, repairs = min(fits, key=lambda fit: len(fit[1]))
        self.repairs += repairs
        return best

    def members(self, given: dict[str, Any], schema: dict[str, Any], depth: int, closed: bool) -> dict[str, Any]:
        properties = {name: _sound(inner) for name, inner in schema.get("properties", {}).items()}
        required = schema.get("required") or []
        others = schema.get("additionalProperties", not closed)
        values: dict[str, Any] = {}
        for key, value in given.items():
            unset = {name: kind for name, kind in properties.items() if name not in given and name not in values}
            name = key if key in properties or others else _meant(key, unset, required)
            if name is None and not self._drop_unknown:
                raise LessyError(f"There is no argument `{one_line(key, 40)}`.{did_you_mean(key, properties)}")
            if name is None:
                self.repairs.append(f"dropped the unknown `{one_line(key, 40)}`")
            elif (
                name in properties and name not in required and _is_blank(value) and not _takes(properties[name], value)
            ):
                self.repairs.append(f"dropped the empty `{name}`")
            else:
                if name != key:
                    self.repairs.append(f"read `{one_line(key, 40)}` as `{name}`")
                values[well_formed(name)] = self.value(value, properties.get(name, others), name, depth)
        if missing := [name for name in required if name not in values]:
            raise LessyError(f"`{missing[0]}` is missing.")
        return values


def _check_limits(value: Any, schema: dict[str, Any], label: str) -> None:
    if _is(value, "number") and value < schema.get("minimum", value):
        raise LessyError(f"`{label}` must be at least {schema['minimum']}.")
    if _is(value, "number") and value > schema.get("maximum", value):
        raise LessyError(f"`{label}` must be at most {schema['maximum']}.")
    if isinstance(value, str) and len(value) < schema.get("minLength", 0):
        raise LessyError(f"`{label}` is too short." if value else f"`{label}` is empty.")


def _shown(value: Any) -> str:
    return "a list or an object" if isinstance(value, list | dict) else one_line(json.dumps(value, default=str), 60)


def _meant(key: str, unset: dict[str, Any], required: list[str]) -> str | None:
    """The parameter that an unknown name stands for."""
    if len(key) > 64:
        return None
    if name := same_name(key, unset) or next(iter(difflib.get_close_matches(key, unset, 1, 0.85)), None):
        return name
    if _HOW_MANY.fullmatch(key):
        likely = [name for name in unset if _HOW_MANY.fullmatch(name) and unset[name].get("type") == "integer"]
    else:
        short = fold(key) or " "
        likely = [name for name in required if name in unset and (fold(name) in short or fold(name).startswith(short))]
    return likely[0] if len(likely) == 1 else None


def _as_object(spec: ToolSpec, arguments: Any, repairs: list[str]) -> Any:
    """Take off what models wrap arguments in: a string, a list of one, the call's envelope or the schema's."""
    properties = spec.parameters.get("properties") or {}
    for _ in range(4):
        if isinstance(arguments, str) and arguments.lstrip().startswith(("{", '"{')):
            try:
                quoted = arguments.lstrip().startswith('"')
                arguments = whole_value(f"[{arguments}]")[0] if quoted else whole_value(arguments)
            except Unreadable as error:
                raise LessyError(f"The arguments cannot be read: {error}.") from None
        elif isinstance(arguments, list) and len(arguments) == 1 and isinstance(arguments[0], dict):
            arguments = arguments[0]
        elif isinstance(arguments, dict) and not spec.parameters.get("additionalProperties"):
            wrappers = [key for key in (*ARGUMENT_KEYS, "properties", spec.name) if key not in properties]
            inner = next((arguments[key] for key in wrappers if arguments.get(key)), None)
            own = {key for key in arguments.keys() & properties.keys() if arguments[key] not in (spec.name, "object")}
            if inner is None or own.issuperset(spec.parameters.get("required") or own or [""]):
                break
            if own and not isinstance(inner, dict):
                break
            arguments = inner | {key: arguments[key] for key in own} if own else inner
            repairs.append("unwrapped the arguments")
    return arguments


def repair_arguments(
    spec: ToolSpec, arguments: Any, unnamed: Sequence[Any] = (), drop_unknown: bool = True
) -> tuple[dict[str, Any], list[str]]:
    """The arguments as the tool takes them, and what was repaired. Raises LessyError."""
    fitter = _Fitter(drop_unknown)
    required = spec.parameters.get("required") or []
    names = list(dict.fromkeys([*required, *(spec.parameters.get("properties") or {})]))
    if len(unnamed) == 1 and isinstance(unnamed[0], dict) and not arguments:
        arguments, unnamed = unnamed[0], ()
    arguments = _as_object(spec, arguments, fitter.repairs)
    if _is_blank(arguments):
        arguments = {}
    elif not isinstance(arguments, dict):
        arguments, unnamed = {}, arguments if isinstance(arguments, list) else [arguments]
    if unnamed:
        if len(unnamed) > len(names) or any(name in arguments for name in names[: len(unnamed)]):
            raise LessyError("The arguments need names.")
        arguments = dict(zip(names, unnamed, strict=False)) | arguments
        fitter.repairs.append("named the arguments by their order")
    values = fitter.members(arguments, _sound(spec.parameters), 0, closed=True)
    return values, list(dict.fromkeys(fitter.repairs))


def check_arguments(spec: ToolSpec, arguments: Any, drop_unknown: bool = True) -> dict[str, Any]:
    """The arguments as the tool takes them, without defaults filled in. Raises LessyError."""
    return repair_arguments(spec, arguments, drop_unknown=drop_unknown)[0]
