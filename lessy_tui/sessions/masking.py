"""Events as the user may see them while the model keeps a secret."""

from typing import Any

from msgspec.structs import replace

from lessy_tui.core.events import Answer, ApprovalAsked, Compaction, Event, ModelCall, State, ToolCall, ToolResult, User

HIDDEN = "(hidden)"

_SECRET_FIELDS: dict[type[Event], tuple[str, ...]] = {
    ModelCall: ("content", "thinking", "raw_calls", "reason"),
    ToolCall: ("arguments", "raw", "reason"),
    ToolResult: ("text", "shown", "sources"),
    Answer: ("thinking",),
    Compaction: ("summary", "notes"),
    ApprovalAsked: ("detail",),
}


def masked[E: Event](event: E, reveal: bool = False) -> E:
    if reveal:
        return event
    changes: dict[str, Any] = {}
    if getattr(event, "secret", False):
        changes = {name: _blank(getattr(event, name)) for name in _SECRET_FIELDS.get(type(event), ())}
    if isinstance(event, User) and event.depth:  # It may hold a secret. Where it holds none, its tool call shows it.
        changes = {"text": HIDDEN, "input": ""}
    if isinstance(event, ToolResult | State):
        changes["state"] = {}  # It may hold what is yet to be drawn.
    if isinstance(event, Answer) and event.secret and event.depth:  # It was written for the module, not for the user.
        changes |= {"text": HIDDEN, "public": None, "unverified_quotes": [], "unverified_terms": []}
    elif isinstance(event, Answer):
        changes["text"] = event.shown
        if event.shown != event.text:  # These were found in the text before it was filtered.
            changes["unverified_quotes"] = [quote for quote in event.unverified_quotes if quote in event.shown]
            changes["unverified_terms"] = [term for term in event.unverified_terms if term in event.shown]
    return replace(event, **changes) if changes else event


def _blank(value: Any) -> Any:
    if not value:
        return value
    return HIDDEN if isinstance(value, str) else type(value)()
