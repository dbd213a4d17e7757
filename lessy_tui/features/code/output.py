"""Chooses the part of a command's output that matters."""

import re
from bisect import bisect_left
from collections.abc import Callable

_LONGEST_LINE = 400
# How compilers and test runners mark a failure, and a place in a file.
_FAILURE = re.compile(
    r"^[E>] {2,}|^(?:FAIL|ERROR|not ok|Traceback|panic)|(?:Error|Exception|\berror)\b[:\[]|panicked at"
)
_PLACE = re.compile(r'File ".*", line \d|\.\w+:\d+')


def gist(output: str, fits: Callable[[str], bool]) -> str:
    """As much as fits of: the last lines, then failures from the first, places in files, and the rest from the end."""
    if fits(output):
        return output
    lines = [line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "…" for line in output.split("\n")]
    numbers = range(len(lines))
    failures = [at + step for at in numbers if _FAILURE.search(lines[at]) for step in (0, -1, 1, -2)]
    places = [at for at in numbers if _PLACE.search(lines[at])]
    wanted = dict.fromkeys([*numbers[:-4:-1], *failures, *numbers[:3], *places[:40], *reversed(numbers)])
    order = [at for at in wanted if at in numbers]

    def written(count: int) -> str:
        parts, last = [], -1
        for at in sorted(order[:count]):
            if at > last + 1:
                parts.append(f"[{at - last - 1:,} lines left out]" if at > last + 2 else "[1 line left out]")
            parts.append(lines[at])
            last = at
        return "\n".join(parts)

    return written(max(1, most_that_fit(len(order), lambda count: fits(written(count)))))


def most_that_fit(total: int, fits: Callable[[int], bool]) -> int:
    """Sizes double first, so that a huge text costs no more than the part that is kept."""
    bound = 64
    while bound < total and fits(bound):
        bound *= 2
    return bisect_left(range(1, min(bound, total) + 1), True, key=lambda count: not fits(count))
