"""The entries of the chat, from a session's events and the deltas of the open reply."""

from lessy_tui.core import events as ev
from lessy_tui.text import one_line
from lessy_tui.ui.transcript.blocks import Rule
from lessy_tui.ui.transcript.entries import Entry, Message, ModuleEntry, OpenReply, Remark, Reply, ToolUse, note
from lessy_tui.ui.transcript.lines import Span

ENTRIES_KEPT_LAID_OUT = 30


def _rule(title: str, detail: str, *roles: str) -> Remark:
    return Remark(Rule((Span(one_line(title), roles), Span(f" · {one_line(detail)}" if detail else "", ("muted",)))))


def _step(step: ev.Step) -> Remark | None:
    place = f"Step {step.index + 1} of {step.total}"
    if step.status == "started":
        return _rule(f"{place}: {step.module}", step.pipeline, "strong", "secondary")
    if step.status == "failed":
        return _rule(f"{place} failed", step.pipeline, "error")
    is_last = (step.index + 1 if step.next is None else step.next) >= step.total
    return _rule("Finished", step.pipeline, "success") if is_last else None


def _compaction(event: ev.Compaction) -> Remark:
    if event.edited:
        return _rule("Summary edited", event.module, "muted")
    return _rule("Earlier turns summarised" if event.summary else "Older context set aside", event.module, "muted")


class Chat:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.has_messages = False
        self.last_answer: Reply | None = None
        self._by_seq: dict[int, Entry] = {}
        self._open: OpenReply | None = None
        self._last_swap: Entry | None = None
        self._forgotten = 0

    def apply(self, signal: ev.Signal) -> bool:
        """False if the signal changes nothing in the chat."""
        match signal:
            case ev.Event() if signal.depth:
                return False
            case ev.Delta():
                if self._open is None:
                    self._open = OpenReply(signal.module, self._needs_label(signal.module))
                    self._add(self._open)
                self._open.add(signal)
            case ev.User():
                self._end_turn()
                self._add(Message(signal), signal.seq)
            case ev.Answer():
                self._answer(signal)
            case ev.ModelCall(outcome=outcome) if outcome not in ("answer", "internal"):
                # The thinking of a call that was cut short comes again, in its Answer.
                thinking = signal.thinking if outcome == "calls" else ""
                self._settle(signal.module, signal.preamble, thinking, signal.secret, keep_empty=False)
            case ev.ToolCall():
                if self._open:  # A check found that the reply so far needs a lookup first.
                    self._settle(signal.module, "", "", False, keep_empty=False)
                self._add(ToolUse(signal, self._needs_label(signal.module)), signal.seq)
            case ev.ToolResult(ok=False) if isinstance(use := self._by_seq.get(signal.call), ToolUse):
                use.failed = True
                use.changed()
            case ev.Pin() if target := self._by_seq.get(signal.target):
                target.pinned = signal.on
                target.changed()
            case ev.Swap() if self.has_messages:
                self._swap(signal)
            case ev.Step() if rule := _step(signal):
                self._drop_trailing_swap()
                self.entries.append(rule)
            case ev.Compaction():
                self.entries.append(_compaction(signal))
            case ev.Notice():
                self.entries.append(Remark(note("·", signal.message, "muted"), signal.message))
            case ev.Error() | ev.Lost():
                self._fail(signal)
            case _:
                return False
        return True

    def _add(self, entry: Entry, seq: int | None = None) -> None:
        self.has_messages = True
        self.entries.append(entry)
        if seq is not None:
            self._by_seq[seq] = entry

    def _needs_label(self, module: str) -> bool:
        last = self.entries[-1] if self.entries else None
        return not (isinstance(last, ModuleEntry) and last.module == module and last.event is None)

    def _end_turn(self) -> None:
        self._open = None
        while self._forgotten < len(self.entries) - ENTRIES_KEPT_LAID_OUT:
            self.entries[self._forgotten].forget_layout()
            self._forgotten += 1
        if self.last_answer:
            self.last_answer.is_last = False
            self.last_answer.changed()

    def _settle(self, module: str, text: str, thinking: str, secret: bool, keep_empty: bool) -> Reply:
        """Put the stored text in the place of whatever was streamed."""
        streamed, self._open = self._open, None
        reply = Reply(module, streamed.labelled if streamed else self._needs_label(module), text, thinking, secret)
        replacement = [reply] if keep_empty or text.strip() or thinking.strip() else []
        if streamed:
            reply.unfolded = streamed.unfolded if streamed.secret == secret else None
            index = next(i for i in reversed(range(len(self.entries))) if self.entries[i] is streamed)
            self.entries[index : index + 1] = replacement
        else:
            self.entries += replacement
        return reply

    def _answer(self, answer: ev.Answer) -> None:
        streamed = self._open
        reply = self._settle(answer.module, answer.shown, answer.thinking, answer.secret, keep_empty=True)
        self._end_turn()
        reply.event, reply.is_last = answer, True
        if streamed:
            reply.take_over(streamed)
        self._by_seq[answer.seq] = self.last_answer = reply
        self.has_messages = True

    def _swap(self, swap: ev.Swap) -> None:
        self._drop_trailing_swap()
        self._last_swap = _rule(swap.module, swap.model, "strong", "primary", f"module:{swap.module}")
        self.entries.append(self._last_swap)

    def _drop_trailing_swap(self) -> None:
        """Stepping through the modules leaves one rule, not one for each."""
        if self.entries and self.entries[-1] is self._last_swap:
            self.entries.pop()

    def _fail(self, failure: ev.Error | ev.Lost) -> None:
        self._open = None  # What was streamed stays in view, even if it could not be stored.
        withdrawn = failure.withdraws if isinstance(failure, ev.Error) else None
        if withdrawn is not None and isinstance(message := self._by_seq.get(withdrawn), Message):
            message.withdrawn = True
            message.changed()
        self.entries.append(Remark(note("✗", failure.message, "error"), failure.message))
