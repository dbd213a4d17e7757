"""Schemas as the servers' grammar engines can take them."""

from typing import Any


def for_grammar(schema: Any) -> Any:
    """Without the lengths of strings: xgrammar, in vLLM and Ollama's MLX runner, allows no escape in such a string."""
    if isinstance(schema, list):
        return [for_grammar(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: value if key in ("enum", "const") and not isinstance(value, dict) else for_grammar(value)
        for key, value in schema.items()
        if not (key in ("minLength", "maxLength") and isinstance(value, int))
    }
