"""Tells a slash command from a message, and completes both."""

import os
import re
from collections.abc import Sequence

from lessy_tui.documents.written import Written
from lessy_tui.errors import LessyError
from lessy_tui.suggest import did_you_mean
from lessy_tui.ui.command import SHELL, Command
from lessy_tui.ui.completion import Completion, path_completions
from lessy_tui.ui.keys import Keymap

ALIASES = {"exit": "quit", "clear": "new", "retry": "regenerate", "modules": "module", "models": "model"}
AS_A_MESSAGE = "To send this as a message, put a space before it."
NAME = r"[A-Za-z][\w-]*"


def by_name(commands: Sequence[Command]) -> dict[str, Command]:
    return {command.id: command for command in commands if command.listed}


def read_command(written: Written, commands: Sequence[Command]) -> tuple[Command, str] | None:
    """The command and its argument, or None for a message such as `/etc/hosts is odd` or `/tmp is full`."""
    known, text = by_name(commands), written.text
    if text.startswith(SHELL) and SHELL in known:
        starts_with_paste = written.pasted and written.pasted[0][0] == 0
        return None if starts_with_paste else (known[SHELL], text[1:].strip())
    if not (words := re.fullmatch(rf"/({NAME})(\s.*)?", text, re.DOTALL)):
        return None
    name, argument = words[1].lower(), (words[2] or "").strip()
    if command := known.get(name) or known.get(ALIASES.get(name, "")):
        if argument and not command.choices:
            raise LessyError(f"/{name} takes nothing after it. {AS_A_MESSAGE}")
        return command, argument
    if os.path.exists(f"/{words[1]}"):
        return None
    hint = did_you_mean(f"/{name}", [other.typed for other in known.values()])
    raise LessyError(f"There is no command /{name}.{hint} {AS_A_MESSAGE}")


def complete(app: object, keymap: Keymap, before_cursor: str) -> list[Completion]:
    known = by_name(keymap.commands)
    if words := re.fullmatch(rf"/({NAME})?|{SHELL}", before_cursor):
        typed = words[0].lower()
        found = [command for command in known.values() if command.typed.startswith(typed)]
        found.sort(key=lambda command: command.typed != typed)
        return [
            Completion(len(typed), f"{each.typed} ", each.typed, each.about, keymap.key_of(each.id), runs=True)
            for each in found
        ]
    if paths := path_completions(before_cursor):
        return paths
    name, _, typed = before_cursor.partition(" ")
    if name.startswith("/") and (command := known.get(name[1:].lower())) and command.choices:
        choices = [choice for choice in command.choices(app) if choice.casefold().startswith(typed.casefold())]
        choices.sort(key=lambda choice: choice.casefold() != typed.casefold())
        # A choice that ends in a space wants more words.
        return [Completion(len(typed), each, each, runs=bool(typed) and not each.endswith(" ")) for each in choices]
    return []
