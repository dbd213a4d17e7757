"""Lessy, a stateful harness for local language models. `docs/python.md` is the guide to these names."""

import importlib

TYPE_CHECKING = False  # Every start runs this file, so it imports nothing until a name is used.
if TYPE_CHECKING:
    from lessy_tui.api.chat import Chat
    from lessy_tui.api.python import ask, open_chat
    from lessy_tui.api.result import Result
    from lessy_tui.core import events
    from lessy_tui.core.tool import Approval
    from lessy_tui.errors import LessyError

__all__ = ["Approval", "Chat", "LessyError", "Result", "ask", "events", "open_chat"]

_HOMES = {
    "Approval": "core.tool",
    "Chat": "api.chat",
    "LessyError": "errors",
    "Result": "api.result",
    "ask": "api.python",
    "open_chat": "api.python",
}


def __getattr__(name: str) -> object:
    if name == "events":
        return importlib.import_module("lessy_tui.core.events")
    if name not in _HOMES:
        raise AttributeError(f"module 'lessy_tui' has no attribute {name!r}")
    return getattr(importlib.import_module(f"lessy_tui.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
