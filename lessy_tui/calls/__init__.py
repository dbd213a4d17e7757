"""Reads tool calls in the shapes that local models write them in."""

from lessy_tui.calls.arguments import check_arguments
from lessy_tui.calls.gate import ReplyGate
from lessy_tui.calls.reading import Reading, read_reply

__all__ = ["Reading", "ReplyGate", "check_arguments", "read_reply"]
