"""Search queries in the user's own spelling. What they pasted is never among the words."""

import re

from lessy_tui.harness.links import without_urls
from lessy_tui.harness.sentences import sentences
from lessy_tui.harness.words import terms

MOST_WORDS = 12
LONGEST_TYPED = 400  # Characters. A longer message, or one of many lines, holds pasted text.
_CODE = re.compile(r"```.*?(?:```|\Z)|\S*(?:[=\\{}<>@|$]|\w[(\[]|\w:\S)\S*", re.DOTALL)


def own_words(message: str) -> str:
    """A short message without its code. Of a long one, the last question, or else the line that opens or closes it."""
    if len(message) > 8000:
        message = f"{message[:4000]}\n{message[-4000:]}"
    if len(message) <= LONGEST_TYPED and message.count("\n") < 3:
        return _CODE.sub(" ", message).strip()
    prose = [text for text in sentences(message) if terms(text) and not _CODE.search(without_urls(text))]
    questions = [text for text in prose if text.endswith(("?", "？"))]
    last_paragraph = message.strip().rpartition("\n\n")[2]
    chosen = questions[-1:] or [text for text in prose[-1:] if text == last_paragraph] or prose[:1]
    if chosen and len(terms(chosen[0])) < 2:  # "Why is that?" needs its subject.
        chosen = list(dict.fromkeys([*prose[:1], *chosen]))
    return " ".join(chosen)[:LONGEST_TYPED]


def search_query(message: str) -> str:
    text = own_words(without_urls(message))
    words = (word.strip(".,;:!?\"'`*()[]“”‘’").removesuffix("'s").removesuffix("’s") for word in text.split())
    return " ".join(list(dict.fromkeys(word for word in words if terms(word)))[:MOST_WORDS])[:120] or text[:60]
