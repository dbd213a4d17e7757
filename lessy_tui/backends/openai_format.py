"""Requests in OpenAI's dialect."""

import json
from typing import Any

import msgspec

from lessy_tui.backends.grammars import for_grammar
from lessy_tui.backends.server import THINKING_ALLOWANCE
from lessy_tui.core.backend import Message, Request

_OLLAMA_ONLY = {"num_ctx", "num_predict", "num_keep", "num_batch", "num_gpu", "main_gpu", "use_mmap", "num_thread"}
_IMAGE_TYPES = {"/9j/": "jpeg", "R0lG": "gif", "UklG": "webp"}  # By the first bytes, in base64.
_THINKING_BUDGETS = {"llama.cpp": "thinking_budget_tokens", "vllm": "thinking_token_budget"}


def request_json(request: Request, flavour: str) -> dict[str, Any]:
    body = {name: value for name, value in request.options.items() if name not in _OLLAMA_ONLY}
    if flavour == "vllm" and "repeat_penalty" in body:
        body["repetition_penalty"] = body.pop("repeat_penalty")
    body |= {"model": request.model, "stream": True, "stream_options": {"include_usage": True}}
    if limit := _limit(request, flavour):
        body["max_tokens"] = limit
    if isinstance(request.think, str):
        body["reasoning_effort"] = "high" if request.think == "max" else request.think
    if request.think is not None and flavour:
        body["chat_template_kwargs"] = {"enable_thinking": bool(request.think)}
    if request.schema is not None:
        schema = for_grammar(request.schema, may_be_xgrammar=flavour != "llama.cpp")
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
    if request.tools:
        body["tools"] = [{"type": "function", "function": msgspec.structs.asdict(spec)} for spec in request.tools]
        if not request.may_call:
            body["tool_choice"] = "none"
    if request.quick and request.think is not False and flavour:
        body[_THINKING_BUDGETS[flavour]] = 0  # Enforced while sampling, so the prompt is the same.
    body["messages"] = [_message_json(message, flavour) for message in request.messages]
    return body


def _limit(request: Request, flavour: str) -> int | None:
    asked = request.max_tokens
    if asked and request.quick and flavour not in _THINKING_BUDGETS:
        asked += THINKING_ALLOWANCE
    limits = (asked, request.options.get("num_predict"))
    return min((limit for limit in limits if isinstance(limit, int) and limit > 0), default=None)


def without_thinking_budget(body: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in body.items() if key not in _THINKING_BUDGETS.values()}


def without_idle_tools(body: dict[str, Any]) -> dict[str, Any]:
    """Without the tools that were there only to keep the prompt's start."""
    if body.get("tool_choice") != "none" and "response_format" not in body:
        return body
    return {key: value for key, value in body.items() if key not in ("tools", "tool_choice")}


def _message_json(message: Message, flavour: str) -> dict[str, Any]:
    result: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.images:
        urls = [f"data:image/{_IMAGE_TYPES.get(image[:4], 'png')};base64,{image}" for image in message.images]
        images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
        result["content"] = [*images, {"type": "text", "text": message.content}]
    if message.thinking and flavour:
        result["reasoning" if flavour == "vllm" else "reasoning_content"] = message.thinking
    if message.calls:
        result["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)},
            }
            for call in message.calls
        ]
    if message.role == "tool":
        result["tool_call_id"] = message.call_id
    return result
