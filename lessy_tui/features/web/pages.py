"""Downloads an address and reads it, for a model."""

import asyncio
import threading

from lessy_tui.core.events import Source
from lessy_tui.core.tool import ToolContext, ToolError, ToolOutput
from lessy_tui.documents.document import Reading
from lessy_tui.documents.download import Policy
from lessy_tui.documents.page import Page, to_page
from lessy_tui.documents.refresh import download_page
from lessy_tui.errors import LessyError
from lessy_tui.links import with_scheme
from lessy_tui.text import one_line, printable

_LONGEST_SHOWN_URL = 140
READING_SECONDS = 120  # A scanned PDF takes seconds a page.


def page_output(page: Page) -> ToolOutput:
    title = one_line(page.title, 150)
    heading = f"{title} <{page.url}>" if len(page.url) <= _LONGEST_SHOWN_URL else title
    return ToolOutput(f"{heading}\n{printable(page.text)}", sources=[Source(title, page.url)])


async def read_page(
    ctx: ToolContext, url: str, wanted: str, limit: int | None = None, allow_private: bool = False
) -> Page:
    fetched = await download_page(with_scheme(url), Policy(ctx.config.web.allow_hosts, allow_private))
    abandoned = threading.Event()

    def stop_if_abandoned(done: int, total: int) -> None:
        if abandoned.is_set():
            raise LessyError("It was stopped.")

    try:
        async with asyncio.timeout(READING_SECONDS):
            return await asyncio.to_thread(to_page, fetched, wanted, limit, Reading(on_page=stop_if_abandoned))
    except TimeoutError as error:
        message = f"Reading {one_line(fetched.url)} took over {READING_SECONDS} s. Add it to the library instead."
        raise ToolError(message, "The page is too large.") from error
    except (LessyError, RecursionError) as error:
        cause = "It is nested too deeply." if isinstance(error, RecursionError) else str(error)
        raise ToolError(f"{one_line(fetched.url)} could not be read. {cause}", "The page could not be read.") from error
    finally:
        abandoned.set()
