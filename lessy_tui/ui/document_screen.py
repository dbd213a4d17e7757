"""A pager for what a command returns, such as a diff."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from lessy_tui.ui.code_view import CodeView
from lessy_tui.ui.dialog import Dialog


class DocumentScreen(Dialog[None]):
    GIVES_WAY_TO_TYPING = True  # It may open while the user is already writing the next message.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "rows(1)", id="document.down"),
        Binding("up", "rows(-1)", id="document.up"),
        Binding("pagedown", "pages(1)", id="document.page_down"),
        Binding("pageup", "pages(-1)", id="document.page_up"),
        Binding("home", "jump(False)", id="document.top"),
        Binding("end", "jump(True)", id="document.end"),
        Binding("ctrl+y", "copy", id="document.copy"),
    ]

    def __init__(self, title: str, text: str, language: str) -> None:
        hints = {"document.down document.up": "scroll", "document.page_down document.page_up": "page"}
        super().__init__(title, hints | {"document.copy": "copy"}, large=True)
        self._text, self._view = text, CodeView(text, language)

    def body(self) -> ComposeResult:
        yield self._view

    def action_rows(self, rows: int) -> None:
        self._view.scroll_rows(rows)

    def action_pages(self, pages: int) -> None:
        self._view.scroll_pages(pages)

    def action_jump(self, to_end: bool) -> None:
        self._view.jump(to_end=to_end)

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._text)
        self.notify("Copied the text.")
