import subprocess
import sys

from click.testing import CliRunner

from lessy_tui.cli.main import main
from tests.support.scripted import Reply

HEAVY = {"chardet", "chromadb", "trafilatura", "mcp", "ddgs", "feedparser", "numpy", "rattler", "huggingface_hub"}
SCREENS = {
    "inspector",
    "session_browser",
    "library_screen",
    "model_picker",
    "help_screen",
    "approval",
    "compare_screen",
}
FIRST_TURN = """
import asyncio, sys
import lessy_tui.cli.app, lessy_tui.cli.first_run
from lessy_tui.settings.config_file import load_config
from lessy_tui.api.setup import load_modules
from lessy_tui.sessions.store import Store
from lessy_tui.ui.app import LessyApp

assert not {"httpx", "ollama"} & set(sys.modules), "These load in the background, once the app is open."

async def chat():
    config, store = load_config(), Store()
    app = LessyApp(config, store, store.create(), *load_modules(config))
    async with app.run_test():
        app.session.send("hi")
        await app.session.idle()

asyncio.run(chat())
print(*sys.modules)
"""


def test_opening_and_a_first_turn_import_nothing_heavy(ollama):
    imported = set(subprocess.run([sys.executable, "-c", FIRST_TURN], capture_output=True, text=True).stdout.split())
    assert len(ollama.chats) == 1
    assert "lessy_tui.ui.app" in imported
    assert not imported & (HEAVY | {f"lessy_tui.ui.{name}" for name in SCREENS})


def test_without_a_terminal_it_points_to_run():
    result = CliRunner().invoke(main, [])
    assert result.exit_code == 1
    assert "lessy run" in result.output


async def test_typing_and_streaming_cause_no_layout_pass(sit, ollama, monkeypatch):
    ollama.script("Warm.", Reply(" ".join(f"word{n}" for n in range(300))))
    async with sit() as seat:
        await seat.ask("first")
        await seat.pilot.pause()
        passes = []
        monkeypatch.setattr(seat.main, "_refresh_layout", lambda *size, **options: passes.append(size))
        seat.session.send("second")
        seat.type("typing all the while")
        await seat.session.idle()
        await seat.sees("all the while")
        assert len(passes) <= 2  # The queue bar may come and go.
