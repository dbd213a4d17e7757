"""Commands that open the user's editor."""

import asyncio
import os
import shlex
import shutil
import tempfile
from pathlib import Path

from textual.app import SuspendNotSupported

from lessy_tui.errors import LessyError
from lessy_tui.features.memory.facts import facts_path
from lessy_tui.paths import config_dir, private_dir
from lessy_tui.settings.yaml_files import read_text
from lessy_tui.ui.base_app import BaseApp


def editor_command() -> list[str]:
    written = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    written = written or next((name for name in ("nano", "vi", "notepad") if shutil.which(name)), "")
    try:
        command = [written] if shutil.which(written) else shlex.split(written)
    except ValueError as error:
        raise LessyError(f"EDITOR is not a command: {error}.") from error
    if not command or not shutil.which(command[0]):
        raise LessyError(f"Found no editor{f' `{command[0]}`' if command else ''}. Set EDITOR to the one you use.")
    return command


async def run_editor(app: BaseApp, path: Path) -> None:
    """A reply that is under way goes on, and is stored, while the editor has the terminal."""
    command = editor_command()
    try:
        with app.suspend():
            # An exception that left this block would leave the app suspended.
            (problem,) = await asyncio.gather(_run(app, [*command, str(path)]), return_exceptions=True)
    except SuspendNotSupported as error:
        raise LessyError("This terminal cannot be handed to an editor.") from error
    if problem:
        raise LessyError(f"{command[0]} failed: {problem}.")


async def _run(app: BaseApp, command: list[str]) -> str:
    """What went wrong, if anything."""
    if app.link:
        return await app.link.run(command)
    process = await asyncio.create_subprocess_exec(*command)
    try:
        return f"exit status {status}" if (status := await process.wait()) else ""
    finally:
        if process.returncode is None:
            process.terminate()


async def edit_prompt(app: BaseApp) -> None:
    with tempfile.TemporaryDirectory(prefix="lessy-") as folder:
        path = Path(folder) / "message.md"
        path.write_text(app.main.prompt.text, encoding="utf-8")
        await run_editor(app, path)
        app.main.prompt.set_text(app.main.prompt.written.edited(read_text(path).rstrip("\n")).draft)
    app.main.go_to(app.main.prompt)


async def edit_module(app: BaseApp) -> None:
    entry = app.session.catalog.find(app.session.status.selected)
    if not entry.bundled:
        await run_editor(app, entry.path)
        return
    path = private_dir(config_dir() / "modules") / entry.path.name
    if path.exists():  # The user's copy is broken, or holds a module of another name.
        await run_editor(app, path)
        return
    original = entry.path.read_bytes()
    path.write_bytes(original)
    try:
        await run_editor(app, path)
    finally:
        if path.read_bytes() == original:
            path.unlink()  # An untouched copy would only hide later versions of the bundled one.
    if path.exists():
        app.notify(f"Your copy, {path}, now takes the place of the bundled module.")


async def edit_facts(app: BaseApp) -> None:
    from lessy_tui.ui.choice_dialog import ChoiceDialog, Item

    module = app.session.module
    items = [
        Item(facts_path(None), "Persona", "what every module remembers"),
        Item(facts_path(module), module.name, "what only this module remembers"),
    ]
    if path := await app.open_dialog(ChoiceDialog("Remembered facts", items)):
        private_dir(path.parent)
        await run_editor(app, path)
