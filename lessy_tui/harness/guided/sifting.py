"""Narrows pages to the sentences that may answer one question, since a small model repeats what it is shown."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from lessy_tui.harness.guided.question import Question, names_in, stems
from lessy_tui.harness.links import without_urls
from lessy_tui.harness.passages import GAP
from lessy_tui.harness.words import rank, rarity, terms

MOST_WHEN_SURE, MOST_WHEN_UNSURE = 3, 5
LONGEST_SENTENCE = 500
_SENTENCE = re.compile(
    r"(?<!\b[A-Z]\.)(?<!\b(?:Mr|Dr|St|ft|No|vs)\.)(?<!\bMrs\.)(?<=[.!?])\s+(?=[A-Z“\"])|(?<=[。！？])"
)
_LIST_ITEM = re.compile(r"(?:\d+[.)]|[-*•|]) ")
_REFERS_BACK = re.compile(r"(?:It|Its|They|Their|He|His|She|Her|This|That|These|The answer|A:)\W")
_NUMBER = re.compile(r"\b\d[\d,.]*|\b(?:two|three|four|five|six|seven|eight|nine|ten|dozen|hundred|thousand|million)\b")
_YEAR = re.compile(r"\b(?:1\d|20)\d\d\b(?! (?:[a-z]+s|people|feet)\b)")


@dataclass
class Sentence:
    page: int
    place: int
    heading: str
    text: str
    about: float = 0.0  # 1 if it names the subject, less if its page or heading does, below 0 if it names a lookalike.
    covered: frozenset[str] = frozenset()  # What it has of the question's other words.
    unusual: float = 0.0  # From 0 to 1: how much it says that the rest does not.
    score: float = 0.0


@dataclass
class Sifted:
    sentences: list[Sentence]  # Best first.
    is_sure: bool  # The best one has the question's own words, so a look at it settles the matter.
    links: Sequence[Sentence] = ()  # The best of any kind, which may name something to look up next.
    is_absent: bool = False

    def of_page(self, page: int, title: str) -> str:
        lines, heading = [], ""
        for sentence in sorted((each for each in self.sentences if each.page == page), key=lambda each: each.place):
            if sentence.heading != heading:
                lines.append(heading := sentence.heading)
            lines.append(sentence.text)
        plain_title = without_urls(title).strip(" <>#")
        return "\n".join(filter(None, [plain_title if not heading else "", *lines])) if lines else ""


def sift(pages: Sequence[str], question: Question) -> Sifted:
    question = _with_subject_of(pages, question)
    sentences = [sentence for number, text in enumerate(pages) for sentence in _sentences(number, text, question)]
    holders = Counter(stem for sentence in sentences for stem in stems(sentence.text))
    weights = {stem: rarity(holders[stem], len(sentences) + 20) for stem in question.asked if holders[stem]}
    for sentence in sentences:
        sentence.covered = _covered(sentence.text, question)
        matched = sum(weights.get(stem, 3) for stem in sentence.covered) / max(3, sum(weights.values()))
        own = stems(sentence.text) - {term[:5] for term in question.names}
        sentence.unusual = sum(sorted((1 / holders[stem] for stem in own if not stem.isdigit()), reverse=True)[:4]) / 4
        sentence.score = 2.5 * matched + 1.5 * sentence.about + sentence.unusual + _promise(sentence.text, question)
    named = {each.covered for each in sentences if each.about == 1}
    if (
        question.asked
        and not any(named)
        and any(each.about < 0 and 2 * len(each.covered) >= len(question.asked) for each in sentences)
    ):
        return Sifted([], False, is_absent=True)  # The page has these very words, but only for something else.
    ours = [
        each
        for each in {each.text: each for each in reversed(sentences)}.values()
        if each.about == 1
        or (each.about > 0 and not (each.covered and each.covered in named and _news(each.text, question)))
    ]
    ours.sort(key=lambda each: (-each.score, each.page, each.place))
    links = sorted(ours[:20], key=lambda each: (-len(each.covered), " " not in "".join(_news(each.text, question))))[
        :MOST_WHEN_UNSURE
    ]
    fitting = [each for each in ours if _has_kind_wanted(each.text, question)]
    if fitting and 2 * len(fitting[0].covered) >= len(question.asked):
        return Sifted([each for each in fitting[:MOST_WHEN_SURE] if each.score >= fitting[0].score - 0.5], True, links)
    fitting = [each for each in fitting if each.covered or each.about == 1 or (each.about > 0.2 and each.unusual > 0.6)]
    others = ours if question.wants == "name" and not fitting else [each for each in ours if each.covered][:2]
    return Sifted(
        [*fitting[:MOST_WHEN_UNSURE], *(each for each in others if each not in fitting)][:MOST_WHEN_UNSURE],
        False,
        links,
    )


def _with_subject_of(pages: Sequence[str], question: Question) -> Question:
    """ "When did the bridge open?", asked of one page, is about the bridge in that page's title."""
    title = set(terms(without_urls(pages[0].partition("\n")[0]))) if len(pages) == 1 else set()
    kind = {term for term in title if term[:5] in question.asked or term in question.subject}
    asked = question.asked - {term[:5] for term in kind}
    if question.name or not 0 < len(title) < 4 or kind == title or not (asked or question.wants):
        return question
    # A page that is about what its title says keeps naming it.
    rarest = max(sorted(title - kind), key=len)
    if not kind and terms(pages[0]).count(rarest) < 4:
        return question
    asked |= {term[:5] for term in question.subject - title}
    return replace(question, subject=frozenset(title - kind), names=frozenset(title), asked=asked)


