"""Choose one of the server's models, or type a name to pull it."""

import time
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input, OptionList, Static
from textual.widgets.option_list import Option

from lessy_tui.backends.connect import connected
from lessy_tui.backends.ollama_models import same_model
from lessy_tui.backends.server import ListedModel, Progress, readable_size
from lessy_tui.errors import LessyError
from lessy_tui.settings.config import Config
from lessy_tui.text import one_line
from lessy_tui.ui.dialog import Dialog, plain

BAR_WIDTH = 30
REDRAW_SECONDS = 0.2
HINTS = {"models.up models.down": "move", "enter": "choose"}


class ModelPicker(Dialog[str]):
    """Dismisses with a model's name."""

    DEFAULT_CSS = """
    ModelPicker OptionList { height: auto; max-height: 14; margin-top: 1; text-wrap: nowrap; text-overflow: ellipsis; }
    ModelPicker #note { margin-top: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", id="models.up"),
        Binding("down", "move(1)", id="models.down"),
    ]

    def __init__(self, config: Config, current: str) -> None:
        super().__init__("Models", HINTS)
        self._backend, self._current = config.backend, current
        self._models: list[ListedModel] = []
        can_pull = self._backend.kind == "ollama"
        self._filter = Input(placeholder="Filter, or type a name to pull" if can_pull else "Filter")
        self._list = OptionList()
        self._list.can_focus = False
        self._note = Static(plain("Asking the server…", "dim"), id="note")

    def body(self) -> ComposeResult:
        yield from (self._filter, self._list, self._note)

    def on_mount(self) -> None:
        self._load()

    def _say(self, text: str, style: str) -> None:
        self._note.update(plain(text, style))
        self._note.display = bool(text)

    @work(exclusive=True)
    async def _load(self) -> None:
        try:
            async with connected(self._backend) as server:
                self._models = await server.models()
                placement = await server.placement(self._current)
        except LessyError as error:
            self._say(str(error), "$error")
            return
        self._fill()
        if placement and placement.warning:
            self._say(f"{self._current}: {placement.warning}", "$warning")
        else:
            self._say("" if self._models else "The server has no models yet.", "dim")

    def _fill(self) -> None:
        typed = self._filter.value.strip()
        shown = [model for model in self._models if model.chat and typed.lower() in model.name.lower()]
        width = min(40, max((len(model.name) for model in shown), default=0))
        options = [Option(self._row(model, width), id=model.name) for model in shown]
        if typed and self._backend.kind == "ollama" and not any(same_model(typed, m.name) for m in self._models):
            options.append(Option(plain(f"↓ Pull {one_line(typed)}", "$accent")))
        self._list.set_options(options)
        current = (place for place, model in enumerate(shown) if same_model(model.name, self._current))
        self._list.highlighted = (0 if typed else next(current, 0)) if options else None

    def _row(self, model: ListedModel, width: int) -> Content:
        mark = "●" if same_model(model.name, self._current) else " "
        return plain(f"{mark} {one_line(model.name):<{width}}  ") + plain(model.summary, "dim")

    def action_move(self, step: int) -> None:
        (self._list.action_cursor_down if step > 0 else self._list.action_cursor_up)()

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._fill()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self._list.action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        if event.option.id:
            self.dismiss(event.option.id)
        else:
            self._pull(self._filter.value.strip())

    @work(exclusive=True)
    async def _pull(self, name: str) -> None:
        self._filter.disabled = self._list.disabled = True
        self.set_hints({"dialog.close": "stop (a later pull resumes)"})
        status, drawn = "", 0.0
        try:
            async with connected(self._backend) as server:
                async for step in server.pull(name):
                    if step.status != status or time.monotonic() - drawn > REDRAW_SECONDS:
                        status, drawn = step.status, time.monotonic()
                        self._say(_progress_line(step), "$accent")
                self._models = await server.models()
        except LessyError as error:
            self._say(str(error), "$error")
        else:
            if any(model.chat and same_model(model.name, name) for model in self._models):
                self.dismiss(name)
                return
            self._say(f"Pulled {name}. It is an embedder, so the chat model stays.", "$success")
            self._filter.clear()
        self._filter.disabled = self._list.disabled = False
        self._filter.focus()
        self.set_hints(HINTS)


def _progress_line(step: Progress) -> str:
    if not step.total:
        return one_line(step.status)
    share = min(1.0, step.completed / step.total)
    bar = ("━" * round(share * BAR_WIDTH)).ljust(BAR_WIDTH, "┄")
    return f"{bar} {share:.0%} of {readable_size(step.total)}"
