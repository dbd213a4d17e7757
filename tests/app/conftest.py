import asyncio
from contextlib import asynccontextmanager

import pytest
from textual import events

from lessy_tui.api.setup import load_modules
from lessy_tui.core.events import Answer, Error
from lessy_tui.sessions.store import Store
from lessy_tui.settings.config_file import load_config
from lessy_tui.ui.app import LessyApp
from lessy_tui.ui.keys import PUNCTUATION, parse_key


class Seat:
    """Sits at the app: types, and waits for what the screen shows."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self.main, self.session = self.app.main, self.app.session

    @property
    def screen(self):
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    @property
    def draft(self):
        return self.main.prompt.text

    def events(self, kind):
        return [event for event in self.session.events if isinstance(event, kind)]

    def press(self, *keys):
        """All in one burst, as a slow connection delivers them."""
        for key in keys:
            character = key if len(key) == 1 else PUNCTUATION.get(key)
            self.app.post_message(events.Key(key, character).set_sender(self.app))

    def type(self, text):
        self.press(*map(parse_key, text))

    def paste(self, text):
        self.app.post_message(events.Paste(text))

    def enter(self, text):
        self.type(text)
        self.press("enter")

    async def until(self, condition):
        deadline = asyncio.get_running_loop().time() + 15
        while not condition():
            assert asyncio.get_running_loop().time() < deadline, f"Gave up waiting. The screen:\n{self.screen}"
            await asyncio.sleep(0.01)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.screen for text in texts))

    async def notice(self, text):
        await self.until(lambda: any(text in note.message for note in self.app._notifications))

    async def closed_dialog(self):
        await self.until(lambda: self.app.screen is self.main and self.main.focused)

    async def ask(self, text):
        """Send a message and wait for the end of its turn."""
        before = len(self.events(Answer | Error))
        self.enter(text)
        await self.until(lambda: len(self.events(Answer | Error)) > before and not self.session.status.busy)


@pytest.fixture
def write(home):
    def write_file(name, text):
        (path := home / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return write_file


@pytest.fixture
def sit(ollama, monkeypatch, tmp_path, write):
    # The app is under test here, and not what the bundled default does before it answers.
    write("modules/lessy.yaml", "name: Lessy\nsystem_prompt: Be brief.\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("lessy_tui.ui.app.RELOAD_SECONDS", 0.05)
    monkeypatch.setattr("lessy_tui.ui.draft.SAVE_WITHIN_SECONDS", 0.01)

    @asynccontextmanager
    async def open_app(module=None, size=(120, 36), resume=False, notifications=False):
        config = load_config()
        with Store() as store:
            log = store.resume(None) if resume else store.create(seed=1)
            app = LessyApp(config, store, log, *load_modules(config, module, log.events))
            async with app.run_test(size=size, notifications=notifications) as pilot:
                yield Seat(pilot)

    return open_app
