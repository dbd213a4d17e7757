"""What the chat shows for each kind of event. An entry makes its blocks only when it comes into view."""

from functools import cached_property
from typing import NamedTuple

from lessy_tui.core.events import Answer, Attachment, Delta, ToolCall, User
from lessy_tui.markup.json_answers import as_markdown
from lessy_tui.sessions.footnotes import warnings
from lessy_tui.text import counted, one_line, printable
from lessy_tui.ui.transcript.blocks import Block, Caption, Gap, Margin, Marked, Plain
from lessy_tui.ui.transcript.document import Document, whole_document
from lessy_tui.ui.transcript.lines import FOLD, Span
from lessy_tui.ui.transcript.sources import marks_in, source_list

FOLDED_LINES, FOLDED_CHARACTERS = 12, 1500
_THINKING_MARGIN, _THINKING_ROLES = (Span("│ ", ("faint",)),), ("muted",)
_INCOMPLETE = {"length": "Cut off at the length limit", "stopped": "Stopped", "interrupted": "Interrupted"}


class Options(NamedTuple):
    """What the whole chat is drawn with."""

    show_thinking: bool = False
    continue_hint: str = ""


def note(sign: str, text: str, *roles: str) -> Plain:
    margin = Margin((Span(f"{sign} ", roles),), (Span(" " * (len(sign) + 1)),))
    return Plain((Span(printable(text).expandtabs(4), roles),), margin=margin)


def _label(module: str) -> Span:
    return Span(f"◆ {one_line(module)}", ("strong", "primary", f"module:{module}"))


class Entry:
    event: User | Answer | None = None
    unfolded: bool | None = None  # None until the user decides.
    pinned = False
    spaced = True  # Has an empty line above it.
    _made: tuple[Options, list[Block]] | None = None

    def blocks(self, options: Options) -> list[Block]:
        if self._made is None or self._made[0] != options:
            self._made = options, ([Gap()] if self.spaced else []) + self.make(options)
        return self._made[1]

    def changed(self) -> None:
        self._made = None

    def forget_layout(self) -> None:
        self.changed()

    def make(self, options: Options) -> list[Block]:
        raise NotImplementedError

    def is_unfolded(self, options: Options) -> bool:
        return bool(self.unfolded)

    @cached_property
    def text(self) -> str:
        """What Find looks through."""
        return ""


class Remark(Entry):
    """A notice, an error, or a rule across the chat."""

    def __init__(self, block: Block, text: str = "") -> None:
        self._block, self.text = block, printable(text)

    def make(self, options: Options) -> list[Block]:
        return [self._block]


class Message(Entry):
    """What the user, or a module on the user's behalf, sent. It is shown as typed, not as Markdown."""

    event: User
    withdrawn = False

    def __init__(self, event: User) -> None:
        self.event = event

    @cached_property
    def text(self) -> str:
        return "" if self.event.kind == "continue" else printable(self.event.text)

    def make(self, options: Options) -> list[Block]:
        blocks = self._typed() if self.event.kind == "typed" else self._sent_for_user()
        blocks += [note("+", _described(attachment), "muted") for attachment in self.event.attachments]
        if self.withdrawn:
            blocks.append(note("·", "Not answered, and left out of the conversation", "muted"))
        if self.pinned:
            blocks.append(note("⚑", "Pinned", "accent"))
        return blocks

    def _typed(self) -> list[Block]:
        text = self.text.strip("\n").expandtabs(4)
        start = "\n".join(text[:FOLDED_CHARACTERS].split("\n")[:FOLDED_LINES])
        folds = len(text) - len(start) > 200
        spans = [Span(line, ("user",)) for line in (start if folds and not self.unfolded else text).split("\n")]
        if folds:
            more = "▾ Show less" if self.unfolded else f"▸ {len(text) - len(start):,} more characters"
            spans.append(Span(more, ("user", "muted"), FOLD))
        prompt, under = (Span("❯ ", ("user", "accent", "strong")),), (Span("  ", ("user",)),)
        return [Plain((span,), ("user",), margin=Margin(under if i else prompt, under)) for i, span in enumerate(spans)]

    def _sent_for_user(self) -> list[Block]:
        if self.event.kind == "continue":
            return [note("❯", "Continue", "muted")]
        title = f"Sent for {one_line(self.event.module)}" + (f", item {self.event.part}" if self.event.part else "")
        if not self.unfolded:
            return [Caption((Span(f"▸ {title}: {one_line(self.text, 400)}", ("muted",), FOLD),))]
        margin = Margin(_THINKING_MARGIN, _THINKING_MARGIN)
        lines = (Plain((Span(line, ("muted",)),), margin=margin) for line in self.text.expandtabs(4).split("\n"))
        return [Caption((Span(f"▾ {title}", ("muted",), FOLD),)), *lines]


def _described(attachment: Attachment) -> str:
    count = len(attachment.text.splitlines())
    return f"{one_line(attachment.name)} · " + ("image" if attachment.image else counted(count, "line"))


