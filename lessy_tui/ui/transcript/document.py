"""Markdown that arrives in pieces, read a line at a time.

A general parser needs the whole text again at each new word. This one turns each finished line into blocks for good,
and reads only the unfinished line again. What it gives depends on the text alone, never on how that was cut up.
A line break stays a line break, as people expect of a chat.
"""

import re
from copy import copy
from dataclasses import replace
from typing import NamedTuple

from lessy_tui.sentences import SENTENCE_END
from lessy_tui.text import printable
from lessy_tui.ui.transcript.blocks import Block, Code, Gap, Margin, Prose, Rule
from lessy_tui.ui.transcript.highlight import inside_string_or_comment
from lessy_tui.ui.transcript.inline import closed, is_open_formula, open_marks
from lessy_tui.ui.transcript.lines import Roles, Span, Spans
from lessy_tui.ui.transcript.tables import Columns, TableRow

# These bound what is laid out again for each frame.
LONGEST_PROSE = 2400
CODE_LINES, MOST_CODE_LINES = 16, 120
DEEPEST_NESTING = 12

_QUOTE = re.compile(r" {0,3}> ?")
_ITEM = re.compile(r"( *)([-*+•]|\d{1,9}[.)]) {1,4}(?:\[([ xX])\] )?")
_RULE = re.compile(r" *([-*_])(?: *\1){2,} *$")
_HEADING = re.compile(r" {0,3}(#{1,6})(?: +|$)")
_FENCE = re.compile(r"( *)(`{3,}(?!.*`)|~{3,}) *([\w+#.-]*)")
_DELIMITER = re.compile(r"(?=.*\|)(?=.*-)[-:| ]+$")
_UNDECIDED = re.compile(r"[-*+_#`~=>|:\s]*$")
_HEADINGS: list[Roles] = [("primary", "strong", "underlined"), ("primary", "strong"), ("secondary", "strong")]


class Container(NamedTuple):
    """A quotation, or a list item whose text starts `indent` columns in."""

    margin: Margin
    indent: int = 0
    nests_from: int = 0  # Models indent by less than the standard asks: two columns past the marker will do.


class Fence(NamedTuple):
    mark: str
    indent: int


_BAR = (Span("▎ ", ("secondary",)),)
_QUOTATION = Container(Margin(_BAR, _BAR))


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))


def _dedent(line: str, columns: int) -> str:
    while columns > 0 and line.startswith((" ", "\t")):
        line, columns = line[1:], columns - (1 if line[0] == " " else 4)
    return line


