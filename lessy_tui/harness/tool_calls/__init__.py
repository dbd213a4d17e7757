"""Reads tool calls in the shapes that local models write them in."""

from lessy_tui.harness.tool_calls.arguments import check_arguments
from lessy_tui.harness.tool_calls.gate import ReplyGate
from lessy_tui.harness.tool_calls.reading import ReadCall, Reading, read_reply

__all__ = ["ReadCall", "Reading", "ReplyGate", "check_arguments", "read_reply"]
