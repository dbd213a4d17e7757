"""Each screen as plain text. After a change that is meant, run with LESSY_UPDATE_SNAPSHOTS=1 and read the diff."""

import os
import re
from pathlib import Path

import pytest

from lessy_tui.core.events import (
    Answer,
    Compaction,
    Gauge,
    ModelCall,
    ModelRequest,
    Rendered,
    Swap,
    ToolCall,
    ToolResult,
    Usage,
    User,
)
from lessy_tui.core.tool import Approval
from lessy_tui.sessions.store import Store
from lessy_tui.settings.config_file import load_config
from lessy_tui.ui.approval import ApprovalDialog
from lessy_tui.ui.passage_screen import PassageScreen

FOLDER = Path(__file__).parent / "snapshots"
MODEL = "scripted:latest"
USAGE = Usage(persona=200, module=300, tools=400, history=900, results=200)
ANSWER = "You rolled **9** (九) 🎲.\n\n```python\nprint(4 + 5)\n```"
MODULES = {
    "lessy": "name: Lessy\ndescription: Ask anything\nallowed_tools: [roll_dice]",
    "poet": "name: Poet",
    "relay": "- name: Gather\n- name: Write",
}


@pytest.fixture
def session(sit, write, monkeypatch, home):
    """A stored turn and a few modules that do not change when the bundled ones do."""
    monkeypatch.setattr("lessy_tui.modules.catalog.bundled_dir", lambda name: home / "none")
    for name, text in MODULES.items():
        write(f"modules/{name}.yaml", text)
    with Store() as store:
        log = store.create(seed=1)
        log.append(Swap("Lessy", MODEL))
        log.append(User("Roll 2d6 for me [/bold]", "Lessy"))
        body = log.put_text('{"messages": [{"role": "user", "content": "Roll 2d6 for me"}]}')
        request = log.append(ModelRequest("Lessy", MODEL, "reply", body, 4096, USAGE))
        log.append(ModelCall("Lessy", request.seq, "calls", 1800, completion_tokens=20, seconds=0.8))
        call = log.append(ToolCall("Lessy", "roll_dice", {"notation": "2d6"}, "{}", "ok"))
        log.append(ToolResult("Lessy", call.seq, "roll_dice", True, "2d6: 4 + 5 = 9", tokens=9, seconds=0.002))
        request = log.append(ModelRequest("Lessy", MODEL, "reply", body, 4096, USAGE))
        log.append(Rendered(request.seq, log.put_text("<user>\nRoll 2d6 for me\n<assistant>\n")))
        log.append(ModelCall("Lessy", request.seq, "answer", 2000, completion_tokens=30, content=ANSWER, seconds=1.5))
        log.append(Answer("Lessy", ANSWER, thinking="Add the dice."))
        log.append(Compaction("Lessy", 0, 0, "They like dice."))
        log.close()
        return log.id


async def compare(seat, name, *ready):
    def stable():
        text, session_id = seat.screen, seat.session.log.id
        for frame in seat.app.screen.query("#frame"):  # A dialog, without the dimmed screen behind it.
            left, top, right, bottom = frame.region.corners
            strips = seat.app.screen._compositor.render_strips()[top:bottom]
            text = "\n".join(strip.crop(left, right).text for strip in strips)
        text = text.replace(session_id, "0" * len(session_id))
        return re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", "0000-00-00 00:00:00", text) + "\n"

    path = FOLDER / f"{name}.txt"
    await seat.sees(*ready)
    if os.environ.get("LESSY_UPDATE_SNAPSHOTS"):
        await seat.pilot.pause(0.5)
        path.write_text(stable(), encoding="utf-8")
    expected = path.read_text(encoding="utf-8")
    try:
        await seat.until(lambda: stable() == expected)
    finally:
        assert stable() == expected


async def steady(seat):
    """Wait for the session's own count, which follows the wording of the persona, and put a fixed one there."""
    await seat.until(lambda: seat.main.gauge.gauge.window and not seat.session.status.activity)
    show = seat.main.gauge.show
    seat.main.gauge.show = lambda gauge: show(Gauge(USAGE, 4096, 42))
    seat.main.apply(Gauge())


@pytest.mark.parametrize("size", [(120, 36), (80, 24), (200, 60)], ids=str)
async def test_the_main_screen(sit, session, size):
    async with sit(size=size, resume=True) as seat:
        await steady(seat)
        await compare(seat, "main-{}x{}".format(*size), "42 tok/s")


async def test_a_new_session(sit, session):
    async with sit() as seat:
        await steady(seat)
        await compare(seat, "welcome", "42 tok/s")


@pytest.mark.parametrize(
    ("name", "keys", "ready"),
    [
        ("panes", ["ctrl+t"], "Modules"),
        ("completion", ["slash", "e"], "/export"),
        ("help", ["f1"], "Writing"),
        ("palette", ["ctrl+p"], "type to filter"),
        ("last-prompt", ["f12"], "<assistant>"),
        ("inspector", ["ctrl+t", "up", "up", "enter"], "Call 2"),
        ("sessions", ["ctrl+s"], "print(4 + 5)"),
        ("models", ["alt+m"], "12B"),
        ("library", ["ctrl+l"], "Library"),
        ("edit", ["alt+e"], "Edit your message"),
        ("summary", ["slash", *"summary", "enter"], "oldest turns"),
        ("export", ["f10"], "For printing"),
        ("find", ["ctrl+f"], "Find in the chat"),
        ("themes", ["slash", *"theme", "enter"], "gothic"),
    ],
)
async def test_each_screen_in_a_small_terminal(sit, session, name, keys, ready):
    async with sit(size=(80, 24), resume=True) as seat:
        await steady(seat)
        seat.press(*keys)
        await compare(seat, name, ready)


async def test_an_approval(sit, session):
    async with sit(size=(80, 24), resume=True) as seat:
        await steady(seat)
        seat.app.open_dialog(
            ApprovalDialog(Approval("search", "Search the web?", "owls", "search", ("no", "once", "always")), None)
        )
        await compare(seat, "approval", "Yes, always")


async def test_a_passage(sit, session, tmp_path):
    from lessy_tui.features.library.indexing import add

    book = tmp_path / "owls.md"
    book.write_text("# Owls\n\n## Night\n\nThe barn owl hunts by ear, and finds a vole under snow.\n")
    await add(load_config(), "books", [str(book)], lambda progress: None)
    async with sit(size=(80, 24), resume=True) as seat:
        await steady(seat)
        seat.app.open_dialog(PassageScreen(load_config(), "library:books/1"))
        await compare(seat, "passage", "hunts by ear")
