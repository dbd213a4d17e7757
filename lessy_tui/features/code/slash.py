"""`/diff`, `/undo` and `!command`."""

import asyncio
import os
from pathlib import Path

from lessy_tui.core.events import Attachment, Notice
from lessy_tui.core.feature import CommandContext, CommandResult
from lessy_tui.core.tool import Approval
from lessy_tui.errors import LessyError
from lessy_tui.features.code.feature import FOLDER
from lessy_tui.features.code.output import gist
from lessy_tui.features.code.process import execute
from lessy_tui.features.code.running import MOST_SECONDS, MOST_SHOWN
from lessy_tui.features.code.sandbox import Launch, shell
from lessy_tui.features.code.toolchains import PLAIN_OUTPUT
from lessy_tui.features.code.undo import last_diff, names, plan_undo, take_back
from lessy_tui.text import one_line, well_formed


def _project(context: CommandContext) -> Path:
    """Another project's last turn is not this session's to take back."""
    here = Path.cwd().resolve()
    if (folder := context.history.state.get(FOLDER)) not in (None, well_formed(str(here))):
        raise LessyError(f"This session worked in {folder}. Start Lessy there, or run `lessy undo` there.")
    return here


async def diff(context: CommandContext, words: str) -> CommandResult:
    return CommandResult(document=await asyncio.to_thread(last_diff, _project(context)), language="diff")


async def undo(context: CommandContext, words: str) -> CommandResult:
    if words.strip() not in ("", "keep"):
        raise LessyError("Type /undo, or /undo keep to leave the files that have changed since.")
    plan = await asyncio.to_thread(plan_undo, _project(context))
    overwrite = bool(plan.conflicts) and not words.strip()
    if overwrite:
        question = f"Overwrite the later changes to {names(plan.conflicts)}?"
        if not await context.approve(Approval("undo", question, plan.conflict_diff, language="diff")):
            return CommandResult("Nothing was undone. /undo keep puts back only the other files.")
    message = await asyncio.to_thread(take_back, Path.cwd(), plan, overwrite)
    context.store(Notice(message))
    return CommandResult()


async def own_command(context: CommandContext, words: str) -> CommandResult:
    """The user typed it, so it runs as it would in their own shell: unasked, and outside the sandbox."""
    if not words.strip() or "\0" in words:
        raise LessyError("Type a command after the !, as in !git status.")
    launch = Launch(shell(words), os.environ | PLAIN_OUTPUT, Path.cwd())
    finished = await execute(launch, MOST_SECONDS, context.progress)
    output, name = finished.output.strip("\n"), f"!{one_line(words, 60)}"
    shown = gist(output, lambda text: len(text) <= MOST_SHOWN)
    attachment = Attachment(name, f"$ {words}\n{shown}\n(It {finished.ending}.)")
    return CommandResult(f"{name} {finished.ending}.", document=output, attachment=attachment)
