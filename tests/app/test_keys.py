import json
import re
from pathlib import Path

import pytest

from lessy_tui.core.events import User
from lessy_tui.modules.keys import KEYS
from lessy_tui.ui import dialog
from lessy_tui.ui.commands import COMMANDS
from lessy_tui.ui.keys import Keymap, dialog_bindings, parse_key

MANUAL = (Path(__file__).parents[2] / "docs" / "keys.md").read_text(encoding="utf-8")


def test_the_manual_lists_every_command_as_the_table_has_it():
    rows = [
        f"| `{'/' * c.listed}{c.id}` | {' '.join(f'`{key}`' for key in c.keys.split())} | {c.about} |" for c in COMMANDS
    ]
    assert re.findall(r"(?m)^\| `/?[a-z]+` \|.*", MANUAL) == rows


def test_the_manual_lists_every_dialog_key():
    listed = dict(re.findall(r"`([a-z_]+\.[a-z_]+)` \(([^)]+)\)", MANUAL))
    assert listed == {name: binding.key.replace(",", ", ") for name, binding in dialog_bindings().items()}


def test_default_keys_do_not_clash_and_leave_tmux_and_the_modules_theirs():
    for elsewhere in ("prompt", "panes"):
        keys = [key for command in COMMANDS if command.where != elsewhere for key in command.keys.split()]
        assert len(keys) == len(set(keys))
        assert not {"ctrl+b", *KEYS} & set(keys)
    assert all(parse_key(key) == key for command in COMMANDS for key in command.keys.split())


@pytest.mark.parametrize(
    ("written", "key"),
    [("Ctrl-K", "ctrl+k"), ("shift + ctrl + Up", "ctrl+shift+up"), ("Esc", "escape"), ("?", "question_mark")],
)
def test_keys_as_people_write_them(written, key):
    assert parse_key(written) == key


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"regenrate": "f10"}, "Did you mean `regenerate`"),
        ({"find": "ctlr+f"}, "`ctlr+f` is not a key"),
        ({"find": "ctrl+m"}, "as enter"),
        ({"new": "ctrl+k", "find": "ctrl+k"}, "already set for new"),
        ({"send": "s"}, "would be typed"),
    ],
)
def test_a_bad_setting_is_explained_and_the_default_stays(settings, said):
    keymap = Keymap.build(COMMANDS, settings)
    assert len(keymap.problems) == 1
    assert said in keymap.problems[0]
    assert (keymap.keys["find"], keymap.keys["send"]) == (["ctrl+f"], ["enter"])


async def test_remapped_keys_work_and_show_in_the_hints(sit, write):
    write("config.yaml", "keys:\n  send: ctrl+s\n  newline: enter\n  help: f2, ctrl+k\n  dialog.close: q\n  nope: f3\n")
    async with sit() as seat:
        await seat.notice("nope")
        await seat.sees("f2 help")
        seat.enter("one")
        seat.type("two")
        seat.press("ctrl+s", "f2")
        await seat.sees("Writing")
        await seat.sees("q close")
        seat.press("q")
        await seat.closed_dialog()
        await seat.until(lambda: [message.text for message in seat.events(User)] == ["one\ntwo"])


async def test_a_dialog_shows_the_keys_that_it_has_now(sit, write, ollama):
    keys = {
        "sessions.delete": "ctrl+k",
        "sessions.rename": "none",
        "sessions.preview_up": "alt+u",
        "inspector.reply": "x",
        "inspector.copy": "n",
    }
    write("config.yaml", json.dumps({"keys": keys}))
    ollama.script("Hello there.")
    async with sit() as seat:
        seat.enter("Hi")
        await seat.sees("Hello there.")
        seat.press("ctrl+s")
        await seat.sees("enter open  ctrl+k delete  alt+u/shift+↓ preview  esc close")
        seat.press("escape")
        await seat.closed_dialog()
        seat.press("f12")
        await seat.sees("2 Prompt  x Reply")
        await seat.sees("←→ call  / find  n copy  r reveal")


def test_hints_name_only_bindings_that_exist():
    sources = "".join(path.read_text(encoding="utf-8") for path in Path(dialog.__file__).parent.glob("*.py"))
    named = {name for ids in re.findall(r'"((?: ?[a-z]+\.[a-z_]+)+)": ', sources) for name in ids.split()}
    assert len(named) > 20 and named <= dialog_bindings().keys()