class ModuleEntry(Entry):
    """Something that a module did. The first of a run bears the module's name."""

    def __init__(self, module: str, labelled: bool) -> None:
        self.module, self.labelled = module, labelled

    def heading(self) -> list[Block]:
        return [Caption((_label(self.module),))] if self.labelled else []


class ToolUse(ModuleEntry):
    """One line, so that the chat makes sense where the trace is folded away."""

    def __init__(self, call: ToolCall, labelled: bool) -> None:
        super().__init__(call.module, labelled)
        self._call, self.spaced, self.failed = call, labelled, call.verdict == "rejected"

    def make(self, options: Options) -> list[Block]:
        values = () if self._call.secret else self._call.arguments.values()
        subject = next((value for value in values if isinstance(value, str)), "")
        sign = Span("✗ ", ("error",)) if self.failed else Span("→ ", ("muted",))
        what = Span(f"{one_line(self._call.name) or 'tool call'}  {one_line(printable(subject))}".rstrip(), ("muted",))
        return [*self.heading(), Caption((sign, what))]


class Reply(ModuleEntry):
    """An answer, or the thinking and prose that came with a tool call."""

    event: Answer | None = None
    is_last = False

    def __init__(self, module: str, labelled: bool, text: str = "", thinking: str = "", secret: bool = False) -> None:
        super().__init__(module, labelled)
        self._source, self._thinking, self.secret = text, thinking, secret

    @cached_property
    def text(self) -> str:
        return printable(self._source)

    @cached_property
    def _body(self) -> Document:
        return whole_document(as_markdown(self.text))

    @cached_property
    def _thoughts(self) -> Document:
        return whole_document(printable(self._thinking), _THINKING_MARGIN, _THINKING_ROLES)

    def take_over(self, streamed: OpenReply) -> None:
        """Keep what is already laid out, if the stored text is what was streamed."""
        streamed.catch_up()
        if streamed.text.removesuffix("\n") == as_markdown(self.text).removesuffix("\n"):
            self._body = streamed._body
            self._body.finish()

    def forget_layout(self) -> None:
        super().forget_layout()
        for cached in ("_body", "_thoughts"):
            vars(self).pop(cached, None)

    def is_unfolded(self, options: Options) -> bool:
        return options.show_thinking and not self.secret if self.unfolded is None else self.unfolded

    def make(self, options: Options) -> list[Block]:
        blocks, body = self.heading(), self._body.blocks()
        if self._thinking and not self._thinking.isspace():
            unfolded = self.is_unfolded(options)
            detail = "hidden, as it may give a secret away" if self.secret and not unfolded else self._gist(unfolded)
            blocks.append(Caption((Span(f"{'▾' if unfolded else '▸'} Thinking · {detail}", ("muted",), FOLD),)))
            if unfolded:
                blocks += self._thoughts.blocks() + ([Gap()] if body else [])
        if self.event is None:
            return blocks + body
        if marks := marks_in(self.event):
            body = [Marked(block, marks) for block in body]
        return blocks + body + self._footer(self.event, options)

    def _gist(self, unfolded: bool) -> str:
        return counted(len(self._thinking.split()), "word")

    def _footer(self, answer: Answer, options: Options) -> list[Block]:
        notes: list[Block] = []
        if answer.incomplete:
            hint = f" · {options.continue_hint}" if self.is_last and options.continue_hint else ""
            notes.append(note("…", _INCOMPLETE[answer.incomplete] + hint, "warning"))
        notes += source_list(answer)
        notes += [note("!", warning, "warning") for warning in warnings(answer)]
        notes += [note("·", text, "accent") for text in answer.notes]
        if self.pinned:
            notes.append(note("⚑", "Pinned", "accent"))
        return [Gap(), *notes] if notes and self._source else notes


class OpenReply(Reply):
    """The reply that is streaming. Deltas are only collected; they are read when a frame is drawn."""

    def __init__(self, module: str, labelled: bool) -> None:
        super().__init__(module, labelled)
        self._body, self._thoughts = Document(), Document(_THINKING_MARGIN, _THINKING_ROLES)
        self._unread: list[Delta] = []

    def add(self, delta: Delta) -> None:
        if delta.secret and not self.secret:
            self.secret, self.unfolded = True, None
        self._unread.append(delta)
        self.changed()

    def catch_up(self) -> None:
        text = "".join([delta.text for delta in self._unread])
        thinking = "".join([delta.thinking for delta in self._unread])
        self._unread.clear()
        self._source += text
        self.text = self._source
        self._thinking += thinking
        self._body.feed(text)
        self._thoughts.feed(thinking)

    def make(self, options: Options) -> list[Block]:
        self.catch_up()
        return super().make(options)

    def _gist(self, unfolded: bool) -> str:
        if unfolded or self._source:
            return super()._gist(unfolded)
        return one_line(self._thinking[-2000:].rstrip().rpartition("\n")[2].rpartition(". ")[2])
