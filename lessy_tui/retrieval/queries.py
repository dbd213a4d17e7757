"""The part of a message that may go to a search engine. It goes by layout and punctuation, in any language."""

import re

from lessy_tui.links import without_urls
from lessy_tui.sentences import QUESTION_MARKS, sentences

MOST_WORDS, MOST_CHARACTERS = 48, 320
_CODE = re.compile(r"```.*?(?:```|\Z)|\S*(?:[=\\{}<>@|]|\w[(\[]|[^\W\d]:\S)\S*", re.DOTALL)


def is_short(text: str) -> bool:
    return len(text.split()) <= MOST_WORDS and len(text) <= MOST_CHARACTERS and text.count("\n") < 2


def is_plain_question(message: str) -> bool:
    """Whether it can be searched for as it is."""
    return is_short(message) and not _CODE.search(message)


def query_in(message: str) -> str:
    """A short message without its code. Of a long one, its last question, or else the line that closes or opens it."""
    if len(message) > 8000:
        message = f"{message[:4000]}\n{message[-4000:]}"
    prose = _CODE.sub(" ", without_urls(message)).strip()
    if not is_short(message):
        questions = [sentence for sentence in sentences(prose) if sentence.endswith(QUESTION_MARKS)]
        last_paragraph = prose.rpartition("\n\n")[2]
        line = prose.partition("\n")[0] if "\n" in last_paragraph else last_paragraph
        prose = questions[-1] if questions else line
    return " ".join(prose.split()[:MOST_WORDS])[:MOST_CHARACTERS]
