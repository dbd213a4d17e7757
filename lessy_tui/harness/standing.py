"""Finds the sentences in which a user sets a rule or states something to keep."""

import re
from functools import lru_cache

from lessy_tui.harness.sentences import sentences

_STANDING = re.compile(
    r"\b(?:always|never|from now on|from here on|going forward|henceforth|for the rest of|remember|keep in mind"
    r"|don'?t forget|note that|whenever|every time|(?:each|every|all)(?: of)?(?: your)? (?:answer|repl|respons|messag)"
    r"\w*|rules?|call me|my (?:\w+ ){1,3}(?:is|are)|i am allergic|if i (?:ever )?(?:ask|say)|when i (?:ask|say)"
    r"|(?:any|each) ?time|in (?:the )?future|until i|make sure|your (?:answers|replies|responses)"
    r"|(?:every|each|any|all)(?: \w+){1,4} (?:i (?:ask|send|give|request)|you (?:write|send|give|make|draft|suggest))"
    r"|for later|i(?:['’]m| am) called|(?:this|our) (?:whole )?(?:chat|conversation|session))\b",
    re.IGNORECASE,
)
SHORT_MESSAGE = 300  # Characters. A message this short is kept whole, since its sentences lean on each other.
LONGEST_SCANNED = 4000  # Beyond that it is pasted material.


@lru_cache(maxsize=8192)
def standing_lines(message: str) -> list[str]:
    said = sentences(message[:LONGEST_SCANNED])
    found = [text for text in said if len(text) <= SHORT_MESSAGE and "?" not in text and _STANDING.search(text)]
    return [" ".join(message.split())] if found and len(message) <= SHORT_MESSAGE else found
