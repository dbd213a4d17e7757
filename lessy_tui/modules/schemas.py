"""What can be told from a module's `output` schema before it runs."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from lessy_tui.core.define import plain_schema
from lessy_tui.errors import LessyError
from lessy_tui.modules.placeholders import Reference
from lessy_tui.suggest import did_you_mean, same_name
from lessy_tui.text import one_line

Schema = dict[str, Any]
_SHAPES = {"type", "properties", "items", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"}


def check_schema(schema: Schema) -> None:
    _check(json.dumps(schema))


@lru_cache(maxsize=1024)  # Every save of any module links all of them again.
def _check(written: str) -> None:
    from jsonschema import Draft202012Validator, SchemaError

    schema = json.loads(written)
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        place = ".".join(map(str, ["output", *error.path]))
        raise LessyError(f"`{place}` is not valid JSON Schema: {one_line(error.message)}.") from None
    if not _SHAPES & schema.keys():  # JSON Schema ignores unknown keywords, so this would allow any answer.
        raise LessyError("`output` needs a `type`. Fields go under `properties`, with `type: object`.")
    for inner in _parts(schema):
        for value in inner.get("enum", []):
            if "type" in inner and not Draft202012Validator({"type": inner["type"]}).is_valid(value):
                raise LessyError(
                    f"In `output`, the `enum` value {json.dumps(value)} does not fit its type. "
                    "Put numbers and words such as yes and no in quotes, if they are text."
                )
        for name in inner.get("required", []):
            if (fields := inner.get("properties")) and name not in fields:
                raise LessyError(
                    f"`output` requires `{name}`, which is not in `properties`.{did_you_mean(name, fields)}"
                )


def _parts(schema: Any) -> Iterator[Schema]:
    if isinstance(schema, dict):
        yield schema
        for inner in [schema.get("items"), *schema.get("properties", {}).values()]:
            yield from _parts(inner)


def field_schema(schema: Schema, reference: Reference) -> Schema:
    """The schema of the value at `reference`, whose first name stands for `schema`. Empty if it may be anything."""
    schema, in_list = plain_schema(schema), False
    for depth, name in enumerate(reference[1:], 1):
        if schema.get("type") == "array":
            schema = element_schema(schema)
            if name.isdecimal():
                continue
            in_list = True
        fields = schema.get("properties", {})
        if found := same_name(name, fields):
            schema = fields[found] if isinstance(fields[found], dict) else {}
        elif fields or schema.get("type") in ("string", "number", "integer", "boolean"):
            hint = did_you_mean(name, fields) or (f" It has {', '.join(fields)}." if fields else "")
            raise LessyError(f"`{'.'.join(reference[:depth])}` has no field `{name}`.{hint}")
        else:
            return {}
    return {"type": "array", "items": schema} if in_list and schema.get("type") != "array" else schema


def element_schema(schema: Schema) -> Schema:
    """Of a list's elements, or else the schema itself."""
    if schema.get("type") != "array":
        return schema
    return schema["items"] if isinstance(schema.get("items"), dict) else {}
