"""Read-only tools for the folder that Lessy was started in."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from lessy_tui.core.define import tool
from lessy_tui.core.events import Source
from lessy_tui.core.tool import Approval, Effect, ToolContext, ToolError, ToolOutput
from lessy_tui.text import printable, well_formed

if TYPE_CHECKING:
    from lessy_tui.features.code.folder import ProjectFolder

_FROM_THE_START = "*"  # A focus that no passage matches.


def _folder() -> "ProjectFolder":
    from lessy_tui.features.code.folder import ProjectFolder

    return ProjectFolder(Path.cwd())


async def _may_read(ctx: ToolContext, arguments: dict[str, Any]) -> Approval:
    root = _folder().root
    return Approval(
        "folder",
        "Let the model read this folder?",
        f"{root}\nFiles that Git ignores and files that hold secrets are left out.",
        key=str(root),
        choices=("no", "once", "always"),
        asked_once=True,
        refusal=f"Reading {root} was not approved. Start Lessy's app in that folder, and approve it there.",
    )


@tool(Effect.READS | Effect.OUTSIDE_TEXT, describe=_may_read)
async def read_file(
    ctx: ToolContext, path: str, start_line: int | None = None, end_line: int | None = None
) -> ToolOutput:
    """Read a file of the project."""
    folder = _folder()
    file = await asyncio.to_thread(folder.find, path)
    lines = (await asyncio.to_thread(folder.text, file)).removesuffix("\n").split("\n")
    name = well_formed(folder.name(file))
    first, last = max(1, start_line or 1), min(len(lines), end_line or len(lines))
    if first > last:
        message = f"{name} has lines 1 to {len(lines)}."
        raise ToolError(message, message)
    numbered = "\n".join(f"{number}: {line}" for number, line in enumerate(lines[first - 1 : last], first))
    return ToolOutput(
        printable(f"{name} (lines {first}-{last} of {len(lines)})\n{numbered}"),
        sources=[Source(name, well_formed(str(file)))],
        focus=_FROM_THE_START if first > 1 or last < len(lines) else "",
        more="For other lines, call read_file with start_line.",
    )


@tool(Effect.READS | Effect.OUTSIDE_TEXT, describe=_may_read)
async def list_files(ctx: ToolContext, path: str = ".", glob: Annotated[str, "Such as *.py"] = "") -> str:
    """List the files of the project, or of one of its folders."""
    from lessy_tui.features.code.search import listing

    return printable(await asyncio.to_thread(listing, _folder(), path, glob))


@tool(Effect.READS | Effect.OUTSIDE_TEXT, describe=_may_read)
async def grep_files(
    ctx: ToolContext,
    pattern: Annotated[str, "Text or a regular expression"],
    path: str = ".",
    glob: Annotated[str, "Such as *.py"] = "",
) -> str:
    """Find matching lines in the files of the project."""
    from lessy_tui.features.code.search import matches

    folder = _folder()
    return printable(await asyncio.to_thread(matches, folder, well_formed(pattern), path, glob))