def _sentences(page: int, text: str, question: Question) -> Iterator[Sentence]:
    title, heading, place = text.partition("\n")[0], "", 0
    is_list = len(_LIST_ITEM.findall(text[:1000])) > 3 or title.startswith("## ")
    opening = title if is_list else text[:300]
    page_about = 0.5 if question.is_about(opening) or not question.is_about(text) else 0.0
    page_about = 0.2 if _names_a_namesake(title, question) else page_about
    for line in text.splitlines()[0 if title.startswith("## ") or "\n" not in text else 1 :]:
        if line.startswith("#"):
            # A citation, or a heading with the question's words, says something. Others only distract.
            telling = "(id " in line or question.subject.intersection(terms(line)) or question.asked & stems(line)
            heading = line.lstrip("# ") if telling else ""
            continue
        line = line.replace(GAP, "").strip()
        whole = _LIST_ITEM.match(line) and len(line) < LONGEST_SENTENCE
        parts: list[str] = []
        for part in [line] if whole else _SENTENCE.split(line):
            if parts and len(parts[-1]) < 200 and (parts[-1].endswith("?") or _continues(parts[-1], part, question)):
                parts[-1] += f" {part}"
            elif part:
                parts.append(part[:LONGEST_SENTENCE])
        for part in parts:
            place += 1
            part = re.sub(r"^\d+\. |\s+<?https?://\S+$", "", part) if whole else part
            if question.subject and question.is_about(part):
                about = 0.2 if _names_a_namesake(part, question) else 1.0
            elif _names_a_lookalike(part, question):
                about = -1.0
            else:
                about = page_about or (0.5 if question.is_about(heading) else 0.0)
            yield Sentence(page, place, heading, part, about)


def _continues(before: str, sentence: str, question: Question) -> bool:
    """ "It opened in 1902" belongs with the sentence that says what "it" is, if either bears on the question."""
    return bool(_REFERS_BACK.match(sentence) and question.asked & stems(f"{before} {sentence}")) and (
        bool(question.asked & stems(sentence)) or not _has_kind_wanted(before, question)
    )


def _names_a_lookalike(text: str, question: Question) -> bool:
    """Another of the subject's kind ("Harl Bridge" for "Orne Bridge"), or a name spelt nearly as its name is."""
    for name in names_in(text, bool) if question.subject else ():
        own = set(terms(name))
        others = [term for term in own - question.names if term[:5] not in question.asked and not term.isdigit()]
        ending = re.search(r"(?<=[a-z])[A-Z]\w+$", question.name)  # As in "CouchDB".
        if others and (own & question.names or (ending and name.endswith(ending[0]))):
            return True
        if any(SequenceMatcher(None, a, b).ratio() > 0.65 for a in others for b in question.subject if len(a) > 4):
            return True
    return False


def _names_a_namesake(text: str, question: Question) -> bool:
    """ "Orne Castle", where the question is about "Orne Bridge"."""
    kind = question.names - question.subject
    longer = [own for name in names_in(text, bool) if len(own := set(terms(name))) > 1 and own & question.subject]
    return bool(kind and longer) and all(own - question.names and not own & kind for own in longer)


def _covered(text: str, question: Question) -> frozenset[str]:
    initials = {
        "".join(word[0] for word in name.split() if word.isalpha()).lower()
        for name in names_in(text, lambda word: True)
    }
    return question.asked & (stems(text) | initials)


def _news(text: str, question: Question) -> list[str]:
    """The names in `text` that the question does not have."""
    return [
        name for name in names_in(f"So {text[:1].lower()}{text[1:]}", bool) if not question.names >= set(terms(name))
    ]


def _has_kind_wanted(text: str, question: Question) -> bool:
    has_words = bool(question.asked & stems(text))
    match question.wants:
        case "year":
            return bool(_YEAR.search(text) or (has_words and _NUMBER.search(text)))
        case "number":
            return bool(_NUMBER.search(text) if has_words else re.search(r"\d", _YEAR.sub("", text)))
        case "person":
            return any(has_words or " " in name for name in _news(text, question))
        case "name":
            return bool(_news(text, question))
    return True


def _promise(text: str, question: Question) -> float:
    """A sentence that answers states a fact, of the kind that is wanted."""
    has_fact = bool(_news(text, question) or _NUMBER.search(text))
    return 0.4 * has_fact + (0.8 if question.wants and _has_kind_wanted(text, question) else 0)


def without_lookalikes(text: str, question: Question) -> str:
    def is_ours(sentence: str) -> bool:
        return question.is_about(sentence) or not _names_a_lookalike(sentence, question)

    return "\n".join(" ".join(filter(is_ours, _SENTENCE.split(line))) for line in text.splitlines())


def best_quotation(passages: str, query: str) -> tuple[str, str] | None:
    """A whole sentence that can stand alone, from the library's passages, and its citation."""
    found = [
        (sentence, citation)
        for citation, text in re.findall(r"(?ms)^## ([^\n]+) \(id \d+\)\n(.*?)(?=^## |\Z)", passages)
        for line in text.splitlines()
        for sentence in _SENTENCE.split(line)
        if 8 <= len(sentence.split()) <= 40 and re.fullmatch(r'[A-Z][^"“”]*[.!?]', sentence)
    ]
    ranked = rank([sentence for sentence, _ in found], query)
    return found[ranked[0][0] if ranked else 0] if found else None
