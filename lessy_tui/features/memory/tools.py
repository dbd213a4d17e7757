"""The tools that write lasting memory: facts, sheets and secrets."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from lessy_tui.core.define import tool
from lessy_tui.core.tool import Approval, Describe, Effect, ToolContext, ToolError, ToolOutput
from lessy_tui.features.memory.facts import change_facts, facts_path, knows_the_user, read_facts
from lessy_tui.features.memory.sheets import sheet_named
from lessy_tui.features.memory.worlds import World, world_of
from lessy_tui.modules.catalog import DEFAULT
from lessy_tui.retrieval import words
from lessy_tui.sentences import sentences
from lessy_tui.text import printable

MAX_FACT_LENGTH = 500
MAX_NAME_LENGTH = 60

Scope = Literal["persona", "module"]


@dataclass
class Saved(ToolOutput):
    """A new fact that replaced none, and so may contradict one in `rivals`."""

    fact: str = ""
    rivals: list[Path] = field(default_factory=list)


def _ask(question: str, secret: bool = False) -> Describe:
    async def describe(ctx: ToolContext, arguments: dict[str, Any]) -> Approval:
        given = "\n".join(str(value) if key == "fact" else f"{key}: {value}" for key, value in arguments.items())
        detail = "(It is for the game master alone.)" if secret else ctx.public(given)
        world = world_of(ctx.module, ctx.state)
        return Approval(
            "memory",
            f"{question} The model has read text from outside.",
            detail,
            key=f"world {world.name}" if world else None,
            choices=("no", "once", "session") if world else ("no", "once"),
            refusal=f"Memory was not changed, since that was not approved: {detail}",
        )

    return describe


def _line(text: str, what: str = "A fact", longest: int = MAX_FACT_LENGTH) -> str:
    line = " ".join(printable(text).split()).replace("<!--", "<! --")
    if not 0 < len(line) <= longest:
        raise ToolError(f"{what} takes 1 to {longest} characters, so nothing was saved.")
    return line


def _world(ctx: ToolContext) -> World:
    if world := world_of(ctx.module, ctx.state):
        return world
    raise ToolError(f"{ctx.module.name} is in no world. Give it a `world`, or choose one with /world.", "No world.")


def _open_line(ctx: ToolContext, text: str) -> str:
    """What is saved in the open is shown to the user and to other modules."""
    public = ctx.public(text)
    if public != text and world_of(ctx.module, ctx.state):
        raise ToolError("That would give a secret away, so nothing was saved.")
    return _line(public)


def _files(ctx: ToolContext) -> list[Path]:
    """The open facts that the module is told, nearest first."""
    world = world_of(ctx.module, ctx.state)
    files = [world.facts] if world else []
    files.append(facts_path(ctx.module))
    return [*files, facts_path(None)] if knows_the_user(ctx.module) else files


def _destination(ctx: ToolContext, scope: Scope | None) -> tuple[Path, str]:
    if world := world_of(ctx.module, ctx.state):
        return world.facts, f"the world {world.name}"
    # The everyday module talks with the user about the user. Any other has a subject of its own.
    about_the_user = scope == "persona" or (scope is None and ctx.module.name == DEFAULT)
    if about_the_user and knows_the_user(ctx.module):
        return facts_path(None), "every module"
    return facts_path(ctx.module), ctx.module.name


def _same(one: str, other: str) -> bool:
    return one.casefold().rstrip(".") == other.casefold().rstrip(".")


def _matches(files: Sequence[Path], quoted: str) -> list[tuple[Path, str]]:
    """The facts that read as `quoted`, or else those that have all its words."""
    facts = [(path, fact) for path in files for fact in dict.fromkeys(read_facts(path))]
    if exact := [(path, fact) for path, fact in facts if _same(fact, quoted.strip())]:
        return exact
    wanted = set(words.words(quoted))
    return [(path, fact) for path, fact in facts if wanted and wanted <= set(words.words(fact))]


def _one_match(files: Sequence[Path], quoted: str) -> list[tuple[Path, str]]:
    """One fact, in each file that has it."""
    found = _matches(files, quoted)
    if len({fact.casefold() for _, fact in found}) == 1:
        return found
    facts = [fact for path in files for fact in read_facts(path)]
    close = [facts[index] for index, _ in words.rank(facts, quoted)[:3]]
    problem = "Several saved notes have those words." if found else "No saved note has those words."
    raise ToolError(problem, f"{problem} Quote one of: {' | '.join(close)}" if close else problem)


def replacement_notice(old: Sequence[str]) -> str:
    return "".join(f"\nIt replaces: {fact}" for fact in old)


@tool(Effect.REMEMBERS, describe=_ask("Remember this?"))
async def remember(
    ctx: ToolContext,
    fact: Annotated[str, "One short sentence"],
    scope: Annotated[Scope | None, "persona if it is about the user, else module"] = None,
    replaces: Annotated[str, "The saved fact that is no longer true, if any"] = "",
) -> ToolOutput:
    """Keep a lasting fact for later sessions."""
    fact = _open_line(ctx, fact)
    path, owner = _destination(ctx, scope)
    # What a module learns in a world never unseats what is known of the user.
    reach = [file for file in _files(ctx) if file != facts_path(None) or not world_of(ctx.module, ctx.state)]
    old = [(file, each) for file, each in _matches(reach, replaces) if not _same(each, fact)]
    if len({each for _, each in old}) > 1:
        old = []
    known = next((each for each in read_facts(path) if _same(each, fact)), "")
    if known and not old:
        return ToolOutput("That is already remembered.")
    await asyncio.to_thread(change_facts, path, known or fact, [each for file, each in old if file == path])
    for file, each in old:
        if file != path:
            await asyncio.to_thread(change_facts, file, remove=[each])
    notice = f"Remembered for {owner}: {fact} ({path})"
    if old:
        return ToolOutput("Remembered, in place of the old fact.", notice=notice + replacement_notice([old[0][1]]))
    return Saved("Remembered.", notice=notice, fact=fact, rivals=list(dict.fromkeys([path, facts_path(ctx.module)])))


@tool(Effect.REMEMBERS, describe=_ask("Forget this?"))
async def forget(ctx: ToolContext, fact: Annotated[str, "The saved fact"]) -> ToolOutput:
    """Drop a saved fact that is wrong or unwanted."""
    files, secrets = _files(ctx), None
    if (world := world_of(ctx.module, ctx.state)) and "keep_secret" in ctx.module.allowed_tools:
        secrets = world.secrets
        files.append(secrets)
    found = _one_match(files, _unmarked(fact))
    for path, saved in found:
        await asyncio.to_thread(change_facts, path, remove=[saved])
    path, saved = found[0]
    return ToolOutput("Forgotten.", notice="A secret was dropped." if path == secrets else f"Forgot: {saved} ({path})")


@tool(Effect.REMEMBERS, describe=_ask("Change this sheet?"), repeatable=lambda arguments: "value" not in arguments)
async def update_sheet(
    ctx: ToolContext,
    name: Annotated[str, "Whose sheet"],
    field: Annotated[str, "Such as hit points"],
    value: Annotated[str | int, "The new value"] = "",
    change: Annotated[int, "Or what to add to its number, such as -7"] = 0,
) -> ToolOutput:
    """Set one field of a character's sheet."""
    sheet = sheet_named(_world(ctx), _line(name, "A name", MAX_NAME_LENGTH))
    field = _line(field.replace(":", " "), "A field", MAX_NAME_LENGTH)
    value = _line(str(value), "A value") if str(value).strip() else ""
    if not (value or change):
        raise ToolError("Give a value or a change.")
    if value[:1] in ("+", "-") and value.lstrip("+-") == str(abs(change)):  # The change, given twice.
        value = ""
    _open_line(ctx, f"{sheet.name}, {field}: {value}"[:MAX_FACT_LENGTH])
    old, new = await asyncio.to_thread(sheet.update, field, value, change)
    if old == new:
        return ToolOutput(f"{sheet.name}, {field}: {new}, as before.")
    text = f"{sheet.name}, {field}: {new}" + (f" (was {old})" if old else "")
    return ToolOutput(text, notice=text)


