"""Quitting and detaching."""

from lessy_tui.ui.base_app import BaseApp


async def quit_app(app: BaseApp) -> None:
    """During a reply it asks first. The key a second time stops the reply and quits."""
    if not app.session.status.busy:
        app.exit()
        return
    from lessy_tui.ui.quit_dialog import QuitDialog

    if any(isinstance(screen, QuitDialog) for screen in app.screen_stack):
        app.exit()
        return
    parting = await app.open_dialog(QuitDialog(can_detach=app.link is not None))
    if parting == "detach":
        app.detach()
    elif parting == "stop":
        app.exit()
