"""Draws a viewport through Textual's Line API, and lets the mouse scroll, select and click in it."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from time import monotonic
from typing import NamedTuple

from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.reactive import reactive
from textual.strip import Strip
from textual.widget import Widget

from lessy_tui.ui.transcript.lines import Line, Span, cut, fitting
from lessy_tui.ui.transcript.palette import LEFT_GUTTER, RIGHT_GUTTER, Palette
from lessy_tui.ui.transcript.selection import Point, Selection
from lessy_tui.ui.transcript.viewport import Place, Row, Viewport

FRAME_SECONDS = 0.05
WHEEL_LINES = 3


class Drawn(NamedTuple):
    """All that decides how one row looks, under a given palette and width."""

    line: Line = Line()
    cursor: bool = False
    thumb: bool = False


class ChatView(Widget, can_focus=True):
    ALLOW_SELECT = False  # Textual's selection needs line numbers, which a lazy layout does not have.
    FOCUS_ON_CLICK = False

    accents: reactive[Mapping[str, str]] = reactive({})

    @dataclass
    class Copied(Message):
        """Text was selected with the mouse, and is on the clipboard."""

        text: str

    def __init__(self, view: Viewport, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.auto_links = False
        self._view = view
        self._rows: list[Row] = []
        self._drawn: list[Drawn] = []
        self._strips: dict[Drawn, Strip] = {}
        self._palette: Palette | None = None
        self._stale = True
        self._frame: asyncio.TimerHandle | None = None
        self._frame_due = 0.0
        self._pressed: Point | None = None
        self._selection: Selection | None = None

    def decorated(self, rows: list[Row]) -> list[Drawn]:
        return [Drawn(row.line) for row in rows]

    def clicked(self, place: Place, span: Span | None) -> None:
        """A click that selected nothing."""

    def rewrapped(self) -> None:
        self._selection = None

    # Drawing

    def redraw(self) -> None:
        self._cancel_frame()
        self._stale = True
        self.refresh()

    def redraw_soon(self) -> None:
        """For a stream: one frame in FRAME_SECONDS at most, in which only the rows that changed are painted."""
        if self._frame is None and self.is_mounted:
            self._frame = asyncio.get_running_loop().call_later(self._frame_due - monotonic(), self._draw_frame)

    def _cancel_frame(self) -> None:
        if self._frame:
            self._frame.cancel()
            self._frame = None

    def _draw_frame(self) -> None:
        self._cancel_frame()
        began = monotonic()
        self._frame_due = began + FRAME_SECONDS
        if self._stale or not self.is_attached:
            return
        before = self._drawn
        self._view.keep_up(began)
        self._lay_out()
        # Text that is costly to lay out, such as one enormous line, gets fewer frames and leaves time for typing.
        self._frame_due = max(self._frame_due, began + min(1.0, 3 * (monotonic() - began)))
        if len(before) != len(self._drawn):
            self.refresh()
        elif changed := [y for y, drawn in enumerate(self._drawn) if drawn != before[y]]:
            self.refresh(Region(0, changed[0], self.size.width, changed[-1] - changed[0] + 1))

    def measure(self) -> Viewport:
        """The viewport, at the widget's present size."""
        width, height = self.size
        if width and height:
            width = max(4, width - LEFT_GUTTER - RIGHT_GUTTER)
            self._stale |= (width, height) != (self._view.width, self._view.height)
            self._view.height = height
            if width != self._view.width:
                self._view.width, self._strips = width, {}
                self.rewrapped()
        return self._view

    def _lay_out(self) -> None:
        view = self.measure()
        self._rows, self._stale = view.rows(), False
        drawn = self.decorated(self._rows)
        if selection := self._selection:
            for y, row in enumerate(self._rows):
                drawn[y] = drawn[y]._replace(line=selection.marked(row.place, drawn[y].line))
        drawn += [Drawn()] * (view.height - len(drawn))
        if view.top is not None:
            top = round(view.progress() * max(0, view.height - 3))
            drawn[top : top + 2] = [row._replace(thumb=True) for row in drawn[top : top + 2]]
        self._drawn = drawn
        self._strips = {row: self._strips[row] for row in drawn if row in self._strips}

    def render_lines(self, crop: Region) -> list[Strip]:
        self.measure()
        if self._stale:
            self._lay_out()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        drawn = self._drawn[y] if y < len(self._drawn) else Drawn()
        if (strip := self._strips.get(drawn)) is None:
            if self._palette is None:
                self._palette = Palette(self.app.theme_variables, self.background_colors[1], self.accents)
            strip = self._strips[drawn] = self._palette.strip(drawn.line, self.size.width, drawn.cursor, drawn.thumb)
        return strip

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._palette, self._strips = None, {}

    def watch_accents(self) -> None:
        self._palette, self._strips = None, {}

    def on_unmount(self) -> None:
        self._cancel_frame()

    # The mouse

    def scroll_lines(self, lines: int) -> None:
        self.measure().scroll(lines)
        self.redraw()

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.scroll_lines(-WHEEL_LINES)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.scroll_lines(WHEEL_LINES)

    def _under(self, event: events.MouseEvent) -> tuple[Point, Line]:
        x, y = event.get_content_offset_capture(self)
        place, line = self._rows[max(0, min(y, len(self._rows) - 1))]
        cells = x - LEFT_GUTTER if y < len(self._rows) else self._view.width
        return Point(place, fitting(line.text, max(0, cells))), line

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button == 1 and self._rows:
            self._pressed, self._selection = self._under(event)[0], None
            self.capture_mouse()
            self.redraw()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._pressed is None or not self._rows:
            return
        y = event.get_content_offset_capture(self).y
        if not 0 < y < self._view.height - 1:
            self._view.scroll(-1 if y <= 0 else 1)
            self._lay_out()
        point = self._under(event)[0]
        if self._selection or point != self._pressed:
            self._selection = Selection(self._pressed, point)
        self.redraw()

    def on_mouse_up(self) -> None:
        if self._pressed is not None:
            self._pressed = None
            self.release_mouse()
            self._copy_selection()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if self._selection or event.button != 1 or offset is None or offset.y >= len(self._rows):
            return
        point, line = self._under(event)
        span = next(iter(cut(line.spans, point.character)), None)
        if event.chain > 1 and not (span and span.action):
            self._selection = Selection.word_at(point, line)
            self._copy_selection()
        else:
            self.clicked(point.place, span)
        self.redraw()

    def _copy_selection(self) -> None:
        if self._selection and (text := self._selection.text(self._view)).strip():
            self.app.copy_to_clipboard(text)
            self.post_message(self.Copied(text))