def _unmarked(secret: str) -> str:
    from lessy_tui.features.memory.mask import marked_notes

    return next(iter(marked_notes(secret)), secret)


@tool(Effect.REMEMBERS, describe=_ask("Keep a secret?", secret=True))
async def keep_secret(ctx: ToolContext, secret: Annotated[str, "One short sentence"]) -> ToolOutput:
    """Save a hidden plot twist that you have just invented."""
    world, secret = _world(ctx), _line(_unmarked(secret))
    if any(_same(secret, kept) for kept in read_facts(world.secrets)):
        return ToolOutput("That is already kept.", secret=True)
    # Kept as a secret, an open fact could no longer be said.
    parts = sentences(secret)
    if any(_same(part, fact) for fact in read_facts(world.facts) for part in parts):
        return ToolOutput("The players already know that, so it is no secret. Tell them.", secret=True)
    await asyncio.to_thread(change_facts, world.secrets, secret, title="Secrets, one a line")
    return ToolOutput("Kept. Do not tell it.", notice="The game master noted a secret.", secret=True)


@tool(Effect.REMEMBERS, describe=_ask("Reveal a secret?", secret=True))
async def reveal_secret(ctx: ToolContext, secret: Annotated[str, "The saved secret"]) -> ToolOutput:
    """Only once the players have found proof of a secret: make it an open fact."""
    world = _world(ctx)
    _, saved = _one_match([world.secrets], _unmarked(secret))[0]
    await asyncio.to_thread(reveal, world, saved)
    return Saved("Revealed. You may tell it now.", notice=f"Revealed: {saved}", fact=saved, rivals=[world.facts])


def reveal(world: World, secret: str) -> None:
    change_facts(world.facts, secret)
    change_facts(world.secrets, remove=[secret])
