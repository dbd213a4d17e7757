"""Tells a slash command from a message, and completes both."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from lessy_tui.errors import LessyError
from lessy_tui.suggest import did_you_mean
from lessy_tui.ui.completion import Completion, path_completions

if TYPE_CHECKING:
    from lessy_tui.ui.app import LessyApp
    from lessy_tui.ui.commands import Command

ALIASES = {"exit": "quit", "clear": "new", "retry": "regenerate", "modules": "module", "models": "model"}
AS_A_MESSAGE = "To send this as a message, put a space before it."


def by_name(commands: Sequence[Command]) -> dict[str, Command]:
    return {command.id: command for command in commands if command.listed}


def read_command(text: str, commands: Sequence[Command]) -> tuple[Command, str] | None:
    """The command and its argument, or None for a message such as `/etc/hosts is odd` or `/tmp is full`."""
    if not (words := re.fullmatch(r"/([A-Za-z]+)(\s.*)?", text, re.DOTALL)):
        return None
    known = by_name(commands)
    name, argument = words[1].lower(), (words[2] or "").strip()
    if command := known.get(ALIASES.get(name, name)):
        if argument and not command.choices:
            raise LessyError(f"/{name} takes nothing after it. {AS_A_MESSAGE}")
        return command, argument
    hint = did_you_mean(f"/{name}", [f"/{other}" for other in known])
    if os.path.exists(f"/{words[1]}") or (argument and (not hint or len(argument.split()) > 1)):
        return None
    raise LessyError(f"There is no command /{name}.{hint} {AS_A_MESSAGE}")


def complete(app: LessyApp, before_cursor: str) -> list[Completion]:
    known = by_name(app.keymap.commands)
    if words := re.fullmatch(r"/([A-Za-z]*)", before_cursor):
        typed = words[1].lower()
        names = sorted((name for name in known if name.startswith(typed)), key=lambda name: name != typed)
        return [
            Completion(len(words[0]), f"/{name} ", f"/{name}", known[name].about, app.keymap.key_of(name), runs=True)
            for name in names
        ]
    if paths := path_completions(before_cursor):
        return paths
    name, _, typed = before_cursor.partition(" ")
    if name.startswith("/") and (command := known.get(name[1:].lower())) and command.choices:
        choices = [choice for choice in command.choices(app) if choice.casefold().startswith(typed.casefold())]
        choices.sort(key=lambda choice: choice.casefold() != typed.casefold())
        return [Completion(len(typed), choice, choice, runs=bool(typed)) for choice in choices]
    return []
