"""The passage of a page or a file that an answer rests on, as it was when the answer was given."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static

from lessy_tui.core.events import Source
from lessy_tui.settings.config import Config
from lessy_tui.text import one_line, printable
from lessy_tui.ui.dialog import Dialog, plain

LONGEST_SHOWN = 50_000  # Characters.


def screen_for(config: Config, source: Source) -> Dialog[None]:
    """A library passage opens in its book."""
    if not source.ref.startswith("library:"):
        return SourceScreen(source)
    from lessy_tui.ui.passage_screen import PassageScreen

    return PassageScreen(config, source.ref)


class SourceScreen(Dialog[None]):
    DEFAULT_CSS = """
    SourceScreen.-large > #frame { max-width: 104; }
    SourceScreen #about { margin-bottom: 1; max-height: 4; color: $text-muted; }
    SourceScreen VerticalScroll { scrollbar-size-vertical: 1; }
    SourceScreen #passage { padding: 0 1; border-left: outer $accent; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("c", "copy", id="passage.copy")]

    def __init__(self, source: Source) -> None:
        number = f"[{source.number}] " if source.number else ""
        super().__init__(number + (source.title or source.ref), {"↑↓": "scroll", "passage.copy": "copy"}, large=True)
        self._source = source

    def body(self) -> ComposeResult:
        passage = self._source.passage.strip()
        if len(passage) > LONGEST_SHOWN:
            passage = f"{passage[:LONGEST_SHOWN]}…\n\nThis is its start. Copying takes all of it."
        text = plain(passage) if passage else plain("No passage is stored. The trace has what was read.", "dim")
        yield Static(plain(one_line(self._source.ref, 2000)), id="about")
        yield VerticalScroll(Static(text, id="passage"))

    def action_copy(self) -> None:
        passage, ref = self._source.passage.strip(), self._source.ref
        self.app.copy_to_clipboard(printable(f"{passage}\n\n— {ref}" if passage else ref))
        self.notify("Copied the passage with its address." if passage else "Copied the address.")
