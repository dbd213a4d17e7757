"""Decides what a reply is: calls to run, an answer to show, or something to ask for again."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from lessy_tui.calls.arguments import repair_arguments
from lessy_tui.calls.envelopes import Draft, Offered, drafts_in
from lessy_tui.calls.scan import find_calls, prose_before
from lessy_tui.calls.thinking import split_thinking, without_end_token
from lessy_tui.core.ask import ReadCall
from lessy_tui.core.backend import ToolSpec
from lessy_tui.errors import LessyError
from lessy_tui.text import one_line, well_formed

_LEADING_BLANK_LINES = re.compile(r"\A(?:\s*\n| (?! ))")


@dataclass(frozen=True)
class Reading:
    kind: Literal["calls", "answer", "retry"]
    text: str = ""  # The prose, without calls or thinking.
    thinking: str = ""
    calls: list[ReadCall] = field(default_factory=list)  # For a retry, the rejected ones only.
    reason: str = ""


def _native(call: Any, offered: Offered) -> list[Draft]:
    try:
        raw = json.dumps(call, ensure_ascii=False, default=str)
    except (RecursionError, ValueError):
        return [Draft("", problem="it is not JSON")]
    function = call.get("function", call) if isinstance(call, dict) else None
    if not isinstance(function, dict) or not isinstance(name := function.get("name"), str):
        return [Draft("", problem="it names no tool", raw=raw)]
    arguments = function.get("arguments", function.get("parameters"))
    # Some models name the envelope, as `tool_call`, and put the real call in its arguments.
    inner = [] if offered.find(name) else drafts_in(arguments, offered, marked=False)
    if "(" in name and not arguments:  # The server took a whole Python call for the name.
        inner = [draft for found in find_calls(name, offered) for draft in found.drafts]
    drafts = inner if inner and all(offered.find(draft.name) for draft in inner) else [Draft(name, arguments)]
    for draft in drafts:
        draft.raw = raw
    return drafts


def _check(draft: Draft, offered: Offered, repairs: list[str]) -> ReadCall:
    spec, raw = offered.find(draft.name), well_formed(draft.raw)
    name = spec.name if spec else one_line(draft.name, 80)
    try:
        if draft.problem:
            raise LessyError(f"The call cannot be read: {draft.problem}.")
        if spec is None:
            raise LessyError(f"`{name}` is not among this module's tools.")
        arguments, fixes = repair_arguments(spec, draft.arguments, draft.unnamed)
    except LessyError as error:
        return ReadCall(name, {}, raw, "rejected", well_formed(str(error)))
    repairs = repairs + ["respelt the name"] * (draft.name != name) + fixes
    return ReadCall(name, arguments, raw, "repaired" if repairs else "ok", well_formed("; ".join(repairs[:8])))


def read_reply(
    content: str, native_calls: Sequence[Any], specs: Sequence[ToolSpec], *, recover: bool = True
) -> Reading:
    """Never raises, and takes time in proportion to the reply. Without `recover`, only native calls count."""
    offered = Offered(specs)
    text, thinking = split_thinking(content)
    found = find_calls(text, offered) if recover else []
    prose = prose_before(text, found[0]) if found else _LEADING_BLANK_LINES.sub("", without_end_token(text))
    if native_calls:
        calls = [_check(draft, offered, []) for call in native_calls for draft in _native(call, offered)]
    else:
        place = "text"
        if recover and not found and not prose:
            # Thinking that ends in a call, with nothing after it, is a call whose `</think>` came late.
            found = [last for last in find_calls(thinking, offered)[-1:] if not thinking[last.end :].strip()]
            place, thinking = "thinking", prose_before(thinking, found[0]) if found else thinking
        calls = [_check(draft, offered, [f"read from the {place}"]) for group in found for draft in group.drafts]
    if rejected := [call for call in calls if call.verdict == "rejected"]:
        return Reading("retry", prose, thinking, rejected, rejected[0].reason)
    if calls:
        return Reading("calls", prose, thinking, calls)
    return Reading("answer", prose, thinking) if prose else Reading("retry", "", thinking, reason="The reply is empty.")
