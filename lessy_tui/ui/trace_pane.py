"""The tool trace: each model call and tool call, as it happens."""

from collections.abc import Sequence

from lessy_tui.core.events import (
    Answer,
    ApprovalAnswered,
    ApprovalAsked,
    Compaction,
    Error,
    Event,
    Guidance,
    ModelCall,
    ModelRequest,
    Progress,
    Step,
    Swap,
    ToolCall,
    ToolResult,
)
from lessy_tui.sessions.trace import trace_row
from lessy_tui.text import printable
from lessy_tui.ui.lines import MUTED, Line, RowList, spread

TRACED = (
    Swap,
    Step,
    ModelRequest,
    ModelCall,
    ToolCall,
    ToolResult,
    Compaction,
    Guidance,
    Error,
    ApprovalAsked,
    ApprovalAnswered,
)
OUTPUT_LINES = 8
OUTPUT_KEPT = 8000  # Characters.
TONES = {"normal": "", "muted": MUTED, "accent": "$accent", "success": "$success", "warning": "$warning"}


class TracePane(RowList, can_focus=True):
    BORDER_TITLE = "Trace"
    ROW_HEIGHT = 2

    def __init__(self) -> None:
        super().__init__()
        self._events: list[Event] = []
        self._unfinished: set[int] = set()
        self._secret: set[int] = set()
        self._output: dict[int, str] = {}  # The end of what each running tool has printed, the latest last.

    def show(self, events: Sequence[Event]) -> None:
        self._events = [event for event in events if isinstance(event, TRACED)]
        self._unfinished.clear()
        self._secret.clear()
        self._output.clear()
        self.move_to(self.row_count - 1)

    def add(self, event: Event) -> None:
        following = self._at_end()
        if isinstance(event, ToolCall) and event.secret:
            self._secret.add(event.seq)
        match event:
            case ModelRequest() | ToolCall(verdict="ok" | "repaired"):
                self._unfinished.add(event.seq)
            case ModelCall(request=started) | ToolResult(call=started):
                self._unfinished.discard(started)
                self._output.pop(started, None)
            case Answer(depth=0) | Error():
                self._unfinished.clear()
                self._output.clear()
        if isinstance(event, TRACED):
            self._events.append(event)
        self._follow(following)

    def add_output(self, progress: Progress) -> None:
        is_running = progress.call == 0 or progress.call in self._unfinished
        if is_running and progress.call not in self._secret:
            following = self._at_end()
            self._output[progress.call] = (self._output.pop(progress.call, "") + progress.text)[-OUTPUT_KEPT:]
            self._follow(following)

    def end_work(self) -> None:
        """A call that was stopped leaves no result."""
        self._unfinished.clear()
        self._output.clear()
        self.redraw()

    def _follow(self, following: bool) -> None:
        if following:
            self.move_to(self.row_count - 1)
        self.redraw()

    def _last_output(self, count: int) -> list[str]:
        text = next(reversed(self._output.values()), "").rstrip()
        lines = text.rsplit("\n", count)[-count:] if text and count else []
        # A progress bar draws over its line after a carriage return.
        return [printable(line.rstrip("\r").rpartition("\r")[2]).expandtabs(4) for line in lines]

    def _output_rows(self) -> list[str]:
        return self._last_output(min(OUTPUT_LINES, self.size.height // 2))

    @property
    def page_size(self) -> int:
        return max(1, (self.size.height - len(self._output_rows())) // self.ROW_HEIGHT)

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
        rows = super().draw(width, height) or [[(" Model and tool calls appear here.", MUTED)]]
        return rows + [[("   │ ", "$accent"), (line, "")] for line in self._output_rows()]

    def row(self, index: int, width: int) -> list[Line]:
        title, detail, state = self._parts(self._events[index])
        return [spread(title, state, width), [("  ", ""), *detail]]

    def latest(self, width: int) -> Line:
        """The last row on one line."""
        if not self._events:
            return [("No calls yet", MUTED)]
        if output := self._last_output(1):
            return spread([("│ ", "$accent"), (output[0], "")], [(" running", "bold $accent")], width)
        title, detail, state = self._parts(self._events[-1])
        return spread([*title, ("  ", ""), *detail], state, width)

    def _parts(self, event: Event) -> tuple[Line, Line, Line]:
        row = trace_row(event)
        assert row is not None
        title = [(f"{row.mark} {row.title}", TONES.get(row.tone, "$error"))]
        return title, [(row.detail, MUTED)], [(" running", "bold $accent")] if event.seq in self._unfinished else []
