"""Decides what a reply amounts to: calls, an answer, or nothing of use. And how to ask again."""

import re
from dataclasses import replace
from typing import Any

from lessy_tui.calls.gate import ReplyGate
from lessy_tui.calls.reading import read_reply
from lessy_tui.calls.schemas import (
    ANSWER,
    ANSWER_WITH_TEXT,
    RUN_OR_SHOW,
    RUN_OR_SHOW_SCHEMA,
    chosen_answer,
    is_exactly,
    mismatch,
    parsed,
)
from lessy_tui.calls.thinking import split_thinking
from lessy_tui.core.ask import Ask, Decision, ReadCall, Reply
from lessy_tui.core.run import Run

SWALLOWED_TOKENS = 15  # The smallest call is about this long.
_AGAINST_REPEATS = {"temperature": 0.7, "repeat_penalty": 1.15, "frequency_penalty": 0.3}
_OPEN_ENDED = re.compile(r"(?:[:：…]|\.\.\.)\s*$")


class ReplyReader:
    def __init__(self, run: Run) -> None:
        self._run = run

    def gate(self) -> ReplyGate:
        return ReplyGate(list(self._run.specs), recover=self._run.module.recover_calls)

    def choose(self, ask: Ask) -> Ask:
        offered = (self._run.tools[ask.must_call].spec,) if ask.must_call else (*self._run.specs, ANSWER)
        return replace(ask, purpose="choose", choices=offered, closing="", stop_at_prose=False)

    def retry(self, ask: Ask, reply: Reply, decision: Decision) -> Ask:
        if reply.broken_off == "thinking":
            return replace(ask, think=False)
        again = replace(ask, attempt=ask.attempt + 1, stop_at_prose=False)
        if reply.broken_off == "repeating":
            return replace(again, options=ask.options | _AGAINST_REPEATS)
        if ask.attempt:
            # Ollama cannot forbid a call, and applies no schema to a model that may think but does not. The first
            # retry keeps the prompt's start all the same, and a later one gives that up.
            again = replace(again, think=False, without_tools=ask.purpose == "final")
            if ask.purpose == "final":
                return replace(again, choices=())
        if ask.schema or ask.is_aside:
            return again
        if ask.purpose == "final":
            return replace(again, choices=(ANSWER_WITH_TEXT,))
        meant = {ask.must_call} if ask.must_call else {call.name for call in decision.calls}
        offered = [spec for spec in self._run.specs if spec.name in meant] or [*self._run.specs, ANSWER_WITH_TEXT]
        return replace(again, purpose="retry", choices=tuple(offered))

    def question_about(self, unclear: list[ReadCall]) -> tuple[str, dict[str, Any]]:
        return RUN_OR_SHOW.format(tools=", ".join(dict.fromkeys(call.name for call in unclear))), RUN_OR_SHOW_SCHEMA

    def decide(self, ask: Ask, reply: Reply) -> Decision:
        if reply.problem:
            return Decision("unusable", reason=reply.problem)
        if reply.broken_off:
            return self._broken_off(ask, reply)
        decision = self._as_json(ask.schema, reply) if ask.schema else self._read(ask, reply)
        if decision.kind in ("answer", "calls") and (reason := self._objection(ask, reply, decision)):
            return Decision("unusable", calls=decision.calls, reason=reason)
        return decision

    def _broken_off(self, ask: Ask, reply: Reply) -> Decision:
        prose = "".join(reply.prose)
        if reply.broken_off == "thinking":
            return Decision("unusable", reason="It thought in a circle, or past the module's think_tokens.")
        if reply.broken_off == "prose":
            return Decision("unusable", reason=_skipped(ask)) if ask.must_call else Decision("ready")
        if "frequency_penalty" in ask.options and prose.strip():  # Twice running, so the repeats may be meant.
            return Decision("answer", prose, reply.thinking, cut_off=True)
        return Decision("unusable", reason="It kept repeating itself.")

    def _as_json(self, schema: dict[str, Any], reply: Reply) -> Decision:
        text, thinking = split_thinking(reply.content)
        data = parsed(text)
        if problem := "it is not JSON" if data is None else mismatch(data, schema):
            return Decision("unusable", text, reason=f"The reply does not fit its schema: {problem}.")
        written = text.strip().removeprefix("```json").strip("`").strip()
        return Decision("answer", written, reply.thinking + thinking, data=data)

    def _read(self, ask: Ask, reply: Reply) -> Decision:
        run = self._run
        if ask.choices and (text := chosen_answer(reply.content)) is not None:
            return Decision("answer" if text.strip() else "ready", text, reply.thinking)
        recover = run.module.recover_calls or bool(ask.choices)
        request = "" if ask.choices else run.request  # Under a schema, JSON is what Lessy asked for.
        reading = read_reply(
            reply.content,
            reply.calls,
            run.specs,
            recover=recover,
            request=request,
            native_thinking=reply.thinking,
        )
        kind = "unusable" if reading.kind == "retry" else reading.kind
        decision = Decision(kind, reading.text, reply.thinking + reading.thinking, reading.calls, reading.reason)
        decision.cut_off = bool(reply.end and reply.end.reason == "length")
        if kind == "answer":
            decision.unclear = reading.unclear if ask.purpose == "reply" else []
            decision.text = self._without_label(decision.text)
        elif ask.choices and len(decision.calls) == 1:
            (call,) = decision.calls
            if is_exactly(reply.content, call.name, call.arguments):  # Text is what was asked for.
                decision.calls = [replace(call, verdict="ok", reason="")]
        return decision

    def _objection(self, ask: Ask, reply: Reply, decision: Decision) -> str:
        if decision.kind == "calls":
            must_answer = ask.purpose == "final" or ask.is_aside
            return "It called a tool when it was asked to answer." if must_answer else ""
        if ask.must_call:
            return _skipped(ask)
        if ask.choices and decision.text == reply.content.strip() and re.match(r'\{\s*("name"|$)', decision.text):
            return "The constrained reply was cut off."
        if ask.purpose == "reply" and not (ask.schema or decision.cut_off) and (hidden := self._swallowed(reply)):
            return f"The server counted {hidden} tokens more than it sent, so it swallowed a tool call."
        return ""

    def _swallowed(self, reply: Reply) -> int:
        run, end = self._run, reply.end
        if not (end and run.tools and run.model.info.tools):
            return 0
        sent = max(reply.chunks, run.model.counter.count(reply.content + reply.thinking))
        hidden = end.completion_tokens - sent - (0 if reply.thinking else end.reasoning_tokens)
        # Some proxies make their counts up, which shows in their count of the prompt.
        counts_truly = 0.6 < end.prompt_tokens / max(1, reply.request.usage.total) < 1.6
        if _OPEN_ENDED.search(reply.content[-20:]):
            least = SWALLOWED_TOKENS
        elif counts_truly:
            least = 2 * SWALLOWED_TOKENS
        else:
            return 0
        return hidden if hidden >= max(least, sent // 2) else 0

    def _without_label(self, text: str) -> str:
        """Other modules' answers are labelled in the prompt, and some models copy the label."""
        label = re.match(r"\[([^\]\n]{1,60})\] ", text)
        return text[label.end() :] if label and self._run.history.has_spoken(label[1]) else text


def _skipped(ask: Ask) -> str:
    return f"It answered before calling {ask.must_call}, which the module requires."
