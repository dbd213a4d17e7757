"""What is sent to a search engine, and the evidence that a model is shown of its hits."""

import asyncio
import html
import re
from contextlib import suppress
from itertools import islice

from lessy_tui.core.events import Source, ToolResult
from lessy_tui.core.tool import Passage, ToolContext, ToolError, ToolOutput
from lessy_tui.features.web.pages import read_page
from lessy_tui.features.web.search_engines import Found, Hit
from lessy_tui.links import url_key, without_tracking
from lessy_tui.retrieval import evidence, ranker
from lessy_tui.retrieval.queries import is_short, query_in
from lessy_tui.text import one_line, printable, well_formed

MAX_RESULTS = 10
PAGES_READ = 8
READING_SECONDS = 6.0  # A slow site then counts by its snippet.
_LISTED = 2
_EMPHASIS = re.compile(r"</?(?:b|i|em|strong|span|mark|br|p)\b[^<>]{0,100}>")


def short_query(text: str) -> str:
    """A query as it is. Of a whole message, only the part that asks."""
    # To SearXNG, a word that starts with `!` picks an engine, and any with `!!` can redirect to another site.
    text = re.sub(r"(?<!\S)(?:!!+|!(?=\w))", "", printable(text)).strip()
    return " ".join(text.split()) if is_short(text) else query_in(text)


async def results_output(ctx: ToolContext, found: Found, query: str, wanted: int | None) -> ToolOutput:
    """The best paragraphs of the top pages, and a list of other hits, which make up `wanted` in all."""
    hits = _distinct(found.hits)[:MAX_RESULTS]
    lines = [f"Answer: {_clean(answer, 200)}" for answer in found.answers[:1]]
    texts = await asyncio.gather(*(_text_of(ctx, hit, query) for hit in hits[:PAGES_READ]))
    texts += [hit.snippet for hit in hits[PAGES_READ:]]
    pages = [(hit.title, text) for hit, text in zip(hits, texts, strict=True)]
    ranked = await evidence.best_paragraphs(ctx.config, query, pages)
    ranked = evidence.with_named_pages_next(ranked, query, [hit.title for hit in hits])
    known = _shown_this_turn(ctx)
    new = (each for each in ranked[: ranker.DEPTH] if each.text not in known)
    shown = list(islice(new, min(evidence.how_many(ctx.config.num_ctx), wanted or MAX_RESULTS)))
    passages = [Passage(Source(hits[each.page].title, hits[each.page].url), each.text) for each in shown]

    quoted = {each.page for each in ranked[: ranker.DEPTH] if each in shown or each.text in known}
    others = [hits[page] for page in dict.fromkeys(each.page for each in ranked) if page not in quoted]
    others += [hit for hit, text in zip(hits, texts, strict=True) if not text]
    if others := others[: wanted - len(shown) if wanted else _LISTED]:
        lines += ["Other pages:", *(f"- {hit.title} <{hit.url}>" for hit in others)]
    # The query is not repeated: an address in a result counts as one that a source gave.
    if not lines and not passages:
        return ToolOutput("Nothing new." if hits else "No results.")
    return ToolOutput("\n".join(lines), passages=passages, focus=query)


async def _text_of(ctx: ToolContext, hit: Hit, query: str) -> str:
    with suppress(ToolError, TimeoutError):
        async with asyncio.timeout(READING_SECONDS):
            text = printable((await read_page(ctx, hit.url, query)).text)
            return text if len(text) >= len(hit.snippet) else hit.snippet  # A page may be only a notice or a wall.
    return hit.snippet


def _shown_this_turn(ctx: ToolContext) -> str:
    events = ctx.events[ctx.run :]
    return "\n".join(event.seen for event in events if isinstance(event, ToolResult) and event.run == ctx.run)


def _clean(text: str, limit: int) -> str:
    return one_line(html.unescape(_EMPHASIS.sub("", text)), limit)


def _distinct(hits: list[Hit]) -> list[Hit]:
    """One hit for each address, and one for a page that several sites carry."""
    seen: set[str | tuple[str, str]] = set()
    distinct = []
    for raw in hits:
        url = well_formed(without_tracking(raw.url.strip()).replace(" ", "%20"))
        hit = Hit(_clean(raw.title, 90), url, _clean(raw.snippet, 500))
        keys = (url_key(url), (hit.title.casefold(), hit.snippet.casefold()) if hit.snippet else url)
        if re.fullmatch(r"(?i)https?://[^\x00-\x20\x7f-\x9f]{1,500}", url) and seen.isdisjoint(keys):
            distinct.append(hit)
            seen.update(keys)
    return distinct
