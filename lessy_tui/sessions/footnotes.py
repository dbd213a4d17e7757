"""What is said under an answer."""

from lessy_tui.core.events import Answer, Source
from lessy_tui.sessions.masking import masked
from lessy_tui.text import one_line

_INCOMPLETE = {
    "length": "Incomplete: the reply reached its length limit.",
    "stopped": "Incomplete: the reply was stopped.",
    "interrupted": "Incomplete: the reply was interrupted.",
}
_LENGTH = 2000


def footnotes(answer: Answer) -> list[str]:
    """Its sources, what no source supports, and whether it was cut short, as printable lines."""
    lines = list(dict.fromkeys(f"Source: {_name(source)}" for source in answer.sources))  # A chapter has many passages.
    lines += [f"Unverified link, given by no source: {url}" for url in answer.unverified_urls]
    lines += [f"Unverified quotation, not in the library: “{quote}”" for quote in masked(answer).unverified_quotes]
    if answer.incomplete:
        lines.append(_INCOMPLETE[answer.incomplete])
    return [one_line(line, _LENGTH) for line in lines]


def _name(source: Source) -> str:
    if source.title in ("", source.ref):
        return source.ref
    return source.title if source.ref.startswith("library:") else f"{source.title} ({source.ref})"
