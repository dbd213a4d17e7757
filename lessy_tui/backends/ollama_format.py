"""Messages and tools as Ollama takes them, clear of what its renderers drop."""

from typing import Any

from lessy_tui.core.backend import Message, ToolSpec

# Gemma 4's renderer leaves out parameters of these names, so it is shown others.
GEMMA_ALIASES = {name: f"{name}_value" for name in ("type", "description", "properties", "required", "nullable")}
_REAL_NAMES = {alias: name for name, alias in GEMMA_ALIASES.items()}
_LIMITS = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "over {}",
    "exclusiveMaximum": "under {}",
    "maxLength": "at most {} characters",
    "minItems": "at least {} items",
    "maxItems": "at most {} items",
    "pattern": "matching {}",
    "format": "as {}",
}


def message_json(message: Message, gemma: bool) -> dict[str, Any]:
    # Gemma 4 would put text that came with a call after the results, and close its turn there.
    result: dict[str, Any] = {"role": message.role, "content": "" if gemma and message.calls else message.content}
    if message.thinking:
        result["thinking"] = message.thinking
    if message.images:
        result["images"] = message.images
    if message.calls:
        aliases = GEMMA_ALIASES if gemma else {}
        result["tool_calls"] = [
            {"id": call.id, "function": {"name": call.name, "arguments": _renamed(call.arguments, aliases)}}
            for call in message.calls
        ]
    if message.role == "tool":
        result |= {"tool_name": message.tool_name, "tool_call_id": message.call_id}
    return result


def tool_json(spec: ToolSpec, gemma: bool) -> dict[str, Any]:
    aliases = GEMMA_ALIASES if gemma else {}
    properties = {name: _property(schema, gemma) for name, schema in spec.parameters.get("properties", {}).items()}
    parameters: dict[str, Any] = {"type": "object", "properties": _renamed(properties, aliases)}
    if required := spec.parameters.get("required"):
        parameters["required"] = [aliases.get(name, name) for name in required]
    return {
        "type": "function",
        "function": {"name": spec.name, "description": spec.description, "parameters": parameters},
    }


def restore_names(call: Any, body: dict[str, Any]) -> Any:
    """Undo the aliases in a call that Gemma 4 made."""
    match call:
        case {"function": {"name": name, "arguments": dict(arguments)} as function}:
            offered = [tool["function"] for tool in body.get("tools", []) if tool["function"]["name"] == name]
            if offered:
                return call | {"function": function | {"arguments": _renamed(arguments, _REAL_NAMES)}}
    return call


def _renamed(values: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    return {names.get(name, name): value for name, value in values.items()}


def _property(schema: Any, gemma: bool) -> dict[str, Any]:
    """Only the keys that Ollama keeps. What it would drop is said in the description."""
    if not isinstance(schema, dict):
        return {}
    result = {key: schema[key] for key in ("type", "description", "enum", "items", "required") if key in schema}
    if "const" in schema:
        result["enum"] = [schema["const"]]
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        result["anyOf"] = [_property(choice, gemma) for choice in choices]
    if "properties" in schema:
        result["properties"] = {name: _property(inner, gemma) for name, inner in schema["properties"].items()}
    notes = [words.format(schema[key]) for key, words in _LIMITS.items() if key in schema]
    if gemma and "enum" in result and result.get("type") != "string":
        notes.append(f"one of {', '.join(map(str, result['enum']))}")
    if gemma and (unseen := [name for name in result.get("properties", ()) if name in GEMMA_ALIASES]):
        notes.append(f"also takes {', '.join(unseen)}")
    if notes:
        result["description"] = f"{result.get('description', '')} ({', '.join(notes)})".lstrip()
    return result
