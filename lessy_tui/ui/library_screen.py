"""Browse, search, add and remove books."""

import os
import shlex
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input, OptionList, Static

from lessy_tui.errors import LessyError
from lessy_tui.features.library.database import collection_names
from lessy_tui.features.library.records import DEFAULT_COLLECTION, Book, Passage
from lessy_tui.features.library.reports import Outcome, Progress
from lessy_tui.features.library.shelf import Shelf, on_shelf
from lessy_tui.settings.config import Config
from lessy_tui.text import one_line
from lessy_tui.ui.dialog import AskText, Confirm, Dialog
from lessy_tui.ui.library_rows import book_row, hit_heading, hit_row, status_lines
from lessy_tui.ui.library_work import Job, LibraryWork, load_library
from lessy_tui.ui.passage_screen import PassageScreen

_HITS = 20


class LibraryScreen(Dialog[None]):
    """Lists the books, one book's chapters, or what a search found in either. Esc goes back one step."""

    DEFAULT_CSS = """
    LibraryScreen OptionList {
        height: 1fr; max-height: 100%; margin-top: 1; scrollbar-size-vertical: 1;
        text-wrap: nowrap; text-overflow: ellipsis;
    }
    LibraryScreen #status { height: auto; max-height: 8; margin-top: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move('cursor_up')", id="library.up"),
        Binding("down", "move('cursor_down')", id="library.down"),
        Binding("pageup", "move('page_up')", id="library.page_up", priority=True),
        Binding("pagedown", "move('page_down')", id="library.page_down", priority=True),
        Binding("ctrl+n", "add", id="library.add"),
        Binding("ctrl+d", "remove", id="library.remove", priority=True),
        Binding("ctrl+x", "stop", id="library.stop", priority=True),
        Binding("tab", "next_collection", id="library.collection", priority=True),
    ]

    def __init__(self, config: Config, collection: str = DEFAULT_COLLECTION) -> None:
        super().__init__("Library", large=True)
        self._config, self._collection = config, collection.casefold()
        self._book: Book | None = None
        self._searched = self._note = ""
        self._rows: list[Book] | list[Passage] = []
        self._query = Input(select_on_focus=False)
        self._list = OptionList()
        self._list.can_focus = False
        self._status = Static(id="status")

    @property
    def _work(self) -> LibraryWork:
        return LibraryWork.of(self.app)

    def body(self) -> ComposeResult:
        yield from (self._query, self._list, self._status)

    def on_mount(self) -> None:
        self._work.on_change = self._work_changed
        self._browse()

    def on_unmount(self) -> None:
        self._work.on_change = None

    def _work_changed(self, books: bool) -> None:
        self._draw_status()
        if books and not self._searched and not self._book:
            self._browse()

    def _draw_status(self) -> None:
        self._status.update(status_lines(self._work, self._note))
        hints = {"enter": "search or open"}
        hints |= {"library.stop": "stop"} if self._work.progress else {"library.add": "add"}
        hints["library.remove"] = "remove"
        if set(collection_names()) - {self._collection}:
            hints["library.collection"] = "collection"
        self.set_hints(hints | {"dialog.close": "back" if self._book or self._searched else "close"})

    def _show(self, rows: list[Book] | list[Passage], lines: list[Content], note: str) -> None:
        where = self._book.title if self._book else self._collection
        self.set_title(f"Library › {where}")
        self._query.placeholder = one_line(f"Search {where} by meaning or by words")
        if rows != self._rows or not rows:
            was = self._highlighted()
            self._rows = rows
            self._list.set_options(lines)
            self._list.highlighted = next((n for n, row in enumerate(rows) if row == was), 0) if rows else None
        self._note = note
        self._draw_status()

    def _highlighted(self) -> Book | Passage | None:
        return None if self._list.highlighted is None else self._rows[self._list.highlighted]

    @work(exclusive=True)
    async def _browse(self) -> None:
        try:
            if book := self._book:
                starts = await on_shelf(self._collection, Shelf.chapter_starts, book)
                self._show(
                    starts, [hit_row(start, "", start.place) for start in starts], f"{book.label} · {book.origin}"
                )
                return
            books = await on_shelf(self._collection, Shelf.books)
        except LessyError as error:
            self._show([], [], str(error))
            return
        note = f"Books: {len(books):,} · passages: {sum(book.size for book in books):,}"
        empty = "No books yet. Add a document, a folder of them, or a URL."
        self._show(books, [book_row(book) for book in books], note if books else empty)

    @work(exclusive=True)
    async def _search(self, text: str) -> None:
        self._searched = text
        self._show([], [], "Searching…")
        await load_library()
        from lessy_tui.features.library.embedder import OtherEmbedder
        from lessy_tui.features.library.search import search

        async def job(config: Config) -> None:
            warnings: list[str] = []

            def report(news: Progress | Outcome) -> None:
                if isinstance(news, Outcome) and news.status in ("warning", "failed"):
                    warnings.append(one_line(f"{news.name}: {news.detail}", 400))

            hits = await search(config, self._collection, text, _HITS, self._book.origin if self._book else "", report)
            if self._searched == text and self.is_attached:
                rows = [hit_row(hit.passage, text, hit_heading(hit)) for hit in hits]
                note = "Best first." if hits else "No passage has these words."
                self._show([hit.passage for hit in hits], rows, " ".join([note, *warnings[-2:]]))

        try:
            await job(self._config)
        except (LessyError, OSError) as error:
            mendable = isinstance(error, OtherEmbedder) and not self._work.progress
            self._show([], [], "" if mendable else str(error))
            if mendable:
                self._start(job)

    def _start(self, job: Job) -> None:
        self._work.start(self.app, self._config, self._collection, job)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        text = event.value.strip()
        if text and (text != self._searched or not self._rows):
            self._search(text)
        else:
            self._list.action_select()

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        if self._searched and not event.value.strip():
            self._searched = ""
            self._browse()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        if isinstance(row := self._rows[event.option_index], Book):
            self._book = row
            self._browse()
        else:
            self.app.push_screen(PassageScreen(self._config, row.ref(self._collection)))

    def action_close(self) -> None:
        if self._searched:
            self._query.clear()
        elif self._book:
            self._book = None
            self._browse()
        else:
            self.dismiss(None)

    def action_move(self, how: str) -> None:
        getattr(self._list, f"action_{how}")()

    def action_next_collection(self) -> None:
        names = sorted({*collection_names(), self._collection})
        self._collection = names[(names.index(self._collection) + 1) % len(names)]
        self._to_books()

    def _to_books(self) -> None:
        self._book, self._searched = None, ""
        self._query.clear()
        self._browse()

    def action_stop(self) -> None:
        self._work.stop()

    @work(group="asking")
    async def action_add(self) -> None:
        if self._work.progress:
            self.notify("Books are being added already. Wait for that, or stop it.")
            return
        typed = await self.app.push_screen_wait(AskText("Add a file, a folder or a URL"))
        if not typed or not typed.strip():
            return
        targets, collection, report = _targets(typed.strip()), self._collection, self._work.report

        async def job(config: Config) -> None:
            from lessy_tui.features.library.indexing import add

            await add(config, collection, targets, report)

        self._to_books()
        self._start(job)

    @work(group="asking")
    async def action_remove(self) -> None:
        row = self._highlighted()
        if not (book := row.book if isinstance(row, Passage) else row):
            return
        if await self.app.push_screen_wait(Confirm(f"Remove {book.label} from the library?", "Its file stays.")):
            await load_library()
            from lessy_tui.features.library.indexing import remove

            try:
                await on_shelf(self._collection, remove, self._config, [book])
            except (LessyError, OSError) as error:
                self.notify(str(error), severity="error", markup=False)
            self._to_books()


def _targets(typed: str) -> list[str]:
    """One path as it is, or several quoted as a terminal pastes dropped files."""
    if os.path.exists(os.path.expanduser(typed)) or not any(mark in typed for mark in "'\"\\"):
        return [typed]
    try:
        return [part.strip('"') for part in shlex.split(typed, posix=os.name == "posix")]
    except ValueError:
        return [typed]
