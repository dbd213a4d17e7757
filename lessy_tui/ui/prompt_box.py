"""The prompt box: a text area that grows, completes and remembers what was sent."""

from collections.abc import Callable

from textual import events
from textual.binding import Binding
from textual.geometry import Size
from textual.widgets import TextArea

from lessy_tui.documents.written import Written
from lessy_tui.ui.completion import CompletionList
from lessy_tui.ui.keys import typed_character
from lessy_tui.ui.message_area import MessageArea, typed_text

EDITING_ACTIONS = {binding.key: binding.action for binding in Binding.make_bindings(TextArea.BINDINGS)}


class PromptBox(MessageArea, inherit_bindings=False):
    """The app hands it each key through `press`, so that typing and commands keep their order in a burst.

    Its history, `set_text` and `put_back` take plain text or drafts, which also say what was pasted.
    """

    def __init__(self, completions: CompletionList, load_history: Callable[[], list[str]]) -> None:
        super().__init__(highlight_cursor_line=False)
        self.cursor_blink = False
        self.match_cursor_bracket = False
        self.completions = completions
        self._load_history = load_history
        self._sent: list[str] | None = None  # Newest first.
        self._recalled = 0  # The place in `_trail`, which is the unsent text and then `_sent`.
        self._trail: list[str] = []
        self._cleared = Written()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return min(self.virtual_size.height, max(3, viewport.height // 3))

    @property
    def draft(self) -> str:
        return self.written.draft

    def message(self, text: str) -> Written:
        """`text`, which is a part of what the box holds or held until it was cleared, with its pastes."""
        written = (self.written if text in self.written.text else self._cleared).edited(text)
        self.remember(written)
        return written

    @property
    def before_cursor(self) -> str:
        """The cursor's line up to it. After a line break there is no slash command, so that break is kept."""
        row, column = self.cursor_location
        return "\n" * bool(row) + self.document.get_line(row)[:column]

    async def press(self, key: events.Key) -> None:
        if character := typed_character(key):
            self.type(character)
        elif action := EDITING_ACTIONS.get(key.key):
            await self.run_action(action)
        self.completions.offer_for(self.before_cursor)

    def type(self, text: str) -> None:
        self.replace(typed_text(text), *self.selection, maintain_selection_offset=False)

    def set_text(self, text: str) -> None:
        """Undo brings the old text back."""
        self.history.checkpoint()
        self.put(Written.from_draft(text), (0, 0), self.document.end)
        self.history.checkpoint()
        self.completions.close()

    def put_back(self, message: str) -> None:
        """Return a message that got no reply. It goes before anything typed since."""
        written = self.remembered(message) or Written.from_draft(message)
        if not self.text.strip():
            self.set_text(written.draft)
        elif written.text not in self.text:
            self.put(Written.from_draft(written.draft + "\n\n"), (0, 0), (0, 0), keep_cursor=True)

    def accept_completion(self) -> None:
        if completion := self.completions.current:
            row, column = self.cursor_location
            start = (row, column - completion.replaces)
            self.replace(completion.text, start, (row, column), maintain_selection_offset=False)
            self.completions.offer_for(self.before_cursor)

    def clear_into_history(self) -> None:
        if self.text.strip():
            self._cleared, draft = self.written, self.draft
            self._sent = [draft, *(line for line in self._history_lines() if line not in (draft, self.text))]
        self._recalled = 0
        self.set_text("")

    def _history_lines(self) -> list[str]:
        if self._sent is None:
            self._sent = self._load_history()
        return self._sent

    def move(self, step: int) -> None:
        """Up or down: through the completions, the lines, and from the first or last line through history."""
        at_edge = self.navigator.is_first_wrapped_line if step < 0 else self.navigator.is_last_wrapped_line
        if self.completions.current:
            self.completions.move_to((self.completions.cursor + step) % self.completions.row_count)
        elif at_edge(self.cursor_location):
            self._recall(-step)
        elif step < 0:
            self.action_cursor_up()
        else:
            self.action_cursor_down()

    def _recall(self, back: int) -> None:
        if not self._recalled:
            self._trail = ["", *self._history_lines()]
        if 0 <= self._recalled + back < len(self._trail):
            self._trail[self._recalled] = self.draft
            self._recalled += back
            self.set_text(self._trail[self._recalled])
