"""Asks for the user's yes. It opens unbidden, so no key that was meant for the prompt box can answer it."""

import time
from collections.abc import Callable
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import OptionList, Static

from lessy_tui.core.events import Choice
from lessy_tui.core.tool import Approval
from lessy_tui.ui.dialog import Dialog, plain
from lessy_tui.ui.keys import typed_character

SECONDS_TO_NOTICE = 0.5


class ApprovalDialog(Dialog[Choice]):
    AUTO_FOCUS = ""
    DEFAULT_CSS = """
    ApprovalDialog VerticalScroll { height: auto; max-height: 45vh; margin-bottom: 1; }
    ApprovalDialog OptionList { height: auto; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "move(1)", id="approval.down"),
        Binding("up", "move(-1)", id="approval.up"),
        Binding("enter", "answer", id="approval.answer"),
        Binding("pagedown", "page(1)", id="approval.page_down"),
        Binding("pageup", "page(-1)", id="approval.page_up"),
    ]

    def __init__(self, approval: Approval, keep_typing: Callable[[str], None]) -> None:
        """Text that is typed meanwhile goes to `keep_typing`."""
        hints = {"approval.down approval.up": "choose", "approval.answer": "confirm", "dialog.close": "refuse"}
        super().__init__("Your approval is needed", hints)
        self._approval, self._keep_typing = approval, keep_typing
        labels: dict[Choice, str] = {
            "no": "No",
            "once": "Yes, this time",
            "session": "Yes, for this session",
            "always": "Yes, always",
        }
        self._choices = approval.choices
        self._options = OptionList()
        self._labels = [labels[choice] for choice in self._choices]
        self._options.can_focus = False
        self._opened = time.monotonic()

    def body(self) -> ComposeResult:
        with VerticalScroll(can_focus=False):
            yield Static(plain(self._approval.question, "bold"))
            if self._approval.detail:
                yield Static(plain(self._approval.detail))
        yield self._options

    def on_mount(self) -> None:
        self._choose(None)

    def _choose(self, place: int | None) -> None:
        self._options.set_options(f"{'●' if n == place else '○'} {label}" for n, label in enumerate(self._labels))
        self._options.highlighted = place

    def on_key(self, event: events.Key) -> None:
        if character := typed_character(event):
            self._choose(None)
            self._keep_typing(character)

    def on_paste(self, event: events.Paste) -> None:
        self._keep_typing(event.text)

    def action_move(self, step: int) -> None:
        if time.monotonic() - self._opened >= SECONDS_TO_NOTICE:
            place = self._options.highlighted
            self._choose(0 if place is None else max(0, min(place + step, len(self._choices) - 1)))

    def action_page(self, step: int) -> None:
        detail = self.query_one(VerticalScroll)
        detail.scroll_relative(y=step * detail.size.height, animate=False)

    def action_answer(self) -> None:
        self._options.action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self.is_active and time.monotonic() - self._opened >= SECONDS_TO_NOTICE:
            self.dismiss(self._choices[event.option_index])
