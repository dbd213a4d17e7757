"""Tells a call that a model makes from one that it talks about, by where it stands and the words around it."""

import re
from typing import Literal

CONTEXT = 400
"""How many characters on each side of a call are weighed."""

_SHOWING = re.compile(
    r"\b(?:for (?:example|instance|illustration|reference)|e\.g\.|such as|as an example|(?:an?|this) (?:example|sample)"
    r"(?: of a)? (?:tool |function )?call|(?:example|sample|usage|syntax|format|template)s?\**:"
    r"|illustrat|hypothetical|looks? (?:something )?like(?: this| so| the following|:)"
    r"|(?:would|might|could) (?:look|be written|send|write|emit)"
    r"|(?:show|explain)(?:s|ing)?(?: you| how| what)|here(?:'s| is) (?:how|what|an example)"
    r"|(?:is|shows) (?:how|what) (?:a|the|you)"
    r"|(?:not|never|n't|cannot|refuse to) (?:going to |actually |be )?"
    r"(?:run|send|execut|mak(?:e|ing) (?:th|it)|issu)"
    r"|(?:won't|will not|not going to) (?:call|do)|without (?:actually|\w+ing it)|ignored|tried to (?:make|get) me"
    r"|(?:says|said|contains|reads|asks me to|tells me to|told me to)(?: this| the following| run| call)*:"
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
    r"\b(?:let me|let's|let us|(?:i|we)(?:'ll| will| shall| need| have to)|i(?:'m| am) (?:going|about) to)"
    r"(?! (?:to )?(?:explain|write|show|give|describe|illustrate|draft|provide|walk|not|never)\b)"
    r"|\b(?:i(?:'m| am) (?!going|showing|writing)\w+ing|(?:one|a) (?:moment|second)|hold on|action:"
    r"|(?:tool|function)[ _]call:)"
    r"|(?:^|[.!] )(?:now )?(?:call|search|fetch|check|look|draw|deal|roll|read|runn|shuffl|us)ing\b|让我|我来|我将",
    re.IGNORECASE | re.MULTILINE,
)
_ASKING = re.compile(r"\b(?:if you|shall i|should i|want me to)\b", re.IGNORECASE)
_ABOUT_CALLS = re.compile(r"\b(?:calls?|tools?|tags?|syntax|format|example|like|not|never)\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<!e\.g)[.!?。！？]\s+|\n\s*")
_LIST_OR_QUOTE = re.compile(r">.*|[-*+]|\d+[.)]")

Stance = Literal["made", "mentioned"]


def stance(before: str, after: str, marked: bool, previous: Stance | None = None) -> Stance:
    """`before` and `after` are the prose around a call. A `marked` one has a model's own token before it."""
    before, after = before[-CONTEXT:].replace("’", "'"), after[:CONTEXT].replace("’", "'")
    return "mentioned" if _is_mention(before, after, marked, previous) else "made"


def announces_a_call(before: str) -> bool:
    return bool(_DOING.search(_SENTENCE_END.split(before[-CONTEXT:].strip())[-1]))


def _is_mention(before: str, after: str, marked: bool, previous: Stance | None) -> bool:
    lead, trail = before.strip(), after.strip(" \t\r\n.")
    sentence = _SENTENCE_END.split(lead)[-1]
    line_before, line_after = before.rpartition("\n")[2].strip(), after.partition("\n")[0].strip(" \t\r.")
    in_sentence = bool(line_before) and line_before[-1] not in ".!?:…。！？："
    introduced = lead.rstrip("*").endswith((":", "："))
    doing = _DOING.search(lead.rpartition("\n\n")[2])
    if _LIST_OR_QUOTE.fullmatch(line_before) and not (marked and doing):
        return True
    if (line_after and (in_sentence or not marked)) or (previous == "mentioned" and not doing):
        return True
    if _SHOWING.search(sentence):
        # In "I'll look for sources such as the manual." the example is not the call.
        own_plan = re.search(r"\b(?:let me|i'll|i will)\b", sentence, re.IGNORECASE)
        return not (marked and own_plan and not _ABOUT_CALLS.search(sentence))
    if marked:
        # A model stops after a call. One that introduces it and then goes on about it is showing it.
        return introduced and bool(trail) and not (doing or previous or _DOING.search(trail))
    if _SHOWING.search(lead) or _SHOWING.search(trail):
        return True
    if doing:
        return bool(_ASKING.search(f"{sentence} {trail}"))
    if _EXPLAINING.search(lead) or _EXPLAINING.search(trail):
        return True
    return bool(lead) and not previous and (bool(trail) or in_sentence or introduced or lead[0] == "#")
