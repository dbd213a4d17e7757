"""Asks what becomes of a reply that is under way."""

from typing import ClassVar, Literal

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from lessy_tui.ui.dialog import Dialog, plain

Parting = Literal["stop", "detach"]


class QuitDialog(Dialog[Parting]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s,S", "answer('stop')", id="quit.stop"),
        Binding("d,D", "answer('detach')", id="quit.detach"),
    ]

    def __init__(self, can_detach: bool) -> None:
        detach = {"quit.detach": "detach"} if can_detach else {}
        super().__init__("Quit", {"quit.stop": "stop and quit", **detach, "dialog.close": "stay"})
        self._can_detach = can_detach

    def body(self) -> ComposeResult:
        yield Static(plain("Lessy is still working.", "bold"))
        yield Static(plain("If you stop, the reply so far is kept and queued messages return to the draft."))
        if self._can_detach:
            yield Static(plain("If you detach, the work goes on, and `lessy -c` joins it."))

    def action_answer(self, parting: Parting) -> None:
        if parting == "stop" or self._can_detach:
            self.dismiss(parting)
