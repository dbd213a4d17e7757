"""Edits several lines of text: an earlier message, a manual or the summary."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from lessy_tui.documents.written import Written
from lessy_tui.ui.dialog import Dialog, plain
from lessy_tui.ui.message_area import MessageArea


class TextDialog(Dialog[Written]):
    DEFAULT_CSS = """
    TextDialog TextArea, TextDialog TextArea:focus {
        height: auto; min-height: 3; max-height: 60vh; border: none; margin-top: 1; scrollbar-size-vertical: 1;
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", id="text.accept", priority=True),
        Binding("ctrl+j,alt+enter,shift+enter", "newline", id="text.newline"),
    ]

    def __init__(self, title: str, about: str, written: Written, accept: str) -> None:
        super().__init__(title, {"text.accept": accept, "text.newline": "new line", "dialog.close": "cancel"})
        self._about = about
        self._editor = MessageArea(written, highlight_cursor_line=False)
        self._editor.cursor_blink = False

    def body(self) -> ComposeResult:
        yield Static(plain(self._about, "dim"))
        yield self._editor

    def on_mount(self) -> None:
        self._editor.move_cursor(self._editor.document.end)

    def action_newline(self) -> None:
        self._editor.insert("\n")

    def action_accept(self) -> None:
        # Keys typed just before may still be in the editor's queue.
        self._editor.call_later(self.call_later, self._finish)

    def _finish(self) -> None:
        if self.is_active:
            self.dismiss(self._editor.written)
