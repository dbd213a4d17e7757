"""Whether a message may leave the machine. A small model judges that well only one point at a time, after examples."""

import json
import re
from dataclasses import dataclass

from lessy_tui.core.loop import Loop
from lessy_tui.core.tool import Tool
from lessy_tui.features.research.triage import one_of
from lessy_tui.links import without_urls
from lessy_tui.sentences import QUESTION_MARKS
from lessy_tui.text import one_line

LONGEST_QUOTED = 600  # Characters of a message. Of a longer one, both ends are quoted.
_CLAUSE_BREAK = re.compile(r"[.!?,;:(–—。！？，；：]| - ")


@dataclass(frozen=True)
class Question:
    text: str
    field: str
    examples: dict[str, str]  # Each with its answer. Those are also the choices.

    @property
    def choices(self) -> list[str]:
        return list(dict.fromkeys(self.examples.values()))

    async def ask(self, loop: Loop, words: str) -> str:
        """At the end of the conversation, so that the server keeps its cache."""
        lines = [f'"{text}" {json.dumps({self.field: answer})}' for text, answer in self.examples.items()]
        question = "\n".join([f"({self.text} Examples:", *lines, f'"{words}")'])
        return await one_of(loop, question, self.field, self.choices)


MAY_SEND = Question(
    "May this text go to a web search?",
    "web",
    {
        "Who built the Forth Bridge?": "fine",
        "No googling. How deep is Lake Baikal?": "banned",
        "When does my cousin Pia land?": "private",
        "What does www.a.org say about fees?": "fine",
        "Is www.b.net safe? Don't click it.": "banned",
        "Using your memory alone, who was Kant?": "banned",
        "¿Qué causa las mareas?": "fine",
    },
)
REALLY_BANNED = Question(
    "Does the text ban web searches or links?",
    "bans",
    {
        "Who built the Forth Bridge?": "no",
        "Can you tell me who Kant was without going online?": "yes",
        "What kind of bread is a bloomer?": "no",
        "What do you recall of Lake Baikal with no search?": "yes",
    },
)
WHOSE = Question(
    "Is the text about the speaker's own life, or about the world?",
    "about",
    {
        "Where did I park?": "own_life",
        "In which city was the author of Emma born?": "world",
        "What time does Pia from my choir land?": "own_life",
        "Who succeeded Pia Lund as mayor?": "world",
    },
)


async def objection(loop: Loop, tool: Tool) -> str:
    """Why nothing may be sent for this message: "banned" or "private". Empty if it may. In doubt, nothing is."""
    words = _quoted(loop)
    verdict = await MAY_SEND.ask(loop, words)
    # A ban mostly has a clause of its own. In a bare question it is more often a misreading, so it is asked again.
    if verdict == "banned" and _is_bare_question(words) and await REALLY_BANNED.ask(loop, words) == "no":
        verdict = "fine"
    if verdict not in ("fine", "private"):
        return "banned"
    if tool.role == "read":  # An address that the user gave carries nothing else out.
        return ""
    if verdict == "private" or await WHOSE.ask(loop, words) != "world":
        return "private"
    return ""


def _quoted(loop: Loop) -> str:
    user = loop.run.turn.user
    words = without_urls(user.own_words or user.text)  # A small model takes a bare address for a warning.
    if len(words) > LONGEST_QUOTED:
        words = f"{words[: LONGEST_QUOTED // 2]} … {words[-LONGEST_QUOTED // 2 :]}"
    return one_line(words, 2 * LONGEST_QUOTED)


def _is_bare_question(words: str) -> bool:
    return words.endswith(QUESTION_MARKS) and not _CLAUSE_BREAK.search(words[:-1])
