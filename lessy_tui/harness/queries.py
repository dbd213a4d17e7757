"""Search queries in the user's own spelling."""

from lessy_tui.harness.links import without_urls
from lessy_tui.harness.words import terms

MOST_WORDS = 10


def search_query(request: str) -> str:
    """The words that carry the question. A long message is never sent out: only its question or first line is."""
    text = without_urls(request).strip()
    if len(text) > 300:
        before, mark, _ = text.rpartition("?")
        text = before.replace("\n", ". ").rpartition(". ")[2] if mark else text.partition("\n")[0]
    words = (word.strip(".,;:!?\"'`*()[]“”‘’").removesuffix("'s").removesuffix("’s") for word in text[:300].split())
    return " ".join(list(dict.fromkeys(word for word in words if terms(word)))[:MOST_WORDS])[:120] or text[:60]
