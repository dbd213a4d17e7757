"""Standing orders to open or close every reply with set words, which a small model drops however often it is told."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lessy_tui.harness.sentences import sentences

_REPLIES = r"(?:answer|repl(?:y|ie)|response|message)s?"
_ORDER = re.compile(
    r"\b(?:(?P<opens>start|begin|open|prefix)|end|finish|close|conclude|sign)(?: off)?"
    rf"(?: (?:(?:each|every|all|single|one|of|your) )+{_REPLIES})?(?: off)? with:? "
    r"(?:(?:the |this )?(?:exact |single )?(?P<called>(?:code ?)?word|phrase|tag|line|name)s?:? )?"
    r"(?:[\"“'‘`](?P<quoted>[^\"“”`\n]{1,80})[\"”'’`](?!\w)"
    r"|(?P<bare>(?(called)[^\s,.;]+|(?-i:[A-Z#\[][^\s,.;]*)))(?=[,.;]|$| (?:from|for|until|please|so)\b))",
    re.IGNORECASE,
)
_OF_REPLIES = re.compile(rf"(?i)\b(?:(?:each|every|all|your) {_REPLIES}|always sign)\b")
_HEDGED = re.compile(r"(?i)\b(?:if|when|unless|except|never|not|don['’]?t|about|that)\b")
_CALLS_OFF = re.compile(
    r"(?i)\b(?:stop|quit|drop|forget|ignore|cancel|skip|without|no (?:more|longer|need)|don['’]?t)\b"
)
_SPEAKS_OF_IT = re.compile(r"(?i)\b(?:sign\w*|ending|starting|opening|closing|prefix|rules?|orders?|instructions?)\b")


@dataclass(frozen=True)
class Refrain:
    words: str
    opens: bool

    def kept_in(self, reply: str) -> str:
        edge = reply[: len(self.words) + 4] if self.opens else reply[-len(self.words) - 4 :]
        if self.words.casefold().strip(".!") in edge.casefold():
            return reply
        if not self.opens:
            return f"{reply}\n\n{self.words}"
        return f"{self.words} {reply}" if reply[:1].isalpha() else f"{self.words}\n\n{reply}"  # A list or a fence.


def refrains(messages: Sequence[str]) -> list[Refrain]:
    """Those in force after the user's `messages`. An order with a condition is left to the model."""
    in_force: dict[bool, Refrain] = {}
    for sentence in (sentence for message in messages for sentence in sentences(message)):
        order = _ORDER.search(sentence)
        if order and _OF_REPLIES.search(sentence) and not _HEDGED.search(sentence.replace(order[0], "")):
            in_force[bool(order["opens"])] = Refrain(order["quoted"] or order["bare"], bool(order["opens"]))
        elif in_force and _CALLS_OFF.search(re.sub(r"(?i)\b(?:don['’]?t|not|never) (?:forget|stop)", "", sentence)):
            in_force = {
                opens: each
                for opens, each in in_force.items()
                if each.words.casefold() not in sentence.casefold() and not _SPEAKS_OF_IT.search(sentence)
            }
    return list(in_force.values())
