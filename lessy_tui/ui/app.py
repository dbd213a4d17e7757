"""The app: it runs the session, hands its signals to the panes, and turns keys into commands."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from inspect import isawaitable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from textual import events
from textual.filter import LineFilter, NoColor
from textual.notifications import SeverityLevel
from textual.worker import Worker, WorkerError

from lessy_tui.api.session import Session
from lessy_tui.core.events import Answer, Attachment, Choice, Error, Lost, Opened, Signal, User
from lessy_tui.core.log import SessionLog
from lessy_tui.core.module import Entry
from lessy_tui.core.tool import Approval
from lessy_tui.errors import LessyError
from lessy_tui.modules.catalog import Catalog
from lessy_tui.sessions.store import Store
from lessy_tui.settings.config import Config
from lessy_tui.text import printable
from lessy_tui.ui import slash
from lessy_tui.ui.actions.navigation import open_row
from lessy_tui.ui.commands import COMMANDS
from lessy_tui.ui.dialog import Dialog
from lessy_tui.ui.draft import Draft
from lessy_tui.ui.keys import Keymap, is_character, typed_character
from lessy_tui.ui.lines import RowList
from lessy_tui.ui.main_screen import MainScreen
from lessy_tui.ui.terminal import TerminalApp
from lessy_tui.ui.themes import LiveTheme
from lessy_tui.ui.transcript import Transcript
from lessy_tui.ui.voice import Voice

if TYPE_CHECKING:
    from lessy_tui.backends.server import Server

T = TypeVar("T")
RELOAD_SECONDS = 1
LONGEST_NOTICE = 1200


class LessyApp(TerminalApp, inherit_bindings=False):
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

    def __init__(self, config: Config, store: Store, log: SessionLog, catalog: Catalog, entry: Entry | None) -> None:
        """`entry` is the module to enter at the start."""
        super().__init__()
        self.store = store
        self.session = Session(config, catalog, log, self.ask_approval)
        self.keymap = Keymap.build(COMMANDS, config.keys)
        self.live_theme = LiveTheme(self, config.theme)
        self.voice = Voice(config.speech, partial(self.notify, severity="warning"))
        self.draft = Draft(self.session, lambda: self.main.prompt.text)
        self.interrupted_at = 0.0
        self.last_words: list[str] = []  # For the terminal, once the app has closed.
        self._first_entry = entry
        self._serving: Worker[None] | None = None
        self._dialog_opening: Awaitable[None] | None = None
        self._keys_held = asyncio.Lock()
        self._placement_checked: set[str] = set()

    def get_default_screen(self) -> MainScreen:
        self.main = MainScreen(self.keymap, partial(slash.complete, self), lambda: list(self.store.prompts()))
        return self.main

    def get_line_filters(self) -> Sequence[LineFilter]:
        # Textual would paint in greys, on a background of its own.
        return [NoColor()] if self.no_color else super().get_line_filters()

    async def on_mount(self) -> None:
        self.set_keymap(self.keymap.dialog_keys)
        self.main.show_catalog(self.session.catalog)
        self._show_session()
        self.main.prompt.set_text(self.session.log.load_draft())
        self.session.subscribe(self._on_signal)
        self._report([*self.keymap.problems, *self.live_theme.problems, *self.session.catalog.problems])
        self._serving = self.run_worker(self.session.serve(keep_loaded=True))
        self.set_interval(RELOAD_SECONDS, partial(self._guarded, self._reload_saved_files))
        if self._first_entry:
            await self.perform(partial(self.enter_module, self._first_entry.name))

    async def on_unmount(self) -> None:
        # The session adds its queue to the stored draft as it closes.
        if not self.draft.save(self.main.prompt.text) and self.draft.text:
            self.last_words.append(f"This draft could not be stored:\n{self.draft.text}")
        if self._serving:
            self._serving.cancel()
            with suppress(WorkerError):
                await self._serving.wait()
        await self.voice.close()
        await self.session.close()

    async def on_event(self, event: events.Event) -> None:
        """Input for the main screen is handled here and now. Textual's queues would reorder a burst of keys."""
        if not isinstance(event, events.Key | events.Paste) or getattr(event, "is_forwarded", False):
            await super().on_event(event)
        elif isinstance(event, events.Key) and event.key in self.keymap.keys["quit"] and not is_character(event.key):
            self.exit()
        else:
            await self._ready_for_input()
            if self.screen is not self.main:
                await super().on_event(event)
            elif isinstance(event, events.Paste):
                self.main.go_to(self.main.prompt)
                self.main.prompt.type(event.text)
            else:
                await self._press(event)

    async def _press(self, event: events.Key) -> None:
        main, self.app_focus = self.main, True
        in_prompt = main.focused in (main.prompt, None)
        if command := self.keymap.command_for(event.key, in_prompt, main.focused is main.chat):
            await self.perform(partial(command.call, self))
        elif (name := main.module_keys.get(event.key)) and not (in_prompt and is_character(event.key)):
            await self.perform(partial(self.enter_module, name))
        elif in_prompt or typed_character(event):
            if main.focused is not main.prompt:
                main.go_to(main.prompt)
            await main.prompt.press(event)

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

    def _report(self, problems: Sequence[str]) -> None:
        for problem in problems[:3]:
            self.notify(problem, severity="error")

    def copy(self, text: str, what: str) -> None:
        self.copy_to_clipboard(text)
        self.notify(f"Copied {what}.")

    def open_dialog(self, dialog: Dialog[T]) -> "asyncio.Future[T | None]":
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

        dialog = ApprovalDialog(approval, self.main.prompt.type if self.screen is self.main else lambda text: None)
        try:
            return await self.open_dialog(dialog) or "no"
        except asyncio.CancelledError:
            if self.is_running and dialog.is_active:
                dialog.dismiss(None)
            raise

    def enter_module(self, name: str, text: str = "", attachments: Sequence[Attachment] = ()) -> None:
        self.session.select(self.session.catalog.find(name).name, text, attachments)
        self.main.go_to(self.main.prompt)
        self.main.chat.follow()

    async def read_attachments(self, text: str) -> list[Attachment]:
        """Later keys wait meanwhile, so the message goes to the module that it was written for."""
        if "@" not in text:
            return []
        from lessy_tui.documents.attachments import attachments_in

        async with self._keys_held:
            return await asyncio.to_thread(attachments_in, text, Path.cwd())

    def open_session(self, log: SessionLog, draft: str) -> None:
        """The draft of the session that is left stays with it, unless it comes along."""
        self.draft.save("" if draft == self.main.prompt.text else None)
        try:
            self.session.open(log)
        except LessyError:
            log.close()
            raise
        self.main.prompt.set_text(draft)

    def _show_session(self) -> None:
        self.main.show_session(self.session.events)
        self.main.apply(self.session.status)
        self.main.apply(self.session.gauge)
        self.main.go_to(self.main.prompt)

    def _on_signal(self, signal: Signal) -> None:
        if not self.is_running:
            return
        if isinstance(signal, Opened):
            self.voice.silence()
            self._show_session()
            return
        self.main.apply(signal)
        self.voice.hear(signal)
        match signal:
            case Error(draft=draft) if draft:
                self.main.prompt.put_back(draft)
            case User():
                self.draft.save()
            case Answer() if self.session.status.model not in self._placement_checked:
                self._placement_checked.add(self.session.status.model)
                self.run_worker(self._warn_of_spill(self.session.status.model))
            case Lost(message=message):
                self.last_words.append(message)
                self.exit()

    async def _warn_of_spill(self, model: str) -> None:
        placement = await cast("Server", self.session.backend).placement(model)
        if placement and placement.warning:
            self.notify(placement.warning, severity="warning", timeout=15)

    def on_text_area_changed(self) -> None:
        self.draft.save_soon()

    async def _reload_saved_files(self) -> None:
        self.live_theme.reload_if_saved()
        before = self.session.catalog
        if await asyncio.to_thread(before.changed):
            catalog = await asyncio.to_thread(before.reload)
            self.session.set_catalog(catalog)
            self.main.show_catalog(catalog)
            self._report([problem for problem in catalog.problems if problem not in before.problems])
            if not set(catalog.problems) - set(before.problems):
                self.notify("Reloaded the modules.", timeout=2)

    async def on_row_list_chosen(self, event: RowList.Chosen) -> None:
        await self.perform(partial(open_row, self, event.rows))

    def on_transcript_open_source(self, event: Transcript.OpenSource) -> None:
        from lessy_tui.ui.passage_screen import PassageScreen

        self.open_dialog(PassageScreen(self.session.config, event.ref))

    def on_transcript_copied(self) -> None:
        self.notify("Copied the selection.", timeout=1.5)
