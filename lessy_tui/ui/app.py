"""The app: it runs the session, hands its signals to the panes, and turns keys into commands."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, cast

from textual import events
from textual.worker import Worker, WorkerError

from lessy_tui.core.events import Answer, Error, Lost, Opened, Signal, Status, User
from lessy_tui.core.log import SessionLog
from lessy_tui.core.module import Entry
from lessy_tui.modules.catalog import Catalog
from lessy_tui.sessions.store import Store
from lessy_tui.settings.config import Config
from lessy_tui.ui.actions.navigation import open_row
from lessy_tui.ui.base_app import BaseApp
from lessy_tui.ui.bell import Bell
from lessy_tui.ui.commands import all_commands
from lessy_tui.ui.detach import registry
from lessy_tui.ui.detach.wire import Join
from lessy_tui.ui.dialog import Dialog
from lessy_tui.ui.keys import Keymap, is_character, typed_character
from lessy_tui.ui.lines import RowList
from lessy_tui.ui.transcript import Transcript

if TYPE_CHECKING:
    from lessy_tui.backends.server import Server

RELOAD_SECONDS = 1
OVER_DIALOGS = ("quit", "detach")  # Their keys work on every screen.


def _is_typing(dialog: Dialog[object], event: events.Key | events.Paste) -> bool:
    return isinstance(event, events.Paste) or bool(typed_character(event) and event.key not in dialog.active_bindings)


class LessyApp(BaseApp, inherit_bindings=False):
    def __init__(self, config: Config, store: Store, log: SessionLog, catalog: Catalog, entry: Entry | None) -> None:
        """`entry` is the module to enter at the start."""
        super().__init__(config, store, log, catalog)
        self.keymap = Keymap.build(all_commands(self.session), config.keys)
        self.last_words: list[str] = []  # For the terminal, once the app has closed.
        self._first_entry = entry
        self._bell = Bell(self.bell)
        self._serving: Worker[None] | None = None
        self._placement_checked: set[str] = set()

    async def on_mount(self) -> None:
        self.set_keymap(self.keymap.dialog_keys)
        self.main.show_catalog(self.session.catalog)
        self._show_session()
        self.main.prompt.set_text(self.session.log.load_draft())
        self.session.subscribe(self._on_signal)
        self._report([*self.keymap.problems, *self.live_theme.problems, *self.session.catalog.problems])
        self._serving = self.run_worker(self.session.serve(keep_loaded=True))
        self.set_interval(RELOAD_SECONDS, partial(self._guarded, self._reload_saved_files))
        for other in registry.detached_sessions():
            self.notify(f"Session {other} is at work with no terminal. Join it from {self.keymap.label('sessions')}.")
        if self._first_entry:
            await self.perform(partial(self.enter_module, self._first_entry.name))

    async def on_unmount(self) -> None:
        # The session adds its queue to the stored draft as it closes.
        if not self.draft.save(self.main.prompt.draft) and self.draft.text:
            self.last_words.append(f"This draft could not be stored:\n{self.draft.text}")
        if self._serving:
            self._serving.cancel()
            with suppress(WorkerError):
                await self._serving.wait()
        await self.voice.close()
        await self.session.close()

    def joined(self, join: Join) -> None:
        if join.folder != os.getcwd():
            self.notify(f"Joined work in {os.getcwd()}, which stays this session's folder until you quit.")
        if join.module:
            self.run_worker(self._guarded(partial(self.enter_module, join.module)))

    async def on_event(self, event: events.Event) -> None:
        """Input for the main screen is handled here and now. Textual's queues would reorder a burst of keys."""
        if not isinstance(event, events.Key | events.Paste) or getattr(event, "is_forwarded", False):
            await super().on_event(event)
            return
        self._bell.note_key()
        command = self.keymap.command_for(event.key, True, False) if isinstance(event, events.Key) else None
        if command and command.id in OVER_DIALOGS:
            await self.perform(partial(command.call, self))
            return
        await self._ready_for_input()
        if isinstance(dialog := self.screen, Dialog) and dialog.GIVES_WAY_TO_TYPING and _is_typing(dialog, event):
            dialog.dismiss(None)
        if self.screen is not self.main:
            await super().on_event(event)
        elif isinstance(event, events.Paste):
            self.main.go_to(self.main.prompt)
            self.main.prompt.paste(event.text)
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

    def _report(self, problems: Sequence[str]) -> None:
        for problem in problems[:3]:
            self.notify(problem, severity="error")

    def _show_session(self) -> None:
        self.main.show_session(self.session.events)
        self.main.apply(self.session.status)
        self.main.apply(self.session.gauge)
        self.main.go_to(self.main.prompt)
        self.show_versions()

    def _on_signal(self, signal: Signal) -> None:
        if not self.is_running:
            return
        if isinstance(signal, Opened):
            self.voice.silence()
            self._show_session()
            return
        if isinstance(signal, Status):
            self.main.attached = [file.name for file in self.session.attached]
        self.main.apply(signal)
        self._bell.hear(signal)
        if self.is_detached:
            self.voice.silence()
        else:
            self.voice.hear(signal)
        match signal:
            case Error(draft=draft) if draft:
                self.main.prompt.put_back(draft)
            case User():
                self.draft.save()
                if self.main.version:
                    self.show_versions()
            case Status(busy=False):
                self.exit_if_done()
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
        if self.main.prompt.text:
            self.session.typing()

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
        from lessy_tui.ui.source_screen import screen_for

        self.open_dialog(screen_for(self.session.config, event.source))

    def on_transcript_copied(self) -> None:
        self.notify("Copied the selection.", timeout=1.5)
