"""`lessy tool`: run one tool by hand."""

import asyncio
import contextlib
import json
import secrets
from collections.abc import Iterator
from typing import Any

import click

from lessy_tui.calls import check_arguments
from lessy_tui.cli.piped import piped_text
from lessy_tui.core.module import Module
from lessy_tui.core.tool import Tool, ToolContext
from lessy_tui.core.toolbox import Toolbox
from lessy_tui.errors import LessyError
from lessy_tui.modules.catalog import DEFAULT, load_catalog
from lessy_tui.paths import cache_dir, private_dir
from lessy_tui.saving import replace_file
from lessy_tui.settings.config import Config
from lessy_tui.settings.config_file import load_config
from lessy_tui.text import one_line, printable

LONGEST_ARGUMENTS = 1_000_000  # Characters.
KEPT_STATE_KEYS = 100


def _usage(tool: Tool) -> str:
    required = tool.spec.parameters.get("required") or []
    names = (name if name in required else f"{name}?" for name in tool.spec.parameters.get("properties") or {})
    return f"{tool.spec.name}({', '.join(names)})"


async def _list(config: Config, toolbox: Toolbox) -> None:
    tools, problems = await toolbox.resolve([*toolbox.names(), *toolbox.groups()])
    for tool in tools:
        click.echo(f"{printable(_usage(tool))}\n    {one_line(tool.spec.description)}")
    for problem in dict.fromkeys(toolbox.problems() + problems):
        click.echo(printable(problem), err=True)


@contextlib.contextmanager
def _kept_state(tool: Tool) -> Iterator[dict[str, Any]]:
    """By hand there is no session, so decks are kept in a file from one command to the next."""
    if not tool.repeatable:
        yield {}
        return
    from filelock import FileLock

    path = private_dir(cache_dir()) / "tool_state.json"
    with FileLock(path.with_suffix(".lock")):
        try:
            state = json.loads(path.read_bytes())
        except FileNotFoundError, ValueError:
            state = {}
        yield state
        replace_file(path, json.dumps(dict(list(state.items())[-KEPT_STATE_KEYS:])).encode())


async def _run(config: Config, toolbox: Toolbox, name: str, given: str, module: Module, seed: int | None) -> None:
    tools, problems = await toolbox.resolve([name])
    if len(tools) != 1:
        raise LessyError("\n".join(problems) or f"Name one of: {', '.join(tool.spec.name for tool in tools)}.")
    (tool,) = tools
    try:
        arguments = check_arguments(tool.spec, given, drop_unknown=False)
    except LessyError as error:
        raise LessyError(f"{error} Usage: {_usage(tool)}, with the arguments as one JSON object.") from None
    with _kept_state(tool) as state:
        # With a seed the same command gives the same result, so the counts of earlier commands are left out.
        seen = {key: value for key, value in state.items() if seed is None or not isinstance(value, int)}
        seed = secrets.randbits(63) if seed is None else seed
        context = ToolContext(config, module, lambda url: True, seed=seed, state=seen)
        output = await tool.run(context, arguments)
        for key, value in output.state.items():
            state.pop(key, None)  # What was used last is kept longest.
            state[key] = value
    click.echo(printable(output.written()))
    if output.notice:
        click.echo(printable(output.notice), err=True)


@click.command("tool")
@click.argument("name", required=False)
@click.argument("arguments", metavar="[JSON]", default="{}")
@click.option("-m", "--module", metavar="MODULE", help="Run it as this module, with its collection and its facts.")
@click.option("--seed", type=int, help="Seed the cards and the dice.")
def command(name: str | None, arguments: str, module: str | None, seed: int | None) -> None:
    """Run one tool and print all that it returns. With no NAME, list the tools.

    \b
    lessy tool roll_dice '{"notation": "2d6+3"}'
    With - for JSON, the arguments are read from standard input.
    """
    config = load_config()
    toolbox = Toolbox(config)
    caller = load_catalog((), toolbox.find_name).find(module).steps[0] if module else Module(name=DEFAULT)
    given = piped_text(LONGEST_ARGUMENTS) if arguments == "-" else arguments

    async def work() -> None:
        try:
            await (_run(config, toolbox, name, given, caller, seed) if name else _list(config, toolbox))
        finally:
            await toolbox.close()

    asyncio.run(work())
