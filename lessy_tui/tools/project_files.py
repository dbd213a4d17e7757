"""Read-only tools for the folder that Lessy was started in."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from lessy_tui.harness.events import Source
from lessy_tui.harness.tool import Approval, ToolContext, ToolError, ToolOutput
from lessy_tui.text import printable, well_formed
from lessy_tui.tools.define import tool

if TYPE_CHECKING:
    from lessy_tui.tools.project_folder import ProjectFolder

_FROM_THE_START = "*"  # A focus that no passage matches.


async def _approved_folder(ctx: ToolContext) -> "ProjectFolder":
    from lessy_tui.tools.project_folder import ProjectFolder

    folder = ProjectFolder(Path.cwd())
    detail = f"{folder.root}\nRead-only. Files that Git ignores and files that hold secrets are left out."
    if not await ctx.approve(Approval("folder", "Let the model read this folder?", detail, key=str(folder.root))):
        message = f"Reading {folder.root} was not approved. Start Lessy's app in that folder, and approve it there."
        raise ToolError(message, "The project's files are not available.")
    return folder


@tool()
async def read_file(
    ctx: ToolContext, path: str, start_line: int | None = None, end_line: int | None = None
) -> ToolOutput:
    """Read a file of the project."""
    folder = await _approved_folder(ctx)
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


@tool()
async def list_files(ctx: ToolContext, path: str = ".", glob: Annotated[str, "Such as *.py"] = "") -> str:
    """List the files of the project, or of one of its folders."""
    from lessy_tui.tools.project_search import listing

    return printable(await asyncio.to_thread(listing, await _approved_folder(ctx), path, glob))


@tool()
async def grep_files(
    ctx: ToolContext,
    pattern: Annotated[str, "Text or a regular expression"],
    path: str = ".",
    glob: Annotated[str, "Such as *.py"] = "",
) -> str:
    """Find matching lines in the files of the project."""
    from lessy_tui.tools.project_search import matches

    folder = await _approved_folder(ctx)
    return printable(await asyncio.to_thread(matches, folder, well_formed(pattern), path, glob))
