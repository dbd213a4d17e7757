"""Reads one of a module's `sources`. The harness calls this tool, and no model is offered it."""

import asyncio
from pathlib import Path

from lessy_tui.core.define import tool
from lessy_tui.core.events import Source
from lessy_tui.core.tool import Effect, ToolContext, ToolError, ToolOutput
from lessy_tui.errors import LessyError
from lessy_tui.links import is_private_source, is_url
from lessy_tui.text import printable, well_formed

_PAGES_AND_FEEDS = (".html", ".htm", ".xhtml", ".rss", ".atom", ".rdf", ".xml", ".json")


@tool(Effect.OUTSIDE_TEXT)
async def read_source(ctx: ToolContext, source: str) -> ToolOutput:
    """Read a page, a feed or a file."""
    if is_url(source):
        from lessy_tui.features.web.pages import page_output, read_page

        private = is_private_source(source, ctx.config.web.allow_hosts)  # The user has trusted the module with it.
        output = page_output(await read_page(ctx, source, ctx.request, allow_private=private))
        output.reference = source
        return output
    path = Path(source).expanduser()
    try:
        text = await asyncio.to_thread(_text_of, path, ctx.request)
    except LessyError as error:
        raise ToolError(f"The source {path} could not be read. {error}", "A source could not be read.") from error
    name = well_formed(path.name)
    return ToolOutput(f"{name}\n{printable(text)}", sources=[Source(name, well_formed(str(path)))], reference=source)


def _text_of(path: Path, wanted: str) -> str:
    from lessy_tui.documents.download import MAX_BYTES, Download
    from lessy_tui.documents.file_text import as_text, document_text, file_bytes

    data = file_bytes(path, MAX_BYTES)
    if path.suffix.lower() not in _PAGES_AND_FEEDS:
        return document_text(data, path.name)
    from lessy_tui.documents.page import to_page

    text = as_text(data, path.name)
    media_type = "text/html" if "htm" in path.suffix.lower() else ""
    return to_page(Download(path.absolute().as_uri(), text.encode(), media_type, "utf-8"), wanted).text
