"""The answers to one message side by side, each with what wrote it and what that took."""

from collections.abc import Sequence
from typing import ClassVar, Literal, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Static

from lessy_tui.api.adjustments import OPTIONS, in_words
from lessy_tui.api.session import Session
from lessy_tui.core.events import Answer, Delta, Event, ModelCall, Signal, Status, Swap, User
from lessy_tui.sessions.store import Store
from lessy_tui.sessions.trace import duration
from lessy_tui.sessions.versions import Version, messages, version_at
from lessy_tui.text import counted, one_line
from lessy_tui.ui.dialog import Dialog, plain
from lessy_tui.ui.transcript import Transcript

Action = Literal["keep", "again", "model", "module", "manual"]
MOST_COLUMNS = 4
COLUMN_WIDTH = 48  # More than two are shown only if each gets this.


class Comparison(NamedTuple):
    action: Action
    session: str  # That of the chosen column.


class Column(Vertical):
    def __init__(self) -> None:
        self.facts, self.chat = Static(), Transcript()
        self.chat.can_focus = False
        super().__init__(self.facts, self.chat)
        self.session_id = ""


class CompareScreen(Dialog[Comparison]):
    AUTO_FOCUS = ""
    DEFAULT_CSS = """
    CompareScreen.-large > #frame { width: 100%; height: 100%; min-width: 0; min-height: 0; }
    CompareScreen Horizontal { height: 1fr; }
    CompareScreen Column { width: 1fr; border: round $panel; border-title-color: $text-muted; }
    CompareScreen Column.-chosen { border: heavy $accent; border-title-color: $accent; }
    CompareScreen Column > Static { height: 3; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "move(-1)", id="compare.previous"),
        Binding("right", "move(1)", id="compare.next"),
        Binding("down", "rows(1)", id="compare.down"),
        Binding("up", "rows(-1)", id="compare.up"),
        Binding("pagedown", "pages(1)", id="compare.page_down"),
        Binding("pageup", "pages(-1)", id="compare.page_up"),
        Binding("enter", "choose('keep')", id="compare.keep"),
        Binding("r", "choose('again')", id="compare.again"),
        Binding("m", "choose('model')", id="compare.model"),
        Binding("o", "choose('module')", id="compare.module"),
        Binding("e", "choose('manual')", id="compare.manual"),
    ]

    def __init__(self, store: Store, session: Session, ids: Sequence[str], turn: int) -> None:
        """`ids` are the sessions that hold the versions. The open one is among them, and may still be answering."""
        hints = {"compare.previous compare.next": "choose", "compare.keep": "keep", "compare.again": "again"}
        hints |= {"compare.model": "model", "compare.module": "module", "compare.manual": "manual"}
        super().__init__("Compare", hints | {"dialog.close": "cancel"}, large=True)
        self._session, self._ids, self._turn = session, ids, turn
        self._open = session.log.id
        self._events = {each: session.events if each == self._open else store.read(each).events for each in ids}
        self._versions = {each: version_at(self._events[each], turn) for each in ids}
        self._chosen = ids.index(self._open)
        self._columns = [Column() for _ in ids[:MOST_COLUMNS]]
        self._streamed: list[Delta] = []  # Of the reply that is not stored yet.
        self._first = 0
        for stored in self._events.values():
            for message in messages(stored)[turn : turn + 1]:
                self.set_title(f"Compare: {message.text}")
        session.subscribe(self._on_signal)

    def body(self) -> ComposeResult:
        yield Horizontal(*self._columns)

    def on_resize(self, event: events.Resize) -> None:
        self._arrange()

    def on_unmount(self) -> None:
        self._session.unsubscribe(self._on_signal)

    def _arrange(self) -> None:
        count = min(len(self._columns), max(2, self.app.size.width // COLUMN_WIDTH))
        self._first = min(max(self._first, self._chosen - count + 1), self._chosen, len(self._ids) - count)
        for offset, column in enumerate(self._columns):
            column.display = offset < count
            if offset >= count:
                column.session_id = ""
                continue
            index = self._first + offset
            column.set_class(index == self._chosen, "-chosen")
            if column.session_id != self._ids[index]:
                self._fill(column, self._ids[index])
            self._label(column, index)

    def _fill(self, column: Column, session_id: str) -> None:
        column.session_id, version = session_id, self._versions[session_id]
        column.chat.show(version.events if version else [])
        if self._is_running(session_id):
            for delta in self._streamed:
                column.chat.apply(delta)
        else:
            column.chat.to_top()

    def _is_running(self, session_id: str) -> bool:
        return session_id == self._open and self._session.status.busy

    def _label(self, column: Column, index: int) -> None:
        column.border_title = place = f"{index + 1} of {len(self._ids)}"
        if (version := self._versions[column.session_id]) is None:
            return
        writer = " · ".join(filter(None, [version.module, version.model, self._own_options(version)]))
        variation = self._session.variation_in(column.session_id)
        if variation and variation.manual is not None:
            column.border_title = f"{place} · edited manual"
        tokens = f"{version.prompt_tokens:,} tokens in, {version.completion_tokens:,} out"
        if version.tool_calls:
            tokens += f" · {counted(version.tool_calls, 'tool call')}"
        times = f"{duration(version.seconds)} · first token {duration(version.first_token_seconds)}"
        facts = [f"{self._session.status.activity or 'working'}…"] if self._is_running(column.session_id) else []
        column.facts.update(
            Content("\n").join([plain(one_line(writer), "bold"), *map(plain, facts or [tokens, times])])
        )

    def _own_options(self, version: Version) -> str:
        """Those in which it differs from another version. The seed always does."""
        others = [other.options for other in self._versions.values() if other and other.options]
        named = {name: value for name, value in version.options.items() if name in OPTIONS and name != "seed"}
        return in_words({name: value for name, value in named.items() if any(o.get(name) != value for o in others)})

    def _on_signal(self, signal: Signal) -> None:
        if self._session.log.id != self._open:
            return
        if isinstance(signal, Delta):
            self._streamed.append(signal)
        elif isinstance(signal, ModelCall | Answer):
            self._streamed.clear()
        shown = [column for column in self._columns if column.session_id == self._open]
        if shown and self._is_running(self._open) and not isinstance(signal, User | Swap):
            shown[0].chat.apply(signal)
        if isinstance(signal, Event | Status):
            self._versions[self._open] = version_at(self._session.events, self._turn)
            if self.is_mounted:
                self._arrange()

    def action_move(self, step: int) -> None:
        self._chosen = (self._chosen + step) % len(self._ids)
        self._arrange()

    def action_rows(self, rows: int) -> None:
        for column in self._columns:
            column.chat.scroll_lines(rows)

    def action_pages(self, pages: int) -> None:
        for column in self._columns:
            column.chat.page(pages)

    def action_choose(self, action: Action) -> None:
        if action != "keep" and self._session.status.busy:
            self.notify("Wait for this answer to end first.", severity="warning")
        elif self.is_active:
            self.dismiss(Comparison(action, self._ids[self._chosen]))
