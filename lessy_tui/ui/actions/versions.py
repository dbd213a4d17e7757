"""Several answers to one message: making them, stepping through them, and comparing them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from lessy_tui.api.adjustments import Variation
from lessy_tui.core.events import Answer, User
from lessy_tui.documents.written import Written
from lessy_tui.errors import LessyError
from lessy_tui.sessions.versions import messages, turn_of
from lessy_tui.settings.address import module_backend
from lessy_tui.suggest import same_name
from lessy_tui.ui.base_app import BaseApp

MANUAL = "manual"


def as_version(app: BaseApp, message: User, send_again: Callable[[], None]) -> None:
    """`send_again` goes on in a fork, which is then a version of the turn of `message`."""
    original, turn = app.session.log.id, turn_of(app.session.events, message.seq)
    app.draft.save("")  # It comes along.
    try:
        send_again()
    finally:
        app.draft.save()
    app.store.add_version(original, turn, app.session.log.id)
    app.show_versions()


def regenerate(app: BaseApp) -> None:
    as_version(app, app.session.last_message(), app.session.regenerate)


def next_version(app: BaseApp) -> None:
    """Of the turn under the cursor, or else of the latest turn that has several."""
    versions, chat = app.store.versions(app.session.log.id), app.main.chat
    turn = max(versions, default=0)
    if chat.has_cursor and chat.selected:
        turn = turn_of(app.session.events, chat.selected.seq)
    if turn not in versions:
        raise LessyError(f"This message has only one answer. {app.keymap.label('regenerate')} writes another.")
    sessions = versions[turn]
    app.resume_session(sessions[(sessions.index(app.session.log.id) + 1) % len(sessions)], keep_draft=True)


async def compare(app: BaseApp, written: str) -> None:
    """`written` is a module, a model or `manual`. Without it, the dialog offers those."""
    from lessy_tui.ui.compare_screen import CompareScreen

    session = app.session
    session.require_idle()
    first, message, draft = session.log.id, session.last_message(), app.main.prompt.text
    turn = turn_of(session.events, message.seq)
    if written:
        if not (variation := await _named(app, _current(app, turn), written)):
            return
        _answer_again(app, turn, variation)
    while True:
        sessions = app.store.versions(session.log.id).get(turn, [session.log.id])
        choice = await app.open_dialog(CompareScreen(app.store, session, sessions, turn))
        if choice is None or choice.action == "keep":
            break
        try:
            await _try_another(app, choice.session, choice.action, turn)
        except LessyError as error:
            app.notify(str(error), severity="error")
    await _keep(app, choice.session if choice else first)
    is_answered = any(isinstance(event, Answer) for event in session.events[message.seq :])
    if is_answered and not draft and app.main.prompt.text == message.text:
        app.main.prompt.set_text("")  # A try that failed gave the message back.


async def _try_another(app: BaseApp, base: str, change: str, turn: int) -> None:
    """Change one thing from the version in the session `base`."""
    app.resume_session(base, keep_draft=True)
    if variation := await _chosen(app, _current(app, turn), change):
        _answer_again(app, turn, variation)


def _answer_again(app: BaseApp, turn: int, variation: Variation) -> None:
    message = _message(app, turn)
    as_version(app, message, partial(app.session.regenerate, variation, message.seq))


def _message(app: BaseApp, turn: int) -> User:
    if len(sent := messages(app.session.events)) <= turn:
        raise LessyError("That try never began. Choose another to start from.")
    return sent[turn]


async def _keep(app: BaseApp, session_id: str) -> None:
    session = app.session
    if session_id != session.log.id:
        session.stop()
        await session.idle()
        app.resume_session(session_id, keep_draft=True)
    variation = session.variation
    if variation and variation.model:
        app.notify(f"{variation.module} uses {variation.model} in this session until you quit. /default saves it.")
    if variation and variation.manual is not None:
        await _offer_to_save(app, variation.module, variation.manual)


async def _offer_to_save(app: BaseApp, module: str, manual: str) -> None:
    from lessy_tui.ui.dialog import Confirm
    from lessy_tui.ui.manual_file import save_manual

    entry = app.session.catalog.find(module)
    if manual == entry.steps[0].system_prompt:
        return
    otherwise = "Otherwise it holds in this session until you quit."
    if await app.open_dialog(Confirm(f"Save the edited manual in the file of {module}?", otherwise)):
        app.notify(f"Saved the manual in {save_manual(entry, manual)}.")
        app.session.end_manual_trial()


def _current(app: BaseApp, turn: int) -> Variation:
    module, variation = _message(app, turn).module, app.session.variation
    return variation if variation and variation.module == module else Variation(module)


async def _named(app: BaseApp, current: Variation, written: str) -> Variation | None:
    if written.lower() == MANUAL:
        return await _chosen(app, current, MANUAL)
    if module := same_name(written, [entry.name for entry in app.session.catalog.entries]):
        return Variation(module, current.model)
    await app.session.backend.describe(written)  # A misspelt name is refused before a fork is made.
    return replace(current, model=written)


async def _chosen(app: BaseApp, current: Variation, change: str) -> Variation | None:
    from lessy_tui.ui.choice_dialog import ChoiceDialog, Item
    from lessy_tui.ui.model_picker import ModelPicker
    from lessy_tui.ui.text_dialog import TextDialog

    session = app.session
    if change == "model":
        server = module_backend(session.module.backend, session.config.backend)
        picker = ModelPicker(session.config.model_copy(update={"backend": server}), session.status.model)
        model = await app.open_dialog(picker)
        return replace(current, model=model) if model else None
    if change == "module":
        entries = [entry for entry in session.catalog.entries if not entry.is_pipeline]
        items = [Item(entry.name, entry.name, entry.steps[0].description) for entry in entries]
        module = await app.open_dialog(ChoiceDialog("Answer with another module", items))
        return Variation(module, current.model) if module else None
    if change == MANUAL:
        manual = session.catalog.find(current.module).steps[0].system_prompt
        before = Written(manual if current.manual is None else current.manual)
        about = "The last message is sent again with this manual. The module's file stays as it is."
        edited = await app.open_dialog(TextDialog(f"The manual of {current.module}", about, before, "send"))
        return replace(current, manual=edited.text) if edited else None
    return current


def choices(app: BaseApp) -> list[str]:
    return [MANUAL, *(entry.name for entry in app.session.catalog.entries if not entry.is_pipeline)]
