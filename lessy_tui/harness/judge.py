"""Decides what a reply amounts to: calls, an answer, or nothing of use."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from lessy_tui.harness.constraint import chosen_answer, is_exactly
from lessy_tui.harness.generation import Reply
from lessy_tui.harness.job import Ask, Job
from lessy_tui.harness.tool_calls import ReadCall, read_reply

SWALLOWED_TOKENS = 15  # The smallest call is about this long.
_PREAMBLE = re.compile(
    r"\b(?:let me(?! know)|let['’]s|I['’]ll|I will|I['’]m going to|I need to|one (?:moment|second)|hold on|checking"
    r"|searching|looking|fetching|drawing|dealing)\b|(?:[:…]|\.\.\.)\s*$",
    re.IGNORECASE,
)


@dataclass
class Ruling:
    kind: Literal["calls", "answer", "ready", "unusable"]  # `ready`: it chose to answer, and has yet to.
    text: str = ""
    thinking: str = ""
    calls: list[ReadCall] = field(default_factory=list)
    reason: str = ""
    cut_off: bool = False


def judge(job: Job, ask: Ask, reply: Reply) -> Ruling:
    if reply.problem:
        return Ruling("unusable", reason=reply.problem)
    cut_off = bool(reply.end and reply.end.reason == "length")
    if ask.schema and (text := chosen_answer(reply.content)) is not None:
        ruling = Ruling("answer" if text.strip() else "ready", text, reply.thinking)
    else:
        recover = job.module.recover_calls or ask.style != "native"
        reading = read_reply(reply.content, reply.calls, list(job.specs), recover=recover)
        kind = "unusable" if reading.kind == "retry" else reading.kind
        ruling = Ruling(kind, reading.text, reply.thinking + reading.thinking, reading.calls, reading.reason, cut_off)
    if ruling.kind in ("answer", "calls") and (reason := _objection(job, ask, reply, ruling)):
        return Ruling("unusable", calls=ruling.calls, reason=reason)
    if (
        ask.schema
        and len(ruling.calls) == 1
        and is_exactly(reply.content, ruling.calls[0].name, ruling.calls[0].arguments)
    ):
        ruling.calls = [replace(ruling.calls[0], verdict="ok", reason="")]  # Text is what was asked for.
    if ruling.kind == "answer":
        ruling.text = _without_label(job, ruling.text)
    return ruling


def _objection(job: Job, ask: Ask, reply: Reply, ruling: Ruling) -> str:
    if ruling.kind == "calls":
        return "It called a tool when it was asked to answer." if ask.purpose == "final" else ""
    if ask.must_call:
        return f"It answered before calling {ask.must_call}, which the module requires."
    if ask.schema and ruling.text == reply.content.strip() and re.match(r'\{\s*("name"|$)', ruling.text):
        return "The constrained reply was cut off."
    if ask.style == "native" and ask.tools and reply.end and not ruling.cut_off:
        shown = max(reply.chunks, job.model.counter.count(reply.content + reply.thinking))
        hidden = reply.end.completion_tokens - shown
        # Some proxies make their counts up, which shows in their count of the prompt.
        counts_truly = 0.6 < reply.end.prompt_tokens / max(1, reply.request.usage.total) < 1.6
        least = (
            SWALLOWED_TOKENS if _PREAMBLE.search(ruling.text[-200:]) else 2 * SWALLOWED_TOKENS if counts_truly else 0
        )
        if least and hidden >= max(least, shown // 2):
            return f"The server counted {hidden} tokens more than it sent, so it swallowed a tool call."
    return ""


def _without_label(job: Job, text: str) -> str:
    """Other modules' answers are labelled in the prompt, and some models copy the label."""
    label = re.match(r"\[([^\]\n]{1,60})\] ", text)
    return text[label.end() :] if label and job.session.history.has_spoken(label[1]) else text
