"""Commands on whole sessions: new, browse, export."""

import asyncio
import os
from pathlib import Path

from lessy_tui.core.events import Answer
from lessy_tui.errors import LessyError
from lessy_tui.ui.actions.messages import selected
from lessy_tui.ui.base_app import BaseApp
from lessy_tui.ui.dialog import AskText, Confirm

FORMAT_NAMES = {"md": "Markdown", "html": "One web page", "pdf": "For printing", "json": "The stored events"}


def new(app: BaseApp) -> None:
    app.open_session(app.store.create(), app.main.prompt.draft)


async def browse(app: BaseApp) -> None:
    from lessy_tui.ui.session_browser import SessionBrowser

    app.draft.save()
    chosen = await app.open_dialog(SessionBrowser(app.store, app.session.log.id))
    if chosen:
        app.resume_session(chosen)


async def export_session(app: BaseApp, target: str) -> None:
    if not any(isinstance(event, Answer) for event in app.session.events):
        raise LessyError("There is nothing to export yet.")
    await _export(app, target, None)


async def export_answer(app: BaseApp, target: str) -> None:
    if not isinstance(answer := selected(app), Answer):
        raise LessyError("Move the cursor to an answer to save it.")
    await _export(app, target, answer.seq)


async def _export(app: BaseApp, target: str, answer_seq: int | None) -> None:
    """`target` is a file name, a format, or nothing. What it leaves open is asked."""
    from lessy_tui.sessions.export import export
    from lessy_tui.ui.choice_dialog import ChoiceDialog, Item

    session = app.store.read(app.session.log.id)
    title = "Export the session" if answer_seq is None else "Save this answer"
    formats = [Item(name, name, about) for name, about in FORMAT_NAMES.items()]
    if not (target := target or await app.open_dialog(ChoiceDialog(title, formats)) or ""):
        return
    suffix = ""
    if target.lower() in FORMAT_NAMES:
        suffix = f".{target.lower()}"
        name = f"lessy-{session.id}{'' if answer_seq is None else f'-{answer_seq}'}{suffix}"
        if not (target := (await app.open_dialog(AskText(f"{title} as", name)) or "").strip()):
            return
    path = Path(os.path.expanduser(target.strip("\"'"))).absolute()
    if path.suffix[1:].lower() not in FORMAT_NAMES:
        if not suffix:
            raise LessyError(f"End the file's name with one of: {', '.join(f'.{name}' for name in FORMAT_NAMES)}.")
        path = Path(f"{path}{suffix}")
    exists = path.exists()
    if exists and not await app.open_dialog(Confirm("Replace this file?", str(path))):
        return
    heading = app.store.summary(session.id).title
    kind = path.suffix[1:].lower()
    warnings = await asyncio.to_thread(export, session, kind, path, answer_seq, title=heading, overwrite=exists)
    app.notify("\n".join([f"Wrote {path}", *warnings]), severity="warning" if warnings else "information")
