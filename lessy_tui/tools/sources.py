"""Reads one of a module's `sources`. The harness calls this tool, and no model is offered it."""

import asyncio
from pathlib import Path

from lessy_tui.errors import LessyError
from lessy_tui.harness.approvals import is_url
from lessy_tui.harness.events import Source
from lessy_tui.harness.tool import ToolContext, ToolError, ToolOutput
from lessy_tui.text import printable, well_formed
from lessy_tui.tools.define import tool

_PAGES_AND_FEEDS = (".html", ".htm", ".xhtml", ".rss", ".atom", ".rdf", ".xml", ".json")


@tool(untrusted=True)
async def read_source(ctx: ToolContext, source: str) -> ToolOutput:
    """Read a page, a feed or a file."""
    if is_url(source):
        from lessy_tui.tools.web_pages import read_page

        return (await read_page(ctx, source, ctx.request)).output()
    path = Path(source).expanduser()
    try:
        text = await asyncio.to_thread(_text_of, path, ctx.request)
    except LessyError as error:
        raise ToolError(f"The source {path} could not be read. {error}", "A source could not be read.") from error
    name = well_formed(path.name)
    return ToolOutput(f"{name}\n{printable(text)}", sources=[Source(name, well_formed(str(path)))])


def _text_of(path: Path, wanted: str) -> str:
    from lessy_tui.tools.download import MAX_BYTES, Download
    from lessy_tui.tools.file_text import as_text, file_bytes

    text = as_text(file_bytes(path, MAX_BYTES), path.name)
    if path.suffix.lower() not in _PAGES_AND_FEEDS:
        return text
    from lessy_tui.tools.web_pages import to_page

    media_type = "text/html" if "htm" in path.suffix.lower() else ""
    return to_page(Download(path.absolute().as_uri(), text.encode(), media_type, "utf-8"), wanted).text