def _place_to_cut(line: str) -> int:
    for found in SENTENCE_END.finditer(line, LONGEST_PROSE * 3 // 4, LONGEST_PROSE):
        if not open_marks(line[: found.end()]):
            return found.end()
    return line.rfind(" ", LONGEST_PROSE // 2, LONGEST_PROSE) + 1 or LONGEST_PROSE


def _goes_on(source: str, line: str) -> bool:
    return len(source) < LONGEST_PROSE // 2 and bool(open_marks(source)) and not is_open_formula(line.strip())


class Document:
    def __init__(self, margin: Spans = (), roles: Roles = ()) -> None:
        self._margin, self._roles = margin, roles
        self._blocks: list[Block] = []  # The next line may replace the last of these, and no other.
        self._pending = ""
        self._containers: tuple[Container, ...] = ()
        self._fresh = 0  # How many of the innermost containers have yet to show their bullet.
        self._fence: Fence | None = None
        self._after_blank = False
        self._mid_line = False

    def feed(self, text: str) -> None:
        *lines, self._pending = (self._pending + text).split("\n")
        for line in lines:
            self._read(self._shed(line))
        self._pending = self._shed(self._pending)

    def finish(self) -> None:
        if self._pending:
            self.feed("\n")

    def blocks(self) -> list[Block]:
        trial = copy(self)
        trial._blocks = self._blocks.copy()
        if not _UNDECIDED.match(self._pending):
            trial._read(self._pending, unfinished=True)
        return trial._blocks

    def _shed(self, line: str) -> str:
        """Read the start of a very long line as blocks of its own, and return the rest."""
        start = 0
        while len(line) - start > LONGEST_PROSE and not self._fence and not line.startswith(("|", "    ")):
            piece = line[start : start + _place_to_cut(line[start : start + LONGEST_PROSE])]
            self._read(piece)
            if self._blocks and isinstance(last := self._blocks[-1], Prose):
                self._blocks[-1] = replace(last, ending=" " if piece.endswith(" ") else "")
            self._mid_line = True
            start += len(piece)
        return line[start:]

    def _read(self, line: str, unfinished: bool = False) -> None:
        line = printable(line)
        if self._mid_line and not self._fence:
            self._mid_line = False
            self._blocks.append(self._prose(line.expandtabs(4), unfinished))
            return
        self._mid_line = False
        line, depth = self._strip_containers(line)
        if self._fence and depth == len(self._containers):
            self._read_code(self._fence, line, unfinished)
            return
        self._fence = None
        if depth < len(self._containers):
            self._after_blank |= not self._containers[depth].indent
            self._containers, self._fresh = self._containers[:depth], 0
        elif line.strip() and not self._after_blank and self._extend(line, unfinished):
            return
        line = self._open_containers(line.expandtabs(4))
        if line.strip() or self._fresh:
            self._read_leaf(line, unfinished)
        else:
            self._after_blank = True

    def _strip_containers(self, line: str) -> tuple[str, int]:
        """The line without the marks of the open containers that it continues, and how many those are."""
        for depth, container in enumerate(self._containers):
            if not container.indent:
                if not (quote := _QUOTE.match(line)):
                    return line, depth
                line = line[quote.end() :]
            elif self._fence or not line.strip() or _indent(line) >= container.indent:
                line = _dedent(line, container.indent)
            elif _indent(line) >= container.nests_from:
                shallower = container._replace(indent=_indent(line))  # Deeper lines are measured from this one.
                self._containers = (*self._containers[:depth], shallower, *self._containers[depth + 1 :])
                line = line.lstrip(" \t")
            else:
                return line, depth
        return line, len(self._containers)

    def _open_containers(self, line: str) -> str:
        while len(self._containers) < DEEPEST_NESTING and not _RULE.match(line):
            if found := _QUOTE.match(line):
                container = _QUOTATION
            elif (found := _ITEM.match(line)) and not self._is_indented_code(line):
                container = self._item(found)
            else:
                break
            self._containers += (container,)
            self._fresh += 1
            line = line[found.end() :]
        return line

    def _item(self, found: re.Match[str]) -> Container:
        spaces, marker, tick = found.groups()
        depth = sum(1 for container in self._containers if container.indent)
        bullet = marker if marker[0].isdigit() else "•◦▪"[depth % 3]
        if tick:
            box = "☐" if tick == " " else "☑"
            bullet = f"{marker} {box}" if marker[0].isdigit() else box
        margin = Margin((Span(f"{bullet} ", ("bullet",)),), (Span(" " * (len(bullet) + 1)),))
        return Container(margin, len(spaces) + len(marker) + 1, len(spaces) + 2)

    def _is_indented_code(self, line: str) -> bool:
        if self._containers or not line.startswith("    "):
            return False
        return not self._blocks or isinstance(self._blocks[-1], Code) or (self._after_blank and not _ITEM.match(line))

    def _read_leaf(self, line: str, unfinished: bool) -> None:
        last = self._blocks[-1] if self._blocks else None
        follows = not (self._after_blank or self._fresh)
        if fence := _FENCE.match(line):
            self._fence = Fence(fence[2], len(fence[1]))
            self._space(apart=True)
            label = line[fence.end(2) :].strip()
            self._blocks.append(Code(fence[3], opens=True, label=label, margin=self._take_margin()))
        elif self._is_indented_code(line):
            opens = not isinstance(last, Code) or bool(last.language)
            source = ("",) * (self._after_blank and not opens) + (line[4:],)
            self._after_blank = False
            self._space(apart=opens)
            self._blocks.append(Code("", source, opens, margin=self._take_margin()))
        elif _RULE.match(line):
            self._space(apart=True)
            self._blocks.append(Rule(margin=self._take_margin()))
            self._after_blank = True
        elif heading := _HEADING.match(line):
            self._space(apart=True)
            title = re.sub(r" #+$", "", line[heading.end() :].rstrip())
            self._blocks.append(self._prose(title, unfinished, _HEADINGS[min(len(heading[1]), 3) - 1]))
        elif follows and isinstance(last, Prose) and re.fullmatch(r"={3,} *", line):
            self._blocks[-1] = replace(last, roles=last.roles + _HEADINGS[0])
        elif follows and isinstance(last, Prose) and _goes_on(last.source, line):
            verse = f"{last.source}\n{line.strip()}"  # Emphasis may go on over several lines.
            self._blocks[-1] = replace(last, source=closed(verse) if unfinished else verse)
        else:
            self._space(apart=isinstance(last, Code | TableRow))
            self._blocks.append(self._prose(line, unfinished))

    def _prose(self, text: str, unfinished: bool, roles: Roles = ()) -> Prose:
        quoted = ("emphasis",) if _QUOTATION in self._containers else ()
        source = closed(text) if unfinished else text
        return Prose(source.strip(), self._roles + quoted + roles, margin=self._take_margin())

    def _read_code(self, fence: Fence, line: str, unfinished: bool) -> None:
        bare = line.strip()
        if bare.startswith(fence.mark) and not bare.strip(fence.mark[0]) and _indent(line) < fence.indent + 4:
            self._fence, self._after_blank = None, True
            return
        last, line = self._blocks[-1], _dedent(line, fence.indent)
        assert isinstance(last, Code)
        may_end = unfinished or len(last.source) >= CODE_LINES * (2 if line[:1] in " \t}" else 1)
        if len(last.source) >= MOST_CODE_LINES or (may_end and not inside_string_or_comment("\n".join(last.source))):
            self._blocks.append(Code(last.language, (line,), margin=self._take_margin()))
        else:
            self._blocks[-1] = replace(last, source=(*last.source, line))

    def _extend(self, line: str, unfinished: bool) -> bool:
        return self._extend_formula(line) or self._extend_table(line, unfinished)

    def _extend_formula(self, line: str) -> bool:
        last = self._blocks[-1] if self._blocks else None
        if not (isinstance(last, Prose) and len(last.source) < LONGEST_PROSE and is_open_formula(last.source)):
            return False
        self._blocks[-1] = replace(last, source=f"{last.source}\n{line.strip()}")
        return True

    def _extend_table(self, line: str, unfinished: bool) -> bool:
        """Take the line as a row, or as the dashes that make the line before it a header, if it is one."""
        last = self._blocks[-1] if self._blocks and "|" in line else None
        if isinstance(last, TableRow):
            cells = last.columns.cells(line.expandtabs(1), self._roles)
            row = TableRow(last.columns, cells, unfinished=unfinished, margin=self._take_margin())
        elif isinstance(last, Prose) and _DELIMITER.match(line) and "|" in last.source.rpartition("\n")[2]:
            before, _, header = last.source.rpartition("\n")
            self._blocks[-1:] = [replace(last, source=before)] if before else []
            columns = Columns(header, line)
            margin = self._take_margin() if before else last.margin
            row = TableRow(columns, columns.cells(header, (*self._roles, "strong")), is_header=True, margin=margin)
        else:
            return False
        if not unfinished:
            row.columns.make_room(row.cells)
        self._blocks.append(row)
        return True

    def _space(self, apart: bool) -> None:
        """Leave one empty line before the next block, if the text had any or if the block stands `apart`."""
        if self._blocks and (self._after_blank or apart):
            outer = self._containers[: len(self._containers) - self._fresh]
            spans = self._margin + tuple(span for container in outer for span in container.margin.rest)
            self._blocks.append(Gap(margin=Margin(spans, spans)))
        self._after_blank = False

    def _take_margin(self) -> Margin:
        first = rest = self._margin
        for depth, container in enumerate(self._containers):
            first += container.margin.first if depth >= len(self._containers) - self._fresh else container.margin.rest
            rest += container.margin.rest
        self._fresh = 0
        return Margin(first, rest)


def whole_document(text: str, margin: Spans = (), roles: Roles = ()) -> Document:
    document = Document(margin, roles)
    document.feed(text)
    document.finish()
    return document


def code_in(text: str) -> list[str]:
    """The code blocks of `text`, as they are shown."""
    found: list[list[str]] = []
    for block in whole_document(text).blocks():
        if isinstance(block, Code):
            if block.opens or not found:
                found.append([])
            found[-1] += block.source
    return ["\n".join(lines) for lines in found if lines]
