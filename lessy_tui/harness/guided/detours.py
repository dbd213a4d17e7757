"""Questions that only describe their subject ("the founder of Orne Mill"), split into two that each name one."""

import re
from dataclasses import dataclass, replace

from lessy_tui.harness.guided.names import stems
from lessy_tui.harness.guided.question import Question, read_question
from lessy_tui.harness.guided.scoring import Candidate, new_names

WEAKEST_LINK = 0.22  # The least score of a statement whose name is looked up.
_WORD = r"(?!(?:the|a|an) )[\w-]+"
_LATER = r"\b(?:their|his|her|they|he|she|him|them|that (?!is|was)[a-z]+|this person)\b"
_DESCRIPTIONS = (
    rf"(?P<part>(?:[Tt]he )?NAME['’]s? {_WORD})(?P<tail>(?: {_WORD}){{0,2}})",
    rf"(?P<part>\b[Tt]he (?:{_WORD} ){{1,2}}(?:where|in which|that|which) (?:the )?NAME(?: is| was)? {_WORD})",
    rf"(?P<part>\b(?:[Ww]hoever|[Tt]he (?:{_WORD} ){{1,3}}(?:who|that|which)) (?:[\w-]+ ){{1,5}}NAME)",
    rf"(?P<part>\b[Tt]he (?:{_WORD} ){{1,3}}(?:of|behind|at|for|by) (?:the )?NAME)",
)


@dataclass(frozen=True)
class Detour:
    first: Question  # Who or what is described.
    opening: str  # The question up to the description.
    tail: list[str]  # Words that may still belong to the description, as "keeper" does in "the tower's first keeper".
    closing: str

    def onward(self, link: Candidate) -> Question | None:
        """The rest of the question, about the name in `link`. None if there is no rest, or `link` speaks of it."""
        found = new_names(link.statement.text, self.first)
        names = [name for name in found if not self.first.subject.is_in(name)]
        name = max(names, key=lambda name: " " in name, default="")
        is_a_fair_guess = link.nearness is None and " " in name  # With no embedder to tell that a boss is a chief.
        if not name or not (link.score >= WEAKEST_LINK or is_a_fair_guess):
            return None
        tail = [word for word in self.tail if not stems(word) & link.statement.stems]
        rest = read_question(" ".join([self.opening, name, *tail, self.closing]), self.first.is_rare)
        asked = rest.asked - stems(name)
        if not asked or (asked | stems(f"{self.opening} {self.closing}") & stems(name)) & link.statement.stems:
            return None
        subject = read_question(f"It is {name}.", rest.is_rare).subject
        return replace(rest, subject=subject, asked=asked) if subject.marks else None


def detour_of(question: Question) -> Detour | None:
    name, text = question.subject.name, question.text  # A name has no character that a pattern would read.
    if not name:
        return None
    # "Find who built Orne Mill. Where did they study?"
    if found := re.search(rf"(?P<part>[^.?!]*{name}.*?)(?:[.?!;,:]| [-–—]| and| then) (?P<opening>.*?){_LATER}", text):
        opening, tail = f"Tell me: {found['opening']}", list[str]()
    elif found := next(filter(None, (re.search(each.replace("NAME", name), text) for each in _DESCRIPTIONS)), None):
        opening, tail = text[: found.start()], (found.groupdict().get("tail") or "").split()
    else:
        return None
    first = read_question(f"Who is {found['part']}?", question.is_rare)
    first = replace(first, subject=question.subject, wants="name")
    closing = text[found.end() :]
    rest = read_question(" ".join([opening, name, *tail, closing]), question.is_rare)
    # In "What is Orne's sister town?" the last word is no question of its own.
    has_rest = rest.asked and (rest.wants or not rest.asked <= stems(" ".join(tail)))
    return Detour(first, opening, tail, closing) if first.asked and has_rest else None
