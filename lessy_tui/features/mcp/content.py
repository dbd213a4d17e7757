"""What a server returns, as text."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mcp import types


def block_text(block: Any) -> str:
    """Of a block of content, or of a part of a resource."""
    inner = getattr(block, "resource", block)
    if (text := getattr(inner, "text", None)) is not None:
        return str(text)
    if getattr(inner, "type", "") == "resource_link":
        return f"{inner.name} <{inner.uri}>"
    what = [getattr(inner, "mime_type", None) or "binary data", getattr(inner, "uri", "")]
    return f"[{' '.join(filter(None, what))} left out]"


def result_text(result: types.CallToolResult) -> str:
    parts = [block_text(block) for block in result.content]
    data = result.structured_content
    if data is not None and not _is_repeated(data, parts):
        parts.append(json.dumps(data, ensure_ascii=False))
    return "\n".join(parts) or "Done."


def _is_repeated(data: Any, parts: list[str]) -> bool:
    """Most servers send their structured result as text too. The SDKs wrap one that is no object in `result`."""
    values = [_parsed(part) for part in parts]
    if data in values:
        return True
    if not (isinstance(data, dict) and len(data) == 1 and parts):
        return False
    (inner,) = data.values()
    return inner in (*parts, *values, parts, values)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return text


def prompt_text(messages: Iterable[types.PromptMessage]) -> str:
    """Roles are named only where the prompt has more than the user's."""
    turns = [(message.role, block_text(message.content)) for message in messages]
    is_dialogue = any(role != "user" for role, _ in turns)
    return "\n\n".join(f"{role}: {text}" if is_dialogue else text for role, text in turns)
