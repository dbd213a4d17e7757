"""What an answer rests on, as the chat shows it: the list of sources, and the marks in the text."""

import re

from lessy_tui.core.events import Answer, Source
from lessy_tui.sessions.footnotes import sources_of
from lessy_tui.sessions.masking import masked
from lessy_tui.text import one_line
from lessy_tui.ui.transcript.blocks import Block, Caption, Margin, Mark, Plain
from lessy_tui.ui.transcript.lines import Span, phrase_pattern

_CITATION = re.compile(r"[\[【]\^?\d{1,6}(?:\s?[,;，–-]\s*\d{1,6})*[\]】]")


def numbered_sources(answer: Answer) -> dict[int, Source]:
    """By the number that is shown. One that the model had no number for, as in an older session, gets the next."""
    numbered: dict[int, Source] = {}
    for source in sources_of(answer):
        is_free = source.number and source.number not in numbered
        numbered[source.number if is_free else max(numbered, default=0) + 1] = source
    return numbered


def source_list(answer: Answer) -> list[Block]:
    blocks: list[Block] = [Caption((Span("Sources", ("muted", "strong")),))] if answer.sources else []
    for number, source in numbered_sources(answer).items():
        title, ref, action = one_line(source.title), one_line(source.ref, 2000), str(number)
        spans = [Span(title or ref, ("link",), action)]
        if title not in ("", ref) and not _in_library(source):
            spans.append(Span(f" {ref}", ("muted",)))
        sign = f"[{number}] "
        margin = Margin((Span(sign, ("bullet", "muted"), action),), (Span(" " * len(sign)),))
        blocks.append(Plain(tuple(spans), margin=margin))
    return blocks


def marks_in(answer: Answer) -> list[Mark]:
    """Where marks overlap, the later one wins."""
    answer, sources = masked(answer), numbered_sources(answer)
    marks = [
        Mark(phrase_pattern(source.title), "link", str(number))
        for number, source in reversed(sources.items())
        if _in_library(source) and source.title.strip()
    ]
    marks += [Mark(re.compile(re.escape(url) + r"(?![\w/-])"), "unverified") for url in answer.unverified_urls if url]
    marks += [Mark(phrase_pattern(quote), "unverified") for quote in answer.unverified_quotes if quote.strip()]
    marks += [Mark(_whole_term(term), "unverified") for term in answer.unverified_terms if term.strip()]
    cited = {int(number) for found in _CITATION.findall(answer.text) for number in re.findall(r"\d+", found)}
    marks += [
        Mark(_citation_of(number), "link", str(number))
        for number, source in sources.items()
        if source.number == number and number in cited
    ]
    return marks


def _in_library(source: Source) -> bool:
    return source.ref.startswith("library:")


def _whole_term(term: str) -> re.Pattern[str]:
    """12 is not in 120 or in 3.12, and Ann is not in Anna."""
    pattern = phrase_pattern(term).pattern
    return re.compile(rf"(?<![A-Za-z0-9])(?<!\d[.,]){pattern}(?![A-Za-z0-9]|(?<=\d)[.,]\d)")


def _citation_of(number: int) -> re.Pattern[str]:
    """Its part of `[2]` or of `[1, 2]`, with the bracket beside it."""
    first, later = r"[\[【]\^?", r"(?:(?<=\d[,;，–-])|(?<=\d[,;]\s))"
    return re.compile(rf"(?:{first}|{later}){number}(?:[\]】]|(?=(?:\s?[,;，–-]\s*\d{{1,6}})+[\]】]))")
