"""A typed function becomes a tool: its signature is the schema, and its docstring the description."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from lessy_tui.core.backend import ToolSpec
from lessy_tui.core.tool import Describe, Effect, Repeatable, Role, Tool, ToolContext, ToolError, ToolOutput

ToolFunction = Callable[..., Awaitable[ToolOutput | str]]


def plain_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """`schema` as servers can pass it on: references inlined, no titles or defaults, and `X | None` as `X`."""
    definitions = {**schema.get("definitions", {}), **schema.get("$defs", {})}

    def plain(node: Any, inside: frozenset[str]) -> Any:
        if not isinstance(node, dict):
            return node
        node = {key: value for key, value in node.items() if key not in ("title", "default", "$defs", "definitions")}
        if "$ref" in node:
            name = node.pop("$ref").rpartition("/")[2]
            target = {"type": "object"} if name in inside else definitions.get(name, {})
            return plain(target | node, inside | {name})
        if choices := node.pop("anyOf", None) or node.pop("oneOf", None):
            choices = [plain(choice, inside) for choice in choices if choice != {"type": "null"}]
            return (choices[0] if len(choices) == 1 else {"anyOf": choices}) | node
        if "const" in node:
            node["enum"] = [node.pop("const")]
        if "properties" in node:
            node["properties"] = {name: plain(value, inside) for name, value in node["properties"].items()}
        for key in node.keys() & {"items", "additionalProperties"}:
            node[key] = plain(node[key], inside)
        return node

    result: dict[str, Any] = plain(schema, frozenset())
    return result


class Signature:
    """What a function takes, as a schema for the model and as a check on what the model sent."""

    def __init__(self, function: Callable[..., Any], skip: int = 0) -> None:
        hints = get_type_hints(function, include_extras=True)
        self._adapters: dict[str, TypeAdapter[Any]] = {}
        properties, required = {}, []
        for name, parameter in list(inspect.signature(function).parameters.items())[skip:]:
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError(f"the parameter `{name}` of `{function.__name__}` must be a named one")
            if name not in hints:
                raise TypeError(f"the parameter `{name}` of `{function.__name__}` needs a type, as in `{name}: str`")
            self._adapters[name] = TypeAdapter(hints[name])
            properties[name] = plain_schema(self._adapters[name].json_schema())
            if notes := [note for note in getattr(hints[name], "__metadata__", ()) if isinstance(note, str)]:
                properties[name]["description"] = " ".join(notes)
            if parameter.default is parameter.empty:
                required.append(name)
        description = " ".join((inspect.getdoc(function) or "").split())
        self.spec = ToolSpec(
            function.__name__, description, {"type": "object", "properties": properties, "required": required}
        )

    def convert(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """JSON values as the types that the function declares."""
        values = {}
        for name, value in arguments.items():
            if name not in self._adapters:
                raise ToolError(f"{self.spec.name} has no argument `{name}`.")
            try:
                values[name] = self._adapters[name].validate_python(value)
            except ValidationError as error:
                message = f"`{name}`: {error.errors()[0]['msg']}."
                raise ToolError(message, message) from error
        return values


def tool(
    effects: Effect = Effect.NONE,
    *,
    describe: Describe | None = None,
    role: Role = "act",
    repeatable: Repeatable = False,
) -> Callable[[ToolFunction], Tool]:
    """Decorates `async def name(ctx: ToolContext, x: Annotated[str, "meaning"], ...)`."""

    def define(function: ToolFunction) -> Tool:
        signature = Signature(function, skip=1)

        async def run(ctx: ToolContext, arguments: dict[str, Any]) -> ToolOutput:
            output = await function(ctx, **signature.convert(arguments))
            return ToolOutput(output) if isinstance(output, str) else output

        return Tool(signature.spec, run, effects, describe, repeatable, role)

    return define
