"""A server's schema for a tool, in any draft and however odd, as one that every model server can take.

One schema that a model server cannot compile fails the whole request, so only well-known keywords are kept.
The MCP server checks the rest itself.
"""

from typing import Any
from urllib.parse import unquote

from lessy_tui.text import one_line

Schema = dict[str, Any]

_DEEPEST = 10
_MOST_NODES = 2000  # References can multiply a small schema without end.
_TYPES = ("string", "integer", "number", "boolean", "array", "object")
_NUMBERS = ("minimum", "maximum", "minItems", "maxItems")
_IN_WORDS = {"pattern": "matching {}", "format": "as {}", "minLength": "at least {} characters"}


def parameters_of(schema: Schema) -> Schema:
    """An object with its parameters at the top, where chat templates look for them."""
    root = _Simplifier(schema).simple(schema, ())
    if choices := root.pop("anyOf", None):
        root = _both(root, _either(choices))
    parameters = {"type": "object", "properties": root.get("properties", {})}
    if root.get("required"):
        parameters["required"] = root["required"]
        parameters["properties"] |= {name: {} for name in root["required"] if name not in parameters["properties"]}
    if others := root.get("additionalProperties", "properties" not in root):
        parameters["additionalProperties"] = others
    return parameters


def choice_note(schema: Schema) -> str:
    """What `parameters_of` cannot say about a choice between sets of parameters."""
    choices = _Simplifier(schema).simple(schema, ()).get("anyOf", [])
    sets = list(dict.fromkeys(" and ".join(choice.get("required", [])) for choice in choices))
    return f" Give {', or '.join(sets)}." if len(sets) > 1 and all(sets) else ""


class _Simplifier:
    def __init__(self, root: Schema) -> None:
        self._root = root
        self._nodes = 0

    def simple(self, node: Any, inside: tuple[str, ...]) -> Schema:
        """`inside` has an entry for each level above, which is the reference if one led there."""
        self._nodes += 1
        if not isinstance(node, dict) or len(inside) > 2 * _DEEPEST or self._nodes > _MOST_NODES:
            return {}
        below = (*inside, "")
        result = _own_keywords(node) | self._members(node, below)
        if isinstance(reference := node.get("$ref"), str):
            target = {"type": "object"} if reference in inside else self._target(reference)
            result = _both(result, self.simple(target, (*inside, reference)))
        for part in _listed(node.get("allOf")):
            result = _both(result, self.simple(part, below))
        choices = [self.simple(choice, below) for choice in _listed(node.get("anyOf") or node.get("oneOf"))]
        if {"nullable": True} in choices:
            result["nullable"] = True
            choices = [choice for choice in choices if choice != {"nullable": True}]
        if len(choices) == 1:
            return _both(result, choices[0])
        return result | {"anyOf": choices} if choices and all(choices) else result

    def _members(self, node: Schema, below: tuple[str, ...]) -> Schema:
        result: Schema = {}
        if isinstance(properties := node.get("properties"), dict):
            result["properties"] = {name: self.simple(inner, below) for name, inner in properties.items()}
        if "items" in node or node.get("type") == "array":
            result["items"] = {} if "prefixItems" in node else self.simple(node.get("items"), below)
        others = True if node.get("patternProperties") else node.get("additionalProperties")
        if isinstance(others, bool | dict):
            result["additionalProperties"] = self.simple(others, below) or others is not False
        return result

    def _target(self, reference: str) -> Any:
        """A reference to another document is never fetched."""
        node: Any = self._root if reference.startswith("#") else None
        for step in reference.split("/")[1:]:
            step = unquote(step).replace("~1", "/").replace("~0", "~")
            if isinstance(node, list):
                node = {str(index): item for index, item in enumerate(node)}
            node = node.get(step) if isinstance(node, dict) else None
        return node


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _own_keywords(node: Schema) -> Schema:
    result: Schema = {key: node[key] for key in _NUMBERS if type(node.get(key)) in (int, float)}
    declared = _listed(node.get("type")) or [node.get("type")]
    if kinds := [kind for kind in _TYPES if kind in declared]:
        result["type"] = kinds[0] if len(kinds) == 1 else kinds
    options = [node["const"]] if "const" in node else _listed(node.get("enum"))
    if "null" in declared or None in options or node.get("nullable") is True:
        result["nullable"] = True
    if options := [option for option in options if option is not None]:
        result["enum"] = options
    if required := [name for name in _listed(node.get("required")) if isinstance(name, str)]:
        result["required"] = required
    notes = ", ".join(words.format(node[key]) for key, words in _IN_WORDS.items() if node.get(key))
    description = node["description"] if isinstance(node.get("description"), str) else ""
    if text := one_line(f"{description} ({notes})" if notes else description, 1000):
        result["description"] = text
    return result


def _both(own: Schema, other: Schema) -> Schema:
    result = other | own
    if "properties" in own and "properties" in other:
        names = own["properties"] | other["properties"]
        result["properties"] = {
            name: _both(own["properties"].get(name, {}), other["properties"].get(name, {})) for name in names
        }
    if "required" in result:
        result["required"] = list(dict.fromkeys([*own.get("required", []), *other.get("required", [])]))
    return result


def _either(choices: list[Schema]) -> Schema:
    """One object that takes whatever any of `choices` does."""
    choices = [_both(each, _either(each["anyOf"])) if "anyOf" in each else each for each in choices]
    forms: dict[str, list[Schema]] = {}
    for choice in choices:
        for name, form in choice.get("properties", {}).items():
            if form not in forms.setdefault(name, []):
                forms[name].append(form)
    always = [
        name for name in choices[0].get("required", []) if all(name in each.get("required", []) for each in choices)
    ]
    result: Schema = {"required": always}
    if forms:
        result["properties"] = {name: _one_form(each) for name, each in forms.items()}
    if any(choice.get("additionalProperties") for choice in choices):
        result["additionalProperties"] = True
    return result


def _one_form(forms: list[Schema]) -> Schema:
    if len(forms) == 1:
        return forms[0]
    if all("enum" in form and form.get("type") == forms[0].get("type") for form in forms):
        return forms[0] | {"enum": [option for form in forms for option in form["enum"]]}
    return {"anyOf": forms}
