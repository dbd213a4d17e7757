"""What can be told from a module's `output` schema before it runs."""

from typing import Any

from lessy_tui.core.define import plain_schema
from lessy_tui.errors import LessyError
from lessy_tui.modules.placeholders import Reference
from lessy_tui.suggest import did_you_mean, same_name
from lessy_tui.text import one_line

Schema = dict[str, Any]
_SHAPES = {"type", "properties", "items", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"}


def check_schema(schema: Schema) -> None:
    from jsonschema import Draft202012Validator, SchemaError

    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        place = ".".join(map(str, ["output", *error.path]))
        raise LessyError(f"`{place}` is not valid JSON Schema: {one_line(error.message)}.") from None
    if not _SHAPES & schema.keys():  # JSON Schema ignores unknown keywords, so this would allow any answer.
        raise LessyError("`output` needs a `type`. Fields go under `properties`, with `type: object`.")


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
