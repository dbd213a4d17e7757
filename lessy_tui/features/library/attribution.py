"""Asks the model whether an answer presents its quotations as a source's words."""

from lessy_tui.core.loop import Loop
from lessy_tui.errors import LessyError
from lessy_tui.features.library.quotes import Quotation
from lessy_tui.text import one_line

QUESTION = """(Do not answer. A reply to my message above has these lines:

{}

As JSON, say what the words in quotation marks are:
excerpt: the reply says that a book, an author or a document has these words
dialogue: a character speaks in a story or game that the reply makes up
suggestion: wording, a title or an example that the reply proposes)"""
_SCHEMA = {
    "title": "quotations",
    "type": "object",
    "properties": {"they_are": {"type": "string", "enum": ["excerpt", "dialogue", "suggestion"]}},
    "required": ["they_are"],
    "additionalProperties": False,
}
_MOST_SHOWN = 3


async def attributed(loop: Loop | None, quotations: list[Quotation]) -> list[str]:
    """Those that claim a source. If the model cannot say, a quotation that a colon leads into counts."""
    unclear = [each for each in quotations if not each.names_source]
    reply = None
    if unclear and loop:
        lines = list(dict.fromkeys(one_line(each.paragraph, 500) for each in unclear))[:_MOST_SHOWN]
        try:
            reply = await loop.decide(QUESTION.format("\n".join(lines)), _SCHEMA, max_tokens=16)
        except LessyError:  # The answer is whole, and must not fail for want of a mark.
            reply = None
    if reply is None:
        return [each.text for each in quotations if each.names_source or each.is_introduced]
    # A small model calls most excerpts suggestions. With passages before it, only dialogue is let off.
    is_excerpt = reply["they_are"] == "excerpt" or (reply["they_are"] != "dialogue" and _read_the_library(loop))
    return [each.text for each in quotations if each.names_source or is_excerpt]


def _read_the_library(loop: Loop | None) -> bool:
    results = loop.run.turn.results if loop else []
    return any(source.ref.startswith("library:") for result in results for source in result.sources)
