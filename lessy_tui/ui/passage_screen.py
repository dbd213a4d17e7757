"""A cited passage, between its neighbours. From there the book can be read in either direction."""

from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static

from lessy_tui.errors import LessyError
from lessy_tui.features.library.records import Passage, parse_ref
from lessy_tui.features.library.shelf import Shelf, on_shelf
from lessy_tui.settings.config import Config
from lessy_tui.ui.dialog import Dialog, plain


class PassageScreen(Dialog[None]):
    DEFAULT_CSS = """
    PassageScreen.-large > #frame { max-width: 104; }
    PassageScreen #about { margin-bottom: 1; color: $text-muted; text-wrap: nowrap; text-overflow: ellipsis; }
    PassageScreen VerticalScroll { scrollbar-size-vertical: 1; }
    PassageScreen VerticalScroll > Static { margin-bottom: 1; padding: 0 1 0 2; color: $text-muted; }
    PassageScreen #passage { padding-left: 1; border-left: outer $accent; color: $foreground; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "turn(-1)", id="passage.previous", priority=True),
        Binding("right", "turn(1)", id="passage.next", priority=True),
        Binding("c", "copy", id="passage.copy"),
    ]

    def __init__(self, config: Config, ref: str) -> None:
        hints = {"passage.previous passage.next": "read on", "↑↓": "scroll", "passage.copy": "copy"}
        super().__init__("Passage", hints, large=True)
        self._ref, self._step = ref, 0
        self._passage: Passage | None = None
        self._about = Static(id="about")
        self._before, self._text, self._after = Static(), Static(id="passage"), Static()
        self._page = VerticalScroll(self._before, self._text, self._after)

    def body(self) -> ComposeResult:
        yield from (self._about, self._page)

    def on_mount(self) -> None:
        self._load()

    @work(exclusive=True)
    async def _load(self) -> None:
        try:
            collection, wanted = parse_ref(self._ref)
            wanted += self._step
            nearby = {passage.id: passage for passage in await on_shelf(collection, Shelf.around, wanted, 1)}
        except LessyError as error:
            self._before.display = self._after.display = False
            self._text.update(plain(str(error), "$error"))
            return
        self._passage = passage = nearby[wanted]
        book = passage.book
        self.set_title(passage.citation)
        self._about.update(plain(f"{book.label} · {book.name} · passage {wanted - book.first + 1} of {book.size}"))
        for widget, number in ((self._before, wanted - 1), (self._text, wanted), (self._after, wanted + 1)):
            widget.display = number in nearby
            widget.update(plain(nearby[number].text if number in nearby else ""))
        self.call_after_refresh(lambda: self._page.scroll_to(y=self._text.virtual_region.y - 3, animate=False))

    def action_turn(self, step: int) -> None:
        if self._passage:
            book = self._passage.book
            if book.first <= parse_ref(self._ref)[1] + self._step + step <= book.last:
                self._step += step
                self._load()

    def action_copy(self) -> None:
        if self._passage:
            self.app.copy_to_clipboard(f"{self._passage.text}\n\n— {self._passage.citation}")
            self.notify("Copied the passage with its citation.")
