"""The one table of commands. Keys, slash commands, the palette and the help screen all come from it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from lessy_tui.api.adjustments import SETTINGS
from lessy_tui.api.session import Session
from lessy_tui.ui.actions import features, files, leaving, messages, navigation, sessions, settings, versions
from lessy_tui.ui.base_app import BaseApp
from lessy_tui.ui.command import Command
from lessy_tui.ui.themes import theme_files


def _group(name: str, *commands: Command) -> list[Command]:
    return [replace(command, group=name) for command in commands]


def _fixed(*choices: str) -> Callable[[BaseApp], Iterable[str]]:
    return lambda app: choices


def _module_names(app: BaseApp) -> list[str]:
    return [entry.name for entry in app.session.catalog.entries]


_Key = partial(Command, listed=False)
_SWITCH, _FORMATS, _ANY_TEXT = _fixed(*settings.SWITCH), _fixed(*sessions.FORMAT_NAMES), _fixed()
_SETTINGS = _fixed(*(f"{name} " for name in SETTINGS))

COMMANDS = [
    *_group(
        "Writing",
        _Key("send", "enter", "Send the message", navigation.send, where="prompt"),
        _Key("newline", "ctrl+j alt+enter shift+enter", "Start a new line", navigation.newline, where="prompt"),
        Command("editor", "ctrl+x", "Write the message in $EDITOR", files.edit_prompt),
        Command("stop", "escape", "Stop the reply and speech, or leave a pane", navigation.stop),
        _Key("interrupt", "ctrl+c", "Stop, or clear the box; twice quits", navigation.interrupt),
        Command("continue", "ctrl+g", "Go on with a reply that was cut off", lambda a: a.session.continue_reply()),
        Command("regenerate", "ctrl+r", "Answer the last message again", versions.regenerate),
        Command("answer", "alt+v v", "Show the next answer to the same message", versions.next_version),
        Command(
            "compare", "alt+r", "Try another model, module or manual, side by side", versions.compare, versions.choices
        ),
    ),
    *_group(
        "Messages",
        Command("copy", "ctrl+y c", "Copy the message", messages.copy),
        Command("code", "alt+c k", "Copy a code block", messages.copy_code),
        Command("edit", "alt+e e", "Edit an earlier message and send it again", messages.edit),
        Command("fork", "f", "Branch off at the end of the message's turn", messages.fork),
        Command("pin", "p", "Keep the message in every prompt, or unpin", messages.pin),
        Command("fold", "alt+t t", "Show or fold the model's thinking", lambda app: app.main.chat.toggle_thinking()),
        Command("save", "s", "Export one answer", sessions.export_answer, _FORMATS),
        Command("find", "ctrl+f", "Find text in the chat", navigation.find, _ANY_TEXT),
        _Key("next", "n", "Go to the next match", navigation.find_next),
        _Key("previous", "N", "Go to the match before", partial(navigation.find_next, backwards=True)),
    ),
    *_group(
        "The harness",
        Command("prompt", "f12 alt+p", "Show the last prompt, exactly as sent", navigation.last_prompt),
        Command("trace", "ctrl+t", "Go to the trace", lambda app: navigation.toggle_pane(app, app.main.trace)),
        Command("module", "ctrl+o", "Go to the switcher, or to a module by name", settings.module, _module_names),
        Command("manual", "alt+o", "Edit the active module in $EDITOR", files.edit_module),
        Command("summary", "", "Read and edit the summary of older turns", messages.summary),
        Command("compact", "", "Summarize all but the last turn now", lambda app: app.session.compact()),
        Command("facts", "", "Open the remembered facts in $EDITOR", files.edit_facts),
        Command("think", "alt+k", "Set thinking to auto, on or off", settings.think, _SWITCH),
        Command("guidance", "alt+g", "Set step-by-step guidance to auto, on or off", settings.guidance, _SWITCH),
        Command("set", "", "Change a setting until you quit: /set temperature 0.2", settings.adjust, _SETTINGS),
        Command("model", "alt+m", "Choose or pull a model, until you quit", settings.model, _ANY_TEXT),
        Command("default", "", "Save the model in use to config.yaml", settings.save_model),
    ),
    *_group(
        "The app",
        Command("new", "ctrl+n", "Start a new session", sessions.new),
        Command("sessions", "ctrl+s", "Search, open, rename and delete sessions", sessions.browse),
        Command("export", "f10 alt+x", "Export the session: md, html, pdf or json", sessions.export_session, _FORMATS),
        Command("library", "ctrl+l", "Browse, search and add books", settings.library),
        Command("speech", "f11 alt+s", "Turn speech on or off", settings.speech),
        Command("theme", "", "Choose a theme", settings.theme, lambda app: theme_files()),
        Command("panes", "alt+z", "Fold or unfold the side panes", lambda app: app.main.toggle_fold()),
        Command("palette", "ctrl+p", "Search all commands and modules", settings.palette),
        Command("help", "f1 question_mark", "List all commands and keys", settings.show_help),
        Command("detach", "ctrl+backslash", "Leave, and let the work go on", lambda app: app.detach()),
        Command("quit", "ctrl+q", "Quit; the session and the draft are kept", leaving.quit_app),
    ),
    *_group(
        "Moving",
        _Key("tab", "tab", "Complete, or go to the next pane", navigation.tab),
        _Key("backtab", "shift+tab", "Go to the pane before", lambda app: app.main.cycle_focus(-1)),
        _Key("up", "up", "Earlier line, prompt, message or row", partial(navigation.move, step=-1)),
        _Key("down", "down", "Later line, prompt, message or row", partial(navigation.move, step=1)),
        _Key("pageup", "pageup", "Scroll a page up", partial(navigation.page, step=-1)),
        _Key("pagedown", "pagedown", "Scroll a page down", partial(navigation.page, step=1)),
        _Key("top", "ctrl+home g", "Scroll to the start", partial(navigation.jump, to_end=False)),
        _Key("bottom", "ctrl+end G", "Scroll to the end and follow", partial(navigation.jump, to_end=True)),
        _Key("open", "enter", "Open the call, the module or a citation", navigation.open_focused, where="panes"),
    ),
]


def all_commands(session: Session) -> list[Command]:
    """The app's own, and those of the features."""
    taken = {command.id for command in COMMANDS}
    added = [
        Command(name, "", command.help, partial(features.run, name=name), _ANY_TEXT, group="Features")
        for name, command in session.commands.items()
        if name not in taken
    ]
    return [*COMMANDS, *added]
