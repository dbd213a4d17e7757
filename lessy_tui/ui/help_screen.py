"""Every command, with the keys that it has now."""

from itertools import groupby

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from lessy_tui.ui.dialog import Dialog
from lessy_tui.ui.keys import Keymap, key_label

INTRODUCTION = (
    "Type / for a command, or @ to attach a file. Each module's key stands beside it in the switcher. "
    "{tab} moves to the chat, where single letters act on the message under the cursor. "
    "To change a key, put the command's name under `keys` in config.yaml."
)


class HelpScreen(Dialog[None]):
    DEFAULT_CSS = """
    HelpScreen.-large > #frame { max-width: 110; }
    HelpScreen VerticalScroll { scrollbar-size-vertical: 1; }
    """

    def __init__(self, keymap: Keymap) -> None:
        super().__init__("Help", {"↓↑": "scroll"}, large=True)
        self._keymap = keymap

    def body(self) -> ComposeResult:
        lines = [Content(INTRODUCTION.format(tab=(self._keymap.key_of("tab") or "A click").capitalize()))]
        for group, commands in groupby(self._keymap.commands, lambda command: command.group):
            lines += [Content(), Content.styled(group, "bold $primary")]
            for command in commands:
                keys = ", ".join(map(key_label, self._keymap.keys[command.id][:2]))
                name = command.typed if command.listed else f" {command.id}"
                lines.append(Content.assemble((f"{keys:<18}", "$accent"), (f"{name:<12}", "bold"), command.about))
        with VerticalScroll():
            yield Static(Content("\n").join(lines))
