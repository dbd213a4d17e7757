"""Which of the user's own words outlive a compaction.

Room always goes to the newest first, and stops at the first line that does not fit. So an order is never kept once a
later line that could have cancelled it has been left out for lack of room.
"""

import difflib
from collections.abc import Callable, Iterable, Sequence

from lessy_tui.core.history import Turn
from lessy_tui.sentences import sentences

LONGEST_LINE = 300  # Characters. Of a longer message, only the quoted sentences count as rules.
PER_LINE = 2  # Tokens for its bullet.


def typed_in(turns: Iterable[Turn]) -> list[str]:
    """The user's own words, one line for each message. A repeated message counts where it was last said."""
    said = [" ".join(turn.user.own_words.split()) for turn in turns if turn.user.kind == "typed"]
    return list(dict.fromkeys(filter(None, reversed(said))))[::-1]


def lines_of(messages: Iterable[str]) -> list[str]:
    """What can be a rule: a short message whole, or one sentence of a long one."""
    pieces = ([message] if len(message) <= LONGEST_LINE else sentences(message) for message in messages)
    return [line.strip() for each in pieces for line in each]


def plain(line: str) -> str:
    """Without the characters that need an escape, which some servers get wrong when they make a grammar."""
    return line.replace('"', "'").replace("\\", "/")


def as_said(quotes: Iterable[str], lines: Sequence[str]) -> list[str]:
    """The line that each of the model's quotes is from. One that is not the user's is dropped."""
    by_words = {plain(line).casefold(): line for line in lines}
    found = []
    for quote in filter(None, (" ".join(plain(each).casefold().split()) for each in quotes)):
        holders = [quote] if quote in by_words else [words for words in by_words if quote.strip("'“”. ") in words]
        # The model may have put it a little differently.
        found += [by_words[words] for words in holders or difflib.get_close_matches(quote, by_words, n=1)]
    return found


def words_to_keep(
    said: Sequence[str], rules: Sequence[str], allowed: int, count: Callable[[str], int]
) -> tuple[list[str], list[str]]:
    """The lines to show and the rules among them, oldest first. Room that rules leave goes to other messages."""
    located = {_place(rule, said): rule for rule in sorted(rules, key=len)}
    kept_rules: dict[tuple[int, int], str] = {}
    for place in sorted(filter(None, located), reverse=True):
        if (cost := count(located[place]) + PER_LINE) > allowed:
            break
        kept_rules[place] = located[place]
        allowed -= cost

    lines: dict[int, list[str]] = {}
    for (message, _), rule in sorted(kept_rules.items()):
        lines.setdefault(message, []).append(rule)
    for message in reversed(range(len(said))):
        allowed -= count(said[message]) + PER_LINE - sum(count(rule) + PER_LINE for rule in lines.get(message, []))
        if allowed < 0:
            break
        lines[message] = [said[message]]  # Whole, since its end may take back its start.
    shown = [line for message in sorted(lines) for line in lines[message]]
    return shown, [kept_rules[place] for place in sorted(kept_rules)]


def _place(rule: str, said: Sequence[str]) -> tuple[int, int] | None:
    """The message that it was last said in, and where in that message."""
    if rule in said:
        return said.index(rule), 0
    for message in reversed(range(len(said))):
        if (start := said[message].casefold().rfind(rule.casefold())) >= 0:
            return message, start
    return None
