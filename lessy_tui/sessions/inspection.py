"""Everything about one model call, as pages of text for the inspector and for `sessions show`."""

import json
import time
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from lessy_tui.core.events import Compaction, Error, ModelCall, ModelRequest, ToolCall, ToolResult, User
from lessy_tui.sessions.calls import Call
from lessy_tui.sessions.delta import shared_run
from lessy_tui.sessions.masking import masked
from lessy_tui.sessions.session import Readable
from lessy_tui.sessions.trace import Tone, cache_use, duration, sections, short_digest, trace_row
from lessy_tui.text import counted, one_line

PAGES = ("overview", "prompt", "reply", "tools", "diff", "request")

_BAR = 24
_CONTEXT_LINES = 2
_SECTION_NAMES = {"results": "tool results"}


class Block(NamedTuple):
    """One or more lines, not yet made printable."""

    text: str
    tone: Tone = "normal"
    seq: int | None = None  # Set on the block that starts a tool call or result.


class Inspection:
    def __init__(self, session: Readable, call: Call, *, reveal: bool, reveal_hint: str) -> None:
        self._session = session
        self._call = call
        self._reveal = reveal
        self._reveal_hint = reveal_hint

    @property
    def title(self) -> str:
        request = self._call.request
        if request is None:
            return f"#{self._call.events[0].seq} · no model call"
        return one_line(f"#{request.seq} · {request.module} · {request.model}")

    def page(self, name: str) -> list[Block]:
        request = self._call.request
        if name == "overview":
            return list(self._overview())
        if name == "tools":
            return list(self._tools()) or [Block("No tool was called.", "muted")]
        if request is None:
            return [Block("No request was sent to a model.", "muted")]
        if name == "reply":
            return list(reply_blocks(self._call.reply, self._reveal, self._reveal_hint))
        if self._is_hidden(request):
            return [_hidden(self._reveal_hint)]
        if name == "request":
            return [Block(_json(self._body(request)))]
        return list(self._prompt() if name == "prompt" else self._diff())

    def _overview(self) -> Iterator[Block]:
        if self._call.request:
            yield from _facts(self._call.request, self._call.reply)
            yield from _tokens(self._call.request, self._call.reply)
            yield _heading("Left out")
            cuts = self._call.request.cuts
            yield from [Block(f"- {cut}", "warning") for cut in cuts] or [Block("Nothing was cut.")]
        yield _heading("Events")
        for event in self._call.events:
            if isinstance(event, User):
                yield Block(f"#{event.seq} {'│ ' * event.depth}> {one_line(masked(event, self._reveal).text)}")
            elif isinstance(event, Error):
                yield Block(f"#{event.seq} ✗ {masked(event, self._reveal).message}", "error")
            elif row := trace_row(event, self._reveal):
                whole = (
                    row._replace(detail=masked(event, self._reveal).summary) if isinstance(event, Compaction) else row
                )
                yield Block(f"#{event.seq} {whole}", row.tone)

    def _prompt(self) -> Iterator[Block]:
        if not self._call.rendered:
            yield Block("The server could not render this prompt, so this is the request that it was sent.", "warning")
        yield Block(self._prompt_text(self._call, rendered=bool(self._call.rendered)))

    def _tools(self) -> Iterator[Block]:
        results = {event.call: event for event in self._call.events if isinstance(event, ToolResult)}
        for call in self._call.events:
            if not isinstance(call, ToolCall):
                continue
            yield _heading(f"#{call.seq} {call.name or 'tool call'}, by the {call.by}: {call.verdict}", call.seq)
            if self._is_hidden(call):
                yield _hidden(self._reveal_hint)
            else:
                yield from _tool_call(masked(call, self._reveal))
            if result := results.get(call.seq):
                yield from self._result(result)
            elif call.verdict != "rejected":
                yield Block("No result is stored: the tool is still running, or was stopped.", "muted")

    def _result(self, result: ToolResult) -> Iterator[Block]:
        facts = f"{counted(result.tokens, 'token')}, {duration(result.seconds)}"
        what = "Result" if result.ok else "Failure"
        yield _heading(f"#{result.seq} {what}, as the model saw it ({facts})", result.seq)
        if self._is_hidden(result):
            yield _hidden(self._reveal_hint)
            return
        result = masked(result, self._reveal)
        yield Block(result.seen)
        if result.reminder:
            yield from (_heading("The reminder after it"), Block(result.reminder.strip()))
        if result.seen != result.text:
            yield _heading(f"The whole {what.lower()} ({counted(len(result.text), 'character')})")
            yield Block(result.text)

    def _diff(self) -> Iterator[Block]:
        previous = self._call.previous
        if previous is None or previous.request is None:
            yield Block("This is the session's first call.", "muted")
        elif self._is_hidden(previous.request):
            yield _hidden(self._reveal_hint)
        else:
            rendered = bool(previous.rendered and self._call.rendered)
            before, after = (self._prompt_text(call, rendered=rendered) for call in (previous, self._call))
            old, new = (text.encode(errors="replace") for text in (before, after))
            kept = shared_run(new, 0, old, 0) * 100 // max(len(new), 1)
            kind = "prompt" if rendered else "request"
            yield Block(f"Against #{previous.request.seq}: the first {kept}% of this {kind} is unchanged.", "accent")
            yield from line_diff(before, after)

    def _prompt_text(self, call: Call, *, rendered: bool) -> str:
        if rendered and call.rendered:
            return self._session.get_text(call.rendered.text)
        assert call.request
        return readable_request(self._body(call.request))

    def _body(self, request: ModelRequest) -> Any:
        return json.loads(self._session.get_text(request.body))

    def _is_hidden(self, event: ModelRequest | ToolCall | ToolResult) -> bool:
        return event.secret and not self._reveal


