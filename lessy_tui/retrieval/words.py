"""The words of a text as they are compared, and BM25 over them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import Stemmer

_STOP_WORDS = """
a about after again all also am an and any are as at be because been before being between both but by can could d did
do does doing during each for from had has have having he her here hers him his how i if in into is it its just ll m me
might more most must my no nor not of off on once only or other our out over own please re s same shall she should so
some such t than that the their them then there these they this those through to too until up ve very was we were what
when where which while who whom whose why will with would you your
"""
_STOP = frozenset(_STOP_WORDS.split())
_WORD = re.compile(r"[^\W_]+")
_ACCENTS = re.compile("[\u0300-\u036f\u00ad]")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_STEMMER = Stemmer.Stemmer("english", 0)
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75


def _bigrams(run: re.Match[str]) -> str:
    letters = run[0]
    return f" {' '.join(letters[i : i + 2] for i in range(max(1, len(letters) - 1)))} "


def words(text: str) -> list[str]:
    """In lower case and without accents. Scripts that use no spaces give overlapping pairs of characters."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
        text = _UNSPACED.sub(_bigrams, text)
    return _WORD.findall(text.casefold())


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """Empty for a word that says nothing on its own."""
    return "" if word in _STOP else str(_STEMMER.stemWord(word))


def terms(text: str) -> list[str]:
    """The stems of the content words, in order."""
    return list(filter(None, map(stem, words(text))))


def rarity(holders: int, total: int) -> float:
    """The weight of a term that `holders` of `total` texts contain."""
    return math.log(1 + (total - holders + 0.5) / (holders + 0.5))


def rank(texts: Sequence[str], query: str) -> list[tuple[int, float]]:
    """The index and BM25 score of each text that shares a term with `query`, best first."""
    wanted = set(terms(query))
    lengths: list[int] = []
    counts: list[Counter[str]] = []
    for text in texts:
        found = terms(text)
        lengths.append(len(found))
        counts.append(Counter(filter(wanted.__contains__, found)))
    holders = Counter(term for count in counts for term in count)
    weights = {term: rarity(number, len(texts)) for term, number in holders.items()}
    mean_length = sum(lengths) / max(1, len(texts))
    scores = []
    for index, count in enumerate(counts):
        if count:
            damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths[index] / mean_length)
            score = sum(weights[term] * n * (_SATURATION + 1) / (n + damping) for term, n in count.items())
            scores.append((index, score))
    return sorted(scores, key=lambda scored: -scored[1])
