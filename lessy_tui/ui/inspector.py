"""What the model saw and wrote in one call."""

from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from lessy_tui.core.events import ModelCall, ToolCall, ToolResult
from lessy_tui.errors import LessyError
from lessy_tui.sessions.calls import group_calls, index_of
from lessy_tui.sessions.inspection import PAGES, Block, Inspection
from lessy_tui.sessions.session import Readable
from lessy_tui.ui.dialog import AskText, Dialog
from lessy_tui.ui.lines import MUTED, Line, Lines
from lessy_tui.ui.pager import Pager

_HINTS = {
    "inspector.next_part": "part",
    "inspector.previous_call inspector.next_call": "call",
    "inspector.find": "find",
    "inspector.find_next": "next",
    "inspector.copy": "copy",
    "inspector.reveal": "reveal",
}
_FIRST_PAGE = {ModelCall: "reply", ToolCall: "tools", ToolResult: "tools"}


class PageTabs(Lines):
    DEFAULT_CSS = "PageTabs { height: 2; }"

    labels: tuple[str, ...] = PAGES
    current = 0

    def draw(self, width: int, height: int) -> list[Line]:
        styles = ["bold reverse $accent" if index == self.current else MUTED for index in range(len(PAGES))]
        return [list(zip(self.labels, styles, strict=True))]

    async def on_click(self, event: events.Click) -> None:
        right = 0
        for index, label in enumerate(self.labels):
            right += len(label)
            if event.x < right:
                await self.run_action(f"screen.page({index})")
                return


class InspectorScreen(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "turn_page(1)", id="inspector.next_part"),
        Binding("shift+tab", "turn_page(-1)", id="inspector.previous_part"),
        *(Binding(str(index + 1), f"page({index})", id=f"inspector.{name}") for index, name in enumerate(PAGES)),
        Binding("right", "step(1)", id="inspector.next_call"),
        Binding("left", "step(-1)", id="inspector.previous_call"),
        Binding("down,j", "scroll_rows(1)", id="inspector.down"),
        Binding("up,k", "scroll_rows(-1)", id="inspector.up"),
        Binding("pagedown,space", "scroll_pages(1)", id="inspector.page_down"),
        Binding("pageup,b", "scroll_pages(-1)", id="inspector.page_up"),
        Binding("home,g", "jump(False)", id="inspector.top"),
        Binding("end,G", "jump(True)", id="inspector.end"),
        Binding("slash", "find", id="inspector.find"),
        Binding("n", "find_next", id="inspector.find_next"),
        Binding("c", "copy", id="inspector.copy"),
        Binding("r", "reveal", id="inspector.reveal"),
    ]

    def __init__(self, log: Readable, seq: int) -> None:
        super().__init__("Inspector", _HINTS, large=True)
        self._session = log
        self._seq = seq
        self._reveal = False
        self._sought = ""
        self._blocks: list[Block] = []
        self._tabs, self._pager = PageTabs(), Pager()
        self._tabs.current = PAGES.index(_FIRST_PAGE.get(type(log.events[seq]), "overview"))
        self._calls = group_calls(log.events)

    def body(self) -> ComposeResult:
        yield self._tabs
        yield self._pager

    def on_mount(self) -> None:
        self._tabs.labels = tuple(f" {self.key_for(f'inspector.{name}')} {name.capitalize()} " for name in PAGES)
        self._show()

    def action_page(self, index: int) -> None:
        self._tabs.current = index
        self._show()

    def action_turn_page(self, by: int) -> None:
        self.action_page((self._tabs.current + by) % len(PAGES))

    def action_step(self, by: int) -> None:
        self._take_in_new_events()
        index = index_of(self._calls, self._seq) + by
        if 0 <= index < len(self._calls):
            self._seq, self._reveal = self._calls[index].events[0].seq, False
            self._show()

    def action_scroll_rows(self, rows: int) -> None:
        self._pager.scroll_rows(rows)

    def action_scroll_pages(self, pages: int) -> None:
        self._pager.scroll_pages(pages)

    def action_jump(self, to_end: bool) -> None:
        self._pager.jump(to_end=to_end)

    def action_find(self) -> None:
        def find(text: str | None) -> None:
            if text is not None:
                self._sought = text
                self._pager.mark([text] if text else [])
                self.action_find_next(from_top=True)

        self.app.push_screen(AskText("Find in this part", self._sought), find)

    def action_find_next(self, from_top: bool = False) -> None:
        if self._sought and not self._pager.find_next(from_top=from_top):
            self.notify(f"“{self._sought}” is not in this part.", markup=False)

    def action_copy(self) -> None:
        self.app.copy_to_clipboard("\n".join(block.text for block in self._blocks))
        self.notify(f"Copied the {PAGES[self._tabs.current]}.")

    def action_reveal(self) -> None:
        self._reveal = not self._reveal
        self._show()

    def _take_in_new_events(self) -> None:
        if self._calls[-1].events[-1] is not self._session.events[-1]:
            self._calls = group_calls(self._session.events)

    def _show(self) -> None:
        self._take_in_new_events()
        index = index_of(self._calls, self._seq)
        hint = f"Press {key} to look." if (key := self.key_for("inspector.reveal")) else ""
        inspection = Inspection(self._session, self._calls[index], reveal=self._reveal, reveal_hint=hint)
        try:
            self._blocks = inspection.page(PAGES[self._tabs.current])
        except LessyError as error:
            self._blocks = [Block(str(error), "error")]
        revealed = " · cards revealed" if self._reveal else ""
        self.set_title(f"Call {index + 1} of {len(self._calls)} · {inspection.title}{revealed}")
        start = next((index for index, block in enumerate(self._blocks) if block.seq == self._seq), 0)
        self._pager.show([(block.text, block.tone) for block in self._blocks], start)
        self._tabs.redraw()
