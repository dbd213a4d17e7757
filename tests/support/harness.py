"""An session on the scripted server, with tools that a test makes up."""

import asyncio
import json
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from lessy_tui.api.session import Session
from lessy_tui.core import events as ev
from lessy_tui.core.backend import ToolSpec
from lessy_tui.core.module import Entry, Module
from lessy_tui.core.tool import Tool, ToolOutput
from lessy_tui.core.toolbox import Toolbox
from lessy_tui.modules.catalog import load_catalog
from lessy_tui.sessions.store import Store
from lessy_tui.settings.config_file import load_config


def fake_tool(name, reply, argument="query", description="Does a thing.", **traits):
    """`reply` is the output, or a function from the argument's value to it."""

    async def run(ctx, arguments):
        output = reply(arguments[argument]) if callable(reply) else reply
        output = await output if asyncio.iscoroutine(output) else output
        return ToolOutput(output) if isinstance(output, str) else replace(output)

    schema = {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
    return Tool(ToolSpec(name, description, schema), run, **traits)


class FakeTools(Toolbox):
    def __init__(self, config, tools):
        super().__init__(config)
        self.fakes = {tool.spec.name: tool for tool in tools}

    async def resolve(self, names):
        real, problems = await super().resolve([name for name in names if name not in self.fakes])
        return [self.fakes[name] for name in names if name in self.fakes] + real, problems


class Chat:
    def __init__(self, session, asked):
        self.lessy, self.asked, self.signals = session, asked, []
        session.subscribe(self.signals.append)

    async def say(self, text, module=None):
        """The event that ended the turn."""
        self.lessy.select(module, text) if module else self.lessy.send(text)
        return await self.settled()

    async def settled(self):
        await self.lessy.idle()
        return next(iter(reversed(self.of(ev.Answer | ev.Error))), None)

    async def until(self, kind):
        seen = len(self.signals)
        while not any(isinstance(signal, kind) for signal in self.signals[seen:]):
            await asyncio.sleep(0.005)

    def of(self, kind):
        return [event for event in self.lessy.events if isinstance(event, kind)]

    @property
    def streamed(self):
        return "".join(signal.text for signal in self.signals if isinstance(signal, ev.Delta))


@asynccontextmanager
async def chatting(*modules, tools=(), files=(), choice="no", resume=False, **settings):
    """Each module is a dict of keys, and the first is selected. `choice` answers every approval."""
    config = load_config()
    config = type(config).model_validate(config.model_dump() | settings)
    catalog = load_catalog(files)
    rows = [Entry(keys["name"], (Module(**keys),), Path("test.yaml"), "", bundled=True) for keys in modules]
    catalog = replace(catalog, entries=[*catalog.entries, *rows])
    asked = []

    async def ask(approval):
        asked.append(approval)
        return choice

    with Store() as store:
        log = store.resume(None) if resume else store.create(1)
        session = Session(config, catalog, log, ask, FakeTools(config, tools))
        serving = asyncio.create_task(session.serve())
        try:
            if rows:
                session.select(rows[0].name, enter=False)
                await session.idle()
            yield Chat(session, asked)
        finally:
            serving.cancel()
            await asyncio.wait([serving])
            await session.close()


def text_of(body):
    return "\n".join(message.get("content", "") for message in body["messages"])


def call_json(name, /, **arguments):
    return json.dumps({"name": name, "arguments": arguments})
