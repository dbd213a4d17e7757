"""Commands on the message under the cursor, which is the last answer unless the user has moved."""

import re
from functools import partial

from lessy_tui.core.events import Answer, Attachment, Pin, User
from lessy_tui.documents.written import Written
from lessy_tui.errors import LessyError
from lessy_tui.ui.actions.versions import as_version
from lessy_tui.ui.base_app import BaseApp
from lessy_tui.ui.dialog import Confirm


def selected(app: BaseApp) -> User | Answer:
    if (message := app.main.chat.selected) is None:
        raise LessyError("There is no answer yet.")
    return message


def copy(app: BaseApp) -> None:
    app.copy(app.main.chat.text_of(selected(app)), "the message")


async def copy_code(app: BaseApp) -> None:
    from lessy_tui.ui.choice_dialog import ChoiceDialog, Item

    blocks = app.main.chat.code_blocks(selected(app))
    if not blocks:
        raise LessyError("This message has no code block.")
    items = [Item(block, str(number), block) for number, block in enumerate(blocks, 1)]
    dialog = ChoiceDialog("Copy a code block", items)
    if block := blocks[0] if len(blocks) == 1 else await app.open_dialog(dialog):
        app.copy(block, "the code block")


async def edit(app: BaseApp) -> None:
    from lessy_tui.ui.text_dialog import TextDialog

    events = app.session.events
    earlier = events[: selected(app).seq + 1] if app.main.chat.has_cursor else events
    message = next((e for e in reversed(earlier) if isinstance(e, User) and e.kind != "continue" and not e.depth), None)
    if message is None:
        raise LessyError("There is no message to edit yet.")
    about = f"The chat goes on from here in a fork. {app.keymap.label('answer')} brings this branch back."
    before = Written.from_message(message.text, message.input if message.untrusted else None)
    written = await app.open_dialog(TextDialog("Edit your message", about, before, "send"))
    if written and written.text.strip():
        try:
            files = await _attachments(app, message, written)
            as_version(app, message, partial(app.session.edit, message.seq, written.text, files, written.own_words))
        except LessyError:
            app.main.prompt.put_back(written.draft)
            raise


async def _attachments(app: BaseApp, message: User, written: Written) -> list[Attachment]:
    """The files that `written` names. One that can no longer be found stays as it was sent."""
    if message.kind != "typed":  # A module or a model wrote it.
        return message.attachments
    words = written.text.replace("\\ ", " ")
    kept = [file for file in message.attachments if re.search(rf"@[\"']?{re.escape(file.name)}(?!\.?[\w/-])", words)]
    return list({file.name: file for file in [*kept, *await app.read_attachments(written)]}.values())


def fork(app: BaseApp) -> None:
    app.session.fork(selected(app).seq)
    app.notify(f"Forked. The old branch is in the session browser ({app.keymap.label('sessions')}).")


def pin(app: BaseApp) -> None:
    seq = selected(app).seq
    pins = [event.on for event in app.session.events if isinstance(event, Pin) and event.target == seq]
    on = not (pins and pins[-1])
    app.session.pin(seq, on)
    app.notify("Pinned: this message stays in every prompt." if on else "Unpinned.")


async def summary(app: BaseApp) -> None:
    from lessy_tui.ui.text_dialog import TextDialog

    compaction = app.session.summary()
    if compaction is None:
        raise LessyError("There is no summary yet: the whole conversation still fits the window.")
    if compaction.secret and not await app.open_dialog(Confirm("The summary may give a secret away. Open it?")):
        return
    about = f"{compaction.module} reads this in place of the oldest turns."
    written = await app.open_dialog(TextDialog("Summary", about, Written(compaction.summary), "save"))
    if written and written.text != compaction.summary:
        app.session.edit_summary(written.text)
        app.notify("Saved the summary.")
