"""Decides what a reply is: calls to run, an answer to show, or something to ask for again."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from lessy_tui.calls.arguments import repair_arguments
from lessy_tui.calls.envelopes import Draft, Offered, drafts_in
from lessy_tui.calls.scan import Found, find_calls, prose_before
from lessy_tui.calls.stance import Stance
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
    unclear: list[ReadCall] = field(default_factory=list)  # Calls in an answer that may have been meant to run.


def _native(call: Any, offered: Offered) -> list[Draft]:
    try:
        raw = json.dumps(call, ensure_ascii=False, default=str)
    except RecursionError, ValueError:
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


def _check_all(found: list[Found], offered: Offered, place: str) -> list[ReadCall]:
    return [_check(draft, offered, [f"read from the {place}"]) for group in found for draft in group.drafts]


def _last_words(thinking: str, offered: Offered) -> list[Found]:
    """A call that ends the thinking, with no reply after it, was written before the model closed the block."""
    return [last for last in find_calls(thinking, offered)[-1:] if not thinking[last.end :].strip()]


def read_reply(
    content: str,
    native_calls: Sequence[Any],
    specs: Sequence[ToolSpec],
    *,
    recover: bool = True,
    request: str = "",
    native_thinking: str = "",
) -> Reading:
    """Never raises, and takes time in proportion to the reply. Without `recover`, only native calls count.

    `request` is the user's message, and `native_thinking` what the server sent apart from `content`.
    """
    offered = Offered(specs)
    text, thinking = split_thinking(content, request=request, already_split=bool(native_thinking.strip()))
    whole = _LEADING_BLANK_LINES.sub("", without_end_token(text))
    found = find_calls(text, offered, request) if recover else []
    made = [each for each in found if each.stance == Stance.MADE]
    prose = prose_before(text, made[0]) if made else whole
    if native_calls:
        calls = [_check(draft, offered, []) for call in native_calls for draft in _native(call, offered)]
    elif made:
        calls = _check_all(made, offered, "text")
    elif prose:
        unclear = _check_all(found, offered, "text")
        runnable = all(call.verdict != "rejected" for call in unclear)
        return Reading("answer", prose, thinking, unclear=unclear if runnable else [])
    else:
        last = _last_words(thinking or native_thinking, offered) if recover else []
        thinking = prose_before(thinking, last[0]) if last else thinking
        calls = _check_all(last, offered, "thinking")
    if rejected := [call for call in calls if call.verdict == "rejected"]:
        return Reading("retry", prose, thinking, rejected, rejected[0].reason)
    if calls:
        return Reading("calls", prose, thinking, calls)
    return Reading("retry", "", thinking, reason="The reply is empty.")
