"""Quotations in an answer, and whether a text really holds them."""

import re
from collections.abc import Iterable, Iterator

from lessy_tui.retrieval.words import words

SHORTEST = 5

_CODE = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|`[^`\n]*`", re.S | re.M)
_QUOTED = re.compile(
    r'“([^“”]{1,2000})”|(?<!\w)"([^"]{1,2000})"|«([^«»]{1,2000})»|「([^「」]{1,2000})」'
    r"|(?<!\w)['‘](\w(?:[^'‘’]|(?<=\w)['’](?=\w)){1,2000})['’](?!\w)"
)
_SIGNATURE = re.compile(r"(?:\n|(?<=[.!?\"”*_]) )[*_ ]*(?:—|–|--?|\()\s*[*_]*[A-Z][^\n]{0,120}$")
_CUE = re.compile(
    r"(?i:\b(?:writes|wrote|quot(?:e|es|ed|ing|ation)|excerpt|according to|puts? it|in the words of|library"
    r"|(?:the|this|that|a|one|following) passage|the (?:book|novel|text|source|author|narrator)"
    r"|(?:chapter|ch\.|page|p\.|passage|id) ?(?:\d+|[IVXL]+))\b)"
    r"|\b[Aa]s (?:the )?(?:[A-Z][\w.]* ){1,4}(?:\w+ )?(?:says|said|warn|observ|declar|not|remark|tell|lament|confess)"
    r"|[\"”»][*_ ]*(?:—|–|--) ?[*_]*[A-Z]"
)
_OMISSION = re.compile(r"\.\s?\.\s?\.|…|\[[^\]]{2,}\]")


def quotations(text: str, names: Iterable[str] = ()) -> list[str]:
    """Quoted runs that `text` attributes to a source, by a phrase such as "writes" or by one of `names`.

    What a character says in a story that the model is telling has no such phrase, and is left alone.
    """
    known = {f" {' '.join(words(name))} " for name in names}
    paragraphs = [each.strip() for each in re.split(r"\n\s*\n|\n(?=>)(?<=:\n)", _CODE.sub("", text))]
    found: list[str] = []
    for index, paragraph in enumerate(paragraphs):
        before = paragraphs[index - 1] if index and paragraphs[index - 1].rstrip("*_").endswith(":") else ""
        after = "".join(paragraphs[index + 1 : index + 2])
        quotes, frame = _split(paragraph)
        if quotes:
            frame = " ".join((before, frame, after if _SIGNATURE.match(f"\n{after}") else ""))
            spoken = f" {' '.join(words(frame))} "
            if _CUE.search(frame) or any(name in spoken for name in known):
                found += (q for q in quotes if len(words(q)) >= SHORTEST and f" {' '.join(words(q))} " not in known)
    return list(dict.fromkeys(found))


def _split(paragraph: str) -> tuple[list[str], str]:
    """The quoted runs of a paragraph, and what stands around them."""
    if paragraph.startswith(">"):
        paragraph = re.sub(r"^[ >]+", "", paragraph, flags=re.M).strip()
        if not re.match(r"[*_]*[\"“«]", paragraph):
            signature = _SIGNATURE.search(paragraph)
            quote = paragraph[: signature.start()] if signature else paragraph
            return [" ".join(quote.split()).strip("*_")], f'""{signature[0].strip()}' if signature else ""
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
