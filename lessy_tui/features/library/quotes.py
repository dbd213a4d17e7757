"""Quotations in an answer, and whether a text really holds them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lessy_tui.retrieval.words import words

SHORTEST = 5

_CODE = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|`[^`\n]*`", re.S | re.M)
_QUOTED = re.compile(
    r'“([^“”]{1,2000})”|(?<!\w)"([^"]{1,2000})"|«([^«»]{1,2000})»|「([^「」]{1,2000})」'
    r"|(?<!\w)['‘](\w(?:[^'‘’]|(?<=\w)['’](?=\w)){1,2000})['’](?!\w)"
)
_SIGNATURE = re.compile(r"(?:\n|(?<=[.!?\"”*_]) )[*_ ]*(?:—|–|--?|\()\s*[*_]*[A-Z][^\n]{0,120}$")
# A numbered source, or a dash or a bracket straight after the quotation.
_CITATION = re.compile(r"\[\d+\]|\"\"[*_ ]*(?:(?:—|–|--) ?[*_]*[A-Z]|\([^)]*\d[^)]*\))")
_INTRODUCED = re.compile(r"[:：][*_\s]*\"\"")
_OMISSION = re.compile(r"\.\s?\.\s?\.|…|\[[^\]]{2,}\]")


@dataclass(frozen=True)
class Quotation:
    text: str
    paragraph: str  # With the line that leads into it.
    names_source: bool  # By a title, an author or a citation. Otherwise it may be dialogue.
    is_introduced: bool  # By a colon.


def quotations(text: str, names: Iterable[str] = ()) -> list[Quotation]:
    """The quoted runs of `text` that are not code, and not one of the `names` of books and authors."""
    known = {f" {' '.join(words(name))} " for name in names}
    paragraphs = [each.strip() for each in re.split(r"\n\s*\n|\n(?=>)(?<=:\n)", _CODE.sub("", text))]
    found: dict[str, Quotation] = {}
    for index, paragraph in enumerate(paragraphs):
        quotes, frame = _split(paragraph)
        quotes = [each for each in quotes if len(words(each)) >= SHORTEST and f" {' '.join(words(each))} " not in known]
        if not quotes:
            continue
        before = paragraphs[index - 1] if index and paragraphs[index - 1].rstrip("*_").endswith(":") else ""
        after = "".join(paragraphs[index + 1 : index + 2])
        frame = " ".join((before, frame, after if _SIGNATURE.match(f"\n{after}") else ""))
        spoken = f" {' '.join(words(frame))} "
        names_source = bool(_CITATION.search(frame)) or any(name in spoken for name in known)
        for quote in quotes:
            shown = f"{before} {paragraph}".strip()
            found.setdefault(quote, Quotation(quote, shown, names_source, bool(_INTRODUCED.search(frame))))
    return list(found.values())


def _split(paragraph: str) -> tuple[list[str], str]:
    """The quoted runs of a paragraph, and what stands around them."""
    if paragraph.startswith(">"):
        paragraph = re.sub(r"^[ >]+", "", paragraph, flags=re.M).strip()
        if not re.match(r"[*_]*[\"“«]", paragraph):
            signature = _SIGNATURE.search(paragraph)
            quote = paragraph[: signature.start()] if signature else paragraph
            return [" ".join(quote.split()).strip("*_")], f'""{signature[0].strip()}' if signature else '""'
    quotes = [" ".join(match[match.lastindex or 0].split()) for match in _QUOTED.finditer(paragraph)]
    return quotes, _QUOTED.sub('""', paragraph)


def fragments(quote: str) -> Iterator[str]:
    """The stretches between ellipses and bracketed insertions."""
    return (part for part in _OMISSION.split(re.sub(r"\[(\w)\]", r"\1", quote)) if words(part))


def occurs(quote: str, text: str) -> bool:
    """Whether `text` has the words of `quote` in order, whatever the case, spacing and punctuation."""
    letters, position = _letters(text), 0
    for fragment in map(_letters, fragments(quote)):
        if (position := letters.find(fragment, position)) < 0:
            return False
        position += len(fragment)
    return position > 0


def _letters(text: str) -> str:
    return "".join(word for run in re.findall(r"[\x00-\x7f]+|.", text, re.S) for word in words(run))
