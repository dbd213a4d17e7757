import asyncio

import pytest

from lessy_tui.core.events import ToolResult
from lessy_tui.core.tool import Approval
from tests.support.scripted import Reply

QUESTION = Approval("mcp", "Run [/b]erase?", "path=[red]x", key="erase", choices=("no", "once", "always"))


async def asked(seat, approval=QUESTION):
    worker = seat.app.run_worker(seat.app.ask_approval(approval))
    await seat.sees(approval.question, approval.detail, "Yes, this time")
    return worker


@pytest.fixture
def noticed(monkeypatch):
    monkeypatch.setattr("lessy_tui.ui.approval.SECONDS_TO_NOTICE", 0)


async def test_stray_typing_goes_to_the_prompt_box_and_answers_nothing(sit, noticed):
    async with sit() as seat:
        worker = await asked(seat)
        seat.enter("yes always 1")
        seat.press("tab", "space", "enter")
        seat.type("y")
        await seat.until(lambda: seat.draft == "yes always 1 y")
        assert not worker.is_finished
        seat.press("escape")
        assert await worker.wait() == "no"


async def test_arrows_that_were_already_on_their_way_do_not_count(sit, monkeypatch):
    monkeypatch.setattr("lessy_tui.ui.approval.SECONDS_TO_NOTICE", 600)
    async with sit() as seat:
        worker = await asked(seat)
        seat.press("down", "down", "enter", "escape")
        assert await worker.wait() == "no"


async def test_each_choice_and_no_always_without_a_key(sit, noticed):
    async with sit() as seat:
        for approval, downs, choice in [
            (QUESTION, 1, "no"),
            (QUESTION, 2, "once"),
            (QUESTION, 3, "always"),
            (Approval("url", "Fetch it?"), 3, "once"),
        ]:
            worker = await asked(seat, approval)
            seat.press(*["down"] * downs, "enter")
            assert await asyncio.wait_for(worker.wait(), 20) == choice
            await seat.closed_dialog()


async def test_a_question_that_is_withdrawn_closes(sit):
    async with sit() as seat:
        (await asked(seat)).cancel()
        await seat.closed_dialog()
        assert "approval" not in seat.screen


async def test_a_refusal_reaches_the_tool(sit, ollama, write):
    write("modules/reader.yaml", "name: Reader\nallowed_tools: [web_fetch]\n")
    ollama.script(Reply(calls=[("web_fetch", {"url": f"{ollama.url}/invented"})]), "I could not.")
    async with sit("Reader") as seat:
        seat.enter("look it up")
        await seat.sees("Your approval is needed", "/invented")
        seat.press("escape")
        await seat.sees("I could not.")
        assert not seat.events(ToolResult)[0].ok
        assert "/invented" not in [request.path for request in ollama.requests]


async def test_long_work_rings_when_it_needs_a_yes_and_when_it_ends(sit, ollama, write, monkeypatch):
    rings = []
    monkeypatch.setattr("lessy_tui.ui.app.LessyApp.bell", lambda app: rings.append(app.session.status.busy))
    write("modules/reader.yaml", "name: Reader\nallowed_tools: [web_fetch]\n")
    ollama.script("Quick.", Reply(calls=[("web_fetch", {"url": f"{ollama.url}/invented"})]), "I could not.")
    async with sit("Reader") as seat:
        await seat.ask("hi")
        assert not rings
        monkeypatch.setattr("lessy_tui.ui.bell.LONG_SECONDS", 0)
        seat.enter("look it up")
        await seat.sees("Your approval is needed")
        seat.press("escape")
        await seat.until(lambda: rings == [True, False])
