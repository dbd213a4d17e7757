"""The tool trace: each model call and tool call, as it happens."""

from collections.abc import Sequence

from lessy_tui.core.events import (
    Answer,
    Compaction,
    Error,
    Event,
    Guidance,
    ModelCall,
    ModelRequest,
    Step,
    Swap,
    ToolCall,
    ToolResult,
)
from lessy_tui.sessions.trace import trace_row
from lessy_tui.ui.lines import MUTED, Line, RowList, spread

TRACED = (Swap, Step, ModelRequest, ModelCall, ToolCall, ToolResult, Compaction, Guidance, Error)
TONES = {"normal": "", "muted": MUTED, "accent": "$accent", "success": "$success", "warning": "$warning"}


class TracePane(RowList, can_focus=True):
    BORDER_TITLE = "Trace"
    ROW_HEIGHT = 2

    def __init__(self) -> None:
        super().__init__()
        self._events: list[Event] = []
        self._unfinished: set[int] = set()

    def show(self, events: Sequence[Event]) -> None:
        self._events = [event for event in events if isinstance(event, TRACED)]
        self._unfinished.clear()
        self.move_to(self.row_count - 1)

    def add(self, event: Event) -> None:
        match event:
            case ModelRequest() | ToolCall(verdict="ok" | "repaired"):
                self._unfinished.add(event.seq)
            case ModelCall(request=started) | ToolResult(call=started):
                self._unfinished.discard(started)
            case Answer() | Error():
                self._unfinished.clear()
        if isinstance(event, TRACED):
            following = self._at_end()
            self._events.append(event)
            if following:
                self.move_to(self.row_count - 1)
        self.redraw()

    def _at_end(self) -> bool:
        last = self.row_count - 1
        return self.cursor >= last if self.has_focus else self.top + self.page_size > last

    def on_resize(self) -> None:
        self.top = 0
        self.move_to(self.cursor if self.has_focus else self.row_count - 1)

    def on_blur(self) -> None:
        if self.screen.focused not in (self, None):  # None: the terminal's window lost the focus.
            self.move_to(self.row_count - 1)

    @property
    def current(self) -> Event | None:
        return self._events[self.cursor] if self._events else None

    @property
    def row_count(self) -> int:
        return len(self._events)

    def draw(self, width: int, height: int) -> list[Line]:
        return super().draw(width, height) or [[(" Model and tool calls appear here.", MUTED)]]

    def row(self, index: int, width: int) -> list[Line]:
        title, detail, state = self._parts(self._events[index])
        return [spread(title, state, width), [("  ", ""), *detail]]

    def latest(self, width: int) -> Line:
        """The last row on one line."""
        if not self._events:
            return [("No calls yet", MUTED)]
        title, detail, state = self._parts(self._events[-1])
        return spread([*title, ("  ", ""), *detail], state, width)

    def _parts(self, event: Event) -> tuple[Line, Line, Line]:
        row = trace_row(event)
        assert row is not None
        title = [(f"{row.mark} {row.title}", TONES.get(row.tone, "$error"))]
        return title, [(row.detail, MUTED)], [(" running", "bold $accent")] if event.seq in self._unfinished else []
