"""The frame that every screen over the main one shares, and the two smallest dialogs."""

from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from lessy_tui.text import one_line, printable

T = TypeVar("T")


def plain(text: str, style: str = "") -> Content:
    """Text for any widget, title or option, which is then never read as markup or as terminal escapes."""
    return Content.styled(printable(text), style).expand_tabs(4)


def key_hints(hints: str) -> Content:
    """Style a line such as `enter open · esc close`, where each part starts with its key."""
    parts = (hint.partition(" ") for hint in hints.split(" · ") if hint)
    return Content("  ").join(Content.assemble((key, "bold $accent"), (f" {does}", "dim")) for key, _, does in parts)


class Dialog(ModalScreen[T | None]):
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

    def __init__(self, title: str, hints: str = "", *, large: bool = False) -> None:
        """`hints` reads `enter open · ctrl+d delete`. A large dialog fills most of the screen."""
        super().__init__(classes="-large" if large else None)
        self._frame = Vertical(id="frame")
        self._hints = Static(id="hints")
        self.set_title(title)
        self.set_hints(hints)

    def body(self) -> ComposeResult:
        yield from ()

    def compose(self) -> ComposeResult:
        with self._frame:
            yield from self.body()
            yield self._hints

    def set_title(self, title: str) -> None:
        self._frame.border_title = plain(one_line(title))

    def set_hints(self, hints: str) -> None:
        self._hints.update(key_hints(hints if "esc " in hints else f"{hints} · esc close"))

    def on_mount(self) -> None:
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
        super().__init__("Confirm", "y yes · n no · esc cancel")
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
        super().__init__(question, "enter accept · esc cancel")
        self._value = printable(value)

    def body(self) -> ComposeResult:
        yield Input(self._value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.dismiss(event.value)
