"""Keys whose meaning follows the focus: send, move, open, stop."""

import time

from lessy_tui.core.events import ModelRequest
from lessy_tui.errors import LessyError
from lessy_tui.ui.base_app import BaseApp
from lessy_tui.ui.dialog import AskText
from lessy_tui.ui.lines import RowList
from lessy_tui.ui.slash import read_command

SECOND_PRESS_SECONDS = 2


async def send(app: BaseApp) -> None:
    """Send a message or run a slash command. If it is refused, the text stays in the box."""
    box = app.main.prompt
    if (completion := box.completions.current) and not box.before_cursor.endswith(completion.text.rstrip()):
        box.accept_completion()
        if not completion.runs:
            return
    text, draft = box.text, box.draft
    if found := read_command(box.written, app.keymap.commands):
        box.clear_into_history()
        try:
            await found[0].call(app, found[1])
        except LessyError:
            if found[1] and not box.text:
                box.set_text(draft)
            raise
    elif text.strip():
        message = box.message(text[1:] if text.startswith((" /", " !")) else text.strip("\n"))
        app.session.send(message.text, await app.read_attachments(message), message.own_words)
        box.clear_into_history()
        app.main.chat.clear_cursor()
        app.main.chat.follow()


def newline(app: BaseApp) -> None:
    app.main.prompt.type("\n")
    app.main.prompt.completions.close()


def tab(app: BaseApp) -> None:
    if app.main.prompt.completions.current:
        app.main.prompt.accept_completion()
    else:
        app.main.cycle_focus(1)


def move(app: BaseApp, step: int) -> None:
    main = app.main
    if isinstance(main.focused, RowList):
        main.focused.move_to(main.focused.cursor + step)
    elif main.focused is main.chat:
        main.chat.move_cursor(step)
        if step > 0 and not main.chat.has_cursor:
            main.go_to(main.prompt)
    else:
        main.prompt.move(step)


def page(app: BaseApp, step: int) -> None:
    if isinstance(rows := app.main.focused, RowList):
        rows.move_to(rows.cursor + step * rows.page_size)
    else:
        app.main.chat.page(step)


def jump(app: BaseApp, to_end: bool) -> None:
    if isinstance(rows := app.main.focused, RowList):
        rows.move_to(rows.row_count * to_end)
    elif to_end:
        app.main.chat.follow()
    else:
        app.main.chat.to_top()


def open_focused(app: BaseApp) -> None:
    main = app.main
    if main.focused is not main.chat:
        open_row(app, main.trace if main.focused is main.trace else main.switcher)
    elif main.finding:
        find_next(app)
    elif not main.chat.open_citation():
        raise LessyError("This message cites no source.")


def open_row(app: BaseApp, rows: RowList) -> None:
    main = app.main
    if rows is main.prompt.completions:
        main.prompt.accept_completion()
    elif rows is main.trace and main.trace.current:
        inspect(app, main.trace.current.seq)
    elif rows is main.switcher and (row := main.switcher.current):
        if isinstance(row, str):
            raise LessyError(row)
        app.enter_module(row.name)


def inspect(app: BaseApp, seq: int, page: str = "") -> None:
    from lessy_tui.sessions.inspection import PAGES
    from lessy_tui.ui.inspector import InspectorScreen

    inspector = InspectorScreen(app.session.log, seq)
    app.open_dialog(inspector)
    if page:
        inspector.call_later(inspector.action_page, PAGES.index(page))


def last_prompt(app: BaseApp) -> None:
    request = next((event for event in reversed(app.session.events) if isinstance(event, ModelRequest)), None)
    if request is None:
        raise LessyError("No prompt has been sent yet.")
    inspect(app, request.seq, "prompt")


def toggle_pane(app: BaseApp, pane: RowList) -> None:
    app.main.go_to(app.main.prompt if app.main.focused is pane else pane)


def stop(app: BaseApp) -> None:
    """Back out of one thing at a time, so that leaving a pane does not also stop the reply."""
    main = app.main
    app.voice.silence()
    if main.prompt.completions.current:
        main.prompt.completions.close()
    elif main.finding or main.focused not in (main.prompt, None):
        main.chat.find("")
        main.finding = False
        main.go_to(main.prompt)
    elif app.session.status.busy:
        app.session.stop()
    else:
        main.chat.clear_cursor()
        main.chat.follow()


def interrupt(app: BaseApp) -> None:
    box = app.main.prompt
    if box.selected_text:
        app.copy(box.selected_text, "the selection")
    elif app.session.status.busy:
        app.voice.silence()
        app.session.stop()
    elif box.text:
        box.clear_into_history()
    elif app.session.attached:
        app.session.attached.clear()
        app.main.attached.clear()
        app.main.update_frame()
    elif time.monotonic() - app.interrupted_at < SECOND_PRESS_SECONDS:
        app.exit()
    else:
        app.interrupted_at = time.monotonic()
        app.notify(f"Press {app.keymap.label('interrupt')} again to quit.", timeout=SECOND_PRESS_SECONDS)


async def find(app: BaseApp, text: str) -> None:
    if not (wanted := text or await app.open_dialog(AskText("Find in the chat"))):
        return
    app.main.finding = bool(app.main.chat.find(wanted))
    if not app.main.finding:
        raise LessyError(f"“{wanted}” is not in this chat.")
    app.main.go_to(app.main.chat)


def find_next(app: BaseApp, backwards: bool = False) -> None:
    app.main.chat.find_next(backwards)
    app.main.update_frame()
