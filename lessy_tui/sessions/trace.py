"""The one wording of the trace, for the app, `watch`, `run` and `sessions show`."""

import json
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from lessy_tui.core.events import (
    ApprovalAnswered,
    ApprovalAsked,
    Compaction,
    Error,
    Event,
    Gauge,
    Guidance,
    ModelCall,
    ModelRequest,
    Step,
    Swap,
    ToolCall,
    ToolResult,
    Usage,
)
from lessy_tui.sessions.masking import HIDDEN, masked
from lessy_tui.text import counted, one_line

Tone = Literal["normal", "muted", "accent", "success", "warning", "error"]

_DETAIL_LENGTH = 200
_OUTCOMES: dict[str, tuple[str, Tone]] = {
    "answer": ("answered", "normal"),
    "calls": ("called tools", "normal"),
    "internal": ("done", "muted"),
    "unusable": ("unusable reply", "warning"),
    "stopped": ("stopped", "warning"),
    "failed": ("failed", "error"),
}
_VERDICTS: dict[str, Tone] = {"ok": "accent", "repaired": "warning", "rejected": "error"}
_PURPOSES = {
    "retry": "retry",
    "choose": "choosing a step",
    "final": "final answer",
    "summary": "summarizing",
    "decide": "deciding",
}


class TraceRow(NamedTuple):
    """`title` and `detail` are single printable lines."""

    seq: int
    mark: str
    title: str
    detail: str
    tone: Tone

    def __str__(self) -> str:
        return f"{self.mark} {self.title}  {self.detail}".rstrip()


def trace_row(event: Event, reveal: bool = False) -> TraceRow | None:
    """None for an event that has no place in the trace."""

    def row(mark: str, title: str, tone: Tone, *details: object) -> TraceRow:
        detail = " · ".join(str(part) for part in details if part)
        return TraceRow(event.seq, "│ " * event.depth + mark, _line(title), _line(detail), tone)

    match event:
        case Swap():
            return row("◆", event.module, "accent", event.model)
        case Step():
            title = f"{event.pipeline} {event.index + 1}/{event.total}"
            return row("»", title, "error" if event.status == "failed" else "accent", f"{event.module} {event.status}")
        case ModelRequest():
            size = f"{event.usage.total:,} of {event.window:,} tokens"
            cuts = event.cuts and counted(len(event.cuts), "cut")
            return row("↑", event.model, "muted", _PURPOSES.get(event.purpose), size, cuts)
        case ModelCall():
            title, tone = _OUTCOMES[event.outcome]
            tokens = event.prompt_tokens and f"{_tokens_in(event)}, {event.completion_tokens:,} out"
            return row("↓", title, tone, tokens, duration(event.seconds), masked(event, reveal).reason)
        case ToolCall():
            call = masked(event, reveal)
            arguments = HIDDEN if event.secret and not reveal else _arguments(call.arguments)
            by = event.by != "model" and f"by {event.by}"
            reason = call.reason != HIDDEN and call.reason
            return row("→", event.name or "tool call", _VERDICTS[event.verdict], event.verdict, by, arguments, reason)
        case ToolResult():
            start = masked(replace(event, text=event.text[: _DETAIL_LENGTH * 10], shown=None), reveal).text
            if not event.ok:
                return row("✗", event.name, "error", duration(event.seconds), start)
            return row("✓", event.name, "success", counted(event.tokens, "token"), duration(event.seconds), start)
        case Compaction():
            return row("≡", "summary edited" if event.edited else "compacted", "warning", masked(event, reveal).summary)
        case Guidance():
            return row("!", f"guidance {'on' if event.on else 'off'}", "warning", event.model, event.reason)
        case ApprovalAsked():
            return row("?", "approval", "warning", event.question)
        case ApprovalAnswered():
            return row("!", "refused" if event.choice == "no" else "approved", "muted", event.kind, event.choice)
        case Error():
            return row("✗", "error", "error", masked(event, reveal).message)
    return None


def gauge_after(events: Sequence[Event]) -> Gauge:
    """The window as the last call left it, by the server's count where there is one."""
    call = None
    for event in reversed(events):
        if event.depth:
            continue
        if isinstance(event, ModelCall):
            call = event
        elif isinstance(event, ModelRequest) and event.purpose not in ("summary", "decide"):
            usage = replace(event.usage)
            if call is None or call.request != event.seq:
                return Gauge(usage, event.window)
            if call.prompt_tokens and usage.total:
                scale = call.prompt_tokens / usage.total
                usage = Usage(**{name: round(tokens * scale) for name, tokens in sections(usage).items()})
            if call.outcome in ("answer", "calls"):
                usage.history += call.completion_tokens
            return Gauge(usage, event.window, call.tokens_per_second)
    return Gauge()


def sections(usage: Usage) -> dict[str, int]:
    return {name: getattr(usage, name) for name in usage.__struct_fields__}


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def short_digest(digest: str) -> str:
    return digest.removeprefix("sha256:")[:12]


def cache_use(call: ModelCall) -> str:
    """Empty where the server does not say."""
    if call.cached_tokens is None:
        return ""
    return f"{call.cached_tokens:,} cached, {max(0, call.prompt_tokens - call.cached_tokens):,} fresh"


def _tokens_in(call: ModelCall) -> str:
    return cache_use(call) or f"{call.prompt_tokens:,} in"


def _arguments(arguments: dict[str, Any]) -> str:
    return " ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in arguments.items())


def _line(text: str) -> str:
    return one_line(text, _DETAIL_LENGTH)
