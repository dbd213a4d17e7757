"""Schemas as the servers' grammar engines can take them."""

from typing import Any


def for_grammar(schema: Any, *, may_be_xgrammar: bool) -> Any:
    """xgrammar, in vLLM and Ollama's MLX runner, allows no escape in a string that has a length.

    Elsewhere `maxLength` stays, since it stops a model that runs on. `minLength` only makes one pad.
    """
    return _without(schema, ("minLength", "maxLength") if may_be_xgrammar else ("minLength",))


def _without(schema: Any, keywords: tuple[str, ...]) -> Any:
    if isinstance(schema, list):
        return [_without(item, keywords) for item in schema]
    if not isinstance(schema, dict):
        return schema
    # A property that is named like a keyword has a schema for its value, not a number.
    kept = {key: value for key, value in schema.items() if not (key in keywords and isinstance(value, int))}
    return {key: _without(value, keywords) for key, value in kept.items()}
