"""The English wordings by which guidance reads a request."""

import re


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.MULTILINE)


NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_OPENING = r"^\W*(?:(?:please|just|and|then|now|(?:can|could|would) you) )*"
_FETCHING = (
    r"find|open|read|check|search|use|using|give|get|show|list|name|see|fetch|visit|consult|scan|extract|identify"
    r"|report|state|pull(?: out| up)?|work out|dig up|have a look|take a look|look|go (?:to|through)"
    r"|browse|skim|research"
)

OWN_SHELF = _cue(r"(?:\b(?:in|from|according to|search|check) my|^search the) (?:books?|library|notes|shelf)\b[,:]?")
ERRAND = _cue(
    rf"{_OPENING}(?:{_FETCHING})\b"
    r"|\b(?:this|that|my|the|these|a) (?:\w+ )?(?:page|link|feed|books|library|docs|site|article|web|notes|shelf)\b"
    r"|\b(?:this|my) book\b|\b(?:in|from|by|per) (?:the|its|that) (?:story|tale|novel|book|text|stat block)\b"
    r"|, per\b|_{3,}|\b(?:which one|should i (?:put|say|write)|i (?:read|heard)(?: somewhere)?)\b"
    r"|\b(?:according to|give me|using only|going by"
    r"|look(?: it)? up|find(?: out)?|figure out|work out|pull out|(?:tell|remind) me"
    r"|let me know|to (?:know|learn)|would like|['’]d like|need|wants?|curious|wonder(?:ing)?|forg[eo]t"
    r"|remember|any idea|i mean|i['’]m after|these days|(?:no|not?) \w+ needed|do you know"
    r"|happen(?:ed| to)|how many|how much|briefly|exactly|really|online|thanks|rss"
    r"|call(?:ed)?|says?|names?|numbers?|year|figure|mentions?|quick question|report"
    r"|provide|information|in question)\b"
)
"""Words on how to get or give the answer, which no page will have beside it."""

ASKS = _cue(
    rf"[?？]|___|{_OPENING}(?:is|are|does|do|did|can|tell|describe|explain|summari[sz]e|{_FETCHING})\b"
    r"|\b(?:who|whom|what|when|where|which|how|(?:tell|remind|give|get|show|find) me|need|wants?|like (?:to|the)"
    r"|wonder\w*|curious|forg[eo]t|remember|please|i mean|i['’]m after)\b"
)
NARRATES = _cue(
    r"^\W*(?:(?:when|while|as) [^,?]+, )?(?:then )?(?:i|we|my|our) (?![^?]*\?|.*\b(?:know|learn|find out"
    r"|wonder|forg[eo]t|remember|recall|curious|please|tell me|like|(?:need|want)(?:ed|s)? (?!to\b)"
    r"|looking for)|mean\b)"
)
"""The user's move in a game, or their news: "I search the room"."""
TELLS = _cue(r"\b(?:i|i['’]m|me|us|we|my|our|you|your|is|are|was|were|has|have|had)\b")
"""Without `ASKS`, a sentence with none of these is a bare query: "Orne Bridge opening year"."""

WANTS_LOOKUP = _cue(
    r"\b(?:search|look(?: \w+)? up|look for|find out|google|research|check (?:the|online|whether|if|what|who|how)"
    r"|online|on the web|my (?:books?|library|notes|documents|shelf)|latest|newest|current(?:ly)?|recent(?:ly)?"
    r"|today(?! is)|this (?:week|month|year)|news|weather|price)\b"
)
NO_LOOKUP = _cue(
    r"\b(?:(?:don['’]?t|do not|never|no need to|without)(?: ever)?|no) (?:(?:search|googl|brows)\w*(?! (?:for|of))"
    r"|look(?:ing)?(?: \w+)? up|(?:us(?:e|ing) )?(?:any |the )?(?:tools?|web|internet)\b(?! \w))"
    r"|(?:^|[.,] )from memory\b|\boff the top of your head\b"
)
OWN_WORK = _cue(
    rf"{_OPENING}(?:write|draft|compose|rewrite|translate|reword|rephrase|correct|fix|spell|repeat|reverse|convert"
    r"|calculate|sort|count|say|imagine|pretend|invent|make up|continue|suggest|brainstorm"
    r"|give me (?:some|a few|two|three|four|five|ten|\d+))\b(?![^?]*[.!,] .*\?)"
    r"|\bhow (?:(?:do you|do i|to) (?:say|spell|find)|are (?:you|things))\b"
    r"|\b(?:plural|opposite|synonym|past tense|spelling) (?:of|for)\b"
)
BROAD = _cue(
    r"\b(?:summar\w+|tl;?dr|overview|gist|explain|describe|compare|headlines|list|pick|choose|why|tell me about"
    r"|what(?:['’]s| is| has)? (?:new|changed|happened)|how (?:do|can|to|should))\b"
)
NARROWS = _cue(r"\b(?:just|only)(?: (?:need|want|give me|tell me))? the (?!gist|main|key|head)")

