"""The thin bars around the prompt box."""

from collections.abc import Sequence

from rich.cells import cell_len

from lessy_tui.text import one_line
from lessy_tui.ui.gauge import PROMPT_STATES, GaugePane, bar, share, speed
from lessy_tui.ui.lines import MUTED, Line, Lines, spread
from lessy_tui.ui.switcher import Switcher
from lessy_tui.ui.trace_pane import TracePane

QUEUED_SHOWN = 3


class FoldedPanes(Lines):
    """Stands in for the side panes in a small terminal."""

    def __init__(self, switcher: Switcher, gauge: GaugePane, trace: TracePane) -> None:
        super().__init__()
        self._switcher, self._gauge, self._trace = switcher, gauge, trace

    def draw(self, width: int, height: int) -> list[Line]:
        gauge = self._gauge.gauge
        meter = [(" ", ""), *bar(gauge, width // 5), (" ", ""), share(gauge), speed(gauge)]
        meter += [("  ", ""), PROMPT_STATES[gauge.prompt]]
        return [spread(self._switcher.summary(), meter, width), self._trace.latest(width)]


class QueueBar(Lines):
    def __init__(self) -> None:
        super().__init__()
        self._queued: list[str] = []

    def show(self, queued: Sequence[str]) -> None:
        self._queued = [one_line(text) for text in queued]
        self.set_height(min(len(queued), QUEUED_SHOWN))
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        lines = [[("queued  ", "$warning"), (text, MUTED)] for text in self._queued[:QUEUED_SHOWN]]
        if (more := len(self._queued) - QUEUED_SHOWN) > 0:
            lines[-1] = spread(lines[-1], [(f" and {more} more", "$warning")], width)
        return lines


class HintBar(Lines):
    def __init__(self) -> None:
        super().__init__()
        self._hints: Sequence[tuple[str, str]] = ()

    def show(self, hints: Sequence[tuple[str, str]]) -> None:
        """Each is a key and what it does. Those that do not fit are left out, but never the last."""
        self._hints = hints
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        hints = list(self._hints)
        while len(hints) > 1 and sum(cell_len(key + does) + 3 for key, does in hints) - 2 > width:
            del hints[-2]
        pieces = [[(key, "$accent"), (f" {does}", MUTED), ("  ", "")] for key, does in hints]
        return [spread([piece for hint in pieces[:-1] for piece in hint], pieces[-1][:2], width)] if hints else []
