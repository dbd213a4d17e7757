"""The `/world` command."""

from lessy_tui.core import events as ev
from lessy_tui.core.feature import CommandContext, CommandResult
from lessy_tui.errors import LessyError
from lessy_tui.features.memory.worlds import World, all_worlds, choose, state_key, world_of

LEAVE = "-"


async def world(context: CommandContext, words: str) -> CommandResult:
    from lessy_tui.features.memory import report

    module, history = context.module, context.history
    current = world_of(module, history.state)
    if not words.strip():
        if current:
            return CommandResult(document=report.describe(current), language="markdown")
        names = ", ".join(each.name for each in all_worlds()) or "none yet"
        return CommandResult(f"{module.name} is in no world. /world NAME enters or starts one. Worlds: {names}.")
    chosen = None if words.strip() == LEAVE else World.named(words)
    if current and chosen != current and history.has_spoken(module.name):
        # Its turns would stay in the prompt, and be noted down in the other world.
        raise LessyError(f"This session belongs to the world {current.name}. Start a new session, then use /world.")
    is_new = chosen is not None and not chosen.folder.exists()
    choose(module, chosen)
    chosen = chosen or world_of(module, {})
    context.store(ev.State({state_key(module.name): chosen.name if chosen else ""}))
    if chosen is None:
        return CommandResult(f"{module.name} is in no world.")
    about = "which is new" if is_new else f"with {report.contents(chosen)}"
    return CommandResult(f"{module.name} is now in the world {chosen.name}, {about}. New sessions start there too.")
