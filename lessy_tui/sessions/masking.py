"""Events as they may be shown while cards are face down."""

from typing import Any

from msgspec.structs import replace

from lessy_tui.harness.cards import mask_cards
from lessy_tui.harness.events import (
    Answer,
    Compaction,
    Error,
    Event,
    ModelCall,
    Notice,
    Step,
    ToolCall,
    ToolResult,
    User,
)
from lessy_tui.harness.log import E

HIDDEN = "(hidden)"

# For each type: the fields that `secret` hides whole, and those in which only marked cards are ever masked.
_FIELDS: dict[type[Event], tuple[tuple[str, ...], tuple[str, ...]]] = {
    User: ((), ("text", "input")),
    Step: ((), ("input",)),
    ModelCall: (("content", "thinking", "raw_calls", "reason"), ("preamble",)),
    ToolCall: (("arguments", "raw", "reason"), ()),
    ToolResult: (("text", "shown"), ("reminder",)),
    Answer: (("thinking",), ("text", "unverified_quotes")),
    Compaction: (("summary", "notes"), ()),
    Error: ((), ("message", "draft")),
    Notice: ((), ("message",)),
}


def masked(event: E, reveal: bool = False) -> E:
    if reveal or type(event) not in _FIELDS:
        return event
    hidden, marked = _FIELDS[type(event)]
    hide = _blank if getattr(event, "secret", False) else mask_within
    changes = {name: hide(getattr(event, name)) for name in hidden}
    changes |= {name: mask_within(getattr(event, name)) for name in marked}
    if isinstance(event, ToolResult):
        changes["state"] = {}  # Even before a draw, it holds the order of the deck.
    if isinstance(event, Answer) and event.incomplete:
        changes["text"] = mask_cards(event.text, cut_off=True)
    return replace(event, **changes)


def _blank(value: Any) -> Any:
    if not value:
        return value
    return HIDDEN if isinstance(value, str) else type(value)()


def mask_within(value: Any) -> Any:
    """Mask the marked cards in every string of a JSON value."""
    if isinstance(value, str):
        return mask_cards(value)
    if isinstance(value, list):
        return [mask_within(item) for item in value]
    if isinstance(value, dict):
        return {key: mask_within(item) for key, item in value.items()}
    return value
