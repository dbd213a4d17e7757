"""Commands that choose a module, a model or a theme, or turn something on and off."""

import os
import re

from lessy_tui.api.adjustments import in_words
from lessy_tui.errors import LessyError
from lessy_tui.settings.config_file import save_setting
from lessy_tui.suggest import fold
from lessy_tui.ui.base_app import BaseApp
from lessy_tui.ui.command import SHELL
from lessy_tui.ui.keys import key_label
from lessy_tui.ui.slash import by_name
from lessy_tui.ui.themes import theme_files

LONGEST_NAME_IN_WORDS = 8
SWITCH = {"auto": None, "on": True, "off": False}


async def _switch(app: BaseApp, title: str, written: str, notes: tuple[str, str, str]) -> str | None:
    from lessy_tui.ui.choice_dialog import ChoiceDialog, Item

    if written and written.lower() not in SWITCH:
        raise LessyError(f"{title} is auto, on or off.")
    items = [Item(name, name, note) for name, note in zip(SWITCH, notes, strict=True)]
    return written.lower() or await app.open_dialog(ChoiceDialog(title, items))


async def think(app: BaseApp, written: str) -> None:
    notes = ("as the module and the model have it", "think before answering, if the model can", "answer at once")
    if choice := await _switch(app, "Thinking", written, notes):
        app.session.set_think(SWITCH[choice])
        app.notify(f"Thinking: {choice}.")


async def guidance(app: BaseApp, written: str) -> None:
    notes = ("by the model's size and failures, counted afresh", "lead the model step by step", "leave it to the model")
    if choice := await _switch(app, "Guidance", written, notes):
        app.session.set_guidance("auto" if choice == "auto" else choice == "on")
        app.notify(f"Guidance: {choice}.")


def speech(app: BaseApp) -> None:
    app.main.speaking = app.voice.toggle()
    app.main.update_frame()
    app.notify(f"Speech is on. {app.keymap.label('stop')} silences it." if app.main.speaking else "Speech is off.")


async def module(app: BaseApp, written: str) -> None:
    """`/module NAME` or `/module NAME a first message`. A name may have spaces, so the longest one wins."""
    if not written:
        app.main.go_to(app.main.switcher)
        return
    names = {fold(entry.name) for entry in app.session.catalog.entries}
    for count in range(min(LONGEST_NAME_IN_WORDS, len(written.split())), 0, -1):
        words = written.split(maxsplit=count)
        if fold(name := " ".join(words[:count])) in names:
            message = app.main.prompt.message("".join(words[count:]))
            app.enter_module(name, message, await app.read_attachments(message))
            return
    app.enter_module(written)


async def model(app: BaseApp, written: str) -> None:
    from lessy_tui.ui.model_picker import ModelPicker

    session = app.session
    name = written or await app.open_dialog(ModelPicker(session.config, session.status.model))
    if not name:
        return
    if written and session.module.backend is None:
        await session.backend.describe(name)  # A misspelt name is refused now, and not at the next message.
    session.set_model(name)
    said = f"The model is now {name}, until you quit. /default saves it."
    if own := session.module.model:
        said += f" {session.module.name} keeps its own, {own}."
    app.notify(said)


def save_model(app: BaseApp) -> None:
    if not (name := app.session.status.model):
        raise LessyError("No model is chosen yet. Choose one with /model.")
    if app.session.module.backend:
        raise LessyError(f"{app.session.module.name} has a server of its own, so its model cannot be the default.")
    save_setting("model", name)
    said = f"Saved {name} as the default model."
    if os.environ.get("LESSY_MODEL"):
        said += " LESSY_MODEL will override it at the next start."
    app.notify(said)


def adjust(app: BaseApp, written: str) -> None:
    """`/set NAME VALUE` changes a setting, `/set NAME` takes that back, and `/set` lists the changes."""
    name, _, value = re.sub(r"[\s=:]+", " ", written).strip().partition(" ")
    if not name:
        changed = in_words(app.session.settings)
        app.notify(f"Set: {changed}." if changed else "Nothing is set. Try /set temperature 0.2.")
    elif (name := app.session.set(name, value)) in app.session.settings:
        app.notify(f"Set until you quit: {in_words(app.session.settings)}.")
    else:
        app.notify(f"{name} is again as the module and config.yaml have it.")


async def theme(app: BaseApp, written: str) -> None:
    from lessy_tui.ui.choice_dialog import ChoiceDialog, Item

    names, before = list(theme_files()), app.live_theme.name
    start = names.index(before) if before in names else 0
    dialog = ChoiceDialog("Theme", [Item(name, name) for name in names], start, app.live_theme.preview)
    if name := written or await app.open_dialog(dialog):
        app.live_theme.use(name)
        save_setting("theme", app.live_theme.name)
    else:
        app.live_theme.end_preview()


def library(app: BaseApp) -> None:
    from lessy_tui.ui.library_screen import LibraryScreen

    app.open_dialog(LibraryScreen(app.session.config, app.session.module.collection))


def show_help(app: BaseApp) -> None:
    from lessy_tui.ui.help_screen import HelpScreen

    app.open_dialog(HelpScreen(app.keymap))


async def palette(app: BaseApp) -> None:
    from lessy_tui.ui.choice_dialog import ChoiceDialog, Item

    commands = by_name(app.keymap.commands)
    del commands["palette"]
    items = [Item((name, ""), name, command.about, app.keymap.key_of(name)) for name, command in commands.items()]
    keys = app.keymap.module_keys(app.session.catalog.entries)
    for entry in app.session.catalog.entries:
        about = "Start this pipeline" if entry.is_pipeline else entry.steps[0].description or "Switch to this module"
        items.append(Item(("module", entry.name), entry.name, about, key_label(keys.get(entry.name, ""))))
    chosen = await app.open_dialog(ChoiceDialog("Commands", items))
    if chosen and chosen[0] == SHELL:  # It is nothing without words.
        app.main.prompt.set_text(SHELL + app.main.prompt.draft)
    elif chosen:
        await commands[chosen[0]].call(app, chosen[1])
