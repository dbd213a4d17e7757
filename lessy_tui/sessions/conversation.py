"""A session as one reads it: messages, answers, and short notes on what happened between them."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from lessy_tui.core.events import Answer, Error, Event, ModelCall, Notice, ToolCall, ToolResult, User
from lessy_tui.errors import LessyError
from lessy_tui.markup.json_answers import as_markdown
from lessy_tui.sessions.footnotes import footnotes
from lessy_tui.sessions.masking import masked
from lessy_tui.sessions.trace import trace_row
from lessy_tui.text import one_line, printable

# A model that starts a reply writes no space first, and most cuts fall between words.
_TWO_WORDS = re.compile(r"[A-Za-zÀ-\u052f.,;:!?][A-Za-zÀ-\u052f]")


class Entry(NamedTuple):
    """All printable. An answer's `text` is Markdown, and `notes` are plain lines that go under it."""

    kind: Literal["user", "answer", "notes"]
    speaker: str = ""
    text: str = ""
    notes: Sequence[str] = ()


def conversation(events: Sequence[Event], reveal: bool = False) -> list[Entry]:
    entries: list[Entry] = []
    for event in _joined(events):
        if entry := message_entry(event, reveal):
            entries.append(entry)
        elif note := _note(event, reveal):
            earlier = entries.pop().notes if entries and entries[-1].kind == "notes" else ()
            entries.append(Entry("notes", notes=[*earlier, note]))
    return entries


def whole_answer(events: Sequence[Event], seq: int) -> Answer:
    """The answer to the turn that `seq` is in, with its continuations. -1 is the last, -2 the one before."""
    answers = [event for event in _joined(events) if isinstance(event, Answer)]
    if seq < 0 and -seq <= len(answers):
        return answers[seq]
    if 0 <= seq < len(events):
        next_turn = next((event.seq for event in events[seq + 1 :] if _starts_turn(event)), len(events))
        if answer := next((answer for answer in answers if seq <= answer.seq < next_turn), None):
            return answer
    numbers = ", ".join(f"#{answer.seq}" for answer in answers[-10:])
    raise LessyError(f"No such answer. The latest are {numbers}." if answers else "This session has no answer yet.")


def message_entry(event: Event, reveal: bool = False) -> Entry | None:
    match event:
        case Event() if event.depth:
            return None
        case User(kind="typed" | "query"):
            speaker = "You" if event.kind == "typed" else f"Opening message for {event.module}"
            attached = [printable(one_line(f"Attached: {attachment.name}")) for attachment in event.attachments]
            return Entry("user", printable(one_line(speaker)), printable(masked(event, reveal).text), attached)
        case Answer():
            notes = footnotes(event, passages=True)
            text = as_markdown(printable(masked(event, reveal).text))
            return Entry("answer", printable(one_line(event.module)), text, notes)
        case ModelCall(preamble=preamble) if preamble.strip():
            return Entry("answer", printable(one_line(event.module)), printable(masked(event, reveal).preamble))
    return None


def not_streamed(answer: Answer, streamed: str) -> str:
    """What is still to be told. A reply may be held back in part, or be retried or checked before any of it shows."""
    text, streamed = printable(masked(answer).text).strip(), printable(streamed).lstrip()
    if text.startswith(streamed):
        return text.removeprefix(streamed)
    return "" if text in streamed else f"\n{text}"


def _note(event: Event, reveal: bool) -> str:
    match event:
        case ToolCall(verdict="ok" | "repaired") | ToolResult(ok=False):
            return str(trace_row(event, reveal))
        case Error():
            return printable(one_line(f"Error: {masked(event, reveal).message}", 1000))
        case Notice():
            return printable(one_line(masked(event, reveal).message, 1000))
    return ""


def _joined(events: Sequence[Event]) -> list[Event]:
    """The events, with an answer that was continued given once, whole, in the place of its last part."""
    kept: dict[int, Event] = {}
    earlier: Answer | None = None
    written = ""
    for event in events:
        if event.depth:
            continue
        if _starts_turn(event):
            earlier = None
        elif isinstance(event, ModelCall) and event.outcome != "internal":
            written = event.content
        elif isinstance(event, Answer):
            # An answer is stored without the space around it, which is what keeps two parts apart.
            part = _with_spaces(event, written)
            if earlier:
                del kept[earlier.seq]
                event = part = _join(earlier, part)
            earlier = part
        kept[event.seq] = event
    return list(kept.values())


def _with_spaces(answer: Answer, written: str) -> Answer:
    if not written.strip() or written.strip() != answer.text.strip():
        return answer
    before, _, after = written.partition(written.strip())
    return replace(answer, text=written, public=answer.public and before + answer.public.strip() + after)


def _join(first: Answer, rest: Answer) -> Answer:
    lists = ("sources", "unverified_urls", "unverified_quotes", "unverified_terms", "notes")
    merged = {name: [*dict.fromkeys(getattr(first, name) + getattr(rest, name))] for name in lists}
    gap = " " if _TWO_WORDS.fullmatch(first.text[-1:] + rest.text[:1]) and first.text.count("`") % 2 == 0 else ""
    public = None if first.public is None and rest.public is None else first.shown + gap + rest.shown
    text, thinking = first.text + gap + rest.text, first.thinking + rest.thinking
    from_memory = first.from_memory or rest.from_memory
    return replace(rest, text=text, public=public, thinking=thinking, from_memory=from_memory, **merged)


def _starts_turn(event: Event) -> bool:
    return isinstance(event, User) and event.kind != "continue" and not event.depth
