from textual.app import App

from lessy_tui.core.events import ToolCall, ToolResult, User
from lessy_tui.ui.inspector import InspectorScreen
from lessy_tui.ui.session_browser import SessionBrowser
from tests.sessions.sample import SECRETS, fill


async def shown(pilot, *keys):
    await pilot.press(*keys)
    await pilot.pause()
    while workers := [worker for worker in pilot.app.workers if not worker.is_finished]:
        await pilot.pause(0.01 * len(workers))
    await pilot.pause()
    return "\n".join(strip.text for strip in pilot.app.screen._compositor.render_strips())


async def test_the_inspector_steps_through_parts_and_calls_and_copies(store):
    async with App().run_test() as pilot:
        await pilot.app.push_screen(InspectorScreen(fill(store.create()), 7))
        assert "trailing comma" in await shown(pilot)
        assert "kept 1 of 3 passages" in await shown(pilot, "right", "1")
        assert "<|tool|>" in await shown(pilot, "tab", "c")
        assert pilot.app.clipboard.endswith("<|tool|>\nHigh tide is at 14:02.\n")
        assert "<|tool|>" not in await shown(pilot, "left", "left")


async def test_the_inspector_shows_cards_only_for_the_call_where_they_are_asked_for(store):
    async with App().run_test() as pilot:
        await pilot.app.push_screen(InspectorScreen(fill(store.create()), 27))
        for page in "165432":
            text = await shown(pilot, page)
            assert not [secret for secret in SECRETS if secret in text]
        assert "total 19" in await shown(pilot, "r")
        assert "total 19" not in await shown(pilot, "left")


async def test_the_inspector_finds_a_word_in_a_huge_result(store):
    log = store.create()
    call = log.append(ToolCall("Lessy", "web_fetch", {}, "", "ok"))
    page = "word " * 500_000 + "[/bold]needle\x1b[2J" + "\nline" * 400_000 + " finis"
    result = log.append(ToolResult("Lessy", call.seq, "web_fetch", True, page, "word"))
    async with App().run_test() as pilot:
        await pilot.app.push_screen(InspectorScreen(log, result.seq))
        assert "finis" in await shown(pilot, "end")
        text = await shown(pilot, "slash", *"NEED", "enter")
        assert "[/bold]needle" in text and "\x1b" not in text


async def test_the_browser_searches_previews_renames_deletes_and_opens(store):
    cards, current, doomed = fill(store.create()), store.create(), store.create()
    current.append(User("[/bold] open one", "Lessy"))
    doomed.append(User("throwaway", "Lessy"))
    opened = []
    async with App().run_test(size=(120, 40)) as pilot:
        await pilot.app.push_screen(SessionBrowser(store, current.id), opened.append)
        assert "[/bold] open one" in await shown(pilot)
        await shown(pilot, "ctrl+d", "y")
        await shown(pilot, "ctrl+d")
        assert [summary.id for summary in store.list()] == [current.id, cards.id]
        text = await shown(pilot, *"high")
        assert "open one" not in text and "I show K♥ and ??[Hidden]." in text
        await shown(pilot, "ctrl+r", *"Sea", "enter")
        assert store.summary(cards.id).title == "Sea"
        await shown(pilot, "enter")
    assert opened == [cards.id]
