"""Remakes every picture in this folder by using the real app on a real model.

python screenshots/regenerate.py MODEL [--embedder NAME] [--num-ctx N]
python screenshots/regenerate.py --session ID --home LESSY_HOME
"""

import argparse
import asyncio
import os
import shutil
import sqlite3
import tempfile
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import yaml
from paint import paint

from lessy_tui.api.setup import load_modules
from lessy_tui.core.events import ModelRequest
from lessy_tui.features.library.indexing import add
from lessy_tui.sessions.store import Store
from lessy_tui.sessions.trace import gauge_after
from lessy_tui.settings.config_file import load_config
from lessy_tui.ui.app import LessyApp
from lessy_tui.ui.approval import ApprovalDialog

HERE = Path(__file__).resolve().parent
SIZE = (124, 40)
CONVERSATION = [
    "Write is_leap(year) in a ```python block, with no docstring.",
    "In my library of books, under how many columns do the side panes fold?",
    "/module Dealer",
]
BOOKS = [str(HERE.parent / "docs" / f"{name}.md") for name in ("app", "modules", "sessions")]


class Refuser(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass


async def settle(pilot):
    """Wait until no reply and no search is under way."""
    await pilot.pause(0.3)
    while pilot.app.session.status.busy:
        if isinstance(pilot.app.screen, ApprovalDialog):
            await pilot.press("escape")  # Nothing leaves the machine for a picture.
        await pilot.pause(0.2)
    await pilot.app.session.idle()
    while any(not worker.is_finished and worker.node is not pilot.app for worker in pilot.app.workers):
        await pilot.pause(0.1)
    pilot.app.clear_notifications()
    await pilot.pause(0.5)


async def enter(pilot, text):
    pilot.app.main.prompt.set_text(text)
    await pilot.press("enter")
    await settle(pilot)


async def shoot(pilot, name, *keys):
    await pilot.press(*keys)
    await settle(pilot)
    app = pilot.app
    paint(app.screen._compositor.render_strips(), app.current_theme.background, HERE / f"{name}.png")
    print(f"{name}.png")
    while app.screen is not app.main:
        await pilot.press("escape")


async def tour(talk):
    config = load_config()
    with Store() as store:
        if talk:
            await add(config, "books", BOOKS, lambda progress: None)
        log = store.create() if talk else store.resume(None)
        app = LessyApp(config, store, log, *load_modules(config, None, log.events))
        async with app.run_test(size=SIZE, notifications=True) as pilot:
            if talk:
                await shoot(pilot, "welcome")
                await enter(pilot, "In one sentence, what is a context window?")
                app.open_session(store.create(seed=config.options["seed"]), "")
                for message in CONVERSATION:
                    await enter(pilot, message)
            await shoot(pilot, "main")
            await shoot(pilot, "inspector", "f12", "left")
            await shoot(pilot, "palette", "ctrl+p")
            await shoot(pilot, "help", "f1")
            await shoot(pilot, "sessions", "ctrl+s")
            await shoot(pilot, "models", "alt+m")
            await shoot(pilot, "library", "ctrl+l", *"hidden cards", "enter")
            for theme in ("light", "high-contrast", "gothic"):
                app.live_theme.use(theme)
                await shoot(pilot, f"theme-{theme}")
            app.live_theme.use("lessy")
            await pilot.resize_terminal(80, 24)
            await shoot(pilot, "small")


async def portray(session_id, size):
    """The main picture alone, from a stored session. No model is asked."""
    config = load_config()
    with Store() as store:
        log = store.resume(session_id)
        calls = [event for event in log.events if isinstance(event, ModelRequest)]
        if not calls:
            raise SystemExit(f"No model has answered in session {log.id}.")
        config = config.model_copy(update={"model": calls[-1].model})
        app = LessyApp(config, store, log, *load_modules(config, None, log.events))
        async with app.run_test(size=size) as pilot:
            await settle(pilot)
            app.main.apply(gauge_after(log.events))
            await shoot(pilot, "main")


def copy_sessions(source, home):
    """Opening a session marks it as used, so the picture is taken from a copy."""
    if not (source / "data" / "sessions.db").exists():
        raise SystemExit(f"{source} holds no sessions.")
    (home / "data").mkdir()
    with (
        closing(sqlite3.connect(source / "data" / "sessions.db")) as original,
        closing(sqlite3.connect(home / "data" / "sessions.db")) as copy,
    ):
        original.backup(copy)
    if (source / "modules").exists():
        shutil.copytree(source / "modules", home / "modules")


def configure(home, settings):
    """No picture uses an outside service. Should a model try, it meets one that refuses everything."""
    refuser = HTTPServer(("127.0.0.1", 0), Refuser)
    threading.Thread(target=refuser.serve_forever, daemon=True).start()
    local = f"http://127.0.0.1:{refuser.server_port}"
    settings = {"dnd": {"url": local}, "web": {"searxng_url": local}, "backend": {"url": local}} | settings
    home.mkdir(parents=True, exist_ok=True)
    (home / "config.yaml").write_text(yaml.safe_dump(settings))
    os.environ["LESSY_HOME"] = str(home)
    for name in ("NO_COLOR", "LESSY_MODEL", "OLLAMA_HOST"):
        os.environ.pop(name, None)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", nargs="?", help="a chat model on the Ollama at OLLAMA_HOST")
    parser.add_argument("--embedder", default="nomic-embed-text")
    parser.add_argument("--num-ctx", type=int, default=4096)
    parser.add_argument("--home", type=Path, help="keep the session here; if it is there already, only paint it again")
    parser.add_argument("--session", metavar="ID", help="paint only main.png, from this session of --home")
    parser.add_argument("--size", type=int, nargs=2, default=SIZE, metavar=("COLUMNS", "ROWS"), help="with --session")
    arguments = parser.parse_args()
    if not (arguments.home if arguments.session else arguments.model):
        parser.error("give a model, or --session with --home")
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.session:
            copy_sessions(arguments.home, Path(scratch))
            configure(Path(scratch), {"read_ahead": False})
            asyncio.run(portray(arguments.session, tuple(arguments.size)))
            return
        home = arguments.home or Path(scratch)
        talk = not (home / "data").exists()
        settings = {
            "model": arguments.model,
            "backend": {"url": os.environ.get("OLLAMA_HOST")},
            "num_ctx": arguments.num_ctx,
            "embedding_model": arguments.embedder,
            "options": {"temperature": 0, "seed": 7},
        }
        configure(home, settings)
        asyncio.run(tour(talk))


if __name__ == "__main__":
    main()
