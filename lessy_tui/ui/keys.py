"""Which key runs which command, once the user's `keys` setting has had its say."""

import importlib
import re
import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from textual import events
from textual.binding import Binding
from textual.keys import Keys

from lessy_tui.core.module import Entry
from lessy_tui.errors import LessyError
from lessy_tui.suggest import did_you_mean
from lessy_tui.ui.command import Command

MODIFIERS = {"alt", "ctrl", "meta", "shift", "super"}
NAMED_KEYS = {key.value.rpartition("+")[2] for key in Keys if key.value[-1].isalnum()} - {"any"}
PUNCTUATION = {"comma": ",", "space": " "} | {
    binding.key: binding.action for binding in Binding.make_bindings((c, c) for c in string.punctuation if c != ",")
}
SPELLINGS = {"esc": "escape", "return": "enter", "pgup": "pageup", "pgdn": "pagedown", "control": "ctrl"}
LOOKALIKES = {"ctrl+i": "tab", "ctrl+m": "enter", "ctrl+h": "backspace"}
ARROWS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}
LABELS = {"escape": "esc", "pageup": "pgup", "pagedown": "pgdn"} | ARROWS
DIALOG_MODULES = (
    "dialog",
    "text_dialog",
    "choice_dialog",
    "inspector",
    "session_browser",
    "library_screen",
    "passage_screen",
    "model_picker",
    "approval",
    "document_screen",
    "compare_screen",
    "quit_dialog",
)


def parse_key(written: str) -> str:
    """The name that Textual gives to a key that the user wrote, such as `Ctrl-Alt-K`."""
    parts = [written] if len(written) == 1 else re.split(r"\s*[+-]\s*(?=.)", written.lower())
    *modifiers, base = (SPELLINGS.get(part, part) for part in parts)
    if not set(modifiers) <= MODIFIERS or not (len(base) == 1 or base in NAMED_KEYS or base in PUNCTUATION):
        raise LessyError(f"`{written}` is not a key. Write one such as ctrl+k, alt+x, f10 or pageup.")
    key = "+".join([*sorted(modifiers), next((name for name, c in PUNCTUATION.items() if c == base), base)])
    if key in LOOKALIKES:
        raise LessyError(f"terminals send {key} as {LOOKALIKES[key]}, so choose another key.")
    return key


def is_character(key: str) -> bool:
    return len(key) == 1 or key in PUNCTUATION


def typed_character(key: events.Key) -> str:
    """Empty for a key that types nothing. Textual gives alt+x the character x."""
    # Joiners are not printable to Python, but emoji and Persian need them.
    is_text = key.is_printable or key.character in ("\u200c", "\u200d")
    return key.character or "" if is_text and not key.key.startswith(("alt+", "ctrl+")) else ""


def key_label(key: str) -> str:
    *modifiers, base = key.split("+")
    return "+".join([*modifiers, PUNCTUATION.get(base, "").strip() or LABELS.get(base, base)])


def joined_labels(labels: Sequence[str]) -> str:
    """`j/k`, but `shift+↑↓` for arrows."""
    if len({label[:-1] for label in labels}) == 1 and all(label[-1] in ARROWS.values() for label in labels):
        return labels[0][:-1] + "".join(label[-1] for label in labels)
    return "/".join(labels)


def dialog_bindings() -> dict[str, Binding]:
    """The keys of every dialog, by id. It imports them all, so it is not for start-up."""
    bindings: dict[str, Binding] = {}
    for name in DIALOG_MODULES:
        for value in vars(importlib.import_module(f"lessy_tui.ui.{name}")).values():
            if isinstance(value, type) and value.__module__.startswith("lessy_tui"):
                bindings |= {b.id: b for b in vars(value).get("BINDINGS", ()) if isinstance(b, Binding) and b.id}
    return bindings


@dataclass
class Keymap:
    commands: Sequence[Command]
    keys: dict[str, list[str]]  # By command id.
    dialog_keys: dict[str, str]
    problems: list[str]

    @classmethod
    def build(cls, commands: Sequence[Command], settings: Mapping[str, str]) -> Keymap:
        """A setting that makes no sense is left out, with a problem that says why."""
        keymap = cls(commands, {command.id: command.keys.split() for command in commands}, {}, [])
        remapped: set[str] = set()
        for name, written in settings.items():
            try:
                keys = [parse_key(key.strip()) for key in written.split(",") if key.strip().lower() not in ("", "none")]
                keymap._assign(name.lower(), keys, remapped)
                remapped.add(name.lower())
            except LessyError as error:
                keymap.problems.append(f"config.yaml, keys, {name}: {error}")
        return keymap

    def _assign(self, name: str, keys: list[str], remapped: set[str]) -> None:
        command = next((command for command in self.commands if command.id == name), None)
        if command is None:
            if name not in (known := dialog_bindings()):
                hint = did_you_mean(name, [*self.keys, *known]) or " /help lists the ids."
                raise LessyError(f"no command has this id.{hint}")
            self.dialog_keys[name] = ",".join(keys) or "none"
            return
        if command.where == "prompt" and any(map(is_character, keys)):
            raise LessyError("a plain character would be typed into the prompt box, so add ctrl or alt.")
        rivals = [c.id for c in self.commands if c is not command and {c.where, command.where} != {"prompt", "panes"}]
        for rival in remapped.intersection(rivals):
            if taken := set(keys) & set(self.keys[rival]):
                raise LessyError(f"{min(taken)} is already set for {rival}.")
        for rival in rivals:
            self.keys[rival] = [key for key in self.keys[rival] if key not in keys]
        self.keys[name] = keys

    def command_for(self, key: str, in_prompt: bool, in_chat: bool) -> Command | None:
        """A plain character is a command in the chat only. Elsewhere it is typed."""
        if is_character(key) and not in_chat:
            return None
        elsewhere = "panes" if in_prompt else "prompt"
        return next((c for c in self.commands if key in self.keys[c.id] and c.where != elsewhere), None)

    def key_of(self, command_id: str) -> str:
        """A key that works from the prompt box, if the command has one."""
        return next((key_label(key) for key in self.keys[command_id] if not is_character(key)), "")

    def label(self, command_id: str, in_chat: bool = False) -> str:
        """The handiest way to run a command."""
        letter = in_chat and next((key_label(key) for key in self.keys[command_id] if is_character(key)), "")
        return letter or self.key_of(command_id) or f"/{command_id}"

    def module_keys(self, entries: Sequence[Entry]) -> dict[str, str]:
        """Each entry's key by its name, unless a command has that key."""
        taken = {key for keys in self.keys.values() for key in keys}
        return {entry.name: entry.key for entry in entries if entry.key and entry.key not in taken}
