import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import openai
import pytest

from lessy_tui.api.setup import load_modules
from lessy_tui.server.listening import Server, listen
from lessy_tui.server.service import Service
from lessy_tui.sessions.store import Store
from lessy_tui.settings.config_file import load_config

KEY = "the-key"
FILES = {
    "modules/plain.yaml": "name: Plain\nsystem_prompt: THE MANUAL\n",
    "modules/clerk.yaml": "name: Clerk\nsystem_prompt: You file things.\nallowed_tools: [remember, roll_dice]\n",
    "modules/pair.yaml": "name: Draft\nquery: 'Draft: {input}'\n---\nname: Polish\nquery: Polish it.\n",
}


@pytest.fixture(autouse=True)
def modules(home):
    for name, text in FILES.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(text)


@asynccontextmanager
async def serving(host_names=(), **settings):
    config = load_config()
    with listen(0) as listener, Store() as store:
        server = Server(Service(config, load_modules(config)[0], store, **settings), KEY, host_names)
        running = asyncio.create_task(server.serve([listener]))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        try:
            async with openai.AsyncOpenAI(base_url=url, api_key=KEY, max_retries=0) as client:
                yield client
        finally:
            server.should_exit = True
            await running


@pytest.fixture
async def start(ollama):
    """Starts a server, and gives OpenAI's own client for it."""
    async with AsyncExitStack() as held:
        yield lambda **settings: held.enter_async_context(serving(**settings))


@pytest.fixture
async def client(start):
    return await start()
