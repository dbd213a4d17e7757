"""Runs the commands that features add, and shows what they return."""

from lessy_tui.ui.base_app import BaseApp


async def run(app: BaseApp, words: str, name: str) -> None:
    result = await app.session.command(name, words)
    if result.message:
        app.notify(result.message)
    if result.document:
        from lessy_tui.ui.document_screen import DocumentScreen

        typed = next(command.typed for command in app.keymap.commands if command.id == name)
        app.open_dialog(DocumentScreen(f"{typed} {words}", result.document, result.language))
