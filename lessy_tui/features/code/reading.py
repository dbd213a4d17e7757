"""Read-only tools for the folder that Lessy was started in."""

import asyncio
import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from lessy_tui.core import events as ev
from lessy_tui.core.define import tool
from lessy_tui.core.run import Run
from lessy_tui.core.tool import Approval, Effect, ToolContext, ToolError, ToolOutput
from lessy_tui.features.code.output import most_that_fit
from lessy_tui.text import printable, well_formed

if TYPE_CHECKING:
    from lessy_tui.features.code.folder import ProjectFolder

SEEN = "seen:"  # Starts the key under which a session keeps the digest of a file, as the model last saw it.


def project() -> ProjectFolder:
    from lessy_tui.features.code.folder import ProjectFolder

    return ProjectFolder(Path.cwd())


def reading_approval() -> Approval:
    root = Path.cwd().resolve()
    return Approval(
        "folder",
        "Let the model read this folder?",
        f"{root}\nFiles that Git ignores and files that hold secrets are left out.",
        key=str(root),
        choices=("no", "once", "always"),
        asked_once=True,
        refusal=f"Reading {root} was not approved.",
        implied_by=("edit", "shell"),
    )


async def _may_read(ctx: ToolContext, arguments: dict[str, Any]) -> Approval:
    return reading_approval()


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def seen_key(file: Path) -> str:
    return well_formed(f"{SEEN}{file}")


def last_seen(events: Sequence[ev.Event], file: Path) -> str | None:
    key = seen_key(file)
    return next(
        (each.state[key] for each in reversed(events) if isinstance(each, ev.State) and key in each.state), None
    )


def is_in_prompt(run: Run, file: Path) -> bool:
    """Whether the module has read all of the file as it is now, in a turn that it still sees."""
    if run.history.compaction(run.module.name):
        return False
    reads = [
        (each.call, each.result)
        for turn, seen in run.history.visible(run.turn.user)
        for each in turn.exchanges
        if seen == "scratch" and each.result and any(source.ref == str(file) for source in each.result.sources)
    ]
    if not reads:
        return False
    call, result = reads[-1]
    if result.shown is not None or set(call.arguments) != {"path"}:
        return False
    try:
        return last_seen(run.recorder.log.events[: result.seq], file) == digest(project().data(file))
    except ToolError:
        return False


@tool(Effect.READS | Effect.OUTSIDE_TEXT, describe=_may_read)
async def read_file(
    ctx: ToolContext, path: str, start_line: int | None = None, end_line: int | None = None
) -> ToolOutput:
    """Read a file of the project."""
    folder = project()
    file = await asyncio.to_thread(folder.find, path)
    data = await asyncio.to_thread(folder.data, file)
    lines = (await asyncio.to_thread(folder.text, file, data)).removesuffix("\n").split("\n")
    name = well_formed(folder.name(file))
    first, last = max(1, start_line or 1), min(len(lines), end_line or len(lines))
    if first > last:
        raise ToolError(f"{name} has lines 1 to {len(lines)}.")

    def written(end: int, text: str = "") -> str:
        text = text or "\n".join(f"{number}: {line}" for number, line in enumerate(lines[first - 1 : end], first))
        more = f"\n[For more, call read_file with start_line {end + 1}.]" if end < last else ""
        return printable(f"{name} (lines {first}-{end} of {len(lines)})\n{text}{more}")

    def cut(fits: Callable[[str], bool]) -> str:
        """Whole lines from the start, under a header that says which."""
        if count := most_that_fit(last - first + 1, lambda count: fits(written(first + count - 1))):
            return written(first + count - 1)
        line = lines[first - 1]

        def start_of_line(length: int) -> str:
            return written(first, f"{first}: {line[:length]} [The line goes on: it has {len(line):,} characters.]")

        return start_of_line(most_that_fit(len(line), lambda length: fits(start_of_line(length))))

    source = ev.Source(name, well_formed(str(file)))
    return ToolOutput(written(last), sources=[source], cut=cut, state={seen_key(file): digest(data)})


@tool(Effect.READS | Effect.OUTSIDE_TEXT, describe=_may_read)
async def list_files(ctx: ToolContext, path: str = ".", glob: Annotated[str, "Such as *.py"] = "") -> str:
    """List the files of the project, or of one of its folders."""
    from lessy_tui.features.code.search import listing

    return printable(await asyncio.to_thread(listing, project(), path, glob))


@tool(Effect.READS | Effect.OUTSIDE_TEXT, describe=_may_read)
async def grep_files(
    ctx: ToolContext,
    pattern: Annotated[str, "Text or a regular expression"],
    path: str = ".",
    glob: Annotated[str, "Such as *.py"] = "",
) -> str:
    """Find matching lines in the files of the project."""
    from lessy_tui.features.code.search import matches

    return printable(await asyncio.to_thread(matches, project(), well_formed(pattern), path, glob))
