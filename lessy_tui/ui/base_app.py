"""What commands work with: the session, the main screen, dialogs and notices. `app.py` adds keys and signals."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from inspect import isawaitable
from pathlib import Path

from textual.filter import LineFilter, NoColor
from textual.notifications import SeverityLevel

from lessy_tui.api.session import Session
from lessy_tui.core.events import Attachment, Choice
from lessy_tui.core.log import SessionLog
from lessy_tui.core.tool import Approval
from lessy_tui.documents.written import Written
from lessy_tui.errors import LessyError
from lessy_tui.modules.catalog import Catalog
from lessy_tui.sessions.store import Store
from lessy_tui.sessions.versions import turn_of
from lessy_tui.settings.config import Config
from lessy_tui.text import printable
from lessy_tui.ui import slash
from lessy_tui.ui.detach import registry
from lessy_tui.ui.detach.app import DetachableApp
from lessy_tui.ui.dialog import Dialog
from lessy_tui.ui.draft import Draft
from lessy_tui.ui.keys import Keymap
from lessy_tui.ui.main_screen import MainScreen
from lessy_tui.ui.themes import LiveTheme
from lessy_tui.ui.voice import Voice

LONGEST_NOTICE = 1200


class BaseApp(DetachableApp, inherit_bindings=False):
    TITLE = "Lessy"
    ENABLE_COMMAND_PALETTE = False
    CSS = """
    ToastRack { dock: top; align: right top; margin: 1 0 0 0; }
    /* Reverse video still shows under NO_COLOR, where a background does not. */
    .text-area--cursor, .input--cursor, .text-area--selection, .input--selection {
        color: $accent; background: $background; text-style: reverse;
    }
    .option-list--option-highlighted { color: $accent; background: $surface; text-style: bold; }
    App:nocolor .option-list--option-highlighted { text-style: bold underline; }
    """

    keymap: Keymap

    def __init__(self, config: Config, store: Store, log: SessionLog, catalog: Catalog) -> None:
        super().__init__()
        self.store = store
        self.session = Session(config, catalog, log, self.ask_approval)
        self.live_theme = LiveTheme(self, config.theme)
        self.voice = Voice(config.speech, partial(self.notify, severity="warning"))
        self.draft = Draft(self.session, lambda: self.main.prompt.draft)
        self.interrupted_at = 0.0
        self._dialog_opening: Awaitable[None] | None = None
        self._keys_held = asyncio.Lock()

    @property
    def work_in_hand(self) -> str | None:
        return self.session.log.id if self.session.status.busy else None

    def on_load(self) -> None:
        # Textual has tasks start at once. A turn would then begin before the session's queue knows that it is running.
        asyncio.get_running_loop().set_task_factory(None)

    def get_default_screen(self) -> MainScreen:
        self.main = MainScreen(
            self.keymap, partial(slash.complete, self, self.keymap), lambda: list(self.store.prompts())
        )
        return self.main

    def get_line_filters(self) -> Sequence[LineFilter]:
        # Textual would paint in greys, on a background of its own.
        return [NoColor()] if self.no_color else super().get_line_filters()

    async def perform(self, action: Callable[[], object]) -> None:
        """Run an action up to its first wait, and the rest in the background. A refusal becomes a notice."""
        self.run_worker(self._guarded(action))
        await asyncio.sleep(0)

    async def _guarded(self, action: Callable[[], object]) -> None:
        try:
            if isawaitable(outcome := action()):
                await outcome
        except (LessyError, OSError) as error:
            self.notify(str(error), severity="error")

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        text = printable(message[:LONGEST_NOTICE])
        seconds = timeout or (3 if severity == "information" else 5) + len(text) / 40
        super().notify(text, title=printable(title), severity=severity, timeout=seconds, markup=False)

    def copy(self, text: str, what: str) -> None:
        self.copy_to_clipboard(text)
        self.notify(f"Copied {what}.")

    def open_dialog[T](self, dialog: Dialog[T]) -> asyncio.Future[T | None]:
        answer: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()

        def answered(value: T | None) -> None:
            if not answer.done():
                answer.set_result(value)

        self._dialog_opening = self.push_screen(dialog, answered)
        return answer

    async def _ready_for_input(self) -> None:
        await self._keys_held.acquire()
        self._keys_held.release()
        # Keys that follow at once on the one that opened a dialog belong to its first field.
        if opening := self._dialog_opening:
            self._dialog_opening = None
            await opening
            if self.screen.focused is None and self.screen.AUTO_FOCUS is None:
                self.screen.focus_next()

    async def ask_approval(self, approval: Approval) -> Choice:
        from lessy_tui.ui.approval import ApprovalDialog

        dialog = ApprovalDialog(approval, self.main.prompt if self.screen is self.main else None)
        try:
            return await self.open_dialog(dialog) or "no"
        except asyncio.CancelledError:
            if self.is_running and dialog.is_active:
                dialog.dismiss(None)
            raise

    def enter_module(self, name: str, message: Written | None = None, attachments: Sequence[Attachment] = ()) -> None:
        message = message or Written()
        self.session.select(name, message.text, attachments, own_words=message.own_words)
        self.main.go_to(self.main.prompt)
        self.main.chat.follow()

    async def read_attachments(self, message: Written) -> list[Attachment]:
        """Later keys wait meanwhile, so the message goes to the module that it was written for."""
        if "@" not in message.text:
            return []
        from lessy_tui.documents.attachments import attachments_in, not_attached

        async with self._keys_held:
            if note := await asyncio.to_thread(not_attached, message, Path.cwd()):
                self.notify(note)
            return await asyncio.to_thread(attachments_in, message.typed, Path.cwd())

    def resume_session(self, session_id: str, keep_draft: bool = False) -> None:
        if session_id == self.session.log.id:
            return
        self.session.require_idle()  # Before the session is taken from another Lessy.
        pid = self.store.writer_pid(session_id)
        if self.link and pid and registry.is_other_app(pid):  # It may be at work there, and is then joined.
            self.reopen = session_id
            self.exit()
            return
        log = self.store.resume(session_id)
        self.open_session(log, (keep_draft and self.main.prompt.draft) or log.load_draft())

    def show_versions(self) -> None:
        """Say which of the last message's answers this is."""
        session_id, events = self.session.log.id, self.session.events
        versions = self.store.versions(session_id)
        # A fork that is about to answer is one turn short.
        is_last = versions and max(versions) >= turn_of(events, len(events))
        sessions = versions[max(versions)] if is_last else []
        self.main.version = f"answer {sessions.index(session_id) + 1} of {len(sessions)}" if sessions else ""
        self.main.update_frame()

    def open_session(self, log: SessionLog, draft: str) -> None:
        """The draft of the session that is left stays with it, unless it comes along."""
        self.draft.save("" if draft == self.main.prompt.draft else None)
        try:
            self.session.open(log)
        except LessyError:
            log.close()
            raise
        self.main.prompt.set_text(draft)
