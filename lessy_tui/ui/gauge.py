"""The token gauge: how full the window is, and with what."""

from textual.content import Content

from lessy_tui.core.events import Gauge
from lessy_tui.ui.lines import MUTED, Line, Lines, spread

ALERT_SHARE = 0.7
SECTION_COLOURS = {
    "persona": "$primary",
    "module": "$accent",
    "tools": "$success",
    "history": "$secondary",
    "results": "$warning",
}
PROMPT_STATES = {"cold": ("○ cold", MUTED), "reading": ("◐ reading", "$warning"), "ready": ("● ready", "$success")}


def is_filling(gauge: Gauge) -> bool:
    return gauge.usage.total >= ALERT_SHARE * gauge.window > 0


def share(gauge: Gauge) -> tuple[str, str]:
    if not gauge.window:
        return "–", MUTED
    percent = f"{100 * gauge.usage.total // gauge.window}%"
    return (f"▲ {percent} full", "bold $error") if is_filling(gauge) else (percent, "bold")


def speed(gauge: Gauge) -> tuple[str, str]:
    return f" {gauge.tokens_per_second:.0f} tok/s" if gauge.tokens_per_second else "", MUTED


def bar(gauge: Gauge, width: int) -> Line:
    line: Line = []
    tokens = cells = 0
    for section, colour in SECTION_COLOURS.items():
        if gauge.window and (count := getattr(gauge.usage, section)):
            tokens += count
            end = min(width, max(1, round(width * tokens / gauge.window)))
            line.append(("█" * (end - cells), colour))
            cells = end
    return [*line, ("░" * (width - cells), "$panel")]


class GaugePane(Lines):
    BORDER_TITLE = "Tokens"

    def __init__(self) -> None:
        super().__init__()
        self.gauge = Gauge()

    def show(self, gauge: Gauge) -> None:
        if gauge.prompt != self.gauge.prompt or not self.border_subtitle:
            self.border_subtitle = Content.assemble(("prompt ", MUTED), PROMPT_STATES[gauge.prompt])
        self.gauge = gauge
        self.set_class(is_filling(gauge), "-alert")
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        gauge, column = self.gauge, (width - 2) // 2
        amount = f"  {gauge.usage.total:,} / {gauge.window:,}" if gauge.window else "  window not known yet"
        cells = [
            spread([("■ ", colour), (name, MUTED)], [(f"{getattr(gauge.usage, name):,}", "")], column)
            for name, colour in SECTION_COLOURS.items()
        ]
        free = f"{max(0, gauge.window - gauge.usage.total):,}" if gauge.window else "–"
        cells.append(spread([("□ ", MUTED), ("free", MUTED)], [(free, "")], column))
        legend = [spread(left, right, width) for left, right in zip(cells[:3], cells[3:], strict=True)]
        return [spread([share(gauge), (amount, MUTED)], [speed(gauge)], width), bar(gauge, width), *legend]
