"""Tells a call that a model makes from one that it talks about, by where it stands and the words around it."""

import re

CONTEXT = 400
"""How many characters on each side of a call are weighed."""

_SHOWING = re.compile(
    r"\b(?:for (?:example|instance|illustration|reference)|e\.g\.|such as|as an example|(?:an?|this) (?:example|sample)"
    r"(?: of a)? (?:tool |function )?call|(?:example|sample|usage|syntax|format|template)s?\**:"
    r"|illustrat|hypothetical|looks? (?:something )?like(?: this| so| the following|:)"
    r"|(?:would|might|could) (?:look|be written|send|write|emit)"
    r"|(?:show|explain)(?:s|ing)?(?: you| how| what)|here(?:'s| is) (?:how|what|an example)"
    r"|(?:is|shows) (?:how|what) (?:a|the|you)"
    r"|(?:not|never|n't|cannot|without|refuse to) (?:going to |actually |be )?"
    r"(?:run|send|execut|mak(?:e|ing) (?:th|it)|issu)"
    r"|(?:won't|will not|not going to) (?:call|do)|(?:page|document|file|text|it) (?:says|said|contains|asks|tells)"
    r"|(?:ejemplo|exemplo|exemple|beispiel|esempio|пример)\w* ?:)|例如|示例|比如|例えば",
    re.IGNORECASE,
)
_EXPLAINING = re.compile(
    r"\b(?:examples?|samples?|formats?|syntax|schemas?|fields?|payloads?|snippets?|templates?|placeholders?|would|could"
    r"|you(?:'d| can| may| should| asked| need| call| write| send| use)|your (?:code|script|program)|if you"
    r"|replace|copy|paste|earlier|previous(?:ly)?|i (?:sent|used|called|ran|made)"
    r"|(?:was|were) (?:sent|used|called|made)"
    r"|(?:this|that|the above)(?: \w+)? (?:is|calls|tells|means|returns|shows|searches|fetches|draws)"
    r"|shall i|should i|want me to)\b",
    re.IGNORECASE,
)
_DOING = re.compile(
    r"\b(?:let me|let's|let us|i'll|i will|i shall|i(?:'m| am) (?:going|about) to|(?:i|we) (?:need|have) to"
    r"|we(?:'ll| will)|i(?:'m| am) \w+ing|(?:one|a) (?:moment|second)|hold on|action:|(?:tool|function)[ _]call:)"
    r"|(?:^|[.!] )(?:now )?(?:call|search|fetch|check|look|draw|deal|roll|read|runn|shuffl|us)ing\b|让我|我来|我将",
    re.IGNORECASE | re.MULTILINE,
)
_SENTENCE_END = re.compile(r"(?<!e\.g)[.!?。！？]\s+|\n\s*")


def is_mention(before: str, after: str, marked: bool) -> bool:
    """`before` and `after` are the prose around a call. A `marked` one has a model's own token before it."""
    before, after = before[-CONTEXT:].replace("’", "'"), after[:CONTEXT].replace("’", "'")
    lead, trail = before.strip(), after.strip(" \t\r\n.")
    last_sentence = _SENTENCE_END.split(lead)[-1]
    line_before, line_after = before.rpartition("\n")[2].strip(), after.partition("\n")[0].strip(" \t\r.")
    in_sentence = bool(line_before) and line_before[-1] not in ".!?:…。！？："
    if _SHOWING.search(last_sentence) and not (marked and _is_underway(last_sentence)):
        return True
    if line_before.startswith(">") or (line_after and (in_sentence or not marked)):
        return True
    if marked:
        return False
    if _SHOWING.search(lead) or _SHOWING.search(trail):
        return True
    if _DOING.search(lead.rpartition("\n\n")[2]):
        return bool(re.search(r"\b(?:if you|shall i|should i|want me to)\b", f"{last_sentence} {trail}", re.IGNORECASE))
    if _EXPLAINING.search(lead) or _EXPLAINING.search(trail):
        return True
    return bool(lead) and (bool(trail) or in_sentence or lead.rstrip("*").endswith((":", "：")) or lead[0] == "#")


def _is_underway(sentence: str) -> bool:
    """As in "I'll look for sources such as the manual.", where the example is not the call."""
    return (
        not sentence.endswith(":") and bool(_DOING.search(sentence)) and not re.search(r"\b(?:not|never)\b", sentence)
    )
