"""Asks for the user's yes. It opens unbidden, so no key that was meant for the prompt box can answer it."""

import time
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import OptionList, Static

from lessy_tui.core.events import Choice
from lessy_tui.core.tool import Approval
from lessy_tui.text import one_line
from lessy_tui.ui.code_view import CodeView
from lessy_tui.ui.dialog import Dialog, plain
from lessy_tui.ui.keys import typed_character
from lessy_tui.ui.prompt_box import PromptBox

SECONDS_TO_NOTICE = 0.5
LONGEST_HEADING = 200  # A longer question scrolls with the detail, so that the choices stay in view.
ROWS_AROUND_DETAIL = 9  # The frame, the question, the hints and the gaps between them.
LABELS: dict[Choice, str] = {
    "no": "No",
    "once": "Yes, this time",
    "session": "Yes, for this session",
    "always": "Yes, always",
}


class ApprovalDialog(Dialog[Choice]):
    AUTO_FOCUS = ""
    DEFAULT_CSS = """
    ApprovalDialog.-code > #frame { width: 110; }
    ApprovalDialog CodeView { height: auto; }
    ApprovalDialog OptionList { height: auto; margin-top: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "move(1)", id="approval.down"),
        Binding("up", "move(-1)", id="approval.up"),
        Binding("enter", "answer", id="approval.answer"),
        Binding("pagedown", "page(1)", id="approval.page_down"),
        Binding("pageup", "page(-1)", id="approval.page_up"),
    ]

    def __init__(self, approval: Approval, prompt: PromptBox | None) -> None:
        """Text that is typed meanwhile goes to `prompt`."""
        hints = {"approval.down approval.up": "choose", "approval.answer": "confirm", "dialog.close": "refuse"}
        super().__init__("Your approval is needed", hints)
        self.set_class(bool(approval.language), "-code")
        self._prompt, self._choices = prompt, approval.choices
        self._question, detail = approval.question, approval.detail
        if len(self._question) > LONGEST_HEADING or "\n" in self._question:
            self._question, detail = one_line(approval.question, LONGEST_HEADING), f"{approval.question}\n{detail}"
        self._detail = CodeView(detail, approval.language, rows_to_spare=ROWS_AROUND_DETAIL + len(self._choices))
        self._detail.display = bool(detail)
        self._options = OptionList()
        self._options.can_focus = False
        self._opened = time.monotonic()

    def body(self) -> ComposeResult:
        yield Static(plain(self._question, "bold"))
        yield self._detail
        yield self._options

    def on_mount(self) -> None:
        self._detail.scroll_keys = self.key_for("approval.page_down", "approval.page_up")
        self._choose(None)

    def _choose(self, place: int | None) -> None:
        labels = [LABELS[choice] for choice in self._choices]
        self._options.set_options(f"{'●' if n == place else '○'} {label}" for n, label in enumerate(labels))
        self._options.highlighted = place

    def on_key(self, event: events.Key) -> None:
        if character := typed_character(event):
            self._choose(None)
            if self._prompt:
                self._prompt.type(character)

    def on_paste(self, event: events.Paste) -> None:
        if self._prompt:
            self._prompt.paste(event.text)

    def action_move(self, step: int) -> None:
        if time.monotonic() - self._opened >= SECONDS_TO_NOTICE:
            place = self._options.highlighted
            self._choose(0 if place is None else max(0, min(place + step, len(self._choices) - 1)))

    def action_page(self, step: int) -> None:
        self._detail.scroll_pages(step)

    def action_answer(self) -> None:
        self._options.action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self.is_active and time.monotonic() - self._opened >= SECONDS_TO_NOTICE:
            self.dismiss(self._choices[event.option_index])