WANTS = {
    "year": _cue(
        r"(?<!go )\bwhen (?:was|did|were)\b|\bsince when\b|\bhow (?:far back|long ago|old)\b"
        r"|(?:^\W*|[.:,] |(?:out|me|know|remember) )when\b"
        r"|\b(?:(?<!last )(?<!this )(?<!per )(?<!\ba )year|date)\b"
    ),
    "number": _cue(
        r"\bhow (?!(?:do|does|did|is|are|was|were|can|could|would|should|will|has|have|to|the|an?|i|it|come)\b)\w+"
        r"|\b(?:numbers?|height|length|width|weight|altitude|elevation|depth|speed|distance|temperature|price|cost"
        r"|population|limit|sum|amount|figure|capacity|size|max(?:imum)?|minimum|headcount|(?-i:count))\b"
    ),
    "person": _cue(r"(?:^\W*|[.:,;] |\b(?:out|me|know|asked|by|to|and|say|says|wonder|after) )who(?:m|se|ever)?\b"),
    "name": _cue(
        r"\b(?:where|which|names?|call(?:ed)?|who|\w+place|location|hometown|identify"
        r"|what (?:river|lake|mountain|island|village|town|city|country|college|school|university|company))\b"
    ),
}
"""The kind of answer."""

COUNTED = _cue(r"\b(?:how many|number of) (\w+(?: (?!does\b|was\b)[a-z]{3,}s\b)?)")
OWN_AFFAIR = _cue(r"(?:['’]s|\b(?:is|are|was|were|does|do|did|will)) (?:my|our) ")
"""A question on what only the user can have told: "When is my train?"."""
COMPARES = _cue(
    r"\b(?:who|which(?: \w+)?)(?:['’]s| is| was| has| had| \w+(?:s|ed)) (?:the )?"
    r"(?:more|most|less|least|\w+e(?:r|st))\b"
    r"|\b(?:in total|altogether|in all|left|(?:does|do|did) (?:he|she|they|i|we) have)\b"
)
"""A question that is worked out from figures."""
REFERS_BACK = _cue(r"\b(?:it|its|they|their|he|his|she|her|there)\b")
PERSONAL = re.compile(
    r"\b(?:[Mm]y (?:sister|brother|friend|wife|husband|partner|mother|father|son|daughter|boss|colleague|dog|cat|name)"
    r"(?:,| is| is (?:called|named))?|I am|I['’]m) (?=[A-Z])\w+"
)
"""Someone whom only the user knows."""
EVERY_TIME = _cue(
    r"\b(?:always|never|every|each|all|any ?time|whenever|from (?:now|here) on|answers|replies|responses|call me"
    r"|i(?:['’]m| am) called)\b"
)
"""A standing order that holds whatever the request is about."""
ORDERS = _cue(r"\w+ (?:the (?:\w+ ){1,3}(?:of|for|in)|.*\w['’]s) ")
"""An order for a fact, whatever its verb: "Determine the height of"."""
ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()  # noqa: SIM905
_ITEM = "(?:item|story|headline|post|entry|article)"
PLACE = _cue(
    rf"\b(?:(?P<word>{'|'.join(ORDINALS)}|last|top|latest|newest)|(?P<n>[1-9]\d*)(?:st|nd|rd|th)) {_ITEM}\b"
    rf"(?! (?:on|about) \w)|\b{_ITEM} (?:number |#)?(?P<m>[1-9]\d?)\b"
)
"""An item of a list, picked by where it stands."""
GREETS = _cue(r"^(?:(?:hey|hi|hello|ok|thanks),? )?lessy[,!:] |, lessy(?=[?.!]|$)")
WANTS_LINK = _cue(r"\b(?:link|url) (?:to|of|for)\b")
