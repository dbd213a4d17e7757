"""Counts a baseline's model calls, and ends the task at its limits."""

from typing import Any

from benchmarks.thesis.machine import server_seconds
from benchmarks.thesis.records import Record
from benchmarks.thesis.tasks import Task
from lessy_tui.evals.checks import MadeCall

MAX_MODEL_CALLS = 6


class Finished(BaseException):
    """Not an Exception, which both libraries would catch and retry."""


class Meter:
    def __init__(self, task: Task, time_limit: float | None) -> None:
        self.record = Record()
        self._most_calls = 1 if task.functions else MAX_MODEL_CALLS
        self._time_limit = time_limit
        self._first_reply_at: float | None = None

    def before_call(self) -> None:
        if self.record.model_calls >= self._most_calls:
            raise Finished
        # The clock starts after the first reply, so that reading a long system prompt is not held against anyone.
        if self._time_limit and self._first_reply_at and server_seconds() - self._first_reply_at > self._time_limit:
            self.record.cut_at = self._time_limit
            raise Finished

    def after_call(self, sent: list[Any], text: str, calls: list[MadeCall], tokens_in: int, tokens_out: int) -> None:
        """The latest prose counts as the answer, even if a limit ends the task before the library accepts one."""
        record = self.record
        self._first_reply_at = self._first_reply_at or server_seconds()
        record.model_calls += 1
        record.prompt_tokens += tokens_in
        record.completion_tokens += tokens_out
        record.calls += calls
        record.transcript.append({"sent": sent, "reply": text, "calls": calls})
        if text.strip() and not calls:
            record.answer = text
