"""What an answer rests on, and what is said under it. The chat, `run` and the exports share this wording."""

from msgspec.structs import replace

from lessy_tui.core.events import Answer, Source
from lessy_tui.sessions.masking import masked
from lessy_tui.text import one_line

FROM_MEMORY = "From the model's memory: nothing was read for this answer."

_INCOMPLETE = {
    "length": "Incomplete: the reply reached its length limit.",
    "stopped": "Incomplete: the reply was stopped.",
    "interrupted": "Incomplete: the reply was interrupted.",
}
_LENGTH = 2000
_PASSAGE_LENGTH = 300


def footnotes(answer: Answer, *, passages: bool = False) -> list[str]:
    """Printable lines. With `passages`, each source is followed by the start of its passage."""
    lines = []
    for source in sources_of(answer):
        number = f"[{source.number}] " if source.number else ""
        quote = f": “{one_line(source.passage, _PASSAGE_LENGTH)}”" if passages and source.passage.strip() else ""
        lines.append(f"Source: {number}{_name(source)}{quote}")
    lines = [
        *dict.fromkeys(lines),
        *warnings(answer),
        *answer.notes,
    ]  # With no numbers, a chapter's passages are alike.
    if answer.incomplete:
        lines.append(_INCOMPLETE[answer.incomplete])
    return [one_line(line, _LENGTH) for line in lines]


def sources_of(answer: Answer) -> list[Source]:
    """Each source once, with all its passages, in the order of their numbers."""
    passages: dict[tuple[int, str], list[Source]] = {}
    for source in answer.sources:
        passages.setdefault((source.number, source.ref), []).append(source)
    merged = [
        replace(group[0], passage="\n\n".join(dict.fromkeys(each.passage for each in group if each.passage)))
        for group in passages.values()
    ]
    return sorted(merged, key=lambda source: (not source.number, source.number))


def warnings(answer: Answer) -> list[str]:
    """What no source supports."""
    answer = masked(answer)
    lines = [FROM_MEMORY] if answer.from_memory else []
    if answer.unverified_terms:
        lines.append(f"Unverified, in no source: {'; '.join(answer.unverified_terms)}")
    lines += [f"Unverified link, given by no source: {url}" for url in answer.unverified_urls]
    lines += [f"Unverified quotation, not in the library: “{one_line(quote)}”" for quote in answer.unverified_quotes]
    return [one_line(line, _LENGTH) for line in lines]


def _name(source: Source) -> str:
    if source.title in ("", source.ref):
        return source.ref
    return source.title if source.ref.startswith("library:") else f"{source.title} ({source.ref})"
