"""The module switcher: every module and pipeline, where a pipeline has got to, and the files that are broken."""

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from textual.color import Color, ColorParseError

from lessy_tui.core.events import Status, Step
from lessy_tui.core.module import Entry
from lessy_tui.text import one_line
from lessy_tui.ui.keys import key_label
from lessy_tui.ui.lines import MUTED, Line, RowList, spread

STEP_MARKS = {
    "started": ("▶", "bold $accent"),
    "done": ("✓", "$success"),
    "skipped": ("–", MUTED),
    "failed": ("✗", "bold $error"),
}
PROBLEM_LINES = 4


def accent_of(entry: Entry, dark: bool = True) -> str | None:
    """The module's own colour, made darker if it would wash out on a light background."""
    if not (written := entry.steps[0].accent):
        return None
    try:
        colour = Color.parse(written.strip().lower())
    except ColorParseError:
        return None
    return (colour if dark or colour.brightness < 0.5 else colour.darken(0.3)).hex6


def settings_without_effect(entries: Sequence[Entry], keys: dict[str, str]) -> Iterator[str]:
    for entry in entries:
        module = entry.steps[0]
        if module.accent and not entry.is_pipeline and not accent_of(entry):
            yield f'{entry.path}: the accent `{module.accent}` is not a colour. Write one such as "#d08770" or orange.'
        if module.key and entry.key and entry.name not in keys and not entry.bundled:
            yield f"{entry.path}: a command has the key {entry.key}. Choose another, or change the command's in `keys`."


class Switcher(RowList, can_focus=True):
    BORDER_TITLE = "Modules"

    def __init__(self) -> None:
        super().__init__()
        self._entries: Sequence[Entry] = ()
        self._problems: Sequence[str] = ()
        self._keys: dict[str, str] = {}
        self._status = Status("", "", "")
        self._progress: dict[str, Step] = {}
        self._rows: list[Entry | tuple[str, str]] = []  # An entry, or one line of a problem with the whole of it.

    def show_catalog(self, entries: Sequence[Entry], problems: Sequence[str], keys: dict[str, str]) -> None:
        self._entries, self._problems, self._keys = entries, problems, keys
        self._arrange()

    def show_status(self, status: Status) -> None:
        before, self._status = self._status, status
        if (before.selected, before.active) != (status.selected, status.active):
            self._arrange()
            self._go_to_selected()

    def show_steps(self, steps: Sequence[Step]) -> None:
        self._progress = {step.pipeline: step for step in steps}
        self.redraw()

    def advance(self, step: Step) -> None:
        self._progress[step.pipeline] = step
        self.redraw()

    @property
    def current(self) -> Entry | str | None:
        """The entry or the problem under the cursor."""
        row = self._rows[self.cursor] if self.cursor < len(self._rows) else None
        return row[1] if isinstance(row, tuple) else row

    @property
    def row_count(self) -> int:
        return len(self._rows)

    def on_resize(self) -> None:
        self._arrange()

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self._arrange()
        self._go_to_selected()

    def _go_to_selected(self) -> None:
        for index, row in enumerate(self._rows):
            if isinstance(row, Entry) and row.name == self._status.selected:
                self.move_to(index)

    def _arrange(self) -> None:
        in_use = {self._status.selected, self._status.active}
        in_use |= {entry.part_of for entry in self._entries if entry.part_of and entry.name in in_use}
        self._rows = [(line, problem) for problem in self._problems for line in self._wrap(problem)]
        # The steps of bundled pipelines would crowd out the trace, so they unfold when they matter.
        self._rows += [
            entry
            for entry in self._entries
            if not (entry.part_of and entry.bundled) or entry.part_of in in_use or self.has_focus
        ]
        self.set_height(max(1, len(self._rows)))
        self.redraw()

    def _wrap(self, problem: str) -> list[str]:
        path, colon, cause = one_line(problem, 600).partition(":")
        brief = Path(path).name + colon + cause if Path(path).is_absolute() else path + colon + cause
        width = max(20, self.size.width - 2)
        return textwrap.wrap(f"✗ {brief}", width, subsequent_indent="  ", max_lines=PROBLEM_LINES, placeholder="…")

    def draw(self, width: int, height: int) -> list[Line]:
        lines = super().draw(width, height)
        hidden = self.row_count - len(lines)
        if (more := f"{hidden} more" if hidden else None) != self.border_subtitle:
            self.border_subtitle = more
        return lines

    def row(self, index: int, width: int) -> list[Line]:
        entry = self._rows[index]
        if isinstance(entry, tuple):
            return [[(entry[0], "$error")]]
        colour = accent_of(entry, self.app.current_theme.dark) or "$accent"
        active, selected = entry.name == self._status.active, entry.name == self._status.selected
        mark = self._step_mark(entry) or (("●", colour) if active else ("◉", colour) if selected else ("○", MUTED))
        name = (f" {one_line(entry.name)}", f"bold {colour}" if active or selected else "")
        key = key_label(self._keys.get(entry.name, ""))
        left = [("  " if entry.part_of else "", ""), mark, name, (f"  {self._note(entry)}", MUTED)]
        return [spread(left, [(f" {key}", MUTED)], width)]

    def summary(self) -> Line:
        """The active module, what comes next and how many files are broken, on one line."""
        selected, active = self._status.selected, self._status.active
        entry = next((entry for entry in self._entries if entry.name == selected), None)
        colour = (entry and accent_of(entry, self.app.current_theme.dark)) or "$accent"
        line = [(f"● {one_line(active)}", f"bold {colour}")]
        if entry and selected != active:
            line.append((f"  {one_line(selected)}: {self._note(entry)}", MUTED))
        return [*line, (f"  ✗ {len(self._problems)} broken", "$error")] if self._problems else line

    def _step_mark(self, entry: Entry) -> tuple[str, str] | None:
        step = self._progress.get(entry.part_of or "")
        if step is None or entry.name == self._status.selected:
            return None
        names = [other.name for other in self._entries if other.part_of == entry.part_of]
        place = names.index(entry.name)
        return STEP_MARKS["done"] if place < step.index else STEP_MARKS[step.status] if place == step.index else None

    def _note(self, entry: Entry) -> str:
        if not entry.is_pipeline:
            return "next" if entry.name == self._status.selected != self._status.active else ""
        step = self._progress.get(entry.name)
        if step is None:
            return f"{len(entry.steps)} steps"
        following = step.index + 1 if step.next is None else step.next
        if step.status in ("done", "skipped") and following >= step.total:
            return "done"
        return f"{'stopped at' if step.status == 'failed' else 'step'} {step.index + 1}/{step.total}"