def reply_blocks(reply: ModelCall | None, reveal: bool, reveal_hint: str) -> Iterator[Block]:
    if reply is None:
        yield Block("No reply is stored: the call is still running, or Lessy was closed during it.", "muted")
    elif reply.secret and not reveal:
        yield _hidden(reveal_hint)
    else:
        reply = masked(reply, reveal)
        if reply.reason:
            yield Block(f"{reply.outcome.capitalize()}: {reply.reason}", "warning")
        if reply.thinking:
            yield from (_heading("Thinking"), Block(reply.thinking, "muted"))
        if reply.content or not reply.raw_calls:
            yield _heading("Text, before any parsing")
            yield Block(reply.content) if reply.content else Block("None.", "muted")
        if reply.raw_calls:
            yield from (_heading("Tool calls, as the server parsed them"), Block(_json(reply.raw_calls)))


def readable_request(body: dict[str, Any]) -> str:
    """Tools and messages in the order that templates use, with real line breaks."""
    lines = [f"[tool offered]\n{json.dumps(tool, ensure_ascii=False)}\n" for tool in body.get("tools") or []]
    for message in body.get("messages", []):
        lines.append(f"[{message.get('role')}]")
        content = message.get("content") or ""
        parts = content if isinstance(content, list) else [{"text": content}]
        if thinking := message.get("thinking") or message.get("reasoning_content"):
            lines.append(f"(thinking) {thinking}")
        lines += filter(None, (part.get("text", "(image)") for part in parts))
        lines += ["(image)" for _ in message.get("images") or []]
        lines += [f"(call) {json.dumps(call, ensure_ascii=False)}" for call in message.get("tool_calls") or []]
        lines.append("")
    if schema := body.get("format") or body.get("response_format"):
        lines.append(f"[the reply must match]\n{json.dumps(schema, ensure_ascii=False)}")
    return "\n".join(lines)


def line_diff(before: str, after: str) -> Iterator[Block]:
    old, new = before.split("\n"), after.split("\n")
    start = next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    yield from _unchanged(old[:start])
    old, new = old[start:], new[start:]
    for change, old_start, old_stop, new_start, new_stop in SequenceMatcher(None, old, new).get_opcodes():
        if change == "equal":
            yield from _unchanged(old[old_start:old_stop])
        else:
            yield from (Block(f"- {line}", "error") for line in old[old_start:old_stop])
            yield from (Block(f"+ {line}", "success") for line in new[new_start:new_stop])


def _unchanged(lines: list[str]) -> list[Block]:
    blocks = [Block(f"  {line[:200]}{'…' if len(line) > 200 else ''}", "muted") for line in lines]
    if (folded := len(lines) - 2 * _CONTEXT_LINES) > 1:
        blocks[_CONTEXT_LINES:-_CONTEXT_LINES] = [Block(f"  … {folded:,} unchanged lines", "muted")]
    return blocks


def _facts(request: ModelRequest, reply: ModelCall | None) -> Iterator[Block]:
    facts = {
        "Model": f"{request.model} {short_digest(request.digest)}",
        "Server": f"{request.backend} {request.url}",
        "Options": ", ".join(f"{name} {value}" for name, value in request.options.items()) or "none",
        "Sent": f"{time.strftime('%Y-%m-%d %H:%M:%S', time.localtime(request.at))}, purpose: {request.purpose}",
    }
    if reply:
        facts["Reply"] = f"{counted(reply.completion_tokens, 'token')} in {duration(reply.seconds)}"
        if reply.tokens_per_second:
            first = duration(reply.first_token_seconds)
            facts["Reply"] += f", the first after {first}, then {reply.tokens_per_second:.0f} tokens/s"
    yield from (Block(f"{name:<9}{value}") for name, value in facts.items())


def _tokens(request: ModelRequest, reply: ModelCall | None) -> Iterator[Block]:
    yield _heading("Tokens")
    total = request.usage.total
    for name, tokens in sections(request.usage).items():
        bar = "█" * -(-tokens * _BAR // max(total, 1))
        yield Block(f"{_SECTION_NAMES.get(name, name):<13}{tokens:>8,}  {bar}".rstrip())
    share = f"{total / max(request.window, 1):.0%} of {request.window:,}"
    server = f"; the server counted {reply.prompt_tokens:,}" if reply and reply.prompt_tokens else ""
    yield Block(f"{'total':<13}{total:>8,}  {share}{server}")
    if reply and (cache := cache_use(reply)):
        yield Block(f"{'prompt cache':<13}{cache}")


def _tool_call(call: ToolCall) -> Iterator[Block]:
    if call.reason:
        yield Block(call.reason, "error" if call.verdict == "rejected" else "warning")
    if call.raw:
        yield from (Block("As written:", "muted"), Block(call.raw))
    if call.verdict != "rejected":
        yield from (Block("Run with:", "muted"), Block(json.dumps(call.arguments, ensure_ascii=False)))


def _hidden(reveal_hint: str) -> Block:
    return Block(f"Hidden while the model keeps a secret. {reveal_hint}", "warning")


def _heading(text: str, seq: int | None = None) -> Block:
    return Block(f"\n{text}", "accent", seq=seq)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)
