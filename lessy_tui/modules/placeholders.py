"""`{input}`, `{Step.field}` and the like: finding them in a module's text, and filling them in."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from lessy_tui.suggest import same_name

Reference = tuple[str, ...]
"""A placeholder or a step, then the fields inside it."""

Lookup = Callable[[Reference], Any]

NAME = r"[^\W\d][\w -]*(?:\.[\w -]+)*"
_PLACEHOLDER = re.compile(rf"\{{\{{(?P<escaped>{NAME})\}}\}}|\{{ *(?P<name>{NAME})\}}")


def reference(written: str) -> Reference:
    """`Step.field`, with or without its braces."""
    return tuple(part.strip() for part in written.strip().removeprefix("{").removesuffix("}").split("."))


def references_in(template: Any) -> Iterator[Reference]:
    """In a text, or in all the texts of a list or mapping."""
    if isinstance(template, str):
        yield from (reference(found["name"]) for found in _PLACEHOLDER.finditer(template) if found["name"])
    elif isinstance(template, list | dict):
        for each in template.values() if isinstance(template, dict) else template:
            yield from references_in(each)


def uses(template: Any, name: str) -> bool:
    return any(each[0] == name for each in references_in(template))


def fill(template: str, lookup: Lookup) -> str:
    """In one pass, so that braces in what is filled in stay as they are. So does a name that `lookup` lacks."""

    def value(found: re.Match[str]) -> str:
        if found["escaped"]:
            return f"{{{found['escaped']}}}"
        try:
            return as_text(lookup(reference(found["name"])))
        except KeyError:
            return found[0]

    return _PLACEHOLDER.sub(value, template)


def fill_values(template: Any, lookup: Lookup) -> Any:
    """A text that is one placeholder and nothing else becomes its value, of whatever type."""
    if isinstance(template, dict):
        return {key: fill_values(value, lookup) for key, value in template.items()}
    if isinstance(template, list):
        return [fill_values(value, lookup) for value in template]
    if not isinstance(template, str):
        return template
    alone = _PLACEHOLDER.fullmatch(template)
    return lookup(reference(alone["name"])) if alone and alone["name"] else fill(template, lookup)


def field_of(value: Any, fields: Reference) -> Any:
    """None where there is no such field. A field of a list is that field of each of its elements."""
    if not fields:
        return value
    name, rest = fields[0], fields[1:]
    if isinstance(value, dict):
        return field_of(value.get(same_name(name, value)), rest)
    if not isinstance(value, list):
        return None
    if name.isdecimal():
        return field_of(value[int(name)], rest) if int(name) < len(value) else None
    found = [field_of(element, fields) for element in value]
    return [each for inner in found if inner is not None for each in (inner if isinstance(inner, list) else [inner])]


def as_text(value: Any) -> str:
    """A list is written one element a line, as Markdown, and an object as JSON."""
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "\n".join("- " + as_text(element).replace("\n", "\n  ") for element in value)
    return json.dumps(value, ensure_ascii=False)
