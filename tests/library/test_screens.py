import asyncio

from textual.app import App
from textual.widgets import Input, OptionList

from lessy_tui.settings.config_file import load_config
from lessy_tui.ui.dialog import Confirm
from lessy_tui.ui.library_screen import LibraryScreen
from lessy_tui.ui.passage_screen import PassageScreen
from tests.support.scripted import EMBEDDER


def shown(app):
    widgets = app.screen.query("Static")
    rows = [option.prompt for each in app.screen.query(OptionList) for option in each.options]
    return "\n".join(map(str, [*rows, *(widget.content for widget in widgets if widget.display)]))


async def sees(pilot, text):
    async with asyncio.timeout(30):
        while text not in shown(pilot.app):
            await pilot.pause()


async def enter(pilot, text):
    await pilot.pause()
    pilot.app.screen.query_one(Input).value = text
    await pilot.press("enter")


async def test_add_search_open_and_remove(ollama, folder):
    ollama.pullable[EMBEDDER] = ollama.models.pop(EMBEDDER)
    (folder / "empty [bold].txt").touch()
    async with App().run_test() as pilot:
        await pilot.app.push_screen(LibraryScreen(load_config()))
        await sees(pilot, "No books yet")
        await pilot.press("ctrl+n")
        await enter(pilot, f"'{folder}'")
        await sees(pilot, "Pull it now?")
        await pilot.press("y")
        await sees(pilot, "2 added")
        await sees(pilot, "Failed: empty [bold].txt")
        await enter(pilot, "drying boots")
        await sees(pilot, "Best first")
        await pilot.press("enter")
        await sees(pilot, "passage 2 of 2")
        await pilot.press("escape", "escape")
        await sees(pilot, "Books: 2")
        await pilot.press("ctrl+d")
        assert isinstance(pilot.app.screen, Confirm)
        await pilot.press("y")
        await sees(pilot, "Books: 1")
        await pilot.press("enter")
        await sees(pilot, "Chapter 1: The Lamp")


async def test_a_citation_opens_and_a_stale_one_says_so(filled):
    async with App().run_test() as pilot:
        await pilot.app.push_screen(PassageScreen(load_config(), "library:books/2"))
        await sees(pilot, "passage 1 of 2")
        await pilot.press("left", "right", "right")
        await sees(pilot, "passage 2 of 2")
        await pilot.app.push_screen(PassageScreen(load_config(), "library:books/99"))
        await sees(pilot, "changed or removed")
