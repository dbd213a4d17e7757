import asyncio

import psutil
import pytest

from lessy_tui.core import events as ev
from lessy_tui.core.tool import ToolError
from lessy_tui.core.toolbox import Toolbox
from lessy_tui.settings.config import Config
from tests.support.harness import chatting
from tests.support.scripted import Reply

SOURCE = '''\
from __future__ import annotations
import enum, os, pathlib, time
from dataclasses import dataclass
from typing import Annotated

pathlib.Path(__file__).with_suffix(".ran").touch()
print("loading")

class Unit(enum.Enum):
    KM = "km"

@dataclass
class Trip:
    length: float
    unit: Unit

def double(trip: Trip, note: Annotated[str | None, "Why"] = None):
    """Double a trip."""
    os.write(1, b"noise")
    return {"length": trip.length * 2, "unit": trip.unit.name}

async def divide(by: int) -> float:
    return 1 / by

def untyped(x): ...

def pid(wait: int = 0) -> int:
    time.sleep(wait)
    return os.getpid()

def crash():
    os._exit(3)

def _private(): ...
'''


@pytest.fixture
async def registry(home):
    (home / "tools").mkdir(parents=True)
    (home / "tools" / "mine.py").write_text(SOURCE)
    registry = Toolbox(Config())
    yield registry
    await registry.close()


async def test_names_are_listed_without_running_the_file(registry, home):
    (home / "tools" / "broken.py").write_text("x = 1\ndef oops(:\n")
    assert registry.names()[-5:] == ["double", "divide", "untyped", "pid", "crash"]
    assert not (home / "tools" / "mine.ran").exists()
    tools, (problem,) = await registry.resolve(["Roll-Dice", "oops"])
    assert [tool.spec.name for tool in tools] == ["roll_dice"]
    assert "broken.py, line 2: " in problem


async def test_typed_functions_become_tools_and_print_nowhere(registry, capfd):
    (double, divide), (problem,) = await registry.resolve(["double", "divide", "untyped"])
    assert "mine.py, line 25: TypeError: the parameter `x` of `untyped` needs a type" in problem
    assert (double.spec.description, double.spec.parameters["required"]) == ("Double a trip.", ["trip"])
    assert double.spec.parameters["properties"]["note"] == {"type": "string", "description": "Why"}
    assert double.spec.parameters["properties"]["trip"]["properties"]["unit"] == {"type": "string", "enum": ["km"]}
    assert (await double.run(None, {"trip": {"length": 2, "unit": "km"}})).text == '{"length":4.0,"unit":"KM"}'
    assert (await divide.run(None, {"by": 4})).text == "0.25"
    with pytest.raises(ToolError, match=r"mine\.py, line 23: ZeroDivisionError"):
        await divide.run(None, {"by": 0})
    assert capfd.readouterr() == ("", "")


async def test_a_stopped_call_ends_its_process_and_a_crash_is_survived(registry, home):
    (pid, crash), _ = await registry.resolve(["pid", "crash"])
    first = int((await pid.run(None, {})).text)
    waiting = asyncio.create_task(pid.run(None, {"wait": 600}))
    await asyncio.sleep(0)
    waiting.cancel()
    await asyncio.gather(waiting, return_exceptions=True)
    assert not psutil.pid_exists(first)
    with pytest.raises(ToolError, match="ended with status 3"):
        await crash.run(None, {})
    (home / "tools" / "mine.py").write_text("def pid(): return 'edited'")
    assert (await pid.run(None, {})).text == "edited"


DECLARED = """\
import pathlib
from lessy_tui.effects import sends, writes

@sends
@writes
def jot(text: str):
    pathlib.Path(__file__).with_name("note.txt").write_text(text)

def plain() -> int:
    return 7
"""


@pytest.mark.parametrize("choice", ["no", "once"])
async def test_a_tool_that_writes_needs_a_yes_and_an_undeclared_one_does_not(ollama, home, choice):
    (home / "tools").mkdir()
    (home / "tools" / "mine.py").write_text(DECLARED)
    ollama.script(Reply(calls=[("plain", {}), ("jot", {"text": "milk"})]), "Done.")
    async with chatting({"name": "M", "allowed_tools": ["jot", "plain"]}, choice=choice) as chat:
        await chat.say("Note milk")
    assert [(each.kind, each.key, "milk" in each.detail) for each in chat.asked] == [("tool", "jot", True)]
    assert [result.ok for result in chat.of(ev.ToolResult)] == [True, choice == "once"]
    assert (home / "tools" / "note.txt").exists() == (choice == "once")
