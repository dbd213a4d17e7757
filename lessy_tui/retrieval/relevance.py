"""Orders the passages of one text by how likely each is to answer a question."""

import re
from collections import Counter
from itertools import pairwise

from lessy_tui.links import without_urls
from lessy_tui.retrieval.outline import Passage
from lessy_tui.retrieval.words import rarity, stem, terms, words
from lessy_tui.sentences import SENTENCE_END

_SENTENCES = re.compile(rf"{SENTENCE_END.pattern}|\n(?![a-z ])|\}}, ?")
_ROW = re.compile(r"[-*•|{] ?|\d+[.)] ")
_READ_CLOSELY = 1500


def _sentences(passage: str) -> list[str]:
    return [sentence.rstrip(".!?") for sentence in _SENTENCES.split(passage)]


class Question:
    """Maps any word to the question's term that it is a form of, or to an empty string."""

    def __init__(self, query: str) -> None:
        query = without_urls(query)
        asked = terms(query)
        self.terms = set(asked)
        self.pairs = set(pairwise(asked))
        self._long = {term[:5]: term for term in sorted(self.terms) if len(term) >= 5 and term.isalpha()}
        self._seen: dict[str, str] = {}

    def matches(self, found: set[str]) -> frozenset[str]:
        for word in found.difference(self._seen):
            self._seen[word] = self.term_for(stem(word))
        return frozenset(filter(None, map(self._seen.__getitem__, found)))

    def term_for(self, term: str) -> str:
        if term in self.terms:
            return term
        # The stemmer keeps "founder" and "founded" apart.
        kin = self._long.get(term[:5], "")
        related = term.startswith(kin) or kin.startswith(term)
        return kin if related and abs(len(kin) - len(term)) <= 3 else ""


class Relevance:
    def __init__(self, text: str, passages: list[Passage], query: str) -> None:
        self._question = Question(query)
        self._passages = passages
        self._texts = [text[start:end] for start, end, _ in passages] if self._question.terms else []
        self._holders: Counter[str] = Counter()
        self._matched: list[frozenset[str]] = []
        for passage in self._texts:
            found = set(words(passage))
            self._holders.update(found)
            self._matched.append(self._question.matches(found))
        self._weights = {
            term: 0.7 + rarity(holders, len(passages))
            for term, holders in Counter(term for matched in self._matched for term in matched).items()
        }

    def best_first(self) -> list[int]:
        """The indexes of the passages that bear on the question."""
        rough = {index: self._coverage(index) for index, matched in enumerate(self._matched) if matched}
        for index, passage in enumerate(self._passages if rough else ()):
            if index not in rough and any(self._matched[heading] for heading in passage.under):
                rough[index] = self._coverage(index)
        scores = self._varied(rough)
        leaders = sorted(scores, key=lambda index: -scores[index])[:_READ_CLOSELY]
        said = Counter(sentence for index in leaders for sentence in _sentences(self._texts[index]))
        closely = {index: self._close_reading(index, rough[index], said) for index in leaders}
        scores = self._varied({index: closely.get(index, 0.5 * score) for index, score in rough.items()})
        for index in sorted(scores, key=lambda index: -scores[index])[:100][::-1]:
            for neighbour, share in ((index + 1, self._leads_on(index)), (index - 1, 0.3)):
                if 0 <= neighbour < len(self._passages):
                    scores[neighbour] = max(scores.get(neighbour, 0), scores[index] * share)
        return sorted(scores, key=lambda index: (-scores[index], index))

    def best_sentence(self, passage: str) -> int:
        """Where the sentence that matches best starts."""
        starts = [0, *(end.end() for end in _SENTENCES.finditer(passage)), len(passage)]
        return max(pairwise(starts), key=lambda span: self._sentence_score(passage[span[0] : span[1]]))[0]

    def _weight(self, matched: frozenset[str]) -> float:
        return sum(self._weights.get(term, 0) for term in sorted(matched))

    def _headed(self, index: int) -> frozenset[str]:
        return frozenset().union(*(self._matched[heading] for heading in self._passages[index].under))

    def _coverage(self, index: int) -> float:
        """Repeating a word earns nothing. A word of a heading, or of the passage before, counts in part."""
        own, headed = self._matched[index], self._headed(index)
        follows = index and not _ROW.match(self._texts[index])
        before = self._matched[index - 1] - own - headed if follows else frozenset()
        return self._weight(own) + 0.9 * self._weight(headed - own) + 0.35 * self._weight(before)

    def _sentence_score(self, sentence: str) -> float:
        found = [self._question.term_for(term) for term in terms(sentence)]
        phrases = self._question.pairs.intersection(pairwise(found))
        together = self._weight(frozenset(found))
        return together + 0.3 * sum(self._weight(frozenset(pair)) for pair in sorted(phrases))

    def _close_reading(self, index: int, rough: float, said: Counter[str]) -> float:
        """Rewards the question's words in one sentence, the more so beside something that is said nowhere else."""
        headed = self._weight(self._headed(index) - self._matched[index])
        sentences = _sentences(self._texts[index])
        best = 0.5 * rough
        for sentence in sentences:
            if score := self._sentence_score(sentence) + headed:
                news = {word for word in words(sentence) if stem(word) and stem(word) not in self._question.terms}
                unusual = sum(sorted((1 / (self._holders[word] or 1) for word in news), reverse=True)[:3]) / 3
                refrain = said[sentence] > 3 and not headed
                best = max(best, (rough + 0.7 * score) * (1 + 0.25 * unusual) * (0.5 if refrain else 1))
        return best

    def _varied(self, scores: dict[int, float]) -> dict[int, float]:
        """Each further passage with the same words of the question is worth less, and a plain copy is worth little."""
        alike: Counter[tuple[frozenset[str], frozenset[str]]] = Counter()
        seen: set[tuple[str, tuple[int, ...]]] = set()
        varied = {}
        for index in sorted(scores, key=lambda index: (-scores[index], index)):
            kind, copy = (self._matched[index], self._headed(index)), (self._texts[index], self._passages[index].under)
            varied[index] = scores[index] * (0.05 if copy in seen else max(0.25, 0.88 ** alike[kind]))
            alike[kind] += copy not in seen
            seen.add(copy)
        return varied

    def _leads_on(self, index: int) -> float:
        """The share of a passage's score that the next one inherits."""
        text = self._texts[index]
        following = self._texts[index + 1] if index + 1 < len(self._texts) else ""
        if not following or following[0] == "#" or (_ROW.match(text) and _ROW.match(following)):
            return 0.2
        if text[-1] in "?:？：" or index in self._passages[index + 1].under:
            return 0.97
        if _SENTENCES.search(text, self.best_sentence(text)):
            return 0.5
        return 0.97
