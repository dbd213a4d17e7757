"""What a request is about, and whether it calls for looking something up. The cues are English."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from lessy_tui.harness.links import find_urls
from lessy_tui.harness.queries import LONGEST_TYPED, own_words
from lessy_tui.harness.words import terms

NUMBER_WORDS = (
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
)
_NAME = re.compile(r"(?<![\w'’])[A-ZÀ-Þ][\w-]*(?:(?: of| de| van| von)? [A-ZÀ-Þ0-9][\w-]*)*")
_SENTENCE = re.compile(r"(?<=[.!?:])\s+|\n+")
# Words on how to get or give the answer, which no page will have beside it.
_ERRAND = re.compile(
    r"^\W*(?:please )?(?:open|read|check|search|use|give|show|list|name|see|fetch|visit|consult)\b"
    r"|\b(?:this|that|my|the|these) (?:\w+ )?(?:page|link|feed|books?|library|docs|site|article|web|notes|shelf)\b"
    r"|\b(?:according to|going by|look(?: it)? up|find(?: out)?|tell me|let me know|to know|would like|i need|i want"
    r"|do you know|happen to|how many|how much|briefly|exactly|online|thanks|rss|called|says?)\b"
    r"|(?<=what )(?:year|date)\b|(?<=which )(?:year|date)\b|\bname of\b",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"[?？]|^\W*(?:who|what|when|where|which|why|how|is|are|does|do|did|can|tell|name|give|show|list|describe|explain)\b"
    r"|\b(?:tell me|i(?: need| want|'d like| would like) (?:to know|the)|i wonder)\b",
    re.IGNORECASE | re.MULTILINE,
)
_WANTS_LOOKUP = re.compile(
    r"\b(?:search|look(?: \w+)? up|look for|find|google|research|check (?:the|online|whether|if|what|who|how)|online"
    r"|on the web|my (?:books?|library|notes|documents|shelf)|latest|newest|current(?:ly)?|today|recent(?:ly)?"
    r"|this (?:week|month|year)|news|weather|price)\b",
    re.IGNORECASE,
)
_OWN_WORK = re.compile(
    r"^\W*(?:please |(?:can|could|would) you )*(?:write|draft|compose|rewrite|translate|reword|rephrase|correct|fix"
    r"|spell|repeat|reverse|convert|calculate|sort|count|say|imagine|pretend|invent|make up|continue|suggest|brainstorm"
    r"|give me (?:some|a few|two|three|four|five|ten|\d+)|hi|hello|hey"
    r"|thanks?|good (?:morning|evening))\b(?![^?]*[.!,] .*\?)|"
    r"\bhow (?:(?:do you|do i|to) (?:say|spell|find)|are (?:you|things))\b",
    re.IGNORECASE,
)
_BROAD = re.compile(
    r"\b(?:summar\w+|tl;?dr|overview|gist|explain|describe|compare|headlines|list|pick|choose|why|tell me about"
    r"|what(?:['’]s| is| has)? (?:new|changed|happened)|how (?:do|can|to|should))\b",
    re.I,
)
# "the founder of", "the engineer who", "X's author's", "..., then their": the thing asked about has no name yet.
_UNNAMED = re.compile(
    r"\bthe (?:[a-z-]+ ){1,3}(?:of|behind|at|who|that|which)\b|['’]s (?:[a-z-]+ ){0,2}[a-z-]+|\b(?:then|and) "
    r"(?:\w+ ){0,4}(?:their|his|her|its|they|he|she)\b|\bwhoever\b"
)
_WANTS = {
    "year": r"(?:^\W*|[.:,] )when\b|\b(?:what|which|the) (?:year|date)\b|\bwhen (?:was|did)\b|\b(?:out|me|know) when\b",
    "number": r"\bhow (?:many|much|long|old|far|tall|high|deep|big|large|wide|heavy|fast)\b|\b(?:number|height|length"
    r"|altitude|depth|size|price|cost|population|limit)\b",
    "name": r"\b(?:where|which)\b",
    "person": r"\bwhom?\b",
}
_PERSONAL = re.compile(
    r"\b[Mm]y (?:sister|brother|friend|wife|husband|partner"
    r"|mother|father|son|daughter|boss|colleague|dog|cat),? [A-Z]\w+"
)


def stems(text: str) -> set[str]:
    """Cut short, so that "founder" meets "founded" and "designer" meets "designed"."""
    return {term[:5] for term in terms(text)}


def names_in(text: str, is_rare: Callable[[str], bool]) -> list[str]:
    """Runs of capitalised words. At the start of a sentence a capital says nothing, so there only rare words count."""
    found = []
    for sentence in _SENTENCE.split(text):
        for match in _NAME.finditer(sentence):
            words = match[0].split()
            opens = not any(letter.isalnum() for letter in sentence[: match.start()])
            if not terms(words[0]) or (opens and not is_rare(words[0]) and len(words) < 3):
                words = words[1:]
            if terms(name := " ".join(words)):
                found.append(name)
    return list(dict.fromkeys(found))


@dataclass(frozen=True)
class Question:
    text: str
    subject: frozenset[str]  # The terms that no page about something else would have.
    names: frozenset[str]  # Those, and the rest of its name.
    asked: frozenset[str]  # The stems of what is wanted of the subject.
    wants: str  # The kind of answer: year, number, person, name, or "" if the question does not tell.
    name: str
    query: str
    is_narrow: bool  # It wants one fact.
    wants_lookup: bool
    is_inquiry: bool  # It asks for something that a source could give.
    is_indirect: bool

    def is_about(self, text: str) -> bool:
        return self.subject.issubset(terms(text))

    def naming(self, text: str) -> int:
        found = set(terms(text))
        return 2 * len(self.subject & found) + len(self.names & found)


def read_question(request: str, count: Callable[[str], int], said_before: str = "") -> Question:
    """A model knows the words that are one token of its vocabulary far better than those that are several."""

    def is_rare(word: str) -> bool:
        pieces = min(count(f" {word}"), count(f" {word.lower()}"))
        return word[0].isalpha() and pieces >= (2 if word[0].isupper() else 3)

    text = request
    for url in find_urls(text):
        text = text.replace(url, " ")  # The full stop after it stays.
    has_material = len(text) > LONGEST_TYPED
    text = _PERSONAL.sub("my friend", own_words(text))
    names = [name for name in names_in(text, is_rare) if not (name.isupper() and len(name) < 4)]
    words = [word for word in re.findall(r"[^\W_]+(?:[.-]\w+)*", text) if terms(word)]
    name = max(
        names, key=lambda name: sum(len(word) for word in name.split() if is_rare(word)) + name.count(" "), default=""
    )
    rare = list(filter(is_rare, name.split())) or (name.split() if " " in name else [])
    if not rare:
        name, rare = "", sorted(filter(is_rare, words), key=lambda word: -count(f" {word}"))[:1]
    subject = frozenset(terms(" ".join(rare)))
    named = subject | frozenset(terms(name))

    sentences = [sentence for sentence in _SENTENCE.split(text) if sentence.strip()]
    asking = [sentence for sentence in sentences if _ASKS.search(sentence) or _WANTS_LOOKUP.search(sentence)]
    core = " ".join(asking) or text
    plain = " ".join(_ERRAND.sub(" ", sentence) for sentence in asking or sentences)
    asked = frozenset(term[:5] for term in terms(plain) if term not in named)
    spelled = " ".join([*names, *rare]).split()
    wanted = [word for word in words if word in spelled or (stems(word) & asked and word in core)]

    told = " ".join([said_before, *(sentence for sentence in sentences if sentence not in asking)])
    answered_already = bool(asked) and asked <= stems(told) and named.intersection(terms(core)) <= set(terms(told))
    is_inquiry = bool(asking) and not _OWN_WORK.search(text) and not answered_already
    wants = next((kind for kind, cue in _WANTS.items() if re.search(cue, core, re.IGNORECASE)), "")
    return Question(
        text=text,
        subject=subject,
        names=named,
        asked=asked,
        wants=wants,
        name=name,
        query=" ".join(list(dict.fromkeys(wanted))[:10]),
        is_narrow=bool(asking and (asked or wants not in ("", "person"))) and not _BROAD.search(text),
        wants_lookup=is_inquiry and bool((subject and not has_material) or _WANTS_LOOKUP.search(text)),
        is_inquiry=is_inquiry,
        is_indirect=bool(_UNNAMED.search(text)),
    )
