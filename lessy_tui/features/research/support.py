"""What an answer rests on: the sources that it cites, and the names and figures that no source has."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from lessy_tui.core import events as ev
from lessy_tui.core.run import Run
from lessy_tui.links import without_urls
from lessy_tui.retrieval import words
from lessy_tui.retrieval.evidence import paragraphs
from lessy_tui.sentences import sentences

MOST_MARKS = 12
MOST_ADDED = 3  # Citations.
UNSOURCED_SHARE = 0.3  # Of an answer's words.
LONGEST_SEARCHED = 300_000  # Characters of one result.
_CITATION = re.compile(r"(?<![A-Za-z_]\w)\[(\d{1,4}(?:, ?\d{1,4})*)\]|(?<=\s)\[(\d{1,4}(?:, ?\d{1,4})*)\]")
_NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|^ *#[^\n]*|^ *\d+[.)] |\[[\d, ]+\]", re.DOTALL | re.MULTILINE)
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_FIGURE = re.compile(r"\d+(?:[.,\u00a0\u202f]\d+)*")
_WORD = re.compile(r"[^\W\d_]+")
_CLAUSE = re.compile(r"[:|]\W*|[\"“«(]")  # A word after one of these may have a capital and be no name.


def cited_sources(run: Run, answer: ev.Answer) -> list[ev.Source]:
    """What this turn read, and what the answer cites from earlier turns, each with the passage to open."""
    sources = {source.ref: source for source in answer.sources}
    results = [*run.reference, *run.turn.results]
    if wanted := set(_cited(answer.shown)) - {source.number for source in answer.sources}:
        for turn, _ in run.history.visible(run.turn.user):
            for result in turn.results:
                sources |= {source.ref: source for source in result.sources if source.number in wanted}
                results.append(result)
    found = [replace(source, passage=_passage(source, results, answer.shown)) for source in sources.values()]
    return sorted(found, key=lambda source: source.number)


def missing_citations(answer: ev.Answer) -> str:
    """For one paragraph that cites nothing: the fewest sources that hold most of its words, as in " [1] [3]"."""
    text = answer.shown.strip()
    if "\n" in text or any(_cited(text)):
        return ""
    left = set(words.terms(text))
    allowance = len(left) * UNSOURCED_SHARE
    held = {source.number: set(words.terms(f"{source.title} {source.passage}")) for source in answer.sources}
    numbers: list[int] = []
    while held and len(numbers) < MOST_ADDED:
        best = max(held, key=lambda number: len(held[number] & left))
        if len(held[best] & left) < 2:
            break
        left -= held.pop(best)
        numbers.append(best)
    return "".join(f" [{number}]" for number in sorted(numbers)) if len(left) <= allowance else ""


def _cited(text: str) -> Iterator[int]:
    for citation in _CITATION.finditer(_CODE.sub("", text)):
        yield from map(int, (citation[1] or citation[2]).split(","))


def _passage(source: ev.Source, results: list[ev.ToolResult], answer: str) -> str:
    kept, whole = [], ""
    for result in results:
        for each in result.sources:
            if each.ref == source.ref and each.passage:
                kept.append(each.passage)
            elif each.ref == source.ref and len(result.sources) == 1 and not result.secret:
                whole = result.seen[:LONGEST_SEARCHED].partition("\n")[2]
    if texts := [paragraph.text for paragraph in paragraphs(whole)]:
        ranked = words.rank(texts, answer)
        kept.append(texts[ranked[0][0] if ranked else 0])
    return "\n\n".join(dict.fromkeys(kept))


def unverified_terms(run: Run, answer: ev.Answer) -> list[str]:
    """Names and figures that neither a result nor the user nor the module gave, and citations of no source."""
    turns = [*(turn for turn, _ in list(run.history.visible(run.turn.user))[-8:]), run.turn]
    given = [run.module.system_prompt, run.config.persona or "Lessy", *(section.text for section in run.sections)]
    given += [result.text for result in run.reference]
    for turn in turns:
        given += [turn.user.text, *(file.text for file in turn.user.attachments)]
        given += [result.text[:LONGEST_SEARCHED] for result in turn.results if not result.echo]
    known = without_urls("\n".join(given))
    stems = set(words.terms(known))
    figures = {_digits(figure) for figure in _FIGURE.findall(known)} | set(re.findall(r"\d+", known))

    prose = without_urls(_NOT_PROSE.sub(" ", answer.shown))
    # A single digit is often spelt out in the source.
    marks = [figure for figure in _FIGURE.findall(prose) if len(figure) > 1 and _digits(figure) not in figures]
    marks += [name for name in _names(prose) if not stems.issuperset(words.terms(name))]
    numbers = {source.number for source in answer.sources}
    marks += [f"[{number}]" for number in _cited(answer.shown) if number not in numbers]
    return list(dict.fromkeys(marks))[:MOST_MARKS]


def names_not_read(run: Run, question: str) -> list[str]:
    """The names in `question` that nothing read in this turn has, which suggests pages on something else."""
    read = set(words.terms("\n".join(result.seen for result in run.turn.results if result.ok)))
    return [name for name in dict.fromkeys(_names(question)) if not read.issuperset(words.terms(name))][:3]


def _digits(figure: str) -> str:
    """The same for 1,200 and 1.200, which languages write differently."""
    return re.sub(r"\D(?=\d{3}(?!\d))", "", figure).replace(",", ".")


def _names(prose: str) -> Iterator[str]:
    """Runs of words with a capital. One that opens a clause does not count by itself."""
    for sentence in sentences(prose):
        for clause in _CLAUSE.split(sentence):
            runs: list[list[re.Match[str]]] = []
            found = list(_WORD.finditer(clause))
            for word in found[1:]:
                if not word[0][0].isupper() or len(word[0]) == 1:
                    continue
                if runs and clause[runs[-1][-1].end() : word.start()] in (" ", "-"):
                    runs[-1].append(word)
                else:
                    runs.append([word])
            yield from (clause[run[0].start() : run[-1].end()] for run in runs)
