"""The four panes and the prompt box: their layout, and which of them each signal reaches."""

from collections.abc import Callable, Sequence

from textual import events
from textual.app import ComposeResult
from textual.color import Color
from textual.containers import Vertical
from textual.screen import Screen
from textual.widget import Widget

from lessy_tui.core.events import Delta, Event, Gauge, Progress, Signal, Status, Step
from lessy_tui.modules.catalog import Catalog
from lessy_tui.text import one_line
from lessy_tui.ui.bars import FoldedPanes, HintBar, QueueBar
from lessy_tui.ui.completion import Completion, CompletionList
from lessy_tui.ui.dialog import plain
from lessy_tui.ui.gauge import GaugePane
from lessy_tui.ui.keys import Keymap, key_label
from lessy_tui.ui.prompt_box import PromptBox
from lessy_tui.ui.switcher import Switcher, accent_of, settings_without_effect
from lessy_tui.ui.trace_pane import TracePane
from lessy_tui.ui.transcript import Transcript

FOLD_UNDER_COLUMNS, FOLD_UNDER_ROWS = 100, 20


class MainScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = "PromptBox"
    SCOPED_CSS = False
    DEFAULT_CSS = """
    MainScreen { layers: base panes; overflow: hidden; }
    #talk { layers: base popup; height: 1fr; }
    #side { dock: right; width: 35%; min-width: 38; max-width: 66; }
    #side > *, CompletionList { border: round $panel; border-title-color: $text-muted; }
    #side > *:focus { border: heavy $accent; border-title-color: $accent; }
    Switcher { height: 3; max-height: 45%; border-subtitle-color: $text-muted; }
    GaugePane { height: 7; padding: 0 1; }
    #side > GaugePane.-alert { border: double $error; border-title-color: $error; }
    TracePane { height: 1fr; }
    #chat { height: 1fr; padding: 0 1 1 1; border-top: solid $panel; border-title-color: $text-muted; }
    QueueBar, FoldedPanes, CompletionList { display: none; }
    QueueBar, FoldedPanes, HintBar { height: 1; padding: 0 1; }
    CompletionList { layer: popup; dock: bottom; max-width: 100; background: $background; }
    PromptBox, PromptBox:focus {
        height: auto; border: round $panel; background: $background; scrollbar-size-vertical: 0;
        border-title-style: bold; border-title-color: $accent; border-subtitle-color: $text-muted;
    }
    PromptBox:focus { border: round $accent; }
    PromptBox > .text-area--placeholder { color: $text-muted; }
    .-folded #chat { padding: 0 1; }
    .-folded FoldedPanes { display: block; height: 3; border-top: solid $panel; }
    .-folded #side { display: none; layer: panes; width: 62; max-width: 100%; background: $background; }
    .-folded.-peeking #side { display: block; }
    """

    def __init__(
        self, keymap: Keymap, complete: Callable[[str], Sequence[Completion]], history: Callable[[], list[str]]
    ) -> None:
        super().__init__()
        self.keymap = keymap
        self.chat = Transcript(id="chat")
        self.switcher, self.gauge, self.trace = Switcher(), GaugePane(), TracePane()
        self.prompt = PromptBox(CompletionList(complete), history)
        self._folded_panes = FoldedPanes(self.switcher, self.gauge, self.trace)
        self._queue, self._hints = QueueBar(), HintBar()
        self._status = Status("", "", "")
        self._catalog = Catalog([], [])
        self._accent_painted: object = None
        self._fold_choice: bool | None = None
        self.module_keys: dict[str, str] = {}
        self.finding = self.speaking = False
        self.version = ""  # Which answer to the last message this is, if it has several.
        self.attached: list[str] = []  # The names of what goes with the next message.
        self.chat.continue_hint = f"{keymap.label('continue')} continues"

    def compose(self) -> ComposeResult:
        yield Vertical(self.chat, self._folded_panes, self._queue, self.prompt.completions, id="talk")
        yield from (self.prompt, self._hints)
        yield Vertical(self.switcher, self.gauge, self.trace, id="side")

    def show_session(self, session: Sequence[Event]) -> None:
        self.finding = False
        self.chat.show(session)
        self.trace.show(session)
        self.switcher.show_steps([event for event in session if isinstance(event, Step)])
        self._folded_panes.redraw()

    def show_catalog(self, catalog: Catalog) -> None:
        self._catalog = catalog
        keys = self.keymap.module_keys(catalog.entries)
        self.module_keys = {key: name for name, key in keys.items()}
        problems = [*catalog.problems, *settings_without_effect(catalog.entries, keys)]
        self.switcher.show_catalog(catalog.entries, problems, keys)
        dark = self.app.current_theme.dark
        self.chat.welcome = self._welcome()
        self.chat.accents = {entry.name: colour for entry in catalog.entries if (colour := accent_of(entry, dark))}
        self._folded_panes.redraw()
        self.update_frame()

    def apply(self, signal: Signal) -> None:
        self.chat.apply(signal)
        match signal:
            case Delta():
                return
            case Progress():
                self.trace.add_output(signal)
            case Gauge():
                self.gauge.show(signal)
            case Status():
                self._status = signal
                self.switcher.show_status(signal)
                self._queue.show(signal.queued)
                if not signal.busy:
                    self.trace.end_work()
                self.update_frame()
            case Event():
                self.trace.add(signal)
                if isinstance(signal, Step):
                    self.switcher.advance(signal)
        self._folded_panes.redraw()

    def update_frame(self) -> None:
        """Bring the titles, the accent and the key hints up to date. What has not changed is not repainted."""
        status = self._status
        entry = next((entry for entry in self._catalog.entries if entry.name == status.selected), None)
        activity = status.activity or ("working" if status.busy else "")
        title = ["Chat", status.model, self.version, "speaking" if self.speaking else ""]
        _set_label(self.chat, "border_title", " · ".join(filter(None, title)), " ")
        attached = f" · with {', '.join(self.attached)}" if self.attached else ""
        _set_label(self.prompt, "border_title", status.selected + attached)
        _set_label(self.prompt, "border_subtitle", f"{activity}…" if activity else "")
        about = "" if entry is None or entry.is_pipeline else entry.steps[0].description
        invitation = "Type a request for this pipeline" if entry and entry.is_pipeline else "Type a message"
        self.prompt.placeholder = plain(one_line(about) or invitation)
        self._paint_accent(accent_of(entry, self.app.current_theme.dark) if entry else None)
        self._hints.show(self._current_hints())

    def _paint_accent(self, accent: str | None) -> None:
        colour = Color.parse(accent) if accent else None
        border = ("round", colour) if colour and self.focused in (self.prompt, None) else None
        if (colour, border) != self._accent_painted:
            self._accent_painted = (colour, border)
            self.prompt.styles.border_title_color = colour
            self.prompt.styles.border = border  # type: ignore[assignment]

    def _current_hints(self) -> list[tuple[str, str]]:
        if self.focused is self.chat and self.finding:
            place, total = self.chat.match_position
            hints = {"next": f"older ({place} of {total})", "previous": "newer", "stop": "done"}
        elif self.focused is self.chat:
            hints = {"copy": "copy", "code": "code", "edit": "edit", "fork": "fork", "pin": "pin", "stop": "back"}
            hints |= {"fold": "thinking", "save": "save", "open": "source"}
        elif self.focused in (self.trace, self.switcher):
            hints = {"open": "inspect" if self.focused is self.trace else "switch", "tab": "next pane", "stop": "back"}
        else:
            hints = {}
            if self._status.busy:
                hints = {"stop": "stop", "detach": "detach"}
            elif self.version:
                hints = {"answer": "next answer", "compare": "compare"}
            hints |= {"palette": "commands", "module": "modules", "trace": "trace", "prompt": "last prompt"}
            hints |= {"newline": "new line", "sessions": "sessions", "quit": "quit"}
        in_chat = self.focused is self.chat
        return [(self.keymap.label(name, in_chat), does) for name, does in (hints | {"help": "help"}).items()]

    def _welcome(self) -> str:
        label = self.keymap.label
        keys = [key_label(key) for key in self.module_keys]
        rows = [
            (label("send"), f"sends, and `{label('newline')}` starts a new line"),
            (keys[1] if len(keys) > 1 else label("module"), "and the other module keys swap manual and tools"),
            (label("prompt"), "shows exactly what the model saw"),
            ("/", "lists the commands, and `@` attaches a file"),
        ]
        return "# Lessy\n\n" + "\n".join(f"- `{key}` {does}" for key, does in rows)

    def go_to(self, pane: Widget) -> None:
        """Focus a pane. One that is folded away opens over the chat."""
        self.prompt.completions.close()
        self.set_class(pane in (self.trace, self.switcher), "-peeking")
        if pane is not self.chat:
            self.chat.clear_cursor()
        elif not (self.chat.has_cursor or self.finding):
            self.chat.move_cursor(-1)
        self.set_focus(pane, scroll_visible=False)
        self.update_frame()

    def cycle_focus(self, step: int) -> None:
        panes: list[Widget] = [self.prompt, self.chat, self.trace, self.switcher]
        self.go_to(panes[(panes.index(self.focused or self.prompt) + step) % len(panes)])

    def toggle_fold(self) -> None:
        self._fold_choice = not self.has_class("-folded")
        self.set_class(self._fold_choice, "-folded")

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda theme: self.show_catalog(self._catalog))
        self._fold_to_fit()
        self.set_focus(self.prompt, scroll_visible=False)

    def on_resize(self) -> None:
        self._fold_to_fit()

    def _fold_to_fit(self) -> None:
        small = self.app.size.width < FOLD_UNDER_COLUMNS or self.app.size.height < FOLD_UNDER_ROWS
        self.set_class(small if self._fold_choice is None else self._fold_choice, "-folded")

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if self.focused is self.prompt:
            self.go_to(self.prompt)


def _set_label(widget: Widget, place: str, text: str, margin: str = "") -> None:
    label = plain(margin + one_line(text) + margin)
    if (getattr(widget, place) or "") != label.markup:
        setattr(widget, place, label or None)
