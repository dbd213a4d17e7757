"""The chat pane as the app sees it. It binds no keys: the app does, so that users can remap them."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.message import Message
from textual.reactive import reactive

from lessy_tui.core.events import Answer, Delta, Event, Signal, Source, User
from lessy_tui.text import printable
from lessy_tui.ui.transcript.chat import Chat
from lessy_tui.ui.transcript.document import code_in, whole_document
from lessy_tui.ui.transcript.entries import Entry, Reply
from lessy_tui.ui.transcript.find import Search
from lessy_tui.ui.transcript.lines import FOLD, Line, Span, width_of
from lessy_tui.ui.transcript.sources import numbered_sources
from lessy_tui.ui.transcript.view import ChatView, Drawn
from lessy_tui.ui.transcript.viewport import Place, Row, Viewport

WELCOME_WIDTH = 72


class Transcript(ChatView):
    DEFAULT_CSS = "Transcript { height: 1fr; }"

    welcome = reactive("", init=False)
    """Markdown until the first message."""
    continue_hint = reactive("", init=False)
    """Shown under the last answer, if that is incomplete."""

    @dataclass
    class OpenSource(Message):
        """A citation, or a line of the list of sources, was chosen."""

        source: Source

        @property
        def ref(self) -> str:
            return self.source.ref

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        self._chat = Chat()
        super().__init__(Viewport(self._chat.entries), id=id, classes=classes)
        self._cursor: Entry | None = None
        self._search: Search | None = None
        self._last_opened: tuple[int, int] = (-1, -1)  # An answer's seq, and which of its citations.

    def show(self, events: Sequence[Event]) -> None:
        """Replace everything."""
        self._chat = Chat()
        for event in events:
            self._chat.apply(event)
        self._view.entries = self._chat.entries
        self._search = self._selection = None
        self.follow()

    def apply(self, signal: Signal) -> None:
        if not self._chat.apply(signal):
            return
        if isinstance(signal, Delta):
            self.redraw_soon()
        else:
            self._view.settle()
            self.redraw()

    def watch_welcome(self) -> None:
        self.redraw()

    def watch_continue_hint(self, hint: str) -> None:
        self._view.options = self._view.options._replace(continue_hint=hint)
        self.redraw()

    def decorated(self, rows: list[Row]) -> list[Drawn]:
        lines = self._search.marked(rows) if self._search else [row.line for row in rows]
        drawn = [
            Drawn(line, cursor=place.block > 0 and self._view.entries[place.entry] is self._cursor)
            for (place, _), line in zip(rows, lines, strict=True)
        ]
        return drawn if self._chat.has_messages else drawn + self._welcome(self._view.height - len(drawn))

    def _welcome(self, height: int) -> list[Drawn]:
        width = min(WELCOME_WIDTH, self._view.width)
        lines = [line for block in whole_document(self.welcome).blocks() for line in block.lines(width)][:height]
        left = Span(" " * ((self._view.width - max((width_of(line.spans) for line in lines), default=0)) // 2))
        return [Drawn()] * ((height - len(lines)) * 2 // 5) + [Drawn(Line((left, *line.spans))) for line in lines]

    # Scrolling

    @property
    def following(self) -> bool:
        self.measure().rows()
        return self._view.top is None

    def page(self, pages: int) -> None:
        self.scroll_lines(pages * max(1, self.measure().height - 2))

    def to_top(self) -> None:
        self._view.top = Place(0)
        self.redraw()

    def follow(self) -> None:
        self._view.top = None
        self._view.settle()
        self.clear_cursor()

    # The cursor over messages

    @property
    def has_cursor(self) -> bool:
        return self._cursor is not None

    @property
    def selected(self) -> User | Answer | None:
        """The message under the cursor, or else the last answer."""
        entry = self._cursor or self._chat.last_answer
        return entry.event if entry else None

    def move_cursor(self, step: int) -> None:
        """To an earlier message (-1) or a later one (1). It starts at the last one in view, and leaves past the end."""
        view = self.measure()
        if self._cursor:
            start = view.entries.index(self._cursor) + step
        elif (rows := view.rows()) and (step < 0 or view.top):
            start, step = rows[-1].place.entry, -1
        else:
            return
        candidates = range(start, len(view.entries) if step > 0 else -1, step)
        if (index := next((i for i in candidates if view.entries[i].event), None)) is not None:
            self._cursor = view.entries[index]
            view.reveal(Place(index, 1), lines_above=1)
            self.redraw()
        elif step > 0:
            self.follow()

    def clear_cursor(self) -> None:
        self._cursor = None
        self.redraw()

    def text_of(self, event: User | Answer) -> str:
        return printable(event.shown if isinstance(event, Answer) else event.text)

    def code_blocks(self, event: User | Answer) -> list[str]:
        return code_in(self.text_of(event))

    def open_citation(self, number: int | None = None) -> bool:
        """Open the selected answer's source of that number, or with none, its next citation. False if there is none."""
        answer = self.selected
        if not isinstance(answer, Answer):
            return False
        sources = numbered_sources(answer)
        numbers = [each for each in sources if number in (None, each)]
        if not numbers:
            return False
        seq, last = self._last_opened
        chosen = next((n for n in numbers if seq == answer.seq and n > last), numbers[0])
        self._last_opened = answer.seq, chosen
        self.post_message(self.OpenSource(sources[chosen]))
        return True

    # Folding

    def toggle_thinking(self) -> None:
        """Fold or unfold the message under the cursor, or else all thinking that is no secret."""
        view = self.measure()
        if self._cursor:
            self._toggle(self._with_its_steps(self._cursor))
            view.reveal(Place(view.entries.index(self._cursor), 1), lines_above=1)
        else:
            view.options = view.options._replace(show_thinking=not view.options.show_thinking)
            for entry in view.entries:
                if isinstance(entry, Reply):
                    entry.unfolded = None
        self._selection = None
        self.redraw()

    def _with_its_steps(self, entry: Entry) -> list[Entry]:
        """An answer, and the calls that led to it, which the cursor does not visit."""
        entries = self._view.entries
        first = last = entries.index(entry)
        while isinstance(entry, Reply) and first and entries[first - 1].event is None:
            first -= 1
        return entries[first : last + 1]

    def _toggle(self, entries: list[Entry]) -> None:
        unfolded = not entries[-1].is_unfolded(self._view.options)
        for entry in entries:
            entry.unfolded = unfolded
            entry.changed()

    def clicked(self, place: Place, span: Span | None) -> None:
        if place.entry >= len(self._view.entries):
            return
        entry = self._view.entries[place.entry]
        if span and span.action == FOLD:
            self._view.scroll(0)
            self._toggle([entry])
        elif span and span.action and isinstance(entry.event, Answer):
            self.post_message(self.OpenSource(numbered_sources(entry.event)[int(span.action)]))
        else:
            self._cursor = entry if entry.event and entry is not self._cursor else None

    # Finding

    def find(self, text: str) -> int:
        """Go to the newest match, and return how many there are. No text ends the search."""
        self._search = Search(text, self.measure()) if text.strip() else None
        if self._search:
            self._search.go(0)
        self.redraw()
        return self.match_position[1]

    def find_next(self, backwards: bool = False) -> None:
        """To the next older match, or `backwards` to a newer one."""
        if self._search:
            self._search.go(-1 if backwards else 1)
            self.redraw()

    @property
    def match_position(self) -> tuple[int, int]:
        """The number of the current match, from 1, and how many there are."""
        return (self._search.index + 1, len(self._search.matches)) if self._search and self._search.matches else (0, 0)

    def rewrapped(self) -> None:
        super().rewrapped()
        if self._search:
            self._search.locate()
