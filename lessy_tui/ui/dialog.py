"""The frame that every screen over the main one shares, and the two smallest dialogs."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingsMap, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from lessy_tui.text import one_line, printable
from lessy_tui.ui.keys import joined_labels, key_label

Hints = dict[str, str]
"""What each key does. A key that users can change is given as its binding's id, or as two ids with a space between."""


def plain(text: str, style: str = "") -> Content:
    """Text for any widget, title or option, which is then never read as markup or as terminal escapes."""
    return Content.styled(printable(text), style).expand_tabs(4)


class Dialog[T](ModalScreen[T | None]):
    """A titled frame around `body()`, with a line of key hints. Esc dismisses it with None."""

    DEFAULT_CSS = """
    Dialog { align: center middle; background: $background 60%; }
    Dialog > #frame {
        width: 76; max-width: 100%; height: auto; max-height: 100%; padding: 0 1;
        background: $background; border: round $accent; border-title-style: bold;
    }
    Dialog.-large > #frame { width: 94%; height: 92%; min-width: 80; min-height: 24; }
    Dialog #hints { dock: bottom; height: auto; margin-top: 1; }
    Dialog Input, Dialog Input:focus { height: 1; border: none; padding: 0 1; background: $surface; }
    Dialog OptionList, Dialog OptionList:focus {
        border: none; padding: 0; background: $background; background-tint: $background 0%;
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close", id="dialog.close")]
    GIVES_WAY_TO_TYPING: ClassVar[bool] = False  # A character that is not one of its keys closes it, and is typed.

    def __init__(self, title: str, hints: Hints | None = None, *, large: bool = False) -> None:
        """A large dialog fills most of the screen."""
        super().__init__(classes="-large" if large else None)
        self._frame = Vertical(id="frame")
        self._hint_line = Static(id="hints")
        self._hints = hints or {}
        self.set_title(title)

    def body(self) -> ComposeResult:
        yield from ()

    def compose(self) -> ComposeResult:
        with self._frame:
            yield from self.body()
            yield self._hint_line

    def set_title(self, title: str) -> None:
        self._frame.border_title = plain(one_line(title))

    def key_for(self, *binding_ids: str) -> str:
        """The key that each binding has now, as it is shown. Empty if the user has left them none."""
        # Not `active_bindings`, which leaves out the keys that a focused field passes on.
        bindings = BindingsMap([*self.BINDINGS, *Dialog.BINDINGS])
        bindings.apply_keymap(self.app._keymap)
        keys = {binding.id: key for key, binding in reversed(list(bindings)) if key != "none"}
        return joined_labels([key_label(keys[name]) for name in binding_ids if name in keys])

    def set_hints(self, hints: Hints) -> None:
        self._hints = hints
        parts = [
            Content.assemble((key, "bold $accent"), (f" {does}", "dim"))
            for name, does in (hints | {"dialog.close": hints.get("dialog.close", "close")}).items()
            if (key := self.key_for(*name.split()) if "." in name else name)
        ]
        self._hint_line.update(Content("  ").join(parts))

    def on_mount(self) -> None:
        self.set_hints(self._hints)
        for field in self.query(Input):
            field.cursor_blink = False  # An idle Lessy writes nothing to the terminal.

    def action_close(self) -> None:
        self.dismiss(None)


class Confirm(Dialog[bool]):
    """Dismisses with True for a yes."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y,Y", "answer(True)", id="confirm.yes"),
        Binding("n,N", "answer(False)", id="confirm.no"),
    ]

    def __init__(self, question: str, detail: str = "") -> None:
        super().__init__("Confirm", {"confirm.yes": "yes", "confirm.no": "no", "dialog.close": "cancel"})
        self._question, self._detail = question, detail

    def body(self) -> ComposeResult:
        yield Static(plain(self._question, "bold"))
        if self._detail:
            yield Static(plain(self._detail))

    def action_answer(self, yes: bool) -> None:
        self.dismiss(yes)


class AskText(Dialog[str]):
    """Dismisses with one line of text."""

    def __init__(self, question: str, value: str = "") -> None:
        super().__init__(question, {"enter": "accept", "dialog.close": "cancel"})
        self._value = printable(value)

    def body(self) -> ComposeResult:
        yield Input(self._value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.dismiss(event.value)
