"""What is sent to a search engine, and the little that a model is shown of its reply."""

import html
import re
from collections import Counter

from lessy_tui.core.tool import ToolOutput
from lessy_tui.features.web.search_engines import Found, Hit
from lessy_tui.links import url_key, without_tracking
from lessy_tui.retrieval.passages import GAP, select
from lessy_tui.retrieval.words import rarity, terms
from lessy_tui.sentences import sentences
from lessy_tui.text import one_line, printable, well_formed

MAX_WORDS, MAX_CHARACTERS = 48, 320
MAX_RESULTS = 10
_FEWEST_SHOWN, _MOST_SHOWN = 3, 5
_SHOWN_BYTES = 1150  # About 300 tokens.
_SNIPPET_BYTES = 190
_EMPHASIS = re.compile(r"</?(?:b|i|em|strong|span|mark|br|p)\b[^<>]{0,100}>")


def short_query(text: str) -> str:
    """A query as it is. Of a whole message, its last question, or else its first line."""
    # To SearXNG, a word that starts with `!` picks an engine, and any with `!!` can redirect to another site.
    text = re.sub(r"(?<!\S)(?:!!+|!(?=\w))", "", printable(text)).strip()
    if len(text.split()) <= MAX_WORDS and len(text) <= MAX_CHARACTERS and text.count("\n") < 2:
        return one_line(text)
    said = sentences(text[-8000:])
    questions = [sentence for sentence in said if sentence.endswith(("?", "？", "؟"))]
    return " ".join((questions[-1] if questions else text.partition("\n")[0]).split()[:MAX_WORDS])[:MAX_CHARACTERS]


def results_output(found: Found, query: str, wanted: int | None) -> ToolOutput:
    hits = _ranked(_distinct(found.hits), query)[:MAX_RESULTS]
    lines = [f"Answer: {_clean(answer, 200)}" for answer in found.answers[:1]]
    if not hits and not lines:
        return ToolOutput("No results.")
    for number, hit in enumerate(hits[: wanted or _MOST_SHOWN], 1):
        snippet = select(hit.snippet, query, _SNIPPET_BYTES, lambda text: len(text.encode())).text
        entry = f"{number}. {hit.title} <{hit.url}>\n   {' '.join(snippet.replace(GAP, '…').split())}".rstrip()
        if not wanted and number > _FEWEST_SHOWN and len("\n".join([*lines, entry]).encode()) > _SHOWN_BYTES:
            break
        lines.append(entry)
    # The query is not repeated: an address in a result counts as one that a source gave.
    return ToolOutput("\n".join(["Search results:", *lines]))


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


def _ranked(hits: list[Hit], query: str) -> list[Hit]:
    """By how much of the query each hit has. The engine's order decides among hits that have about as much."""
    asked = set(terms(query))
    matched = [asked.intersection(terms(f"{hit.title} {hit.snippet} {hit.url}")) for hit in hits]
    holders = Counter(term for found in matched for term in found)
    weights = {term: 0.5 + rarity(number, len(hits)) for term, number in holders.items()}

    def share(found: set[str]) -> float:
        return sum(weights[term] for term in sorted(found)) / (sum(weights.values()) or 1)

    def score(place: int) -> float:
        return share(matched[place]) + 0.25 * share(asked.intersection(terms(hits[place].title))) + 1 / (4 + place)

    return [hits[place] for place in sorted(range(len(hits)), key=score, reverse=True)]
