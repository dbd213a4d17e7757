"""Picks one of many by typing: the palette, themes, export formats, code blocks."""

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from lessy_tui.text import one_line, printable
from lessy_tui.ui.dialog import Dialog
from lessy_tui.ui.keys import typed_character
from lessy_tui.ui.lines import MUTED, Line, RowList, spread

VISIBLE_ROWS = 14


class Item[T](NamedTuple):
    value: T
    label: str
    note: str = ""
    key: str = ""


class _Items[T](RowList):
    def __init__(self, items: Sequence[Item[T]]) -> None:
        super().__init__()
        self.items = items
        self._label_width = min(24, max((len(item.label) for item in items), default=0))

    @property
    def row_count(self) -> int:
        return len(self.items)

    @property
    def shows_cursor(self) -> bool:
        return True

    def draw(self, width: int, height: int) -> list[Line]:
        return super().draw(width, height) or [[(" Nothing matches.", MUTED)]]

    def row(self, index: int, width: int) -> list[Line]:
        item = self.items[index]
        left = [(f"{one_line(item.label):<{self._label_width}}  ", "bold"), (one_line(item.note), MUTED)]
        return [spread(left, [(f" {item.key}", "$accent")], width)]


class ChoiceDialog[T](Dialog[T]):
    DEFAULT_CSS = "ChoiceDialog { align: center top; } ChoiceDialog > #frame { width: 84; margin-top: 3; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,tab", "move(1)", id="choice.down"),
        Binding("up,shift+tab", "move(-1)", id="choice.up"),
        Binding("pagedown", f"move({VISIBLE_ROWS})", id="choice.page_down"),
        Binding("pageup", f"move({-VISIBLE_ROWS})", id="choice.page_up"),
        Binding("enter", "choose", id="choice.choose"),
    ]

    def __init__(
        self, title: str, items: Sequence[Item[T]], start: int = 0, preview: Callable[[T], object] | None = None
    ) -> None:
        super().__init__(title, {"type": "to filter", "choice.down choice.up": "move", "choice.choose": "choose"})
        self._heading, self._all, self._preview, self._typed = title, items, preview, ""
        self._list = _Items(items)
        self._list.cursor, self._list.top = start, max(0, start - VISIBLE_ROWS + 1)
        self._list.set_height(max(1, min(len(items), VISIBLE_ROWS)))

    def body(self) -> ComposeResult:
        yield self._list

    async def on_key(self, event: events.Key) -> None:
        event.stop()
        if event.key == "backspace":
            self._filter(self._typed[:-1])
        elif character := typed_character(event):
            self._filter(self._typed + character)
        elif active := self.active_bindings.get(event.key):
            # Run here and not by the app, so that keys keep their order in a burst.
            await self.run_action(active.binding.action)

    def _filter(self, typed: str) -> None:
        self._typed = printable(typed)
        self.set_title(f"{self._heading}: {self._typed}" if typed else self._heading)
        words = typed.casefold().lstrip("/").split()
        found = [item for item in self._all if all(w in f"{item.label} {item.note}".casefold() for w in words)]
        if words:
            found.sort(key=lambda item: (item.label.casefold() != words[0], words[0] not in item.label.casefold()))
        self._list.items = found
        self._list.set_height(max(1, min(len(found), VISIBLE_ROWS)))
        self.action_move(-len(self._all))

    def action_move(self, step: int) -> None:
        self._list.move_to(self._list.cursor + step)
        if self._preview and self._list.items:
            self._preview(self._list.items[self._list.cursor].value)

    def action_choose(self) -> None:
        if self._list.items and self.is_active:
            self.dismiss(self._list.items[self._list.cursor].value)

    def on_row_list_chosen(self, event: RowList.Chosen) -> None:
        event.stop()
        self.action_choose()
