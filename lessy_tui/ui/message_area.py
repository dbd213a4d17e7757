"""A text area that keeps track of what was pasted into it, through every edit and undo."""

from typing import Any

from textual import events
from textual.strip import Strip
from textual.widgets import TextArea
from textual.widgets.text_area import Edit, EditResult, Location

from lessy_tui.documents.written import Range, Written, all_pasted
from lessy_tui.links import find_urls
from lessy_tui.text import printable, with_newlines

TEXTS_REMEMBERED = 20_000
LONGEST_ADDRESS = 2000


def typed_text(text: str) -> str:
    """Terminals paste a line break as a carriage return."""
    return printable(with_newlines(text))


def _cleaned(written: Written) -> Written:
    text = typed_text(written.text)
    return written if text == written.text else written.edited(text)


class MessageArea(TextArea):
    def __init__(self, written: Written | None = None, **options: Any) -> None:
        self.written = _cleaned(written or Written())
        super().__init__(self.written.text, **options)
        self._incoming: Written | None = None
        self._pastes_in: dict[int, tuple[Range, ...]] = {}  # By the hash of each text that the area has held.
        self.remember(self.written)

    def paste(self, text: str) -> None:
        """An address alone counts as typed: pasting is how people give one."""
        text = typed_text(text)
        is_address = len(text) < LONGEST_ADDRESS and find_urls(text) == [text.strip()]
        self.put(Written(text) if is_address else all_pasted(text), *self.selection)

    def put(self, written: Written, start: Location, end: Location, *, keep_cursor: bool = False) -> None:
        self._incoming = _cleaned(written)
        self.replace(self._incoming.text, start, end, maintain_selection_offset=keep_cursor)

    def remember(self, written: Written) -> None:
        self._pastes_in[hash(written.text)] = written.pasted
        if len(self._pastes_in) > TEXTS_REMEMBERED:
            del self._pastes_in[next(iter(self._pastes_in))]

    def remembered(self, text: str) -> Written | None:
        pasted = self._pastes_in.get(hash(text))
        return None if pasted is None else Written(text, pasted)

    def edit(self, edit: Edit) -> EditResult:
        incoming, self._incoming = self._incoming or Written(edit.text), None
        self._become(self.written.replaced(self._offset(edit.top), self._offset(edit.bottom), incoming))
        result = super().edit(edit)
        self._catch_up()
        return result

    def undo(self) -> None:
        super().undo()
        self._catch_up()

    def redo(self) -> None:
        super().redo()
        self._catch_up()

    def load_text(self, text: str) -> None:
        super().load_text(text)
        self._catch_up()

    def render_line(self, y: int) -> Strip:
        # Textual fails as it wraps the placeholder, if the border has left it no column.
        return super().render_line(y) if self.content_size.width else Strip.blank(0)

    def action_paste(self) -> None:
        self.paste(self.app.clipboard)

    async def _on_paste(self, event: events.Paste) -> None:
        event.prevent_default()
        self.paste(event.text)

    def _catch_up(self) -> None:
        if (text := self.text) != self.written.text:
            self._become(self.remembered(text) or self.written.edited(text))

    def _become(self, written: Written) -> None:
        self.written = written
        self.remember(written)

    def _offset(self, location: Location) -> int:
        row, column = location
        return sum(map(len, self.document.lines[:row])) + row + column
