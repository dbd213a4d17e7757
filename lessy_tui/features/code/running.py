"""The tool that runs a command in the project."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from lessy_tui.core.define import tool
from lessy_tui.core.tool import Approval, Effect, ToolContext, ToolError, ToolOutput
from lessy_tui.features.code.output import gist

if TYPE_CHECKING:
    from lessy_tui.features.code.process import Finished

USUAL_SECONDS = 120
MOST_SECONDS = 1800
MOST_SHOWN = 8000  # Characters, however large the window.
PASSED = "The command exited with status 0"


async def command_approval(command: str) -> Approval:
    from lessy_tui.features.code.changes import spelled_out
    from lessy_tui.features.code.sandbox import why_no_sandbox

    refusal, brief = "The command was not approved.", "The user said no to this command. Do not try it another way."
    detail = spelled_out(command)
    if why := await asyncio.to_thread(why_no_sandbox):
        question = f"Run this with your full rights, outside any sandbox? {why}"
        return Approval("unsandboxed", question, detail, language="bash", refusal=refusal, brief=brief)
    return Approval(
        "shell",
        "Run this in the sandbox?",
        detail,
        key=str(Path.cwd().resolve()),
        choices=("no", "once", "session"),
        language="bash",
        refusal=refusal,
        brief=brief,
    )


async def _may_run(ctx: ToolContext, arguments: dict[str, Any]) -> Approval:
    return await command_approval(str(arguments.get("command", "")))


async def run_in_project(
    turn: str, command: str, seconds: float, progress: Callable[[str], None], quiet_seconds: float | None = None
) -> Finished:
    """What it changes joins the turn's checkpoint, also if it is stopped."""
    from lessy_tui.features.code.checkpoints import Checkpoints
    from lessy_tui.features.code.process import execute
    from lessy_tui.features.code.sandbox import launch

    if not command.strip() or "\0" in command:
        raise ToolError("The command is empty, or holds a NUL character.")
    store = Checkpoints(Path.cwd())
    prepared = await asyncio.to_thread(launch, store.root, command)
    snapshot = asyncio.ensure_future(asyncio.to_thread(store.before_command, turn))
    try:
        await asyncio.shield(snapshot)
        return await execute(prepared, seconds, progress, quiet_seconds)
    finally:
        await asyncio.wait([snapshot])
        await asyncio.shield(asyncio.to_thread(store.after_command, turn))


def outcome(finished: Finished) -> ToolOutput:
    heading = f"The command {finished.ending}."
    shown = gist(finished.output.strip("\n"), lambda text: len(text) <= MOST_SHOWN)

    def cut(fits: Callable[[str], bool]) -> str:
        return f"{heading}\n" + gist(finished.output.strip("\n"), lambda text: fits(f"{heading}\n{text}"))

    return ToolOutput(f"{heading}\n{shown}".rstrip(), cut=cut, echo=True)


@tool(Effect.WRITES | Effect.OUTSIDE_TEXT, describe=_may_run)
async def run_command(ctx: ToolContext, command: str, timeout: Annotated[int, "Seconds"] = USUAL_SECONDS) -> ToolOutput:
    """Run a shell command in the project's folder, with no network."""
    from lessy_tui.features.code.checkpoints import turn_name

    seconds = min(timeout, MOST_SECONDS) if timeout > 0 else USUAL_SECONDS
    return outcome(await run_in_project(turn_name(ctx.events, ctx.run), command, seconds, ctx.progress))
