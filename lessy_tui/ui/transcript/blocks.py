"""The small pieces that a message is made of. Each is laid out when it first comes into view, and once per width."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lessy_tui.ui.transcript.highlight import highlight
from lessy_tui.ui.transcript.inline import inline_spans
from lessy_tui.ui.transcript.lines import Line, Roles, Span, Spans, mark, shorten, text_of, width_of, wrap


class Margin(NamedTuple):
    """What stands to the left of a block's first line and of its others, such as a bullet. Both are equally wide."""

    first: Spans = ()
    rest: Spans = ()


@dataclass(eq=False, slots=True)
class Block(ABC):
    margin: Margin = field(default=Margin(), kw_only=True)
    _laid_out: tuple[object, list[Line]] = field(default=(None, []), init=False)

    def lines(self, width: int) -> list[Line]:
        key = self.layout_key(width)
        if self._laid_out[0] != key:
            first, rest = (shorten(spans, width * 2 // 3) for spans in self.margin)
            lines = self.draw(max(2, width - width_of(first)))
            if first:
                lines = [_indented(line, rest if index else first) for index, line in enumerate(lines)]
            self._laid_out = key, lines
        return self._laid_out[1]

    def layout_key(self, width: int) -> object:
        return width

    @abstractmethod
    def draw(self, width: int) -> list[Line]: ...


def _indented(line: Line, margin: Spans) -> Line:
    # A bullet or a number belongs to the text that is copied; bars and the space under a bullet do not.
    is_item = any("bullet" in span.roles for span in margin)
    return line._replace(spans=margin + line.spans, margin=0 if is_item else len(text_of(margin)) + line.margin)


@dataclass(eq=False, slots=True)
class Gap(Block):
    def draw(self, width: int) -> list[Line]:
        return [Line()]


@dataclass(eq=False, slots=True)
class Plain(Block):
    """Text that is not Markdown."""

    spans: Spans
    fill: Roles = ()

    def draw(self, width: int) -> list[Line]:
        return [line._replace(fill=self.fill) for line in wrap(self.spans, width)]


@dataclass(eq=False, slots=True)
class Caption(Block):
    """One line, cut short if need be."""

    spans: Spans

    def draw(self, width: int) -> list[Line]:
        return [Line(shorten(self.spans, width))]


@dataclass(eq=False, slots=True)
class Rule(Block):
    title: Spans = ()

    def draw(self, width: int) -> list[Line]:
        title = (Span("── ", ("faint",)), *shorten(self.title, width - 4), Span(" ")) if self.title else ()
        return [Line((*title, Span("─" * (width - width_of(title)), ("faint",))))]


@dataclass(eq=False, slots=True)
class Prose(Block):
    source: str
    roles: Roles = ()
    ending: str = "\n"

    def draw(self, width: int) -> list[Line]:
        *lines, last = wrap(inline_spans(self.source, self.roles), width)
        return [*lines, last._replace(ending=self.ending)]


@dataclass(eq=False, slots=True)
class Code(Block):
    """Some lines of a code block."""

    language: str
    source: tuple[str, ...] = ()
    opens: bool = False
    label: str = ""  # All that stood beside the opening fence.

    def draw(self, width: int) -> list[Line]:
        code = "\n".join(self.source).expandtabs(4)
        lines = wrap(highlight(code, self.language), width - 2, words=False) if self.source else []
        drawn = []
        if self.label:
            label = shorten((Span(f" {self.label}", ("code", "muted")),), width)
            drawn.append(Line(label, len(text_of(label)), "", ("code",)))
        lead = " "
        for line in lines:
            drawn.append(Line((Span(lead, ("code", "muted")), *line.spans), 1, line.ending, ("code",)))
            lead = " " if line.ending else "↪"
        return drawn


class Mark(NamedTuple):
    pattern: re.Pattern[str]
    role: str
    action: str = ""


@dataclass(eq=False, slots=True)
class Marked(Block):
    """A finished block in which certain phrases stand out."""

    block: Block
    marks: Sequence[Mark]

    def draw(self, width: int) -> list[Line]:
        lines = self.block.lines(width)
        for pattern, role, action in self.marks:
            lines = mark(lines, pattern, role, action)
        return lines
