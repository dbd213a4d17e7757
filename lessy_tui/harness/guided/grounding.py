"""Checks a small model's short answer against the few sentences that it was given."""

import re

from lessy_tui.harness.guided.cues import NUMBER_WORDS
from lessy_tui.harness.guided.names import names_in, stems
from lessy_tui.harness.links import without_urls
from lessy_tui.harness.words import terms, words

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_DECLINES = re.compile(
    r"(?:\bnot|n['’]t|\bcannot|\bunable to|\bno) (?:\w+ ){0,2}"
    r"(?:find|found|say|know|mention|provide|specif|state|information)",
    re.IGNORECASE,
)


def _numbers(text: str) -> set[str]:
    spelled = {str(value) for value, word in enumerate(NUMBER_WORDS) if value > 1 and word in words(text)}
    return spelled | set(_NUMBER.findall(re.sub(r"(?<=\d),(?=\d{3})", "", without_urls(text))))


def invented(answer: str, evidence: str, said: str) -> list[str]:
    """The numbers and names in `answer` that neither text has. A name may not be pieced together from two lines."""
    answer = re.sub(r"(?m)^\s*\d+[.)] ", "", answer)  # The marks of a list are no claims.
    told = set(terms(said))
    known = [told.union(terms(line)) for line in evidence.split("\n")]
    names = names_in(_NUMBER.sub(".", answer), lambda word: False)
    strange = [name for name in names if len(name) > 3 and not any(line.issuperset(terms(name)) for line in known)]
    return [*sorted(_numbers(answer) - _numbers(f"{evidence} {said}")), *strange]


def adds_to(request: str, answer: str, evidence: str, wants: str) -> bool:
    """Whether `answer` takes anything of the wanted kind from `evidence`, beyond the request's own words."""
    if not wants and re.match(r"\W*(?:yes|no)\b", answer, re.IGNORECASE):
        return True
    keys = re.findall(r"([^\W\d_]+):? \d", evidence)  # "Port: 80" gives a figure, however the question was put.
    wants = wants or ("number" if stems(" ".join(keys)) & stems(request) else "")
    if wants in ("year", "number") and _numbers(evidence) - _numbers(request):
        return bool((_numbers(answer) & _numbers(evidence)) - _numbers(request))
    offered = set(terms(evidence)) - set(terms(request))
    if wants in ("person", "name"):
        offered = offered.intersection(terms(" ".join(names_in(evidence)))) or offered
    return not offered or not offered.isdisjoint(terms(answer))


def declines(answer: str) -> bool:
    return bool(_DECLINES.search(answer))


def relabels(answer: str, evidence: str) -> bool:
    """Whether `answer` takes a count without what it counts: "port 80" from "80 connections"."""
    counts = re.findall(
        rf"(\d[\d,.]*|\b(?:{'|'.join(NUMBER_WORDS)})) ((?:[a-z]+ )?(?:[a-z]{{3,}}s|people))\b", evidence
    )
    return any(_numbers(number) & _numbers(answer) and not stems(counted) & stems(answer) for number, counted in counts)
