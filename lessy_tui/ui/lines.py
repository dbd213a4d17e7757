"""Widgets that draw a few styled lines, and repaint only those that changed."""

from itertools import zip_longest

from rich.cells import cell_len
from textual import events
from textual.content import Content
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

Line = list[tuple[str, str]]
"""Pieces of one-line text, each with a Textual style. The text is never read as markup."""

MUTED = "$text-muted"


def spread(left: Line, right: Line, width: int) -> Line:
    """Put `right` at the right edge, and cut `left` short if both do not fit."""
    room = max(0, width - sum(cell_len(text) for text, _ in right))
    fitted: Line = []
    for text, style in left:
        if (length := cell_len(text)) > room:
            return [*fitted, (Content(text).truncate(room, ellipsis=True).plain, style), *right]
        fitted.append((text, style))
        room -= length
    return [*fitted, (" " * room, ""), *right]


class Lines(Widget):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._drawn: list[Line] = []
        self._redraw_due = False

    def draw(self, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def redraw(self) -> None:
        """Call it as often as you like: a burst of changes is drawn once."""
        if not self._redraw_due:
            self._redraw_due = self.call_later(self._repaint_changes)

    def set_height(self, rows: int) -> None:
        """Cause a layout pass only if the height really changes. No rows hide the widget."""
        height = rows + self.styles.gutter.height
        if self.display != bool(rows):
            self.display = bool(rows)
        if rows and (self.styles.height is None or self.styles.height.value != height):
            self.styles.height = height

    def _repaint_changes(self) -> None:
        self._redraw_due = False
        width, height = self.size
        before, self._drawn = self._drawn, self.draw(width, height) if width and height else []
        if changed := [y for y, (old, new) in enumerate(zip_longest(before, self._drawn)) if old != new]:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def on_resize(self) -> None:
        self._repaint_changes()

    def render_line(self, y: int) -> Strip:
        line = Content.assemble(*self._drawn[y]) if y < len(self._drawn) else Content()
        return Strip(line.truncate(self.size.width, ellipsis=True, pad=True).render_segments(self.visual_style))


class RowList(Lines):
    """A list with a cursor. Only the rows in view are ever drawn, so its length costs nothing."""

    ROW_HEIGHT = 1

    class Chosen(Message):
        def __init__(self, rows: RowList) -> None:
            super().__init__()
            self.rows = rows

    def __init__(self) -> None:
        super().__init__()
        self.cursor = 0
        self.top = 0

    @property
    def row_count(self) -> int:
        raise NotImplementedError

    def row(self, index: int, width: int) -> list[Line]:
        raise NotImplementedError

    @property
    def page_size(self) -> int:
        return max(1, self.size.height // self.ROW_HEIGHT)

    @property
    def shows_cursor(self) -> bool:
        return self.has_focus

    def draw(self, width: int, height: int) -> list[Line]:
        self.top = max(0, min(self.top, self.row_count - self.page_size))
        lines: list[Line] = []
        for index in range(self.top, min(self.row_count, self.top + self.page_size)):
            here = self.shows_cursor and index == self.cursor
            for parts in self.row(index, width - 2):
                line = spread([("▌" if here else " ", "$accent"), *parts], [(" ", "")], width)
                lines.append([(text, f"{style} on $surface") for text, style in line] if here else line)
        return lines

    def move_to(self, index: int) -> None:
        self.cursor = max(0, min(index, self.row_count - 1))
        self.top = min(max(self.top, self.cursor - self.page_size + 1), self.cursor)
        self.redraw()

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self.redraw()

    def focus_on_click(self) -> bool:
        return False

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := self.top + offset.y // self.ROW_HEIGHT) < self.row_count:
            self.move_to(index)
            self.post_message(self.Chosen(self))

    def on_mouse_scroll_up(self) -> None:
        self.top -= 1
        self.redraw()

    def on_mouse_scroll_down(self) -> None:
        self.top += 1
        self.redraw()
