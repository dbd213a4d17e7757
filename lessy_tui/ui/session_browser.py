"""Search, preview, open, rename and delete stored sessions."""

import asyncio
from collections.abc import Callable, Iterator
from functools import partial
from typing import ClassVar

from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.widgets import Input

from lessy_tui.errors import LessyError
from lessy_tui.sessions.conversation import message_entry
from lessy_tui.sessions.listing import age, name, with_branches
from lessy_tui.sessions.search import query_words
from lessy_tui.sessions.store import Store, Summary
from lessy_tui.sessions.trace import Tone
from lessy_tui.text import counted
from lessy_tui.ui.dialog import AskText, Confirm, Dialog
from lessy_tui.ui.lines import MUTED, Line, RowList, spread
from lessy_tui.ui.pager import Pager

_MAX_HITS = 200
_PREVIEW_EVENTS = 120
_SIDE_BY_SIDE = 110  # Columns.


class SessionRows(RowList):
    ROW_HEIGHT = 2

    def __init__(self, current_id: str) -> None:
        super().__init__()
        self.current_id = current_id
        self.rows: list[tuple[Summary, bool]] = []
        self.if_empty = ""

    @property
    def row_count(self) -> int:
        return len(self.rows)

    @property
    def shows_cursor(self) -> bool:
        return True

    @property
    def chosen(self) -> Summary | None:
        return self.rows[self.cursor][0] if self.rows else None

    def draw(self, width: int, height: int) -> list[Line]:
        return super().draw(width, height) or [[(f" {self.if_empty}", MUTED)]]

    def row(self, index: int, width: int) -> list[Line]:
        summary, follows = self.rows[index]
        indent = "  " * follows
        when = ("  open now", "$success") if summary.id == self.current_id else (f"  {age(summary.updated)}", MUTED)
        facts = " · ".join(filter(None, [summary.module, counted(summary.turns, "turn"), summary.id]))
        return [
            spread([(indent + name(summary, follows), "" if follows else "bold")], [when], width),
            [(f"{indent}  {summary.match or facts}", MUTED)],
        ]


class SessionBrowser(Dialog[str]):
    """Dismisses with the id of the session to open."""

    DEFAULT_CSS = """
    SessionBrowser #panes { height: 1fr; margin-top: 1; }
    SessionBrowser SessionRows { height: 3fr; }
    SessionBrowser Pager { height: 2fr; border-top: solid $panel; padding-left: 1; }
    SessionBrowser #panes.-wide { layout: horizontal; }
    SessionBrowser #panes.-wide > * { width: 1fr; height: 100%; }
    SessionBrowser #panes.-wide > Pager { border-top: none; border-left: solid $panel; }
    """
    # Ctrl+D needs priority over the search box. The rest have it too, or it would overtake a key sent just before.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "move(1)", id="sessions.down", priority=True),
        Binding("up", "move(-1)", id="sessions.up", priority=True),
        Binding("pagedown", "move_pages(1)", id="sessions.page_down", priority=True),
        Binding("pageup", "move_pages(-1)", id="sessions.page_up", priority=True),
        Binding("shift+down", "scroll_preview(1)", id="sessions.preview_down", priority=True),
        Binding("shift+up", "scroll_preview(-1)", id="sessions.preview_up", priority=True),
        Binding("ctrl+r", "rename", id="sessions.rename", priority=True),
        Binding("ctrl+d", "delete", id="sessions.delete", priority=True),
    ]

    def __init__(self, store: Store, current_id: str) -> None:
        hints = {"enter": "open", "sessions.rename": "rename", "sessions.delete": "delete"}
        super().__init__("Sessions", hints | {"sessions.preview_up sessions.preview_down": "preview"}, large=True)
        self._store = store
        self._search = Input(placeholder="Search titles, messages and answers")
        self._rows, self._preview = SessionRows(current_id), Pager()
        self._panes = Container(self._rows, self._preview, id="panes")
        self._listed: str | None = None  # The query whose hits are in the list.

    def body(self) -> ComposeResult:
        yield self._search
        yield self._panes

    def on_mount(self) -> None:
        self._load_soon()

    def on_resize(self, event: events.Resize) -> None:
        self._panes.set_class(event.size.width >= _SIDE_BY_SIDE, "-wide")

    def on_input_changed(self) -> None:
        self._load_soon()

    async def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        if self._listed != event.value:
            await self._load()
        self.on_row_list_chosen()

    def on_row_list_chosen(self) -> None:
        if self._rows.chosen and self.is_active:
            self.dismiss(self._rows.chosen.id)

    def action_move(self, rows: int) -> None:
        self._rows.move_to(self._rows.cursor + rows)
        self._load_preview()

    def action_move_pages(self, pages: int) -> None:
        self.action_move(pages * self._rows.page_size)

    def action_scroll_preview(self, pages: int) -> None:
        self._preview.scroll_pages(pages)

    def action_rename(self) -> None:
        async def rename(title: str | None) -> None:
            if chosen and title is not None:
                await self._change(partial(self._store.rename, chosen.id, title))

        if chosen := self._rows.chosen:
            self.app.push_screen(AskText("Rename the session", chosen.title), rename)

    def action_delete(self) -> None:
        async def delete(yes: bool | None) -> None:
            if chosen and yes:
                await self._change(partial(self._store.delete, chosen.id))

        if not (chosen := self._rows.chosen):
            return
        if chosen.id == self._rows.current_id:
            self.notify("This session is open. Start a new one first, then delete it.", severity="warning")
            return
        detail = "Its messages, prompts and failure records are erased for good. Its other branches stay."
        self.app.push_screen(Confirm(f"Delete “{chosen.title}” ({chosen.id})?", detail), delete)

    async def _change(self, change: Callable[[], None]) -> None:
        await self._off_thread(change)
        await self._load(self._rows.cursor)

    @work(group="list", exclusive=True)
    async def _load_soon(self) -> None:
        await self._load()

    async def _load(self, cursor: int = 0) -> None:
        query = self._search.value
        limit = _MAX_HITS if query.strip() else None
        rows = await self._off_thread(lambda: with_branches(self._store.search(query, limit))) or []
        if query != self._search.value:
            return
        self._listed, self._rows.rows = query, rows
        self._rows.if_empty = "No session has those words." if limit else "No sessions yet."
        self.set_title(f"Sessions · {'the newest ' if len(rows) == limit else ''}{len(rows):,}")
        self._preview.mark(query_words(query))
        self._rows.move_to(cursor)
        self.action_move(0)

    @work(group="preview", exclusive=True)
    async def _load_preview(self) -> None:
        chosen = self._rows.chosen
        blocks = await self._off_thread(lambda: list(self._preview_of(chosen))) if chosen else None
        self._preview.show(blocks or [])
        if chosen and chosen.match_seq is None:
            self._preview.jump(to_end=True)
        else:
            self._preview.find_next(from_top=True)

    def _preview_of(self, summary: Summary) -> Iterator[tuple[str, Tone]]:
        for event in self._store.excerpt(summary.id, summary.match_seq, _PREVIEW_EVENTS):
            if entry := message_entry(event):
                yield f"\n{entry.speaker}", "accent"
                yield entry.text.strip(), "normal"

    async def _off_thread[T](self, job: Callable[[], T]) -> T | None:
        try:
            return await asyncio.to_thread(job)
        except LessyError as error:
            self.notify(str(error), severity="error", markup=False)
            return None
