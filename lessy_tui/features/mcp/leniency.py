"""Mends replies before the SDK checks them, since it refuses a whole reply for one odd part."""

from collections.abc import Awaitable, Callable
from typing import Any

from mcp import types
from pydantic import TypeAdapter, ValidationError

Reply = dict[str, Any]
_BLOCK: TypeAdapter[types.ContentBlock] = TypeAdapter(types.ContentBlock)


async def mend_replies(message: Any, call_next: Callable[[Any], Awaitable[Reply]]) -> Reply:
    reply = await call_next(message)
    if message.method == "tools/list" and isinstance(reply.get("tools"), list):
        named = [tool for tool in reply["tools"] if isinstance(tool, dict) and isinstance(tool.get("name"), str)]
        return reply | {"tools": [_tool(tool) for tool in named if tool["name"]]}
    if message.method == "tools/call" and reply.get("resultType", "complete") == "complete":
        return _result(reply)
    return reply


def _tool(tool: Reply) -> Reply:
    """Only what Lessy reads."""
    given = tool.get("inputSchema")
    schema = (given if isinstance(given, dict) else {"properties": {}}) | {"type": "object"}
    if isinstance(properties := schema.pop("properties", None), dict):
        schema["properties"] = {name: inner if isinstance(inner, dict) else {} for name, inner in properties.items()}
    if isinstance(required := schema.pop("required", None), list):
        schema["required"] = [name for name in required if isinstance(name, str)]
    schema.pop("$schema", None)
    description = tool.get("description") or tool.get("title")
    return {
        "name": tool["name"],
        "description": description if isinstance(description, str) else "",
        "inputSchema": schema,
    }


def _result(reply: Reply) -> Reply:
    """The tool has run by now, so whatever can be read of its result is passed on."""
    content = reply.get("content") or []
    mended = reply | {"content": [_block(block) for block in (content if isinstance(content, list) else [content])]}
    if not isinstance(structured := mended.pop("structuredContent", None), dict | None):
        structured = {"result": structured}
    if structured is not None:
        mended["structuredContent"] = structured
    return mended | {"isError": bool(reply.get("isError"))}


def _block(block: Any) -> Reply:
    try:
        _BLOCK.validate_python(block)
    except ValidationError:
        text = block.get("text", f"[{block.get('type')} left out]") if isinstance(block, dict) else block
        return {"type": "text", "text": str(text)}
    return {"type": "text", **block}
